//! Broken and hostile files get an error, quickly.

use dicom_core::Tag;
use dicom_dictionary_std::{tags, uids};
use image::ImageFormat;
use overread::radiograph::{Canvas, ImageError, Radiograph};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::dicom::{Dicom, ITEM, UNDEFINED, head};
use crate::*;

fn small_files() -> Vec<Vec<u8>> {
    let picture = phantom(48, 40);
    let image = grey16(&mapped(&picture, |v| v << 4));
    let jpeg = encoded(image.to_luma8(), ImageFormat::Jpeg);
    let dicom = Dicom::of(&picture, 12).lut(tags::VOILUT_SEQUENCE, 2000, 16, &[1, 2, 3]);
    vec![
        encoded(image.clone(), ImageFormat::Png),
        encoded(image, ImageFormat::Tiff),
        dicom.file(),
        dicom.clone().rle(),
        dicom.encapsulated(uids::JPEG_BASELINE8_BIT, &jpeg),
        jpeg,
    ]
}

#[test]
fn a_file_that_is_cut_short_is_an_error() {
    for (index, file) in small_files().iter().enumerate() {
        assert!(Radiograph::read(file).is_ok());
        // The last few bytes of some formats hold no part of the picture.
        for length in (0..file.len() - 24).step_by(7) {
            assert!(
                Radiograph::read(&file[..length]).is_err(),
                "file {index} at {length}"
            );
        }
    }
}

#[test]
#[ignore = "needs dcmtk and OpenJPEG's tools"]
fn a_codestream_that_is_cut_short_in_a_whole_file_is_an_error() {
    let picture = phantom(96, 80);
    let dicom = Dicom::of(&picture, 12);
    let from_dcmtk = |tool: &str| {
        let file = convert(&format!("{tool} in.dcm out.dcm"), &dicom.file());
        file[memchr::memmem::find(&file, &[0xFF, 0xD8, 0xFF]).unwrap()..].to_vec()
    };
    for (syntax, stream) in [
        (uids::JPEG_BASELINE8_BIT, from_dcmtk("dcmcjpeg +eb")),
        (uids::JPEG_LOSSLESS_SV1, from_dcmtk("dcmcjpeg")),
        (uids::JPEGLS_LOSSLESS, from_dcmtk("dcmcjpls")),
        (
            uids::JPEG2000,
            codecs::jpeg2000(&picture, "12,u", "-o out.j2k"),
        ),
    ] {
        let read = |stream: &[u8]| Radiograph::read(&dicom.clone().encapsulated(syntax, stream));
        assert!(read(&stream).is_ok(), "{syntax}");
        for tenths in 1..10 {
            let part = &stream[..stream.len() * tenths / 10];
            assert!(read(part).is_err(), "{syntax} at {tenths}");
            assert!(
                read(&[part, &[0xFF, 0xD9]].concat()).is_err(),
                "{syntax} ended at {tenths}"
            );
        }
    }
}

#[test]
fn declared_sizes_are_refused_before_they_are_allocated() {
    let dicom = || Dicom::of(&phantom(8, 8), 12);
    let sized = |side| dicom().word(tags::ROWS, side).word(tags::COLUMNS, side);
    let frame_header = |marker| {
        let stream = [
            0xFF, 0xD8, 0xFF, marker, 0, 11, 8, 0xEA, 0x60, 0xEA, 0x60, 1, 1, 0x11, 0,
        ];
        dicom().encapsulated(uids::JPEG_LOSSLESS, &stream)
    };
    let jpeg2000 = |side: u32, tile: u32, block: u8| {
        let grid = [side, side, 0, 0, tile, tile, 0, 0]
            .map(u32::to_be_bytes)
            .concat();
        let parts = [
            &[0xFF, 0x4F, 0xFF, 0x51, 0, 41, 0, 0][..],
            &grid,
            &[
                0, 1, 11, 1, 1, 0xFF, 0x52, 0, 12, 0, 0, 0, 32, 0, 5, block, block, 0, 1,
            ],
            &[
                0xFF, 0x90, 0, 10, 0, 0, 0, 0, 0, 14, 0, 1, 0xFF, 0x93, 0xFF, 0xD9,
            ],
        ];
        dicom().encapsulated(uids::JPEG2000, &parts.concat())
    };
    let implicit = Dicom::front(uids::IMPLICIT_VR_LITTLE_ENDIAN);
    let nest = [head(Tag(8, 0x1140), UNDEFINED), head(ITEM, UNDEFINED)].concat();
    for (file, words) in [
        (sized(60_000).file(), "60000 x 60000 px"),
        (sized(4_000).file(), "ends too soon"),
        (sized(4_000).rle(), "ends too soon"),
        (sized(0).file(), "no pixels"),
        (frame_header(0xC3), "60000 x 60000 px"),
        (frame_header(0xF7), "60000 x 60000 px"),
        (jpeg2000(60_000, 60_000, 4), "60000 x 60000 px"),
        (jpeg2000(4_000, 1, 4), "over 80 MiB"),
        (jpeg2000(4_000, 4_000, 0), "over 80 MiB"),
        (
            [&implicit[..], &head(Tag(8, 8), 0xFFFF_FFF0)].concat(),
            "ends too soon",
        ),
        (
            [implicit.clone(), nest.repeat(100_000)].concat(),
            "nested too deeply",
        ),
        ([implicit, vec![0; 1 << 20]].concat(), "too many elements"),
    ] {
        let (message, peak) = allocator::peak(|| refusal(&file));
        assert!(message.contains(words), "{words:?} in {message:?}");
        assert!(peak < 4 << 20, "{words}: {peak}");
    }
}

#[test]
fn other_files_are_named_as_such() {
    for file in [&b""[..], b"GIF89a", b"No acute findings.", &[0; 200]] {
        assert!(matches!(
            Radiograph::read(file),
            Err(ImageError::UnknownFormat)
        ));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, cases: 128, ..ProptestConfig::default() })]

    #[test]
    fn changed_bytes_give_a_picture_or_an_error(
        index in 0..6_usize,
        changes in prop::collection::vec((0..500_usize, any::<u8>()), 1..4),
    ) {
        let mut file = small_files().swap_remove(index);
        for (at, byte) in changes {
            file[at] = byte;
        }
        match Radiograph::read(&file) {
            Ok(read) => prop_assert_eq!(Canvas::new(&read.picture).pixels.len(), 320 * 320),
            Err(error) => prop_assert!(!error.to_string().contains("decoder failed")),
        }
    }
}
