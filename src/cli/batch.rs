//! `overread batch`: a JSON Lines file of studies.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::{Config, input, lines};
use crate::domain::Context;
use crate::memory::{self, Pools};
use crate::pipeline::Study;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// One {"id", "image", "report", "context"?} a line, where `image` is a path relative to FILE
    /// and `report` is the text; `-` reads standard input
    file: PathBuf,
}

#[derive(Deserialize)]
struct Item {
    image: Images,
    report: String,
    context: Option<Context>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`image` must be a path or a list of paths")]
enum Images {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

pub fn run(args: Args, config: &Config) -> Result<()> {
    let pipeline = config.pipeline()?;
    let plan = config.plan(&pipeline)?;
    let pools = Pools::new(&plan);
    let waiter = tokio::runtime::Builder::new_current_thread().build()?;
    // With the dot, an image named `-` is a file and not standard input.
    let folder = args.file.parent().filter(|p| !p.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));

    lines::answer_each(&args.file, plan.workers, |item: Item| {
        let paths = match item.image {
            Images::One(path) => vec![folder.join(path)],
            Images::Several(paths) => paths.iter().map(|path| folder.join(path)).collect(),
        };
        for path in &paths {
            // A pipe or a device has no size to reserve, and might never end.
            let special = path.metadata().is_ok_and(|file| !file.is_file());
            ensure!(!special, "{} is not a file", path.display());
        }
        let files_bytes = input::declared_bytes(&paths).min(plan.study_max_bytes() + 1);
        let _files = waiter.block_on(pools.files.reserve(files_bytes))?;
        memory::make_room(files_bytes);
        let images = input::images(&paths)?;
        let images = Vec::from_iter(images.iter().map(Vec::as_slice));
        let _decode = waiter.block_on(pools.decode.reserve(memory::decode_bytes(&images)))?;
        let study = Study {
            images: &images,
            report: &item.report,
            context: &item.context.unwrap_or_default(),
        };
        Ok(pipeline.correct(study, config.policy)?.0)
    })
}
