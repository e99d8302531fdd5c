//! Bytes to one upright grey picture and its header facts.

mod canvas;
mod dicom;
mod levels;
mod preview;
mod raster;
mod reduce;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use canvas::{CANVAS_SIDE_PX, Canvas};

use crate::budget::{IMAGE_AREA_MAX_PX, IMAGE_DECODE_MAX_BYTES, IMAGE_SIDE_MAX_PX};
use crate::domain::{Identifiers, View};
use reduce::Job;

/// The short side that is enough to show a picture on a screen.
const DISPLAY_SIDE_PX: u32 = 1_000;

/// Messages hold no pixels, names or identifiers.
#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error("the image is not PNG, JPEG, TIFF or DICOM")]
    UnknownFormat,
    #[error("the image is not supported: {0}")]
    Unsupported(String),
    #[error("the image is damaged: {0}")]
    Damaged(String),
    #[error(
        "the image is {width} x {height} px; the limits are {IMAGE_SIDE_MAX_PX} px a side and {IMAGE_AREA_MAX_PX} px in all"
    )]
    TooLarge { width: u32, height: u32 },
    #[error(
        "decoding the image would take over {} MiB; save it smaller, or as plain grey",
        IMAGE_DECODE_MAX_BYTES >> 20
    )]
    TooCostly,
}

/// Grey levels in rows from the top left. Bone is bright; the scale is arbitrary.
#[derive(Debug, Clone)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<u16>,
}

/// What a file says of its picture. Only DICOM says anything.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Header {
    pub view: Option<View>,
    pub age_years: Option<f32>,
    pub identifiers: Identifiers,
    /// Why the header alone rules out checking, such as a lateral view or another body part.
    pub unfit: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Radiograph {
    pub picture: Picture,
    pub header: Header,
}

impl Radiograph {
    /// Decodes an image, known by its content. A large one is reduced by a whole factor, to no
    /// less than 1,000 px on its short side.
    pub fn read(bytes: &[u8]) -> Result<Self, ImageError> {
        Self::decode(bytes, &mut Job::new(DISPLAY_SIDE_PX))
    }

    /// As [`read`](Self::read), but keeps only the detail that a [`Canvas`] can hold. JPEG 2000
    /// then often needs a quarter of the work.
    pub fn read_for_canvas(bytes: &[u8]) -> Result<Self, ImageError> {
        Self::decode(bytes, &mut Job::new(2 * CANVAS_SIDE_PX as u32))
    }

    /// The most memory that reading this file and making its canvas can take, beside the file
    /// itself. Only headers are read, and where they do not tell, it is the limit.
    pub fn working_bytes(bytes: &[u8]) -> u64 {
        let mut job = Job::rehearsal(DISPLAY_SIDE_PX);
        match Self::decode(bytes, &mut job) {
            Err(ImageError::TooCostly) => IMAGE_DECODE_MAX_BYTES,
            _ => IMAGE_DECODE_MAX_BYTES - job.bytes_left,
        }
    }

    /// A decoder's panic is this file's error, and no more.
    fn decode(bytes: &[u8], job: &mut Job) -> Result<Self, ImageError> {
        let decode = AssertUnwindSafe(|| {
            // DICOM first, as its preamble may hold a TIFF header.
            if dicom::recognise(bytes) {
                return dicom::decode(bytes, job);
            }
            Ok(Self {
                picture: raster::decode(bytes, job)?,
                header: Header::default(),
            })
        });
        catch_unwind(decode).unwrap_or_else(|_| Err(damaged("its decoder failed")))
    }
}

fn damaged(cause: impl Display) -> ImageError {
    ImageError::Damaged(cause.to_string().trim_end().to_owned())
}

fn unsupported(what: impl Display) -> ImageError {
    ImageError::Unsupported(what.to_string().trim_end().to_owned())
}

fn cut_short() -> ImageError {
    damaged("it ends too soon")
}
