//! PNG, JPEG and TIFF.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageReader};

use super::{ImageError, Picture, check_size};

pub(super) fn decode(bytes: &[u8]) -> Result<Picture, ImageError> {
    let format = image::guess_format(bytes)
        .ok()
        .filter(|f| f.reading_enabled())
        .ok_or(ImageError::UnknownFormat)?;
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    let (width, height) = (image.width(), image.height());
    let pixels = match image {
        DynamicImage::ImageLuma8(grey) => grey.iter().map(|&v| u16::from(v) * 257).collect(),
        other => other.into_luma16().into_raw(),
    };
    Ok(Picture {
        width,
        height,
        pixels,
    })
}

impl From<image::ImageError> for ImageError {
    fn from(error: image::ImageError) -> Self {
        match error {
            image::ImageError::Unsupported(e) => Self::Unsupported(e.to_string()),
            other => Self::Damaged(other.to_string()),
        }
    }
}
