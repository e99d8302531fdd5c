//! One scale for every picture. Resampling rounds to whole levels, so without this the same picture
//! at another bit depth or polarity would give a slightly different canvas.

use std::ops::RangeInclusive;

use super::Picture;

/// A little over a half, so that a tie rounds up whatever the error of the float.
const ROUNDING: f64 = 0.500_001;
const OFF_STEP_MAX: f64 = 0.13;
/// Fewer levels could lie near even steps by chance.
const WIDENED_LEVELS_MIN: usize = 128;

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
        self.undo_widening(&mut table);
        (self.pixels.iter_mut()).for_each(|level| *level = table[usize::from(*level)]);
    }

    /// An 8-bit picture that was widened to 12 bits has its levels a little off their even steps.
    /// Moves them back in `table`, by at most `OFF_STEP_MAX` of a step.
    fn undo_widening(&self, table: &mut [u16; 1 << 16]) {
        // Bytes that were widened on reading are on their steps already.
        if self.pixels.iter().step_by(97).all(|level| level % 257 == 0) {
            return;
        }
        let (mut seen, mut used) = (vec![false; 1 << 16], heapless::Vec::<usize, 256>::new());
        for level in self.pixels.iter().map(|&level| usize::from(level)) {
            if !std::mem::replace(&mut seen[level], true) && used.push(level).is_err() {
                return;
            }
        }
        let place = |value: u16, steps: f64| f64::from(value) / 65_535.0 * steps;
        let fits = |&steps: &f64| {
            let mut places = used.iter().map(|&level| place(table[level], steps));
            places.all(|at| (at - at.round()).abs() <= OFF_STEP_MAX)
        };
        let mut counts = (used.len() - 1..256).map(|steps| steps as f64);
        if used.len() >= WIDENED_LEVELS_MIN
            && let Some(steps) = counts.find(fits)
        {
            for level in used {
                table[level] =
                    (place(table[level], steps).round() * (65_535.0 / steps) + ROUNDING) as u16;
            }
        }
    }
}
