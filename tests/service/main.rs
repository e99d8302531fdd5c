//! The command line, the HTTP service and the offline pack, through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod access;
mod admission;
mod batch;
mod board;
mod clinical;
mod correct;
#[path = "../common/dicom.rs"]
mod dicom;
mod load;
mod openapi;
mod orthanc;
mod requests;
mod settings;

use std::path::PathBuf;

use overread::radiograph::{Picture, Radiograph};

/// A temporary folder for a test's files.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    /// Writes a file and returns its path.
    fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        let path = PathBuf::from(self.path(name));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
        self.path(name)
    }
}

const DRAFT: &str = "Small left pleural effusion. No pneumothorax.";

/// The synthetic normal chest, and its draft that invents an effusion.
fn sample() -> (Vec<u8>, String) {
    let image = std::fs::read(common::repo("models/sample/chest.png"));
    let draft = std::fs::read_to_string(common::repo("models/sample/draft.txt"));
    (image.unwrap(), draft.unwrap())
}

/// The synthetic chest as a square 16-bit film.
fn film(side_px: u32) -> dicom::Dicom {
    let small = Radiograph::read(&sample().0).unwrap().picture;
    let picture = Picture {
        width: side_px,
        height: side_px,
        pixels: small.resized(overread::domain::Rect::WHOLE, side_px, side_px),
    };
    dicom::Dicom::of(&picture, 16)
}
