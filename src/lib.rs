//! Overread checks each claim of a drafted chest X-ray report against its image and corrects the
//! wrong ones. [`pipeline::Pipeline`] is the way in; `cli` and `http` are thin faces on it.

pub mod budget;
pub mod checker;
pub mod cli;
pub mod domain;
pub mod eval;
pub mod http;
pub mod journal;
pub mod memory;
pub mod pipeline;
pub mod radiograph;
pub mod report;
pub mod rewrite;
pub mod triage;
pub mod verdict;
