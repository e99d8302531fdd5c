//! Sentence edits by a Llama model, which llama.cpp runs in this process. Nothing that it writes is
//! used until the verifier has read it back.

#[cfg(feature = "llm")]
mod engine;
pub mod prompt;
pub mod tangle;

use std::path::{Path, PathBuf};
use std::{fs, io};

#[cfg(feature = "llm")]
pub use engine::Llama;

use super::Proposer;

/// Loads a GGUF, on a GPU if the build and the machine allow.
#[cfg(feature = "llm")]
pub fn open(path: &Path, threads: usize) -> Result<Box<dyn Proposer>, LoadError> {
    Ok(Box::new(Llama::load(path, threads)?))
}

#[cfg(not(feature = "llm"))]
pub fn open(_: &Path, _: usize) -> Result<Box<dyn Proposer>, LoadError> {
    Err(LoadError::NotBuilt)
}

/// The GGUF in a model folder, if it has one.
pub fn find(folder: &Path) -> Result<Option<PathBuf>, LoadError> {
    let mut found = None;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        // macOS leaves a hidden twin beside each file on a USB stick.
        if name.ends_with(".gguf")
            && !name.starts_with('.')
            && found.replace(entry.path()).is_some()
        {
            return Err(LoadError::Several);
        }
    }
    Ok(found)
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Read(#[from] io::Error),
    #[error(
        "it is not a GGUF file; a failed download often leaves a web page or a Git LFS pointer"
    )]
    NotGguf,
    #[error("the GGUF is corrupt or incomplete, or too large for this machine's memory ({0})")]
    Corrupt(String),
    #[error("the GGUF's architecture is `{0}`, and only `llama` is supported")]
    Architecture(String),
    #[error("the GGUF has no chat template that llama.cpp knows; use an Instruct model")]
    Template,
    #[error("the GGUF failed its trial run, so it may be corrupt: {0}")]
    Trial(Refusal),
    #[error("this CPU lacks {0}, which Llama needs; `--rewriter rules` works without it")]
    Cpu(&'static str),
    #[error("the GPU failed its trial run ({0}); set CUDA_VISIBLE_DEVICES=-1 to use the CPU")]
    Gpu(String),
    #[error("it holds several GGUF files; choose one with --llm")]
    Several,
    #[error("this binary was built without the `llm` feature")]
    NotBuilt,
}

/// Why the model gave no answer. No message holds report text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the sentence is too long for the context")]
    TooLong,
    #[error("the text has characters that the model cannot carry through")]
    Unreadable,
    #[error("the reply ran on past its limit")]
    RanOn,
    #[error("the deadline passed")]
    Late,
    #[error("the model gave no usable prediction")]
    Failed,
}
