//! The settings that every command shares, and what is built from them.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tracing::level_filters::LevelFilter;

use crate::checker::{Bundle, Checker};
use crate::domain::Policy;
use crate::memory::{self, Plan, Size};
use crate::pipeline::Pipeline;
use crate::rewrite::{Mode, Rewriter, llama};

/// A flag that has a variable is also a key of the configuration file.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct Config {
    /// A TOML file of settings; flags and variables override it
    #[arg(long, global = true, env = "OVERREAD_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,

    /// How much harm is accepted for how many fixes
    #[arg(long, global = true, env = "OVERREAD_POLICY", ignore_case = true)]
    #[arg(value_enum, default_value_t)]
    pub policy: Policy,

    /// A model bundle to use instead of the one in the binary
    #[arg(long, global = true, env = "OVERREAD_MODEL", value_name = "DIR")]
    pub model: Option<PathBuf>,

    /// Who rewrites a wrong sentence
    #[arg(long, global = true, env = "OVERREAD_REWRITER", ignore_case = true)]
    #[arg(value_enum, default_value_t)]
    pub rewriter: Mode,

    /// A Llama model for the sentences that the rules cannot rewrite [default: the GGUF in the
    /// folder of --model, if any]
    #[arg(long, global = true, env = "OVERREAD_LLM", value_name = "GGUF")]
    pub llm: Option<PathBuf>,

    /// The most compute threads [default: one for each core]
    #[arg(long, global = true, env = "OVERREAD_THREADS", value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// The memory budget [default: 384MiB, and what a Llama model needs]
    #[arg(long, global = true, env = "OVERREAD_MEMORY", value_name = "SIZE")]
    memory: Option<Size>,

    /// The least severe events that are logged: error, warn, info or debug
    #[arg(long, global = true, env = "OVERREAD_LOG_LEVEL", value_name = "LEVEL")]
    #[arg(default_value = "info")]
    pub log_level: LevelFilter,
}

impl Config {
    pub fn threads(&self) -> usize {
        self.threads
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get)
    }

    pub fn rewriter(&self) -> Result<Rewriter> {
        let load = |path: PathBuf| {
            llama::open(&path, self.threads())
                .with_context(|| format!("cannot load the Llama model {}", path.display()))
        };
        Ok(Rewriter {
            mode: self.rewriter,
            model: self.gguf()?.map(load).transpose()?,
        })
    }

    /// The Llama model that the rewriter uses, if any.
    pub fn gguf(&self) -> Result<Option<PathBuf>> {
        let path = match (&self.llm, &self.model) {
            _ if self.rewriter == Mode::Rules => None,
            (None, Some(folder)) => llama::find(folder)
                .with_context(|| format!("cannot use the model folder {}", folder.display()))?,
            (path, _) => path.clone(),
        };
        ensure!(
            path.is_some() || self.rewriter != Mode::Llm,
            "`--rewriter llm` needs a Llama model; name one with --llm"
        );
        Ok(path)
    }

    pub fn pipeline(&self) -> Result<Pipeline> {
        Ok(Pipeline {
            checker: Checker::new(Bundle::open(self.model.as_deref())?)?,
            rewriter: self.rewriter()?,
        })
    }

    /// Shares out the memory budget around the loaded models, or refuses it.
    pub fn plan(&self, pipeline: &Pipeline) -> Result<Plan> {
        let checker_bytes = pipeline.checker.resident_bytes();
        let llama_bytes =
            (pipeline.rewriter.model.as_ref()).map_or(0, |model| model.resident_bytes());
        let plan = Plan::new(
            self.memory.map(|size| size.0),
            self.threads(),
            checker_bytes,
            memory::with_cuda(llama_bytes, checker_bytes),
        )?;
        if self.threads.is_some_and(|asked| plan.workers < asked.get()) {
            tracing::warn!(
                workers = plan.workers,
                "the memory budget holds fewer workers than --threads allows; raise --memory for more"
            );
        }
        Ok(plan)
    }
}
