//! A decode stays within what its header promised.

use dicom_dictionary_std::{tags, uids};
use image::ImageFormat;
use overread::budget::IMAGE_DECODE_MAX_BYTES;
use overread::radiograph::{Canvas, Radiograph};

use crate::allocator::peak;
use crate::dicom::Dicom;
use crate::*;

#[test]
#[ignore = "needs dcmtk and OpenJPEG's tools"]
fn a_full_size_film_stays_within_its_estimate() {
    let picture = phantom(4_300, 4_300);
    let dicom = Dicom::of(&picture, 12);
    let plain = dicom.file();
    let dcmtk = |tool: &str| convert(&format!("{tool} in.dcm out.dcm"), &plain);
    let stream = codecs::jpeg2000(&picture, "12,u", "-o out.j2k");
    let image = grey16(&picture);
    let small = 16 << 20;
    for (name, file, limit) in [
        ("uncompressed", plain.clone(), small),
        (
            "padded",
            dicom.clone().word(tags::PIXEL_PADDING_VALUE, 0).file(),
            small,
        ),
        ("RLE", dcmtk("dcmcrle"), small),
        ("JPEG", dcmtk("dcmcjpeg +eb"), small),
        ("lossless JPEG", dcmtk("dcmcjpeg"), small),
        ("PNG", encoded(image.clone(), ImageFormat::Png), small),
        ("TIFF", encoded(image, ImageFormat::Tiff), small),
        (
            "JPEG 2000",
            dicom.encapsulated(uids::JPEG2000, &stream),
            2 * small,
        ),
        ("JPEG-LS", dcmtk("dcmcjpls"), small),
        (
            "JPEG-LS in fragments",
            dcmtk("dcmcjpls +fs 64"),
            IMAGE_DECODE_MAX_BYTES,
        ),
        (
            "deflated",
            dcmtk("dcmconv +td +cl 1"),
            IMAGE_DECODE_MAX_BYTES,
        ),
    ] {
        let estimate = Radiograph::working_bytes(&file);
        let (_, used) = peak(|| Canvas::new(&read(&file)));
        println!("{name}: {} of {} KiB", used >> 10, estimate >> 10);
        assert!(
            used <= estimate && estimate <= limit,
            "{name}: {used} of {estimate}"
        );
    }
}

#[test]
fn a_jpeg_that_is_reduced_as_it_is_decoded_stays_within_its_estimate() {
    let colour = grey16(&phantom(2_400, 3_000)).into_rgb8();
    let file = encoded(colour, ImageFormat::Jpeg);
    let (_, used) = peak(|| Canvas::new(&read(&file)));
    let estimate = Radiograph::working_bytes(&file);
    assert!(used <= estimate, "{used} of {estimate}");
}
