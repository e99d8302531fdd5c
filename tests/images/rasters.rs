//! PNG, JPEG and TIFF as people's programs save them.

use std::io::Cursor;

use image::{ImageBuffer, ImageFormat, Rgba};
use overread::radiograph::Picture;
use tiff::encoder::colortype::{self, ColorType};
use tiff::encoder::{Compression, TiffEncoder, TiffValue};
use tiff::tags::Tag;

use crate::*;

const WIDTH: u32 = 96;
const HEIGHT: u32 = 64;

fn picture() -> Picture {
    mapped(&phantom(WIDTH, HEIGHT), |v| v << 4 | v >> 8)
}

fn samples<T, const N: usize>(pixel: impl Fn(u16) -> [T; N]) -> Vec<T> {
    picture().pixels.into_iter().flat_map(pixel).collect()
}

fn byte(level: u16) -> u8 {
    (level >> 8) as u8
}

fn tiff<C: ColorType>(samples: &[C::Inner], tags: &[(Tag, &[u16])]) -> Vec<u8>
where
    [C::Inner]: TiffValue,
{
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file)
        .unwrap()
        .with_compression(Compression::Lzw);
    let mut image = encoder.new_image::<C>(WIDTH, HEIGHT).unwrap();
    image.rows_per_strip(10).unwrap();
    for &(tag, value) in tags {
        image.encoder().write_tag(tag, value).unwrap();
    }
    image.write_data(samples).unwrap();
    file.into_inner()
}

fn png(samples: &[u8], set_up: impl FnOnce(&mut png::Info)) -> Vec<u8> {
    let (mut file, mut info) = (Vec::new(), png::Info::with_size(WIDTH, HEIGHT));
    set_up(&mut info);
    let mut writer = png::Encoder::with_info(&mut file, info)
        .unwrap()
        .write_header()
        .unwrap();
    writer.write_image_data(samples).unwrap();
    writer.finish().unwrap();
    file
}

pub fn jpeg(
    samples: &[u8],
    colour: jpeg_encoder::ColorType,
    set_up: impl FnOnce(&mut jpeg_encoder::Encoder<&mut Vec<u8>>),
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut file, 100);
    set_up(&mut encoder);
    encoder
        .encode(samples, WIDTH as u16, HEIGHT as u16, colour)
        .unwrap();
    file
}

#[test]
fn every_depth_and_colour_type_gives_the_same_picture() {
    let grey = grey16(&picture());
    for format in [ImageFormat::Png, ImageFormat::Tiff] {
        for (file, tolerance) in [
            (encoded(grey.to_luma8(), format), BYTE),
            (encoded(grey.to_rgb8(), format), BYTE),
            (encoded(grey.to_rgba8(), format), BYTE),
            (encoded(grey.clone(), format), EXACT),
            (encoded(grey.to_rgb16(), format), EXACT),
            (encoded(grey.to_rgba16(), format), EXACT),
        ] {
            assert_shows(&file, &picture(), tolerance, &format!("{format:?}"));
        }
    }
}

#[test]
fn unusual_forms_give_the_same_picture() {
    use jpeg_encoder::ColorType::{Cmyk, CmykAsYcck, Luma, Rgb};
    let (grey, negative) = (samples(|v| [byte(v)]), samples(|v| [!byte(v)]));
    let ink = samples(|v| [0, 0, 0, !byte(v)]);
    let white_is_zero = [(Tag::PhotometricInterpretation, &[0][..])];
    let reversed: Vec<u16> = (0..=255).rev().map(|v| v * 257).collect();
    let palette = [
        (Tag::PhotometricInterpretation, &[3][..]),
        (Tag::ColorMap, &reversed.repeat(3)),
    ];
    let indexed = png(&negative, |info| {
        info.color_type = png::ColorType::Indexed;
        info.palette = Some((0..=255).rev().flat_map(|v| [v; 3]).collect());
    });
    for (name, file) in [
        ("palette PNG", indexed),
        (
            "grey and alpha PNG",
            encoded(grey16(&picture()).to_luma_alpha16(), ImageFormat::Png),
        ),
        (
            "WhiteIsZero",
            tiff::<colortype::Gray16>(&samples(|v| [!v]), &white_is_zero),
        ),
        (
            "palette TIFF",
            tiff::<colortype::Gray8>(&negative, &palette),
        ),
        (
            "float",
            tiff::<colortype::Gray32Float>(&samples(|v| [f32::from(v) / 9.0 - 1e3]), &[]),
        ),
        (
            "signed",
            tiff::<colortype::GrayI16>(&samples(|v| [(v ^ 0x8000) as i16]), &[]),
        ),
        (
            "32-bit",
            tiff::<colortype::Gray32>(&samples(|v| [u32::from(v) * 3]), &[]),
        ),
        ("CMYK TIFF", tiff::<colortype::CMYK8>(&ink, &[])),
        ("grey JPEG", jpeg(&grey, Luma, |_| ())),
        (
            "progressive JPEG",
            jpeg(&grey, Luma, |e| e.set_progressive(true)),
        ),
        ("colour JPEG", jpeg(&samples(|v| [byte(v); 3]), Rgb, |_| ())),
        ("CMYK JPEG", jpeg(&ink, Cmyk, |_| ())),
        ("YCCK JPEG", jpeg(&ink, CmykAsYcck, |_| ())),
    ] {
        assert_shows(&file, &picture(), 4.0 * BYTE, name);
    }
}

#[test]
#[ignore = "needs libtiff's tools"]
fn tiff_layouts_give_the_same_picture() {
    let grey = encoded(grey16(&picture()), ImageFormat::Tiff);
    let colour = encoded(grey16(&picture()).to_rgb8(), ImageFormat::Tiff);
    for (options, file, tolerance) in [
        ("-t -w 80 -l 48", &grey, EXACT),
        ("-8 -B -c zip:2", &grey, EXACT),
        ("-p separate -r 7", &colour, BYTE),
        ("-c jpeg:100 -r 16", &colour, 4.0 * BYTE),
    ] {
        let file = convert(&format!("tiffcp {options} in.tif out.tif"), file);
        assert_shows(&file, &picture(), tolerance, options);
    }
}

#[test]
fn what_is_transparent_is_black() {
    let pixel = |x, _| Rgba([255_u8, 255, 255, [0, 255][x as usize]]);
    let file = encoded(ImageBuffer::from_fn(2, 1, pixel), ImageFormat::Png);
    assert_eq!(read(&file).pixels, [0, 65_535]);
}

#[test]
fn a_picture_is_turned_as_its_exif_says() {
    // One entry: orientation 6, a quarter turn clockwise.
    let exif = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let pixels = grey16(&picture()).rotate90().into_luma16().into_raw();
    let turned = Picture {
        width: HEIGHT,
        height: WIDTH,
        pixels,
    };
    let grey = samples(|v| [byte(v)]);
    let luma = jpeg_encoder::ColorType::Luma;
    for (name, file) in [
        (
            "PNG",
            png(&grey, |info| info.exif_metadata = Some(exif.into())),
        ),
        (
            "JPEG",
            jpeg(&grey, luma, |e| e.add_exif_metadata(exif).unwrap()),
        ),
        (
            "TIFF",
            tiff::<colortype::Gray8>(&grey, &[(Tag::Orientation, &[6])]),
        ),
    ] {
        assert_shows(&file, &turned, 4.0 * BYTE, name);
    }
}
