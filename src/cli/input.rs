//! The files that commands read. `-` is standard input, and every error names its file.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use crate::budget::{REPORT_FILE_MAX_BYTES, STUDY_MAX_BYTES, STUDY_MAX_IMAGES};
use crate::memory::{self, Size};

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// How a message names a file.
pub fn name(path: &Path) -> String {
    if is_stdin(path) {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}

pub fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", name(path))
}

pub fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    Ok(if is_stdin(path) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(|| cannot_read(path))?)
    })
}

/// A whole file, refused if it is longer than `max_bytes`.
pub fn bytes(path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
    let too_large = || format!("{} is larger than {}", name(path), Size(max_bytes));
    let declared = path.metadata().map_or(0, |file| file.len());
    ensure!(declared <= max_bytes, too_large());
    let mut bytes = Vec::new();
    memory::grow_to(&mut bytes, declared as usize);
    let mut bounded = open(path)?.take(max_bytes + 1);
    (bounded.read_to_end(&mut bytes)).with_context(|| cannot_read(path))?;
    ensure!(bytes.len() as u64 <= max_bytes, too_large());
    Ok(bytes)
}

/// A whole text file.
pub fn text(path: &Path, max_bytes: u64) -> Result<String> {
    crate::report::decode(&bytes(path, max_bytes)?).map_err(|_| {
        let name = name(path);
        anyhow!("{name} is not UTF-8, or UTF-16 with a byte-order mark; save it as UTF-8")
    })
}

pub fn report(path: &Path) -> Result<String> {
    text(path, REPORT_FILE_MAX_BYTES)
}

/// The image files of one study.
pub fn images(paths: &[PathBuf]) -> Result<Vec<Vec<u8>>> {
    ensure!(
        paths.len() <= STUDY_MAX_IMAGES,
        "the study has more than {STUDY_MAX_IMAGES} images"
    );
    ensure!(
        declared_bytes(paths) <= STUDY_MAX_BYTES,
        "the study's images are larger than {}",
        Size(STUDY_MAX_BYTES)
    );
    paths.iter().map(|p| bytes(p, STUDY_MAX_BYTES)).collect()
}

/// The size of those of `paths` that are plain files.
pub fn declared_bytes(paths: &[PathBuf]) -> u64 {
    let files = paths.iter().filter_map(|path| path.metadata().ok());
    files.map(|file| file.len()).sum()
}
