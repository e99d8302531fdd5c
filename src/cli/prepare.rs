//! `overread prepare`: images as the networks see them, for training.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::config::Config;
use super::input;
use super::parallel::map_ordered;
use crate::budget::STUDY_MAX_BYTES;
use crate::radiograph::{Canvas, Radiograph};

/// For each path on standard input, writes the canvas's frame (x, y, w and h as little-endian
/// floats) and then its pixels.
pub fn run(config: &Config) -> Result<()> {
    let prepare = |path: io::Result<String>| -> Result<Canvas> {
        let path = path?;
        let bytes = input::bytes(Path::new(&path), STUDY_MAX_BYTES)?;
        Ok(Canvas::new(
            &Radiograph::read_for_canvas(&bytes).context(path)?.picture,
        ))
    };
    let paths = io::BufRead::lines(io::BufReader::new(io::stdin()));
    let mut out = io::stdout().lock();
    map_ordered(paths, config.threads(), prepare, |canvas| {
        let canvas = canvas?;
        out.write_all(
            <[f32; 4]>::from(canvas.frame)
                .map(f32::to_le_bytes)
                .as_flattened(),
        )?;
        Ok(out.write_all(&canvas.pixels)?)
    })
}
