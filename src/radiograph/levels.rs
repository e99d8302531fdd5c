//! One scale for every picture. Resampling rounds to whole levels, so without this the same picture
//! at another bit depth or polarity would give a slightly different canvas.

use std::ops::RangeInclusive;

use super::Picture;

/// A little over a half, so that a tie rounds up whatever the error of the float.
const ROUNDING: f64 = 0.500_001;

impl Picture {
    /// From its darkest level to its brightest.
    pub(super) fn levels(&self) -> RangeInclusive<u16> {
        let widen = |(low, high): (u16, u16), &v: &u16| (low.min(v), high.max(v));
        let (low, high) = self.pixels.iter().fold((u16::MAX, 0), widen);
        low..=high
    }

    /// Gives the levels from `low` on these `values`, stretched over the whole 16-bit scale.
    pub(super) fn relevel(&mut self, low: u16, values: impl Iterator<Item = f64> + Clone) {
        let widen = |(least, most): (f64, f64), v: f64| (least.min(v), most.max(v));
        let (least, most) = values.clone().fold((f64::MAX, f64::MIN), widen);
        let gain = 65_535.0 / (most - least);
        let mut table = Box::new([0_u16; 1 << 16]);
        for (entry, value) in table[low.into()..].iter_mut().zip(values) {
            *entry = ((value - least) * gain + ROUNDING) as u16;
        }
        (self.pixels.iter_mut()).for_each(|level| *level = table[usize::from(*level)]);
    }
}
