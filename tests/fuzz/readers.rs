//! The modules that read untrusted input, without the inference engines around them.

#![allow(dead_code)]

#[path = "../../src/budget.rs"]
pub mod budget;
#[path = "../../src/checker/bundle.rs"]
pub mod bundle;
#[path = "../../src/domain/mod.rs"]
pub mod domain;
#[path = "../../src/radiograph/mod.rs"]
pub mod radiograph;
#[path = "../../src/report/mod.rs"]
pub mod report;
#[path = "../../src/rewrite/mod.rs"]
pub mod rewrite;
#[path = "../../src/verdict/mod.rs"]
pub mod verdict;

/// In place of the checker's own, which would bring tract with it.
#[derive(Debug)]
pub struct ModelError(String);
