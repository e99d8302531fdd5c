//! Bytes to one upright grey picture and its header facts.

mod canvas;
mod preview;
mod raster;

pub use canvas::{CANVAS_SIDE_PX, Canvas};

use crate::budget::{IMAGE_AREA_MAX_PX, IMAGE_DECODE_MAX_BYTES, IMAGE_SIDE_MAX_PX};
use crate::domain::{Identifiers, View};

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
    /// Decodes an image, known by its content.
    pub fn read(bytes: &[u8]) -> Result<Self, ImageError> {
        Ok(Self {
            picture: raster::decode(bytes)?,
            header: Header::default(),
        })
    }
}

/// Checks a declared size, before anything is allocated for it.
fn check_size(width: u32, height: u32) -> Result<(), ImageError> {
    let area = u64::from(width) * u64::from(height);
    if area == 0 {
        return Err(ImageError::Damaged("it has no pixels".into()));
    }
    if width.max(height) > IMAGE_SIDE_MAX_PX || area > IMAGE_AREA_MAX_PX {
        return Err(ImageError::TooLarge { width, height });
    }
    Ok(())
}
