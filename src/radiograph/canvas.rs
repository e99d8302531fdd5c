//! The one preparation that training and checking share: borders trimmed, a fixed size, and
//! contrast stretched, so that bit depth, size and padding do not reach the networks.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U16;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use image::ImageFormat;
use jpeg_encoder::{ColorType, Encoder};

use super::Picture;
use crate::domain::Rect;

pub const CANVAS_SIDE_PX: usize = 320;
/// The share of pixels clipped at each end, so that a marker or a wire does not set the contrast.
const CLIPPED: f32 = 0.005;
/// A line is border if it varies by less than this share of the picture's range.
const BORDER_TOLERANCE: f32 = 0.02;
const TRAINING_JPEG_QUALITY: u8 = 86;

/// A square of grey levels, stretched over the part of the picture that holds something.
#[derive(Debug, Clone)]
pub struct Canvas {
    /// `CANVAS_SIDE_PX` rows of as many pixels. All zero for a blank picture.
    pub pixels: Vec<u8>,
    /// The part of the picture that it shows.
    pub frame: Rect,
}

impl Canvas {
    pub fn new(picture: &Picture) -> Self {
        let frame = content(picture);
        let side = CANVAS_SIDE_PX as u32;
        let mut pixels = stretch(&picture.resized(frame, side, side));
        let extent = (frame.w * picture.width as f32).max(frame.h * picture.height as f32);
        if extent.round() > side as f32 {
            pixels = through_jpeg(&pixels);
        }
        Self { pixels, frame }
    }
}

/// The networks and thresholds were fitted on JPEG copies at the canvas's size. A film reduced from
/// more pixels keeps fine grain that those lost, and it would read as atelectasis and opacity.
fn through_jpeg(pixels: &[u8]) -> Vec<u8> {
    let side = CANVAS_SIDE_PX as u32;
    let jpeg = encode_jpeg(pixels, side, side, TRAINING_JPEG_QUALITY);
    let picture = image::load_from_memory_with_format(&jpeg, ImageFormat::Jpeg);
    picture.expect("it was just encoded").into_bytes()
}

impl Picture {
    /// The part `frame` of the picture, resampled to `width` x `height`.
    pub fn resized(&self, frame: Rect, width: u32, height: u32) -> Vec<u16> {
        let (w, h) = (f64::from(self.width), f64::from(self.height));
        let edge = |fraction: f32, size: f64| (f64::from(fraction) * size).round();
        let (left, top) = (edge(frame.x, w), edge(frame.y, h));
        let options = ResizeOptions::new()
            .resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom))
            .crop(
                left,
                top,
                edge(frame.right(), w) - left,
                edge(frame.bottom(), h) - top,
            );
        let source = TypedImageRef::<U16>::from_buffer(
            self.width,
            self.height,
            bytemuck::cast_slice(&self.pixels),
        )
        .expect("a picture holds width x height pixels");
        let mut target = TypedImage::<U16>::new(width, height);
        Resizer::new()
            .resize_typed(&source, &mut target, &options)
            .expect("the frame lies inside the picture");
        target.pixels().iter().map(|p| p.0).collect()
    }
}

/// The picture without its flat borders. Lines are sampled, so the cost does not grow with its area.
fn content(picture: &Picture) -> Rect {
    let (width, height) = (picture.width as usize, picture.height as usize);
    let samples = |length: usize| (0..length).step_by(length.div_ceil(128));
    let at = |x: usize, y: usize| picture.pixels[y * width + x];
    let range = spread(samples(height).flat_map(|y| samples(width).map(move |x| at(x, y))));
    let tolerance = (f32::from(range) * BORDER_TOLERANCE) as u16;

    let (mut left, mut right, mut top, mut bottom) = (0, width, 0, height);
    // Bars at the sides can hide flat rows of another shade, and the reverse: so trim twice.
    for _ in 0..2 {
        let row = |&y: &usize| spread(samples(right - left).map(|x| at(left + x, y))) > tolerance;
        if let (Some(first), Some(last)) = ((top..bottom).find(row), (top..bottom).rfind(row)) {
            (top, bottom) = (first, last + 1);
        }
        let column = |&x: &usize| spread(samples(bottom - top).map(|y| at(x, top + y))) > tolerance;
        if let (Some(first), Some(last)) = ((left..right).find(column), (left..right).rfind(column))
        {
            (left, right) = (first, last + 1);
        }
    }
    let (w, h) = (width as f32, height as f32);
    Rect::from_edges(
        left as f32 / w,
        top as f32 / h,
        right as f32 / w,
        bottom as f32 / h,
    )
}

fn spread(values: impl Iterator<Item = u16>) -> u16 {
    let (low, high) = values.fold((u16::MAX, 0), |(low, high), v| (low.min(v), high.max(v)));
    high.saturating_sub(low)
}

pub(super) fn stretch(pixels: &[u16]) -> Vec<u8> {
    let mut sample: Vec<u16> = pixels.iter().step_by(3).copied().collect();
    let clipped = (sample.len() as f32 * CLIPPED) as usize;
    let last = sample.len() - 1;
    let low = f32::from(*sample.select_nth_unstable(clipped).1);
    let high = f32::from(*sample.select_nth_unstable(last - clipped).1);
    let gain = if high > low {
        255.0 / (high - low)
    } else {
        0.0
    };
    pixels
        .iter()
        .map(|&v| ((f32::from(v) - low) * gain + 0.5) as u8)
        .collect()
}

pub(super) fn encode_jpeg(grey: &[u8], width: u32, height: u32, quality: u8) -> Vec<u8> {
    let mut jpeg = Vec::new();
    Encoder::new(&mut jpeg, quality)
        .encode(grey, width as u16, height as u16, ColorType::Luma)
        .expect("an image's sides are within JPEG's limits");
    jpeg
}
