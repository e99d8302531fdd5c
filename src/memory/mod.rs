//! The memory budget, and how it is shared out at start.

mod pool;

use std::fmt;
use std::fs::read_to_string;
use std::path::Path;
use std::str::FromStr;
use std::sync::LazyLock;

pub use pool::*;
use serde::Serialize;

use crate::budget::{
    CONNECTION_BUFFER_BYTES, CONNECTIONS_MAX, KIB, LLM_INSTRUCTIONS_BYTES, MEMORY_DEFAULT_BYTES,
    MIB, PLACE_UPLOAD_BYTES, POOLS_MIN_BYTES, PROGRAM_BYTES, STUDY_MAX_BYTES, WORKER_BYTES,
};

/// A place holds the start of an upload, and later its answer.
const PLACE_BYTES: u64 = 2 * PLACE_UPLOAD_BYTES;
/// The queue has one place for so much of the budget that the models leave.
const SPARE_PER_PLACE_BYTES: u64 = 8 * MIB;

/// A number of bytes as people write it: `384M`, `384 MiB`, `1.5G`, `400MB`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size(pub u64);

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const HINT: &str = "write a number and its unit, such as 384MiB or 1.5GiB";
        let text = text.trim().to_ascii_lowercase();
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).ok_or(HINT)?);
        // A bare letter is binary, as in systemd's MemoryMax.
        let unit = match unit {
            "b" => 1,
            "k" | "ki" | "kib" => KIB,
            "m" | "mi" | "mib" => MIB,
            "g" | "gi" | "gib" => 1024 * MIB,
            "kb" => 1_000,
            "mb" => 1_000_000,
            "gb" => 1_000_000_000,
            _ => return Err(HINT),
        };
        let bytes = number.trim().parse::<f64>().map_err(|_| HINT)? * unit as f64;
        if (1.0..=(1u64 << 40) as f64).contains(&bytes) {
            Ok(Self(bytes as u64))
        } else {
            Err("a size lies between 1 B and 1024 GiB")
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0 < MIB {
            write!(f, "{} KiB", self.0.div_ceil(KIB))
        } else if self.0.is_multiple_of(1024 * MIB) {
            write!(f, "{} GiB", self.0 / (1024 * MIB))
        } else {
            write!(f, "{} MiB", self.0.div_ceil(MIB))
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "a memory budget of {} is too small: the program {} + the image model {} + the language model {} + one worker {} + one small study {} = {}; raise --memory",
    Size(self.0.total_bytes),
    Size(self.0.program_bytes),
    Size(self.0.checker_bytes),
    Size(self.0.llm_bytes),
    Size(WORKER_BYTES),
    Size(STUDY_MIN_BYTES),
    Size(self.0.fixed_bytes() + WORKER_BYTES + STUDY_MIN_BYTES),
)]
pub struct BudgetError(Plan);

/// The smallest pools, and the places that so small a budget has.
const STUDY_MIN_BYTES: u64 = POOLS_MIN_BYTES + 8 * PLACE_BYTES;

/// How the budget is shared out. The parts add up to the total.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Plan {
    pub total_bytes: u64,
    /// The program itself and its connections' buffers.
    pub program_bytes: u64,
    pub checker_bytes: u64,
    pub llm_bytes: u64,
    pub workers: usize,
    /// The requests accepted at one time, running or waiting.
    pub places: usize,
    /// The pool for image files.
    pub files_bytes: u64,
    /// The pool for decoding them.
    pub decode_bytes: u64,
}

impl Plan {
    /// Without a `total_bytes`, the budget is the default and exactly what the language model needs.
    pub fn new(
        total_bytes: Option<u64>,
        threads: usize,
        checker_bytes: u64,
        llm_bytes: u64,
    ) -> Result<Self, BudgetError> {
        let mut plan = Self {
            total_bytes: total_bytes.unwrap_or(MEMORY_DEFAULT_BYTES + llm_bytes),
            program_bytes: PROGRAM_BYTES + CONNECTIONS_MAX as u64 * CONNECTION_BUFFER_BYTES,
            checker_bytes,
            llm_bytes,
            ..Self::default()
        };
        let spare = plan.total_bytes.saturating_sub(plan.fixed_bytes());
        if spare < WORKER_BYTES + STUDY_MIN_BYTES {
            return Err(BudgetError(plan));
        }
        // Workers are no use without films to work on, so they get a fifth at most.
        plan.workers = threads.min((spare / 5 / WORKER_BYTES) as usize).max(1);
        plan.places = ((spare / SPARE_PER_PLACE_BYTES) as usize).min(CONNECTIONS_MAX / 2);
        let pools = spare - plan.workers as u64 * WORKER_BYTES - plan.places as u64 * PLACE_BYTES;
        // Decoding takes more than the file does, so past the largest study it gets the most.
        plan.files_bytes = (pools / 2).min(STUDY_MAX_BYTES.max(pools / 3));
        plan.decode_bytes = pools - plan.files_bytes;
        Ok(plan)
    }

    fn fixed_bytes(&self) -> u64 {
        self.program_bytes + self.checker_bytes + self.llm_bytes
    }

    /// The largest study that this budget takes.
    pub fn study_max_bytes(&self) -> u64 {
        STUDY_MAX_BYTES.min(self.files_bytes)
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} = program {} + image model {} + language model {} + {} x worker {} + {} x place {} + files {} + decoding {}",
            Size(self.total_bytes),
            Size(self.program_bytes),
            Size(self.checker_bytes),
            Size(self.llm_bytes),
            self.workers,
            Size(WORKER_BYTES),
            self.places,
            Size(PLACE_BYTES),
            Size(self.files_bytes),
            Size(self.decode_bytes),
        )
    }
}

/// What this process holds in memory now, where Linux says.
pub fn resident_bytes() -> Option<u64> {
    proc_bytes("/proc/self/status", "VmRSS:")
}

static AT_START_BYTES: LazyLock<u64> = LazyLock::new(|| resident_bytes().unwrap_or(0));

/// To be called before anything is loaded.
pub fn note_start() {
    if cfg!(feature = "cuda") {
        LazyLock::force(&AT_START_BYTES);
    }
}

/// The language model's share of the budget, once both models are loaded. In a CUDA build it takes in
/// the libraries, which set themselves up before `main` with or without a GPU, and all that the driver
/// has mapped since.
pub fn with_cuda(llm_bytes: u64, checker_bytes: u64) -> u64 {
    if !cfg!(feature = "cuda") {
        return llm_bytes;
    }
    let held = resident_bytes().unwrap_or(0).saturating_sub(checker_bytes);
    let still_to_fill = llm_bytes.min(LLM_INSTRUCTIONS_BYTES as u64);
    let needed = (llm_bytes + *AT_START_BYTES).max(held + still_to_fill);
    needed.next_multiple_of(16 * MIB)
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the memory budget is {0}, but this machine or its control group allows only {1}; lower --memory"
)]
pub struct SmallMachine(Size, Size);

/// Holds the budget against the machine's memory and this process's control groups, where Linux says.
pub fn check_machine(plan: &Plan) -> Result<(), SmallMachine> {
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let group = groups.lines().find_map(|line| line.strip_prefix("0::/"));
    let limits = Path::new(group.unwrap_or(""))
        .ancestors()
        .filter_map(|group| {
            let file = Path::new("/sys/fs/cgroup").join(group).join("memory.max");
            read_to_string(file).ok()?.trim().parse().ok()
        });
    match limits.chain(proc_bytes("/proc/meminfo", "MemTotal:")).min() {
        Some(limit) if limit < plan.total_bytes => {
            Err(SmallMachine(Size(plan.total_bytes), Size(limit)))
        }
        _ => Ok(()),
    }
}

fn proc_bytes(file: &str, key: &str) -> Option<u64> {
    let text = read_to_string(file).ok()?;
    let line = text.lines().find_map(|line| line.strip_prefix(key))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * KIB)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn sizes_are_read_as_people_write_them() {
        for text in ["384M", "384MiB", " 384 mib ", "0.375G", "393216k"] {
            assert_eq!(text.parse(), Ok(Size(384 * MIB)), "{text}");
        }
        assert_eq!("400MB".parse(), Ok(Size(400_000_000)));
        for text in ["384", "", "MiB", "-1G", "1,5G", "1e3M", "9999G", "nan"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }

    #[test]
    fn the_default_grows_by_exactly_the_language_model() {
        let without = Plan::new(None, 2, 72 * MIB, 0).unwrap();
        let with = Plan::new(None, 2, 72 * MIB, 900 * MIB).unwrap();
        assert_eq!(with.total_bytes, without.total_bytes + 900 * MIB);
        assert_eq!(with.decode_bytes, without.decode_bytes);
        assert_eq!(without.study_max_bytes(), STUDY_MAX_BYTES);
        assert_eq!(without.workers, 2);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_parts_add_up_to_the_budget(
            total in prop_oneof![0..300 * MIB, 0..8192 * MIB],
            threads in 1..64usize,
            checker in 0..100 * MIB,
        ) {
            if let Ok(plan) = Plan::new(Some(total), threads, checker, 0) {
                let pools = plan.files_bytes + plan.decode_bytes;
                let slots = plan.workers as u64 * WORKER_BYTES + plan.places as u64 * PLACE_BYTES;
                prop_assert_eq!(plan.fixed_bytes() + slots + pools, total);
                prop_assert!(pools >= POOLS_MIN_BYTES);
                prop_assert!((1..=threads.min(plan.places)).contains(&plan.workers));
            } else {
                prop_assert!(total < checker + 100 * MIB);
            }
        }
    }
}
