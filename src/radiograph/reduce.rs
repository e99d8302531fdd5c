//! What every decoder shares: its memory allowance, and rows reduced as they arrive, so that a
//! full-size film is never held.

use multiversion::multiversion;

use super::{ImageError, Picture, damaged};
use crate::budget::{IMAGE_AREA_MAX_PX, IMAGE_DECODE_MAX_BYTES, IMAGE_SIDE_MAX_PX};

/// Row buffers, tables and the canvas's resampling.
const UNCOUNTED_BYTES: u64 = 4 << 20;

/// One decode: how much detail it must keep, and how much memory it may still take.
pub(super) struct Job {
    pub short_side_px: u32,
    pub bytes_left: u64,
    rehearsal: bool,
}

impl Job {
    pub fn new(short_side_px: u32) -> Self {
        Self {
            short_side_px,
            bytes_left: IMAGE_DECODE_MAX_BYTES - UNCOUNTED_BYTES,
            rehearsal: false,
        }
    }

    /// A job that stops when it knows how much memory it would take.
    pub fn rehearsal(short_side_px: u32) -> Self {
        Self {
            rehearsal: true,
            ..Self::new(short_side_px)
        }
    }

    /// To be called when all is reserved, before the first pixel is decoded.
    pub fn start(&self) -> Result<(), ImageError> {
        match self.rehearsal {
            true => Err(damaged("it was not decoded")),
            false => Ok(()),
        }
    }

    /// To be called before costly work that must come before all is reserved.
    pub fn start_unsized(&self) -> Result<(), ImageError> {
        self.start().map_err(|_| ImageError::TooCostly)
    }

    /// To be called before `bytes` are allocated.
    pub fn reserve(&mut self, bytes: u64) -> Result<(), ImageError> {
        self.bytes_left = (self.bytes_left.checked_sub(bytes)).ok_or(ImageError::TooCostly)?;
        Ok(())
    }

    /// Checks a declared size, and gives the whole factor by which it may be reduced.
    pub fn factor(&self, width: u32, height: u32) -> Result<u32, ImageError> {
        let area = u64::from(width) * u64::from(height);
        if area == 0 {
            return Err(damaged("it has no pixels"));
        }
        if width.max(height) > IMAGE_SIDE_MAX_PX || area > IMAGE_AREA_MAX_PX {
            return Err(ImageError::TooLarge { width, height });
        }
        Ok((width.min(height) / self.short_side_px).max(1))
    }

    pub fn reducer(&mut self, width: u32, height: u32) -> Result<Reducer, ImageError> {
        let factor = self.factor(width, height)?;
        let (width, height) = (width / factor, height / factor);
        let area = width as usize * height as usize;
        self.reserve(2 * area as u64)?;
        Ok(Reducer {
            factor,
            sums: vec![0; (width * factor) as usize],
            rows_summed: 0,
            picture: Picture {
                width,
                height,
                pixels: Vec::with_capacity(area),
            },
        })
    }
}

/// Averages square cells of pixels. Rows and columns that fill no cell are dropped.
pub(super) struct Reducer {
    factor: u32,
    /// Each column's sum over the rows of the cells in hand.
    sums: Vec<u32>,
    rows_summed: u32,
    picture: Picture,
}

impl Reducer {
    /// Takes the next row, which must be whole.
    pub fn push(&mut self, row: impl Iterator<Item = u16>) {
        let pixels = &mut self.picture.pixels;
        if self.factor == 1 {
            return pixels.extend(row.take(self.sums.len()));
        }
        add(&mut self.sums, row);
        self.rows_summed += 1;
        if self.rows_summed == self.factor {
            average(&self.sums, self.factor, pixels);
            self.sums.fill(0);
            self.rows_summed = 0;
        }
    }

    /// The size of the finished picture.
    pub fn bytes(&self) -> u64 {
        2 * u64::from(self.picture.width) * u64::from(self.picture.height)
    }

    pub fn finish(self) -> Result<Picture, ImageError> {
        let picture = self.picture;
        if picture.pixels.len() != picture.width as usize * picture.height as usize {
            return Err(damaged("its pixels do not match its declared size"));
        }
        Ok(picture)
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn add<I: Iterator<Item = u16>>(sums: &mut [u32], row: I) {
    for (sum, value) in sums.iter_mut().zip(row) {
        *sum += u32::from(value);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn average(sums: &[u32], factor: u32, means: &mut Vec<u16>) {
    #[inline(always)]
    fn by(sums: &[u32], factor: u32, means: &mut Vec<u16>) {
        let (start, area) = (means.len(), factor * factor);
        means.resize(start + sums.len() / factor as usize, 0);
        for (mean, cell) in (means[start..].iter_mut()).zip(sums.chunks_exact(factor as usize)) {
            *mean = ((cell.iter().sum::<u32>() + area / 2) / area) as u16;
        }
    }
    // With a constant factor the loop is vectorised and holds no division.
    match factor {
        2 => by(sums, 2, means),
        3 => by(sums, 3, means),
        4 => by(sums, 4, means),
        _ => by(sums, factor, means),
    }
}

/// ITU-R BT.601, as in JPEG. Three equal values give that value.
pub(super) fn luma(red: u16, green: u16, blue: u16) -> u16 {
    ((19_595 * u32::from(red) + 38_470 * u32::from(green) + 7_471 * u32::from(blue)) >> 16) as u16
}
