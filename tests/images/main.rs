//! Reading images: every way to store one picture, headers, limits and damage.

#[path = "../common/mod.rs"]
mod common;

mod allocator;
mod chests;
mod codecs;
mod damage;
#[path = "../common/dicom.rs"]
mod dicom;
mod headers;
mod memory;
mod rasters;
mod tones;

use std::io::Cursor;
use std::path::Path;
use std::process::Command;

use image::{DynamicImage, ImageBuffer, ImageFormat};
use overread::radiograph::{Picture, Radiograph};

/// Like a chest: a bright spine between darker lungs, with grain and no symmetry. It spans 12 bits.
fn phantom(width: u32, height: u32) -> Picture {
    let level = |i: u32| {
        let (x, y) = (
            (i % width) as f32 / width as f32,
            (i / width) as f32 / height as f32,
        );
        let shape = 1800.0 + 1200.0 * (x * 12.5).cos() + 500.0 * x + 400.0 * (y * 20.0).sin() * y;
        shape as u16 + (i.wrapping_mul(2_654_435_761) >> 26) as u16
    };
    let mut pixels: Vec<u16> = (0..width * height).map(level).collect();
    pixels[..2].copy_from_slice(&[0, 4095]);
    Picture {
        width,
        height,
        pixels,
    }
}

fn mapped(picture: &Picture, level: impl Fn(u16) -> u16) -> Picture {
    Picture {
        pixels: picture.pixels.iter().map(|&v| level(v)).collect(),
        ..*picture
    }
}

fn grey16(picture: &Picture) -> DynamicImage {
    let buffer = ImageBuffer::from_raw(picture.width, picture.height, picture.pixels.clone());
    DynamicImage::ImageLuma16(buffer.unwrap())
}

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

#[track_caller]
fn read(file: &[u8]) -> Picture {
    Radiograph::read(file).unwrap().picture
}

#[track_caller]
fn refusal(file: &[u8]) -> String {
    Radiograph::read(file).map(drop).unwrap_err().to_string()
}

/// The largest and the mean difference, as shares of the range, once both span the same range.
#[track_caller]
fn difference(a: &Picture, b: &Picture) -> (f32, f32) {
    assert_eq!((a.width, a.height), (b.width, b.height));
    let stretched = |p: &Picture| {
        let (low, high) = (
            *p.pixels.iter().min().unwrap(),
            *p.pixels.iter().max().unwrap(),
        );
        let share = |&v: &u16| f32::from(v - low) / f32::from((high - low).max(1));
        p.pixels.iter().map(share).collect::<Vec<_>>()
    };
    let gaps = stretched(a)
        .into_iter()
        .zip(stretched(b))
        .map(|(a, b)| (a - b).abs());
    let (largest, sum) = gaps.fold((0.0, 0.0), |(m, s), gap| (gap.max(m), s + f64::from(gap)));
    (largest, (sum / a.pixels.len() as f64) as f32)
}

/// Less than one level in 12 bits.
const EXACT: f32 = 1e-4;
/// The rounding of 8 bits.
const BYTE: f32 = 0.005;

#[track_caller]
fn assert_shows(file: &[u8], expected: &Picture, tolerance: f32, name: &str) {
    let picture = Radiograph::read(file)
        .unwrap_or_else(|e| panic!("{name}: {e}"))
        .picture;
    let (largest, _) = difference(&picture, expected);
    assert!(largest <= tolerance, "{name}: off by {largest}");
}

/// Runs a command line whose words `in.*` and `out.*` name its input and output files.
fn convert(command_line: &str, input: &[u8]) -> Vec<u8> {
    let dir = tempfile::tempdir().unwrap();
    let words: Vec<&str> = command_line.split(' ').collect();
    let file = |stem| {
        dir.path()
            .join(words.iter().find(|w| w.starts_with(stem)).unwrap())
    };
    std::fs::write(file("in."), input).unwrap();
    let run = Command::new(words[0])
        .args(&words[1..])
        .current_dir(&dir)
        .output();
    let run = run.unwrap_or_else(|e| panic!("{command_line}: {e}"));
    assert!(run.status.success(), "{command_line}: {run:?}");
    std::fs::read(file("out.")).unwrap()
}

fn shared_file(path: impl AsRef<Path>) -> Vec<u8> {
    std::fs::read(common::shared("data").join(path)).unwrap()
}
