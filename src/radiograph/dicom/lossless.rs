//! Lossless JPEG (ITU-T T.81 annex H), a row at a time: the decoders at hand keep six or more
//! bytes for every pixel, which a full-size film cannot afford.

use super::frame::Layout;
use super::markers::{DHT, DRI, FrameHeader, SOS, segment};
use super::stored::{Frame, FrameBuilder};
use crate::radiograph::reduce::Job;
use crate::radiograph::{ImageError, cut_short, damaged, unsupported};

pub(super) fn decode(
    bytes: &[u8],
    frame: &FrameHeader,
    layout: &Layout,
    job: &mut Job,
) -> Result<Frame, ImageError> {
    let cell = layout.cell.within(frame.precision);
    let mut builder = FrameBuilder::new(layout.set, cell, frame.size, job)?;
    let (scan, data) = Scan::read(bytes, frame)?;
    let (width, count) = (frame.size.0 as usize, scan.tables.len());
    job.start()?;
    let mut bits = Bits::new(data);
    let mut above = vec![0_u16; width * count];
    let mut row = above.clone();
    for y in 0..frame.size.1 {
        let restarts = y.is_multiple_of(scan.restart_rows);
        if restarts && y > 0 {
            bits = bits.restart()?;
        }
        for pixel in row.chunks_exact_mut(count) {
            for (sample, table) in pixel.iter_mut().zip(&scan.tables) {
                *sample =
                    (bits.difference(table)).ok_or_else(|| damaged("its JPEG data is broken"))?;
            }
        }
        if bits.overran() {
            return Err(cut_short());
        }
        // H.1.2.1: the first row is predicted from the left, and the first column from above.
        if restarts {
            above[..count].fill(1 << (frame.precision - scan.point_transform - 1));
        }
        let predictor = if restarts { 1 } else { scan.predictor };
        predict(&mut row, &above, count, predictor);
        let scaled = |value: u16| value << scan.point_transform;
        match count {
            1 => builder.push(row.iter().map(|&value| scaled(value))),
            _ => builder.push((row.chunks_exact(count)).map(|p| layout.grey(|i| scaled(p[i])))),
        }
        std::mem::swap(&mut row, &mut above);
    }
    builder.finish()
}

/// Turns a row of differences into samples, `count` to a pixel (table H.1).
fn predict(row: &mut [u16], above: &[u16], count: usize, predictor: u8) {
    for component in 0..count {
        let (mut left, mut corner) = (0, None);
        for (sample, &up) in (row.iter_mut().zip(above).skip(component)).step_by(count) {
            let up = i32::from(up);
            let prediction = corner.map_or(up, |corner| match predictor {
                1 => left,
                2 => up,
                3 => corner,
                4 => left + up - corner,
                5 => left + ((up - corner) >> 1),
                6 => up + ((left - corner) >> 1),
                _ => (left + up) / 2,
            });
            *sample = sample.wrapping_add(prediction as u16);
            (left, corner) = (i32::from(*sample), Some(up));
        }
    }
}

/// The one scan, which must hold every component (B.2.3).
struct Scan {
    tables: Vec<Huffman>,
    predictor: u8,
    point_transform: u8,
    restart_rows: u32,
}

impl Scan {
    /// The scan's parameters, and its entropy-coded data.
    fn read<'a>(bytes: &'a [u8], frame: &FrameHeader) -> Result<(Self, &'a [u8]), ImageError> {
        let invalid = || damaged("its JPEG scan header is invalid");
        let mut rest = &bytes[2..];
        let mut definitions = [None; 4];
        let mut interval = 0;
        let header = loop {
            match segment(&mut rest)? {
                (SOS, header) => break header,
                (DRI, &[high, low]) => interval = u32::from(u16::from_be_bytes([high, low])),
                (DHT, mut fields) => {
                    while let Some(&slot) = fields.split_off_first() {
                        let counts = fields.split_off(..16).ok_or_else(invalid)?;
                        let total: usize = counts.iter().map(|&count| usize::from(count)).sum();
                        let symbols = fields.split_off(..total).ok_or_else(invalid)?;
                        if let Some(definition) = definitions.get_mut(usize::from(slot)) {
                            *definition = Some((counts, symbols));
                        }
                    }
                }
                _ => {}
            }
        };
        let &[_, ref selectors @ .., predictor @ 1..=7, _, point_transform] = header else {
            return Err(invalid());
        };
        let selectors = selectors.as_chunks::<2>().0;
        let whole = match frame.components {
            [_] => selectors.len() == 1,
            [[_, 0x11, _], [_, 0x11, _], [_, 0x11, _]] => selectors.len() == 3,
            _ => false,
        };
        if !whole || !interval.is_multiple_of(frame.size.0) {
            return Err(unsupported("this arrangement of a lossless JPEG scan"));
        }
        if point_transform >= frame.precision {
            return Err(invalid());
        }
        let tables = selectors.iter().map(|[_, slot]| {
            let (counts, symbols) = (*definitions.get(usize::from(slot >> 4))?)?;
            Huffman::new(counts, symbols)
        });
        let scan = Self {
            tables: tables.collect::<Option<_>>().ok_or_else(invalid)?,
            predictor,
            point_transform,
            restart_rows: if interval == 0 {
                u32::MAX
            } else {
                interval / frame.size.0
            },
        };
        Ok((scan, rest))
    }
}

/// For any next 16 bits, the length of the code that they begin with and its difference category.
/// A length of 0 means no code.
struct Huffman {
    /// By the first 8 bits, for codes no longer than that.
    short: [(u8, u8); 256],
    all: Vec<(u8, u8)>,
}

impl Huffman {
    /// Annex C: codes are given out in order of length.
    fn new(counts: &[u8], mut symbols: &[u8]) -> Option<Self> {
        let mut all = Vec::with_capacity(1 << 16);
        for (length, &count) in (1..=16).zip(counts) {
            for &category in symbols.split_off(..usize::from(count))? {
                let end = all.len() + (1 << (16 - length));
                if end > 1 << 16 {
                    return None;
                }
                all.resize(end, (if category <= 16 { length } else { 0 }, category));
            }
        }
        all.resize(1 << 16, (0, 0));
        let short =
            std::array::from_fn(|i| Some(all[i << 8]).filter(|c| c.0 <= 8).unwrap_or((0, 0)));
        Some(Self { short, all })
    }
}

/// Entropy-coded data. Past its end come zeros, so that only whole rows need a check.
struct Bits<'a> {
    rest: &'a [u8],
    /// The next bits, from the top.
    buffer: u64,
    held: u32,
    invented: u32,
}

impl<'a> Bits<'a> {
    fn new(rest: &'a [u8]) -> Self {
        Self {
            rest,
            buffer: 0,
            held: 0,
            invented: 0,
        }
    }

    fn overran(&self) -> bool {
        self.invented > self.held
    }

    fn restart(self) -> Result<Self, ImageError> {
        let fill = self.rest.iter().take_while(|&&byte| byte == 0xFF).count();
        match &self.rest[fill..] {
            [0xD0..=0xD7, rest @ ..] if fill > 0 => Ok(Self::new(rest)),
            _ => Err(damaged("a JPEG restart marker is missing")),
        }
    }

    /// Adds 32 bits.
    fn refill(&mut self) {
        let word = match self.rest.split_first_chunk() {
            Some((&word, rest)) if !word.contains(&0xFF) => {
                self.rest = rest;
                word
            }
            _ => std::array::from_fn(|_| match self.rest {
                [byte @ 0xFF, 0, rest @ ..] | [byte @ ..=0xFE, rest @ ..] => {
                    self.rest = rest;
                    *byte
                }
                _ => {
                    self.invented += 8;
                    0
                }
            }),
        };
        self.buffer |= u64::from(u32::from_be_bytes(word)) << (32 - self.held);
        self.held += 32;
    }

    /// The next difference, modulo 2^16 (H.1.2.2 and F.2.2.1).
    #[inline(always)]
    fn difference(&mut self, table: &Huffman) -> Option<u16> {
        if self.held < 32 {
            self.refill();
        }
        let (length, category) = match table.short[(self.buffer >> 56) as usize] {
            (0, _) => Some(table.all[(self.buffer >> 48) as usize]).filter(|code| code.0 > 0)?,
            code => code,
        };
        // Category 16 has no further bits.
        let extra = u32::from(category & 15);
        let after_code = self.buffer << length;
        let value = (after_code >> 32 >> (32 - extra)) as u16;
        self.buffer = after_code << extra;
        self.held -= u32::from(length) + extra;
        let negative = u16::from(after_code >> 63 == 0);
        Some(match category {
            16 => 0x8000,
            _ => value.wrapping_sub(negative * ((1 << extra) - 1)),
        })
    }
}
