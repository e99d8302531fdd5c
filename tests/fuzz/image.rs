//! Any bytes give a picture or an error, within the memory that their header promised.

#![no_main]

#[path = "../images/allocator.rs"]
mod allocator;

use overread::radiograph::{Canvas, Radiograph};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check(bytes);
    // A codestream is also tried as DICOM pixel data, where a change of length would else be refused.
    if bytes.starts_with(&[0xFF]) {
        let pixel_data = b"\x08\0\x60\0\x02\0\0\0CR\xE0\x7F\x10\0\xFF\xFF\xFF\xFF";
        let items = b"\xFE\xFF\0\xE0\0\0\0\0\xFE\xFF\0\xE0";
        let length = (bytes.len() as u32).to_le_bytes();
        check(
            &[
                pixel_data,
                &items[..],
                &length,
                bytes,
                b"\xFE\xFF\xDD\xE0\0\0\0\0",
            ]
            .concat(),
        );
    }
});

fn check(file: &[u8]) {
    let (promised, used) = allocator::peak(|| {
        let promised = Radiograph::working_bytes(file);
        if let Ok(radiograph) = Radiograph::read(file) {
            Canvas::new(&radiograph.picture);
        }
        promised
    });
    assert!(used <= promised, "{used} bytes used of {promised}");
}
