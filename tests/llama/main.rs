//! Llama in the real binary: first a toy model that needs no download, then the tuned one.

#![cfg(feature = "llm")]

#[path = "../common/mod.rs"]
mod common;
mod runtime;
mod toy;
mod tuned;

use std::time::{Duration, Instant};

use overread::domain::Action;
use overread::rewrite::llama::prompt::Prompt;

fn no_hurry() -> Instant {
    Instant::now() + Duration::from_secs(600)
}

fn negate(name: &str, sentence: &str) -> Prompt {
    Prompt::new(sentence, name, Action::Negate, None).unwrap()
}
