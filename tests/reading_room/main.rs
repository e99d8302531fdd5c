//! Triage, the journal and the review page.

#[path = "../common/mod.rs"]
mod common;

mod browser;
mod durability;
mod journal;
mod routes;
mod scale;
mod studies;
mod triage;
mod webdriver;
