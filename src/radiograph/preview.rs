//! A picture as a JPEG, to show and to keep.

use super::Picture;
use super::canvas::{encode_jpeg, stretch};
use crate::domain::Rect;

const QUALITY: u8 = 88;

impl Picture {
    /// The whole picture in 8-bit grey with its contrast stretched, reduced so that no side is
    /// longer than `side_px`. A box in fractions of the picture fits it unchanged.
    pub fn jpeg(&self, side_px: u32) -> Vec<u8> {
        let longest = self.width.max(self.height);
        let side_px = side_px.min(longest);
        let [width, height] = [self.width, self.height].map(|px| (px * side_px).div_ceil(longest));
        let grey = if side_px == longest {
            stretch(&self.pixels)
        } else {
            stretch(&self.resized(Rect::WHOLE, width, height))
        };
        encode_jpeg(&grey, width, height, QUALITY)
    }
}
