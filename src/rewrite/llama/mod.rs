//! Sentence edits by a Llama model, which llama.cpp runs in this process. Nothing that it writes is
//! used until the verifier has read it back.

#[cfg(feature = "llm")]
mod engine;
pub mod prompt;

use std::io;

#[cfg(feature = "llm")]
pub use engine::Llama;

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
