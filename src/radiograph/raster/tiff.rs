//! The first image of a TIFF, one band of strips or tiles at a time.

use std::borrow::Cow;
use std::io::Cursor;

use image::metadata::Orientation;
use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use super::{Colour, Stored, jpeg, widen};
use crate::radiograph::reduce::{Job, luma};
use crate::radiograph::{ImageError, cut_short, damaged, unsupported};

type Tiff<'a> = Decoder<Cursor<&'a [u8]>>;

pub(super) fn decode(bytes: &[u8], job: &mut Job) -> Result<Stored, ImageError> {
    let (bytes, indexed) = vet_directory(bytes, job)?;
    let mut tiff = Decoder::new(Cursor::new(&*bytes))?;
    let (width, height) = tiff.dimensions()?;
    let mut reducer = super::reducer(job, width, height)?;
    let (colour, stride, depth) = layout(&mut tiff)?;

    let (chunk_width, chunk_height) = tiff.chunk_dimensions();
    let chunk_height = chunk_height.min(height);
    let across = width.div_ceil(chunk_width);
    let row_bytes = u64::from(across) * u64::from(chunk_width) * (stride * depth / 8) as u64;
    job.reserve(row_bytes.saturating_mul(u64::from(chunk_height) + 3))?;
    if tiff.find_tag_unsigned(Tag::Compression)? == Some(7_u16) {
        vet_jpeg_chunks(&bytes, &mut tiff, job)?;
    }
    job.start()?;
    let bands = height.div_ceil(chunk_height);
    let palette = match indexed {
        true => Some(palette(&tiff.get_tag_u16_vec(Tag::ColorMap)?)?),
        false => None,
    };
    // Wider samples have no natural scale, so a first pass finds their range.
    let mut range = (f64::INFINITY, f64::NEG_INFINITY);
    for chunk in (0..bands * across).filter(|_| depth > 16) {
        let chunk = tiff.read_chunk(chunk)?;
        wide_samples(&chunk, 0..usize::MAX, |v| {
            if v.is_finite() {
                range = (range.0.min(v), range.1.max(v));
            }
        })?;
    }
    let gain = 65_535.0 / (range.1 - range.0);

    let mut row = Vec::new();
    for band in 0..bands {
        let chunks = (band * across..(band + 1) * across)
            .map(|index| Ok((tiff.read_chunk(index)?, tiff.chunk_data_dimensions(index).0)))
            .collect::<Result<Vec<_>, ImageError>>()?;
        for y in 0..chunk_height.min(height - band * chunk_height) as usize {
            row.clear();
            for (chunk, width) in &chunks {
                let length = *width as usize * stride;
                let span = y * length..(y + 1) * length;
                match (chunk, &palette) {
                    (DecodingResult::U8(v), Some(palette)) => {
                        row.extend(v[span].iter().map(|&v| palette[usize::from(v)]));
                    }
                    (_, Some(_)) => return Err(unsupported("a TIFF palette that is not 8-bit")),
                    (DecodingResult::U8(v), _) => row.extend(v[span].iter().map(|&v| widen(v))),
                    (DecodingResult::U16(v), _) => row.extend(&v[span]),
                    (DecodingResult::I16(v), _) => {
                        row.extend(v[span].iter().map(|&v| v as u16 ^ 0x8000));
                    }
                    _ => wide_samples(chunk, span, |v| {
                        row.push(((v - range.0) * gain + 0.5) as u16);
                    })?,
                }
            }
            colour.push(&mut reducer, &row, stride, |v| v);
        }
    }
    let orientation = tiff.find_tag_unsigned(Tag::Orientation).unwrap_or(None);
    Ok((
        reducer.finish()?,
        orientation.and_then(Orientation::from_exif),
    ))
}

/// The meaning of a chunk's samples, how many make a pixel, and the bits in each.
fn layout(tiff: &mut Tiff) -> Result<(Colour, usize, usize), ImageError> {
    let colour_type = tiff.colortype()?;
    let planar = tiff.find_tag_unsigned(Tag::PlanarConfiguration)? == Some(2_u16);
    let depth = colour_type.bit_depth();
    let (colour, stride) = match colour_type {
        _ if depth < 8 || !depth.is_power_of_two() => {
            return Err(unsupported(format!("{depth}-bit TIFF")));
        }
        ColorType::Gray(_) => (Colour::Grey, 1),
        // The first plane of a grey picture is as good as all three.
        ColorType::RGB(_) | ColorType::RGBA(_) | ColorType::YCbCr(_) if planar => (Colour::Grey, 1),
        ColorType::Multiband { num_samples: 2, .. } if !planar => (Colour::GreyAlpha, 2),
        ColorType::YCbCr(_) => (Colour::Grey, 3),
        ColorType::RGB(_) => (Colour::Rgb, 3),
        ColorType::RGBA(depth) if depth > 16 => (Colour::Rgb, 4),
        ColorType::RGBA(_) => (Colour::Rgba, 4),
        ColorType::CMYK(_) if !planar => (Colour::Cmyk, 4),
        other => return Err(unsupported(format!("TIFF colour type {other:?}"))),
    };
    Ok((colour, stride, depth.into()))
}

fn wide_samples(
    chunk: &DecodingResult,
    span: std::ops::Range<usize>,
    visit: impl FnMut(f64),
) -> Result<(), ImageError> {
    fn each<T: Copy + Into<f64>>(v: &[T], span: std::ops::Range<usize>, visit: impl FnMut(f64)) {
        (v[span.start..span.end.min(v.len())]
            .iter()
            .map(|&v| v.into()))
        .for_each(visit);
    }
    match chunk {
        DecodingResult::F32(v) => each(v, span, visit),
        DecodingResult::F64(v) => each(v, span, visit),
        DecodingResult::U32(v) => each(v, span, visit),
        DecodingResult::I32(v) => each(v, span, visit),
        _ => return Err(unsupported("this TIFF sample format")),
    }
    Ok(())
}

fn palette(map: &[u16]) -> Result<[u16; 256], ImageError> {
    let ([red, green, blue], []) = map.as_chunks::<256>() else {
        return Err(unsupported("a TIFF palette that is not 8-bit"));
    };
    Ok(std::array::from_fn(|i| luma(red[i], green[i], blue[i])))
}

/// Reserves memory for the lists in the first directory, which the decoder reads as it opens. It
/// reads no palette image, so one is relabelled as grey, and `true` says that its levels are indices.
fn vet_directory<'a>(bytes: &'a [u8], job: &mut Job) -> Result<(Cow<'a, [u8]>, bool), ImageError> {
    const PHOTOMETRIC: u64 = 262;
    const PALETTE: u64 = 3;
    /// An item of a list, as parsed and then as a number.
    const ITEM_BYTES: u64 = 48;
    let big_endian = bytes[0] == b'M';
    let number = |at: usize, length: usize| -> Result<u64, ImageError> {
        let field = (bytes.get(at..).and_then(|b| b.get(..length))).ok_or_else(cut_short)?;
        let shift_in = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        Ok(match big_endian {
            true => field.iter().fold(0, shift_in),
            false => field.iter().rev().fold(0, shift_in),
        })
    };
    // BigTIFF has wider offsets and counts.
    let (word, count_length) = if number(2, 2)? == 43 { (8, 8) } else { (4, 2) };
    let directory = number(word, word)? as usize;
    let mut label = None;
    for index in 0..number(directory, count_length)? as usize {
        let entry = directory + count_length + index * (4 + 2 * word);
        let (tag, value) = (number(entry, 2)?, entry + 4 + word);
        // The tags of an image's structure, but not its free description.
        let items = match tag {
            256..=269 | 273..=347 | 530 => number(entry + 4, word)?,
            _ => 0,
        };
        job.reserve(items.saturating_add(1).saturating_mul(ITEM_BYTES))?;
        if tag == PHOTOMETRIC && number(value, 2)? == PALETTE {
            label = Some(value + usize::from(big_endian));
        }
    }
    let Some(label) = label else {
        return Ok((bytes.into(), false));
    };
    job.start_unsized()?;
    job.reserve(bytes.len() as u64)?;
    let mut relabelled = bytes.to_vec();
    relabelled[label] = 1;
    Ok((relabelled.into(), true))
}

/// The decoder allocates whatever size a chunk's own JPEG header declares.
fn vet_jpeg_chunks(bytes: &[u8], tiff: &mut Tiff, job: &mut Job) -> Result<(), ImageError> {
    job.start_unsized()?;
    let offsets = (tiff.get_tag_u64_vec(Tag::TileOffsets))
        .or_else(|_| tiff.get_tag_u64_vec(Tag::StripOffsets))?;
    let lengths = (tiff.get_tag_u64_vec(Tag::TileByteCounts))
        .or_else(|_| tiff.get_tag_u64_vec(Tag::StripByteCounts))?;
    let tables = tiff.get_tag_u8_vec(Tag::JPEGTables).unwrap_or_default();
    // Shared tables end with a marker, and each chunk then begins with one; both are left out.
    let marker = tables.len().min(2);
    let mut largest = 0;
    for (offset, length) in offsets.into_iter().zip(lengths) {
        let chunk = (bytes.get(offset as usize..))
            .and_then(|rest| rest.get(marker..length as usize))
            .ok_or_else(cut_short)?;
        let stream = [&tables[..tables.len() - marker], chunk].concat();
        let (_, info) = jpeg::read_headers(&stream)?;
        let (width, height) = (u32::from(info.width), u32::from(info.height));
        job.factor(width, height)?;

        // A byte a sample, and two more if it is progressive.
        let samples = u64::from(width + 32) * u64::from(height + 32) * u64::from(info.components);
        largest = largest.max(3 * samples + 2 * length);
    }
    job.reserve(largest)
}

impl From<TiffError> for ImageError {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::UnsupportedError(what) => unsupported(what),
            TiffError::LimitsExceeded => Self::TooCostly,
            TiffError::IoError(_) => damaged("its data is broken or ends too soon"),
            // The decoder's own words can quote a tag's value.
            _ => damaged("its TIFF structure is invalid"),
        }
    }
}
