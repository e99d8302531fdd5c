//! The marker segments that JPEG and JPEG-LS share (ITU-T T.81 annex B).

use crate::radiograph::{ImageError, cut_short, damaged};

pub(super) const SOF_LOSSLESS: u8 = 0xC3;
pub(super) const SOF_JPEG_LS: u8 = 0xF7;
pub(super) const DHT: u8 = 0xC4;
pub(super) const SOS: u8 = 0xDA;
pub(super) const DRI: u8 = 0xDD;
pub(super) const LSE: u8 = 0xF8;

/// Takes a marker and its segment off the front of `rest` (B.1.1).
pub(super) fn segment<'a>(rest: &mut &'a [u8]) -> Result<(u8, &'a [u8]), ImageError> {
    let start = (rest.windows(2)).position(|pair| matches!(pair, [0xFF, 0xC0..=0xFE]));
    let Some([_, marker, high, low, after @ ..]) = start.map(|start| &rest[start..]) else {
        return Err(cut_short());
    };
    let length = usize::from(u16::from_be_bytes([*high, *low])).saturating_sub(2);
    *rest = after;
    Ok((*marker, rest.split_off(..length).ok_or_else(cut_short)?))
}

/// The frame header of any JPEG or JPEG-LS stream (B.2.2).
pub(super) struct FrameHeader<'a> {
    pub marker: u8,
    /// From 2 to 16.
    pub precision: u8,
    pub size: (u32, u32),
    pub components: &'a [[u8; 3]],
}

impl<'a> FrameHeader<'a> {
    pub fn find(bytes: &'a [u8]) -> Result<Self, ImageError> {
        let mut rest = &bytes[2..];
        loop {
            let (marker, fields) = segment(&mut rest)?;
            if !matches!(marker, 0xC0..=0xC3 | 0xC5..=0xCB | 0xCD..=0xCF | SOF_JPEG_LS) {
                continue;
            }
            let &[precision @ 2..=16, y1, y0, x1, x0, _, ref components @ ..] = fields else {
                return Err(damaged("its JPEG frame header is invalid"));
            };
            let side = |high, low| u16::from_be_bytes([high, low]).into();
            return Ok(Self {
                marker,
                precision,
                size: (side(x1, x0), side(y1, y0)),
                components: components.as_chunks().0,
            });
        }
    }
}
