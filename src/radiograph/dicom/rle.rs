//! RLE Lossless (PS3.5 annex G), a row at a time.

use super::frame::{Layout, Samples};
use super::stored::{Frame, FrameBuilder};
use crate::radiograph::reduce::Job;
use crate::radiograph::{ImageError, cut_short, damaged};

pub(super) fn decode(bytes: &[u8], layout: &Layout, job: &mut Job) -> Result<Frame, ImageError> {
    let (width, height) = layout.size();
    let mut builder = FrameBuilder::new(layout.set, layout.cell, (width, height), job)?;
    // One segment for each byte of each sample, the high byte first (G.2).
    let count = layout.cell_bytes
        * if layout.samples == Samples::Grey {
            1
        } else {
            3
        };
    let header = bytes.get(..64).ok_or_else(cut_short)?.as_chunks().0;
    let field = |index: usize| u32::from_le_bytes(header[index]) as usize;
    if field(0) != count {
        return Err(damaged("its RLE segments do not match its samples"));
    }
    let mut segments = Vec::new();
    for index in 1..=count {
        let end = if index < count {
            field(index + 1)
        } else {
            bytes.len()
        };
        segments.push(Segment {
            rest: bytes.get(field(index)..end).ok_or_else(cut_short)?,
            row: Vec::new(),
        });
    }
    job.start()?;
    let width = width as usize;
    for _ in 0..height {
        for segment in &mut segments {
            segment.advance(width).ok_or_else(cut_short)?;
        }
        let cell = |x: usize, sample: usize| {
            let bytes = &segments[sample * layout.cell_bytes..][..layout.cell_bytes];
            (bytes.iter()).fold(0, |cell, byte| cell << 8 | u16::from(byte.row[x]))
        };
        match &segments[..] {
            [only] => builder.push(only.row[..width].iter().map(|&v| v.into())),
            [high, low] => {
                let pairs = high.row[..width].iter().zip(&low.row[..width]);
                builder.push(pairs.map(|(&high, &low)| u16::from_be_bytes([high, low])));
            }
            _ => builder.push((0..width).map(|x| layout.grey(|sample| cell(x, sample)))),
        }
    }
    builder.finish()
}

struct Segment<'a> {
    rest: &'a [u8],
    /// The current row, and the start of the next where a run crosses into it.
    row: Vec<u8>,
}

impl Segment<'_> {
    /// G.3.2.
    fn advance(&mut self, width: usize) -> Option<()> {
        self.row.drain(..width.min(self.row.len()));
        while self.row.len() < width {
            match usize::from(*self.rest.split_off_first()?) {
                128 => {}
                code @ ..128 => self.row.extend_from_slice(self.rest.split_off(..=code)?),
                code => {
                    let value = *self.rest.split_off_first()?;
                    self.row.resize(self.row.len() + 257 - code, value);
                }
            }
        }
        Some(())
    }
}
