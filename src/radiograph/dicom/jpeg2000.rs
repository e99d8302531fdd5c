//! JPEG 2000 (ITU-T T.800), decoded only up to the resolution level that is needed.

use hayro_jpeg2000::{DecodeSettings, DecoderContext, Image};

use super::frame::Layout;
use super::stored::{Cell, Frame, FrameBuilder};
use crate::radiograph::reduce::Job;
use crate::radiograph::{ImageError, cut_short, damaged, unsupported};

const SIZ: u8 = 0x51;
const COD: u8 = 0x52;
const COC: u8 = 0x53;
const POC: u8 = 0x5F;
const SOT: u8 = 0x90;

pub(super) fn decode(bytes: &[u8], layout: &Layout, job: &mut Job) -> Result<Frame, ImageError> {
    // The standard wants a bare codestream, but some writers wrap it in a JP2 file.
    let start = memchr::memmem::find(bytes, &[0xFF, 0x4F, 0xFF, SIZ]);
    let bytes = &bytes[start.ok_or_else(|| damaged("its pixel data holds no codestream"))?..];
    let declared = Declared::read(bytes, job)?;
    // The codestream's precision rules (PS3.5 8.2.4). If its sign differs from the header's, its
    // values are bit patterns, which a lower resolution would blend into nonsense.
    let cell = layout.cell.of(declared.precision);
    let side = job.short_side_px;
    let settings = DecodeSettings {
        target_resolution: (declared.signed == cell.signed).then_some((side, side)),
        ..DecodeSettings::default()
    };
    let image = Image::from_codestream(bytes, declared.components, &settings).map_err(damaged)?;
    let (width, height) = (image.width(), image.height());
    let mut builder = FrameBuilder::new(layout.set, cell, (width, height), job)?;
    // In floats: each component, the coefficients, and the last two steps of the wavelet.
    let area = u64::from(width + 16) * u64::from(height + 16);
    job.reserve(area * (4 * u64::from(declared.components) + 4 + 5))?;

    job.start()?;
    let mut context = DecoderContext::default();
    let decoded = image.decode(&mut context).map_err(damaged)?;
    // The decoder shifts signed samples up by half their range, as it does unsigned ones.
    let (top, signed) = (cell.top(), declared.signed);
    let sign = Cell { signed, ..cell }.zero();
    let stored = move |sample: f32| ((sample + 0.5) as u16).min(top) ^ sign;
    let width = width as usize;
    for y in 0..height as usize {
        let row = |index: usize| &decoded.components()[index].samples()[y * width..][..width];
        match declared.components {
            1 => builder.push(row(0).iter().map(|&sample| stored(sample))),
            _ => builder.push((0..width).map(|x| layout.grey(|index| stored(row(index)[x])))),
        }
    }
    builder.finish()
}

/// What the codestream's headers declare. The decoder allocates for every tile, precinct and
/// code-block that they imply, and takes a stream that is cut short for a whole one.
struct Declared {
    size: (u64, u64),
    tiles: u64,
    components: u8,
    precision: u8,
    signed: bool,
}

fn invalid() -> ImageError {
    damaged("its JPEG 2000 header is invalid")
}

fn number(field: &[u8]) -> u64 {
    (field.iter()).fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Takes a marker and its segment off the front of `rest` (A.1).
fn segment<'a>(rest: &mut &'a [u8]) -> Result<(u8, &'a [u8]), ImageError> {
    let &[0xFF, marker, high, low] = rest.split_off(..4).ok_or_else(cut_short)? else {
        return Err(invalid());
    };
    let length = (number(&[high, low]).checked_sub(2)).ok_or_else(invalid)?;
    Ok((
        marker,
        rest.split_off(..length as usize).ok_or_else(cut_short)?,
    ))
}

impl Declared {
    /// Walks the main header and every tile-part, and reserves memory for their structures.
    fn read(bytes: &[u8], job: &mut Job) -> Result<Self, ImageError> {
        let mut rest = &bytes[2..];
        let declared = Self::from_siz(segment(&mut rest)?.1, job)?;
        let (mut blocks, mut layers, mut progressions) = (0, 0, 0);
        // What follows the tile-part in hand.
        let mut after_part = None;
        loop {
            if rest.starts_with(&[0xFF, 0x93]) {
                rest = after_part.take().ok_or_else(invalid)?;
                if !rest.starts_with(&[0xFF, SOT]) {
                    break;
                }
            }
            let before = rest;
            let style = match segment(&mut rest)? {
                (SOT, fields @ [_, _, _, _, _, _, _, _]) => {
                    job.reserve(256)?;
                    after_part = Some(match number(&fields[2..6]) as usize {
                        // The last part may leave its length open, and run to the end marker.
                        0 if bytes.windows(2).rev().take(8).any(|w| w == [0xFF, 0xD9]) => &[][..],
                        0 => return Err(cut_short()),
                        1..14 => return Err(invalid()),
                        length => before.get(length..).ok_or_else(cut_short)?,
                    });
                    continue;
                }
                (COD, &[flags, _, high, low, _, ref style @ ..]) => {
                    layers = layers.max(number(&[high, low]));
                    (flags, style)
                }
                (COC, &[_, flags, ref style @ ..]) => (flags, style),
                (POC, fields) => {
                    progressions += fields.len() as u64 / 7;
                    continue;
                }
                (SOT | COD | COC, _) => return Err(invalid()),
                (_, fields) => {
                    job.reserve(2 * fields.len() as u64)?;
                    continue;
                }
            };
            let (count, every_pass_ends) = declared.code_blocks(style).ok_or_else(invalid)?;
            blocks = blocks.max(count);
            layers = layers.max(if every_pass_ends { 50 } else { 1 });
        }
        if !rest.starts_with(&[0xFF, 0xD9]) && !rest.is_empty()
            || progressions > 32 * declared.tiles
        {
            return Err(invalid());
        }
        // Each block has its place in a precinct's trees, and a record and segments per layer.
        let per_block = (256 + 64 * layers) * u64::from(declared.components);
        job.reserve(
            blocks
                .saturating_mul(per_block)
                .saturating_add(1024 * declared.tiles),
        )?;
        Ok(declared)
    }

    /// A.5.1.
    fn from_siz(fields: &[u8], job: &Job) -> Result<Self, ImageError> {
        let (grid, components) = fields.split_at_checked(36).ok_or_else(invalid)?;
        let [right, bottom, left, top, tile_width, tile_height] =
            std::array::from_fn(|i| number(&grid[2 + 4 * i..][..4]));
        let size = (right.saturating_sub(left), bottom.saturating_sub(top));
        job.factor(size.0 as u32, size.1 as u32)?;
        // The grid that the picture lies on is bound alike, as the decoder's sums are 32-bit.
        job.factor(right as u32, bottom as u32)?;
        let depth = match (number(&grid[34..]), components) {
            (1, &[depth, 1, 1]) | (3, &[depth, 1, 1, _, 1 | 2, 1 | 2, _, 1 | 2, 1 | 2]) => depth,
            _ => return Err(unsupported("this arrangement of JPEG 2000 components")),
        };
        let precision = (depth & 0x7F) + 1;
        if precision > 16 {
            return Err(unsupported(format!("{precision}-bit JPEG 2000")));
        }
        Ok(Self {
            size,
            tiles: right.div_ceil(tile_width.max(1)) * bottom.div_ceil(tile_height.max(1)),
            components: (components.len() / 3) as u8,
            precision,
            signed: depth >= 0x80,
        })
    }

    /// A bound on a component's code-blocks under a coding style (A.6.1), and whether each coding
    /// pass may be a segment of its own.
    fn code_blocks(&self, (flags, style): (u8, &[u8])) -> Option<(u64, bool)> {
        let &[
            levels @ ..=32,
            width @ ..=8,
            height @ ..=8,
            modes,
            _,
            ref precincts @ ..,
        ] = style
        else {
            return None;
        };
        if precincts.len() != usize::from(flags & 1) * (usize::from(levels) + 1) {
            return None;
        }
        let blocks = (0..=levels).map(|resolution| {
            let precinct = precincts.get(usize::from(resolution)).unwrap_or(&0xFF);
            // Each higher resolution has three sub-bands of half its size, as are their precincts.
            let halved = u8::from(resolution > 0);
            let along = |side: u64, block: u8, precinct: u8| {
                let block = (block + 2).min(precinct.saturating_sub(halved));
                (side >> (levels - resolution + halved + block)) + 2
            };
            let across = along(self.size.0, width, precinct & 15);
            3 * across * along(self.size.1, height, precinct >> 4)
        });
        Some((blocks.sum(), modes & 0b101 != 0))
    }
}
