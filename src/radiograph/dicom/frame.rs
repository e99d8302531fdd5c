//! The first frame of the pixel data, by whichever codec holds it.

use std::borrow::Cow;

use dicom_core::VR;
use dicom_dictionary_std::{tags, uids};

use super::data_set::{DataSet, Element};
use super::markers::{FrameHeader, SOF_JPEG_LS, SOF_LOSSLESS};
use super::stored::{Cell, Frame, FrameBuilder};
use super::{jpeg_ls, jpeg2000, lossless, rle};
use crate::radiograph::raster::jpeg::Jpeg;
use crate::radiograph::reduce::{Job, luma};
use crate::radiograph::{ImageError, cut_short, damaged, unsupported};

/// How a pixel's samples make a grey level (PS3.3 C.7.6.3.1.2).
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Samples {
    Grey,
    Rgb,
    /// Luminance, then two samples of colour.
    Ybr,
    /// Two luminances, then their two samples of colour.
    Ybr422,
}

/// The Image Pixel module (PS3.3 C.7.6.3).
pub(super) struct Layout<'a> {
    pub set: &'a DataSet<'a>,
    pub cell: Cell,
    pub samples: Samples,
    /// 1 or 2.
    pub cell_bytes: usize,
}

impl<'a> Layout<'a> {
    fn read(set: &'a DataSet) -> Result<Self, ImageError> {
        let allocated = set.word(tags::BITS_ALLOCATED).unwrap_or(16);
        if allocated != 8 && allocated != 16 {
            return Err(unsupported(format!("{allocated} bits allocated")));
        }
        let stored = set.word(tags::BITS_STORED);
        let bits = (stored.filter(|bits| (1..=allocated).contains(bits))).unwrap_or(allocated);
        let high_bit = (set.word(tags::HIGH_BIT)).filter(|bit| (bits - 1..allocated).contains(bit));
        let photometric = |code| set.is(tags::PHOTOMETRIC_INTERPRETATION, code);
        let samples = match set.word(tags::SAMPLES_PER_PIXEL).unwrap_or(1) {
            _ if photometric("PALETTE COLOR") => return Err(unsupported("palette colour")),
            1 => Samples::Grey,
            3 if photometric("YBR_FULL") => Samples::Ybr,
            3 if photometric("YBR_FULL_422") => Samples::Ybr422,
            3 => Samples::Rgb,
            count => return Err(unsupported(format!("{count} samples per pixel"))),
        };
        Ok(Self {
            set,
            cell: Cell {
                bits,
                shift: high_bit.map_or(0, |bit| bit + 1 - bits),
                signed: set.word(tags::PIXEL_REPRESENTATION) == Some(1),
            },
            samples,
            cell_bytes: usize::from(allocated / 8),
        })
    }

    /// Columns and rows, as the header has them. A codestream's own are used instead.
    pub fn size(&self) -> (u32, u32) {
        let side = |tag| self.set.word(tag).unwrap_or(0).into();
        (side(tags::COLUMNS), side(tags::ROWS))
    }

    /// The grey level of a pixel of three samples.
    pub fn grey(&self, sample: impl Fn(usize) -> u16) -> u16 {
        match self.samples {
            Samples::Rgb => luma(sample(0), sample(1), sample(2)),
            _ => sample(0),
        }
    }
}

pub(super) fn decode(set: &DataSet, syntax: &str, job: &mut Job) -> Result<Frame, ImageError> {
    let Some(pixels) = set.get(tags::PIXEL_DATA) else {
        return Err(damaged("it is DICOM, but holds no pixel data"));
    };
    let layout = Layout::read(set)?;
    if !pixels.delimited {
        return native(pixels, &layout, job);
    }
    let codec = match syntax {
        uids::RLE_LOSSLESS => rle::decode,
        uids::JPEG_BASELINE8_BIT
        | uids::JPEG_EXTENDED12_BIT
        | uids::JPEG_LOSSLESS
        | uids::JPEG_LOSSLESS_SV1
        | uids::JPEGLS_LOSSLESS
        | uids::JPEGLS_NEAR_LOSSLESS
        | uids::JPEG2000_LOSSLESS
        | uids::JPEG2000
        // With no meta group, only the codestream can say what it is.
        | uids::IMPLICIT_VR_LITTLE_ENDIAN => codestream,
        _ => return Err(unsupported("pixel data that no decoder here reads")),
    };
    codec(&joined(pixels, job)?, &layout, job)
}

/// The fragments after the offset table, as one slice (PS3.5 A.4).
fn joined<'a>(pixels: Element<'a>, job: &mut Job) -> Result<Cow<'a, [u8]>, ImageError> {
    let fragments = pixels.items().skip(1);
    let first = fragments.clone().next().ok_or_else(cut_short)?;
    let length = fragments.clone().map(<[u8]>::len).sum();
    if length == first.len() {
        return Ok(first.into());
    }
    job.start_unsized()?;
    job.reserve(length as u64)?;
    let mut bytes = Vec::with_capacity(length);
    fragments.for_each(|fragment| bytes.extend_from_slice(fragment));
    Ok(bytes.into())
}

/// Any of the JPEG family, known by its own markers, as files are often mislabelled among these.
fn codestream(bytes: &[u8], layout: &Layout, job: &mut Job) -> Result<Frame, ImageError> {
    if !bytes.starts_with(&[0xFF, 0xD8]) {
        return jpeg2000::decode(bytes, layout, job);
    }
    let frame = FrameHeader::find(bytes)?;
    match frame.marker {
        SOF_LOSSLESS => lossless::decode(bytes, &frame, layout, job),
        SOF_JPEG_LS => jpeg_ls::decode(bytes, &frame, layout, job),
        _ => jpeg_dct(bytes, layout, job),
    }
}

fn jpeg_dct(bytes: &[u8], layout: &Layout, job: &mut Job) -> Result<Frame, ImageError> {
    let mut jpeg = Jpeg::open(bytes, job)?;
    let mut builder = FrameBuilder::new(layout.set, layout.cell.of(8), jpeg.size, job)?;
    let stride = jpeg.stride;
    jpeg.rows(job, |row| match stride {
        1 => builder.push(row.iter().map(|&v| v.into())),
        _ => {
            builder.push((row.chunks_exact(3)).map(|p| luma(p[0].into(), p[1].into(), p[2].into())))
        }
    })?;
    builder.finish()
}

/// Uncompressed pixel data, read in place (PS3.5 8.2).
fn native(pixels: Element, layout: &Layout, job: &mut Job) -> Result<Frame, ImageError> {
    let mut builder = FrameBuilder::new(layout.set, layout.cell, layout.size(), job)?;
    let (width, height) = (layout.size().0 as usize, layout.size().1 as usize);
    let cells_per_pixel = match layout.samples {
        Samples::Grey => 1,
        Samples::Ybr422 => 2,
        Samples::Rgb | Samples::Ybr => 3,
    };
    let length = width * height * cells_per_pixel * layout.cell_bytes;
    // Bytes that are packed in big-endian words lie in swapped pairs.
    let swapped = pixels.is_big_endian() && (layout.cell_bytes == 2 || pixels.vr == VR::OW);
    let bytes = pixels.value.get(..length).ok_or_else(cut_short)?;
    job.start()?;
    let rows = bytes.chunks_exact(length / height);
    match (layout.samples, layout.cell_bytes, swapped) {
        (Samples::Grey, 2, false) => rows.for_each(|row| {
            builder.push(row.as_chunks().0.iter().map(|&v| u16::from_le_bytes(v)));
        }),
        (Samples::Grey, 1, false) => {
            rows.for_each(|row| builder.push(row.iter().map(|&v| v.into())));
        }
        _ => {
            let byte = |at: usize| {
                pixels
                    .value
                    .get(at ^ usize::from(swapped))
                    .map_or(0, |&b| b)
            };
            let cell = |index: usize| match layout.cell_bytes {
                1 => byte(index).into(),
                _ => u16::from_le_bytes([byte(2 * index), byte(2 * index + 1)]),
            };
            let planar = layout.set.word(tags::PLANAR_CONFIGURATION) == Some(1);
            let grey = |pixel: usize| match layout.samples {
                Samples::Grey => cell(pixel),
                Samples::Ybr422 => cell(pixel / 2 * 4 + pixel % 2),
                _ if planar => layout.grey(|sample| cell(sample * width * height + pixel)),
                _ => layout.grey(|sample| cell(3 * pixel + sample)),
            };
            (0..height).for_each(|y| builder.push((y * width..(y + 1) * width).map(grey)));
        }
    }
    builder.finish()
}
