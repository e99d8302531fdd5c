//! The labelled images that `synth`, `calibrate` and `eval` read.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};

use super::parallel::map_ordered;
use super::{Config, input, lines};
use crate::domain::Context;
use crate::eval::Observed;
use crate::eval::cache::Cache;
use crate::eval::manifest::{self, Case, Purpose};
use crate::pipeline::{Pipeline, Timings};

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

/// A data set whose images are to be read by the model.
#[derive(Debug, clap::Args)]
pub struct Images {
    #[command(flatten)]
    data: Dataset,
    /// Keep the model's readings in this folder, and reuse those that are there
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

impl Images {
    /// Reads each image once. One that cannot be read stops the run, since leaving it out would
    /// change the sample unseen.
    pub fn observe(&self, pipeline: &Pipeline, config: &Config) -> Result<Vec<Observed>> {
        let cases = self.data.cases(Purpose::Scoring)?;
        for Case { id, image, .. } in &cases {
            ensure!(
                image.is_file(),
                "the image of `{id}` is missing: {}",
                image.display()
            );
        }
        let open = |folder: &PathBuf| Cache::open(folder, &pipeline.checker.bundle);
        let cache = self.cache.as_ref().map(open).transpose()?;
        let observe = |case: Case| -> Result<Observed> {
            let image = input::images(std::slice::from_ref(&case.image))?.remove(0);
            let context = Context {
                view: case.view,
                age: case.age,
                ..Context::default()
            };
            let examine = || Ok(pipeline.examine(&[&image], &context, &mut Timings::default())?);
            let examination = match &cache {
                Some(cache) => cache.get_or(&image, &context, examine),
                None => examine(),
            };
            let examination = examination.with_context(|| input::cannot_read(&case.image))?;
            Ok(Observed { case, examination })
        };
        let bar = lines::progress(Some(cases.len() as u64));
        let mut observed = Vec::with_capacity(cases.len());
        let workers = config.plan(pipeline)?.workers;
        let outcome = map_ordered(cases.into_iter(), workers, observe, |one| {
            observed.push(one?);
            bar.inc(1);
            Ok(())
        });
        bar.finish_and_clear();
        outcome.map(|()| observed)
    }
}
