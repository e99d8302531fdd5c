//! The modules that read untrusted input, without the inference engines around them.

#![allow(dead_code)]

#[path = "../../src/budget.rs"]
pub mod budget;
#[path = "../../src/domain/mod.rs"]
pub mod domain;
#[path = "../../src/radiograph/mod.rs"]
pub mod radiograph;
#[path = "../../src/report/mod.rs"]
pub mod report;
#[path = "../../src/rewrite/mod.rs"]
pub mod rewrite;
