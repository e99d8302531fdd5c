//! The labelled images that `synth`, `calibrate` and `eval` read.

use std::path::PathBuf;

use anyhow::Result;

use crate::eval::manifest::{self, Case, Purpose};

#[derive(Debug, clap::Args)]
pub struct Dataset {
    /// Manifests (JSON Lines), or folders of images and CSV tables
    #[arg(required = true, value_name = "DATA")]
    paths: Vec<PathBuf>,
    /// Use only these splits, such as `val,test`
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    split: Vec<String>,
}

impl Dataset {
    pub fn cases(&self, purpose: Purpose) -> Result<Vec<Case>> {
        manifest::load(&self.paths, &self.split, purpose)
    }
}
