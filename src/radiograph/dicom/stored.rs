//! Rows of pixel cells to a reduced frame of stored values (PS3.5 8.1.1).

use std::ops::RangeInclusive;

use dicom_dictionary_std::tags;

use super::data_set::DataSet;
use crate::radiograph::reduce::{Job, Reducer};
use crate::radiograph::{ImageError, Picture};

/// Where a stored value lies in its 16-bit cell.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cell {
    /// From 1 to 16.
    pub bits: u16,
    /// How many unused bits lie below it.
    pub shift: u16,
    pub signed: bool,
}

impl Cell {
    /// The level of the stored value 0. Levels count up from the least value that can be stored.
    pub fn zero(self) -> u16 {
        u16::from(self.signed) << (self.bits - 1)
    }

    pub fn top(self) -> u16 {
        u16::MAX >> (16 - self.bits)
    }

    /// For a codec whose samples are the stored values.
    pub fn of(self, precision: u8) -> Self {
        Self {
            bits: precision.into(),
            shift: 0,
            ..self
        }
    }

    /// For a lossless codec, whose samples may also hold the cell's unused high bits.
    pub fn within(self, precision: u8) -> Self {
        self.of(precision.min(self.bits as u8))
    }
}

pub(super) struct Frame {
    /// Stored values plus `zero`.
    pub levels: Picture,
    pub zero: u16,
    /// Which pixels are padding. Empty if the file declares none.
    pub padded: Vec<bool>,
}

pub(super) struct FrameBuilder {
    cell: Cell,
    levels: Reducer,
    /// The padding levels, and the share of each reduced pixel that is not padding.
    padding: Option<(RangeInclusive<u16>, Reducer)>,
}

impl FrameBuilder {
    pub fn new(
        set: &DataSet,
        cell: Cell,
        (width, height): (u32, u32),
        job: &mut Job,
    ) -> Result<Self, ImageError> {
        let padding = match padding(set, cell) {
            Some(levels) => {
                let shares = job.reducer(width, height)?;
                job.reserve(shares.bytes() / 2)?;
                Some((levels, shares))
            }
            None => None,
        };
        Ok(Self {
            cell,
            levels: job.reducer(width, height)?,
            padding,
        })
    }

    pub fn push(&mut self, cells: impl Iterator<Item = u16> + Clone) {
        let (shift, mask, zero) = (self.cell.shift, self.cell.top(), self.cell.zero());
        let levels = cells.map(move |cell| (cell >> shift & mask) ^ zero);
        let Some((padding, shares)) = &mut self.padding else {
            return self.levels.push(levels);
        };
        let (low, span) = (*padding.start(), padding.end() - padding.start());
        let real = move |level: u16| u16::from(level.wrapping_sub(low) > span).wrapping_neg();
        shares.push(levels.clone().map(real));
        self.levels.push(levels.map(|level| level & real(level)));
    }

    pub fn finish(self) -> Result<Frame, ImageError> {
        let mut levels = self.levels.finish()?;
        let mut padded = Vec::new();
        if let Some((_, shares)) = self.padding {
            // A pixel on the edge of the padding is the mean of its real part alone.
            let pixels = levels.pixels.iter_mut().zip(shares.finish()?.pixels);
            padded.extend(pixels.map(|(level, share)| {
                if (0x8000..u16::MAX).contains(&share) {
                    *level = (u32::from(*level) * 65_535 / u32::from(share)).min(65_535) as u16;
                }
                share < 0x8000
            }));
        }
        Ok(Frame {
            levels,
            zero: self.cell.zero(),
            padded,
        })
    }
}

/// The levels that are padding, which is declared in stored values (PS3.3 C.7.5.1.1.2).
fn padding(set: &DataSet, cell: Cell) -> Option<RangeInclusive<u16>> {
    let level = |tag| {
        let word = set.word(tag)?;
        Some(word_value(word, cell.signed) + i32::from(cell.zero()))
    };
    let value = level(tags::PIXEL_PADDING_VALUE)?;
    let limit = level(tags::PIXEL_PADDING_RANGE_LIMIT).unwrap_or(value);
    let low = value.min(limit).max(0);
    let high = value.max(limit).min(cell.top().into());
    (low <= high).then_some(low as u16..=high as u16)
}

/// The value of an element that is US or SS, depending on other elements.
pub(super) fn word_value(word: u16, signed: bool) -> i32 {
    match signed {
        true => (word as i16).into(),
        false => word.into(),
    }
}
