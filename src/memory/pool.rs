//! The pools that hold studies to the budget.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Plan, Size};
use crate::budget::{KIB, MIB, WORKER_BYTES};
use crate::radiograph::Radiograph;

/// Blocks of this size or more come from the kernel and go straight back to it.
const MAPPED_MIN_BYTES: u64 = 4 * MIB;

#[derive(Debug, thiserror::Error)]
#[error(
    "the study needs {needed} for {purpose}, and the memory budget has {held} for that; raise --memory"
)]
pub struct OverBudget {
    purpose: &'static str,
    needed: Size,
    held: Size,
}

/// Memory that is reserved before it is allocated, first come first served.
#[derive(Debug)]
pub struct Pool {
    purpose: &'static str,
    bytes: u64,
    free_kib: Arc<Semaphore>,
    spares: Arc<Spares>,
}

/// Large blocks that are done with. Clearing fresh pages takes the kernel longer than receiving a
/// film does, so these are kept in whatever part of the pool is not reserved.
#[derive(Debug)]
struct Spares {
    blocks: Mutex<Vec<Vec<u8>>>,
    most: usize,
}

impl Spares {
    fn blocks(&self) -> MutexGuard<'_, Vec<Vec<u8>>> {
        self.blocks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A share of a [`Pool`], returned when dropped.
#[derive(Debug)]
pub struct Reservation {
    kib: OwnedSemaphorePermit,
    spares: Arc<Spares>,
}

impl Pool {
    fn new(purpose: &'static str, bytes: u64, spares: usize) -> Self {
        Self {
            purpose,
            bytes,
            free_kib: Arc::new(Semaphore::new(bytes.div_ceil(KIB) as usize)),
            spares: Arc::new(Spares {
                blocks: Mutex::default(),
                most: spares,
            }),
        }
    }

    /// Waits until `bytes` are free; fails at once if they never could be.
    pub async fn reserve(&self, bytes: u64) -> Result<Reservation, OverBudget> {
        if bytes > self.bytes {
            return Err(OverBudget {
                purpose: self.purpose,
                needed: Size(bytes),
                held: Size(self.bytes),
            });
        }
        let share = Arc::clone(&self.free_kib).acquire_many_owned(bytes.div_ceil(KIB) as u32);
        let kib = share.await.expect("a pool is never closed");
        let mut blocks = self.spares.blocks();
        let mut free = self.free_kib.available_permits() * KIB as usize;
        blocks.retain(|block| {
            free.checked_sub(block.capacity())
                .map(|left| free = left)
                .is_some()
        });
        let spares = Arc::clone(&self.spares);
        Ok(Reservation { kib, spares })
    }

    /// As [`grow_to`], in a spare block if there is one. The `bytes` must be reserved.
    pub fn grow(&self, file: &mut Vec<u8>, bytes: usize) {
        if file.capacity() >= bytes {
            return;
        }
        let spare = (bytes as u64 >= MAPPED_MIN_BYTES).then(|| self.spares.blocks().pop());
        if let Some(mut block) = spare.flatten() {
            block.clone_from(file);
            block.shrink_to(bytes);
            *file = block;
        }
        make_room(bytes.saturating_sub(file.capacity()) as u64);
        grow_to(file, bytes);
    }

    pub fn reserved_bytes(&self) -> u64 {
        (self.bytes.div_ceil(KIB) - self.free_kib.available_permits() as u64) * KIB
    }
}

impl Reservation {
    /// Gives back all but `bytes`.
    pub fn shrink_to(&mut self, bytes: u64) {
        let kept = bytes.div_ceil(KIB) as usize;
        drop(self.kib.split(self.kib.num_permits().saturating_sub(kept)));
    }

    /// Gives back the whole share, with the `files` that were held in it.
    pub fn recycle(self, files: impl IntoIterator<Item = Vec<u8>>) {
        let mut blocks = self.spares.blocks();
        for file in files {
            if file.capacity() as u64 >= MAPPED_MIN_BYTES && blocks.len() < self.spares.most {
                blocks.push(file);
            }
        }
    }
}

/// A study reserves from `files` and then from `decode`, never the reverse, so that no two studies
/// can wait for each other.
#[derive(Debug)]
pub struct Pools {
    pub files: Pool,
    pub decode: Pool,
}

impl Pools {
    /// Also sets the allocator to give large blocks back, or the pools would bound nothing.
    pub fn new(plan: &Plan) -> Self {
        // Left alone, glibc raises its threshold up to 32 MiB as blocks are freed, and then keeps
        // freed films in every thread's arena.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        // SAFETY: mallopt takes the allocator's lock and only sets its parameters.
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, MAPPED_MIN_BYTES as i32);
            libc::mallopt(libc::M_TRIM_THRESHOLD, WORKER_BYTES as i32);
        }
        Self {
            files: Pool::new("its files", plan.files_bytes, plan.workers),
            decode: Pool::new("decoding", plan.decode_bytes, 0),
        }
    }
}

/// What decoding a study needs at its peak. Its images are decoded one at a time.
pub fn decode_bytes(images: &[&[u8]]) -> u64 {
    let needs = images.iter().map(|file| Radiograph::working_bytes(file));
    needs.max().unwrap_or(0)
}

/// Call before allocating `bytes`. A large block cannot reuse the heap that small ones have freed,
/// so that is given back to the kernel first.
pub fn make_room(bytes: u64) {
    if bytes >= MAPPED_MIN_BYTES {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        // SAFETY: malloc_trim takes the allocator's locks and releases only free pages.
        unsafe {
            libc::malloc_trim(0);
        }
    }
}

/// Makes `file` one block of `bytes`. A large block asks for huge pages, since faulting a film in
/// 4 KiB at a time costs more than receiving it.
pub fn grow_to(file: &mut Vec<u8>, bytes: usize) {
    if file.capacity() >= bytes {
        return;
    }
    file.reserve_exact(bytes - file.len());
    #[cfg(target_os = "linux")]
    if bytes as u64 >= MAPPED_MIN_BYTES {
        // SAFETY: the advice changes no contents, and every page that it covers holds part of `file`.
        unsafe {
            let before = file.as_ptr().addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let start = file.as_mut_ptr().wrapping_sub(before);
            libc::madvise(start.cast(), before + bytes, libc::MADV_HUGEPAGE);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_reservation_waits_for_room_and_gives_it_back() {
        let pool = Pool::new("tests", 10 * MIB, 0);
        let now = |bytes| pool.reserve(bytes).now_or_never();
        let mut first = now(8 * MIB).unwrap().unwrap();
        assert!(now(3 * MIB).is_none());
        assert!(now(11 * MIB).unwrap().is_err());
        first.shrink_to(MIB);
        assert_eq!(pool.reserved_bytes(), MIB);
        assert!(now(9 * MIB).unwrap().is_ok());
        drop(first);
        assert_eq!(pool.reserved_bytes(), 0);
    }

    #[test]
    fn a_spare_block_is_used_again_empty_and_gives_way_to_a_reservation() {
        let pool = Pool::new("tests", 20 * MIB, 1);
        let now = |bytes| pool.reserve(bytes).now_or_never().unwrap().unwrap();
        let film = || vec![7; 8 * MIB as usize];
        let spares = || pool.spares.blocks().len();
        now(16 * MIB).recycle([vec![7; 100], film(), film()]);
        assert_eq!((spares(), pool.reserved_bytes()), (1, 0));

        let (room, mut file) = (now(6 * MIB), vec![1, 2]);
        assert_eq!(spares(), 1);
        pool.grow(&mut file, 6 * MIB as usize);
        assert_eq!(
            (spares(), &file[..], file.capacity()),
            (0, &[1, 2][..], 6 * MIB as usize)
        );

        room.recycle([file]);
        assert_eq!(spares(), 1);
        let _most = now(15 * MIB);
        assert_eq!(spares(), 0);
    }
}
