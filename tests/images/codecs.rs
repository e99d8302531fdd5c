//! Containers and transfer syntaxes. The compressed files come from other people's encoders.

use dicom_core::Tag;
use dicom_dictionary_std::{tags, uids};
use overread::radiograph::{Canvas, Picture, Radiograph};

use crate::dicom::Dicom;
use crate::*;

const IMPLICIT: &str = uids::IMPLICIT_VR_LITTLE_ENDIAN;
const EXPLICIT: &str = uids::EXPLICIT_VR_LITTLE_ENDIAN;

/// A codestream from OpenJPEG. `format` is its bits and sign, such as `12,u`.
pub fn jpeg2000(picture: &Picture, format: &str, options: &str) -> Vec<u8> {
    let (width, height) = (picture.width, picture.height);
    let line = format!("opj_compress -i in.rawl -F {width},{height},1,{format} {options}");
    convert(&line, bytemuck::cast_slice(&picture.pixels))
}

#[test]
fn every_container_gives_the_same_picture() {
    let picture = phantom(75, 61);
    let dicom = Dicom::of(&picture, 12);
    let file = dicom.file();
    let private = Dicom::default().text(Tag(9, 0x1001), "LO", "private");
    let unknown = |syntax| {
        dicom
            .clone()
            .sequence(Tag(9, 0x1002), "UN", &private, syntax)
            .file()
    };
    for (name, file) in [
        ("explicit", file.clone()),
        ("implicit", dicom.file_in(IMPLICIT)),
        ("no preamble", file[128..].to_vec()),
        ("no prefix", file[132..].to_vec()),
        ("bare and implicit", dicom.data_set(IMPLICIT)),
        ("bare and explicit", dicom.data_set(EXPLICIT)),
        (
            "mislabelled",
            [Dicom::front(EXPLICIT), dicom.data_set(IMPLICIT)].concat(),
        ),
        ("TIFF preamble", [b"II*\0", &file[4..]].concat()),
        ("junk at the end", [&file[..], b"junk!"].concat()),
        ("unknown sequence", unknown(IMPLICIT)),
        ("unknown sequence left explicit", unknown(EXPLICIT)),
        ("RLE", dicom.clone().rle()),
    ] {
        assert_shows(&file, &picture, EXACT, name);
    }
}

#[test]
fn only_the_stored_bits_count() {
    let picture = phantom(75, 61);
    let overlay = mapped(&picture, |v| v | v << 12);
    let high = Dicom::of(&mapped(&picture, |v| v << 4 | v & 15), 12).word(tags::HIGH_BIT, 15);
    let signed = |mask: u16| {
        let cells = mapped(&picture, |v| v.wrapping_sub(2048) & mask);
        Dicom::of(&cells, 12).word(tags::PIXEL_REPRESENTATION, 1)
    };
    for (name, dicom) in [
        ("overlay", Dicom::of(&overlay, 12)),
        ("high bit 15", high),
        ("sign extended", signed(0xFFFF)),
        ("sign not extended", signed(0x0FFF)),
    ] {
        assert_shows(&dicom.file(), &picture, EXACT, name);
    }
}

fn colour(picture: &Picture, photometric: &str, planar: u16, samples: &[u8]) -> Vec<u8> {
    let dicom = Dicom::of_bytes(picture, samples).word(tags::SAMPLES_PER_PIXEL, 3);
    (dicom
        .photometric(photometric)
        .word(tags::PLANAR_CONFIGURATION, planar))
    .file()
}

#[test]
fn a_colour_capture_is_read_as_grey() {
    let picture = phantom(76, 61);
    let grey: Vec<u8> = picture.pixels.iter().map(|v| (v >> 4) as u8).collect();
    let each = |pixel: fn(u8) -> [u8; 3]| grey.iter().flat_map(|&v| pixel(v)).collect::<Vec<_>>();
    let pairs = grey.chunks(2).flat_map(|y| [y[0], y[1], 128, 128]);
    for (name, planar, samples) in [
        ("RGB", 0, each(|v| [v; 3])),
        ("RGB", 1, grey.repeat(3)),
        ("YBR_FULL", 0, each(|v| [v, !v, 9])),
        ("YBR_FULL_422", 0, pairs.collect()),
    ] {
        assert_shows(
            &colour(&picture, name, planar, &samples),
            &picture,
            BYTE,
            name,
        );
    }
}

#[test]
#[ignore = "needs dcmtk"]
fn lossless_syntaxes_are_exact() {
    let picture = phantom(331, 257);
    let signed = Dicom::of(&mapped(&picture, |v| v.wrapping_sub(2048)), 12);
    // Jumps by half the range need the longest codes.
    let wide = mapped(&picture, |v| (v & 1) << 15 | v >> 4);
    // Flat patches make runs.
    let bytes = mapped(&picture, |v| (v >> 4).clamp(70, 200));
    let samples = |n| -> Vec<u8> {
        bytes
            .pixels
            .iter()
            .flat_map(|&v| vec![v as u8; n])
            .collect()
    };
    let sources = [
        (Dicom::of(&picture, 12).file(), &picture),
        (signed.word(tags::PIXEL_REPRESENTATION, 1).file(), &picture),
        (Dicom::of(&wide, 16).file(), &wide),
        (Dicom::of_bytes(&bytes, &samples(1)).file(), &bytes),
        (colour(&bytes, "RGB", 0, &samples(3)), &bytes),
    ];
    let predictors = (2..=7).map(|predictor| format!("dcmcjpeg +el +sv {predictor}"));
    let others = [
        "dcmconv +tb",
        "dcmconv +tb -F",
        "dcmconv +td",
        "dcmcrle",
        "dcmcjpeg",
        "dcmcjpeg +fs 4",
        "dcmcjpls",
        "dcmcjpls +t1 9 +t2 30 +t3 90 +rs 31",
    ];
    for tool in predictors.chain(others.map(String::from)) {
        let grey_only = usize::from(tool.starts_with("dcmcjpls"));
        for (index, (file, expected)) in sources[..5 - grey_only].iter().enumerate() {
            let file = convert(&format!("{tool} in.dcm out.dcm"), file);
            assert_shows(
                &file,
                expected,
                1e-5 + EXACT * f32::from(index != 2),
                &format!("{tool} {index}"),
            );
        }
    }
}

#[test]
#[ignore = "needs dcmtk"]
fn lossy_syntaxes_decode_as_in_dcmtk() {
    let file = Dicom::of(&mapped(&phantom(331, 257), |v| v.max(900)), 12).file();
    for (encoder, decoder, tolerance) in [
        ("dcmcjpeg +eb", "dcmdjpeg", 2.0 * BYTE),
        ("dcmcjpeg +el +pt 3", "dcmdjpeg", EXACT),
        ("dcmcjpls +en", "dcmdjpls", EXACT),
    ] {
        let file = convert(&format!("{encoder} in.dcm out.dcm"), &file);
        let plain = convert(&format!("{decoder} in.dcm out.dcm"), &file);
        assert_shows(&file, &read(&plain), tolerance, encoder);
    }
    let message = refusal(&convert("dcmcjpeg +ee in.dcm out.dcm", &file));
    assert!(
        message.contains("12-bit JPEG, in transfer syntax JPEG Extended"),
        "{message}"
    );
}

#[test]
fn lossless_jpeg_starts_afresh_after_a_restart_marker() {
    // Two rows of two, a row to an interval. The codes are 0 for no change and 10 for two more bits.
    let stream = [
        &[0xFF, 0xD8, 0xFF, 0xC3, 0, 11, 8, 0, 2, 0, 2, 1, 1, 0x11, 0][..],
        &[0xFF, 0xC4, 0, 21, 0, 1, 1],
        &[0; 14],
        &[
            0, 2, 0xFF, 0xDD, 0, 4, 0, 2, 0xFF, 0xDA, 0, 8, 1, 1, 0, 1, 0, 0,
        ],
        &[0b1011_0111, 0xFF, 0xD0, 0b0100_1111, 0xFF, 0xD9],
    ];
    let pixels = vec![131, 131, 128, 126];
    let expected = Picture {
        width: 2,
        height: 2,
        pixels,
    };
    let file = Dicom::of(&expected, 8).encapsulated(uids::JPEG_LOSSLESS_SV1, &stream.concat());
    assert_shows(&file, &expected, EXACT, "restart");
}

#[test]
#[ignore = "needs OpenJPEG's tools"]
fn jpeg_2000_keeps_all_its_bits_and_its_sign() {
    let picture = phantom(331, 257);
    let wide = mapped(&picture, |v| v << 4 | v >> 8);
    let negative = |zero: u16, mask: u16| mapped(&picture, move |v| v.wrapping_sub(zero) & mask);
    for (cells, signed, format, options) in [
        (&picture, 0, "12,u", "-o out.j2k"),
        (&picture, 0, "12,u", "-o out.jp2"),
        (
            &picture,
            0,
            "16,u",
            "-o out.j2k -t 128,128 -TP R -r 20,5,1 -p RPCL -c [64,64]",
        ),
        (
            &picture,
            0,
            "12,u",
            "-o out.j2k -n 1 -b 16,16 -M 5 -SOP -EPH",
        ),
        (&wide, 0, "16,u", "-o out.j2k"),
        (&negative(2048, 0xFFFF), 1, "12,s", "-o out.j2k"),
        (&negative(3000, 0xFFFF), 1, "16,s", "-o out.j2k"),
        (&negative(2048, 0x0FFF), 1, "12,u", "-o out.j2k"),
    ] {
        let dicom = Dicom::of(cells, 16).word(tags::PIXEL_REPRESENTATION, signed);
        let file = dicom.encapsulated(uids::JPEG2000_LOSSLESS, &jpeg2000(cells, format, options));
        assert_shows(&file, &picture, EXACT, &format!("{format} {options}"));
    }
}

#[test]
#[ignore = "needs OpenJPEG's tools"]
fn a_large_jpeg_2000_is_decoded_at_a_lower_resolution() {
    let picture = phantom(2_050, 2_011);
    let dicom = Dicom::of(&picture, 12);
    let canvas = |file: &[u8]| {
        let picture = read(file);
        assert_eq!(picture.width, 1_025);
        Canvas::new(&picture).pixels
    };
    let plain = canvas(&dicom.file());
    let stream = jpeg2000(&picture, "12,u", "-o out.j2k -I -r 30");
    let file = dicom.encapsulated(uids::JPEG2000, &stream);
    let gaps = plain.iter().zip(canvas(&file)).map(|(a, b)| a.abs_diff(b));
    assert!(gaps.max() <= Some(3));

    let open_ended = |keep: usize| {
        let mut stream = stream[..keep].to_vec();
        let part = memchr::memmem::find(&stream, &[0xFF, 0x90, 0, 10]).unwrap();
        stream[part + 6..part + 10].fill(0);
        Dicom::of(&phantom(2, 2), 12).encapsulated(uids::JPEG2000, &stream)
    };
    assert!(Radiograph::read(&open_ended(stream.len())).is_ok());
    assert!(refusal(&open_ended(stream.len() / 2)).contains("ends too soon"));
}

#[test]
fn a_large_picture_is_averaged_down() {
    let picture = phantom(2_003, 2_001);
    let mean = |i: u32| {
        let corner = (i / 1_001 * 2 * 2_003 + i % 1_001 * 2) as usize;
        ([0, 1, 2_003, 2_004].map(|step| picture.pixels[corner + step]))
            .iter()
            .sum::<u16>()
            / 4
    };
    let pixels = (0..1_001 * 1_000).map(mean).collect();
    let expected = Picture {
        width: 1_001,
        height: 1_000,
        pixels,
    };
    assert_shows(&Dicom::of(&picture, 12).file(), &expected, 1e-3, "halved");
}

#[test]
fn what_cannot_be_decoded_is_refused_by_name() {
    let dicom = || Dicom::of(&phantom(8, 8), 12);
    for (file, words) in [
        (
            dicom().encapsulated("1.2.840.10008.1.2.4.201", b"data"),
            "High-Throughput JPEG 2000",
        ),
        (
            dicom().encapsulated("1.2.840.10008.1.2.4.110", b"data"),
            "JPEG XL",
        ),
        (dicom().file_in("1.2.3.4"), "transfer syntax 1.2.3.4"),
        (
            dicom().word(tags::BITS_ALLOCATED, 32).file(),
            "32 bits allocated",
        ),
        (
            dicom().photometric("PALETTE COLOR").file(),
            "palette colour",
        ),
        (
            dicom().bytes(tags::PIXEL_DATA, "OW", b"").file(),
            "no pixel data",
        ),
    ] {
        assert!(refusal(&file).contains(words), "{}", refusal(&file));
    }
}
