use std::io::Cursor;

use image::metadata::Orientation;
use png::{BitDepth, ColorType, Decoder, Limits, Transformations};

use super::{Colour, Stored, widen};
use crate::radiograph::reduce::Job;
use crate::radiograph::{ImageError, cut_short, damaged};

/// For the chunks that are kept, such as EXIF.
const METADATA_MAX_BYTES: usize = 2 << 20;

pub(super) fn decode(bytes: &[u8], job: &mut Job) -> Result<Stored, ImageError> {
    job.reserve(2 * METADATA_MAX_BYTES as u64)?;
    let limits = Limits {
        bytes: METADATA_MAX_BYTES,
    };
    let mut decoder = Decoder::new_with_limits(Cursor::new(bytes), limits);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    // Palettes, transparent colours and depths under 8 bits become plain samples.
    decoder.set_transformations(Transformations::EXPAND);
    let (width, height) = decoder.read_header_info()?.size();
    let mut reducer = super::reducer(job, width, height)?;
    let mut reader = decoder.read_info()?;

    let (colour_type, depth) = reader.output_color_type();
    let colour = match colour_type {
        ColorType::Grayscale => Colour::Grey,
        ColorType::GrayscaleAlpha => Colour::GreyAlpha,
        ColorType::Rgb | ColorType::Indexed => Colour::Rgb,
        ColorType::Rgba => Colour::Rgba,
    };
    let stride = colour_type.samples();
    let mut push = |row: &[u8]| match depth {
        BitDepth::Sixteen => {
            colour.push(&mut reducer, row.as_chunks().0, stride, u16::from_be_bytes);
        }
        _ => colour.push(&mut reducer, row, stride, widen),
    };
    if reader.info().interlaced {
        let size = reader.output_buffer_size().ok_or(ImageError::TooCostly)?;
        job.reserve(size as u64)?;
        job.start()?;
        let mut frame = vec![0; size];
        let layout = reader.next_frame(&mut frame)?;
        (frame[..layout.buffer_size()].chunks_exact(layout.line_size)).for_each(push);
    } else {
        job.start()?;
        while let Some(row) = reader.next_row()? {
            push(row.data());
        }
    }
    reader.finish()?;
    let exif = reader.info().exif_metadata.as_deref();
    Ok((
        reducer.finish()?,
        exif.and_then(Orientation::from_exif_chunk),
    ))
}

impl From<png::DecodingError> for ImageError {
    fn from(error: png::DecodingError) -> Self {
        match error {
            png::DecodingError::IoError(_) => cut_short(),
            png::DecodingError::LimitsExceeded => Self::TooCostly,
            other => damaged(other),
        }
    }
}
