//! What becomes of a claim, and the commands that fit and measure it.

#[path = "../common/mod.rs"]
mod common;

mod calibration;
mod caveats;
mod commands;
mod films;
mod properties;
mod real;
mod rules;
mod synthesis;
