//! PNG, JPEG and TIFF.

pub(super) mod jpeg;
mod png;
mod tiff;

use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer};

use super::reduce::{Job, Reducer, luma};
use super::{ImageError, Picture};

pub(super) fn decode(bytes: &[u8], job: &mut Job) -> Result<Picture, ImageError> {
    let (mut picture, orientation) = match bytes {
        [0x89, b'P', b'N', b'G', ..] => png::decode(bytes, job),
        [0xFF, 0xD8, 0xFF, ..] => jpeg::decode(bytes, job),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => tiff::decode(bytes, job),
        _ => Err(ImageError::UnknownFormat),
    }?;
    let levels = picture.levels();
    picture.relevel(*levels.start(), levels.map(f64::from));
    Ok(match orientation {
        Some(orientation) => turn(picture, orientation),
        None => picture,
    })
}

/// A picture as stored, and how viewers turn it.
type Stored = (Picture, Option<Orientation>);

/// A reducer, with room for a turned copy of its picture.
fn reducer(job: &mut Job, width: u32, height: u32) -> Result<Reducer, ImageError> {
    let reducer = job.reducer(width, height)?;
    job.reserve(reducer.bytes())?;
    Ok(reducer)
}

fn turn(picture: Picture, orientation: Orientation) -> Picture {
    let buffer = ImageBuffer::from_raw(picture.width, picture.height, picture.pixels);
    let mut image = DynamicImage::ImageLuma16(buffer.expect("a picture holds all its pixels"));
    image.apply_orientation(orientation);
    Picture {
        width: image.width(),
        height: image.height(),
        pixels: image.into_luma16().into_raw(),
    }
}

/// What the first samples of a pixel mean.
#[derive(Debug, Clone, Copy)]
enum Colour {
    Grey,
    GreyAlpha,
    Rgb,
    Rgba,
    Cmyk,
}

impl Colour {
    /// Pushes a row of pixels, each of `stride` samples, which `level` puts on a 16-bit scale.
    /// What is transparent is black, like the air around a patient.
    fn push<T: Copy>(self, to: &mut Reducer, row: &[T], stride: usize, level: impl Fn(T) -> u16) {
        let dim = |value: u16, by: u16| (u32::from(value) * u32::from(by) / 65_535) as u16;
        let rgb = |p: &[T]| luma(level(p[0]), level(p[1]), level(p[2]));
        let pixels = row.chunks_exact(stride);
        match self {
            Self::Grey if stride == 1 => to.push(row.iter().map(|&v| level(v))),
            Self::Grey => to.push(pixels.map(|p| level(p[0]))),
            Self::GreyAlpha => to.push(pixels.map(|p| dim(level(p[0]), level(p[1])))),
            Self::Rgb => to.push(pixels.map(rgb)),
            Self::Rgba => to.push(pixels.map(|p| dim(rgb(p), level(p[3])))),
            Self::Cmyk => to.push(pixels.map(|p| dim(!rgb(p), !level(p[3])))),
        }
    }
}

fn widen(level: u8) -> u16 {
    u16::from(level) * 257
}
