//! The memory budget under load. With `--nocapture`, these print what they measured.

use std::time::Duration;

use dicom_core::{DataElement, PrimitiveValue, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_object::{FileMetaTableBuilder, InMemDicomObject};

use crate::admission::{answer, begin, gauge, study};
use crate::common::{Server, picture};
use crate::{Folder, sample};

const MIB: u64 = 1 << 20;
const SIDE_PX: u16 = 4300;

/// The sample, enlarged to a full-size uncompressed 16-bit film.
fn full_size_dicom() -> Vec<u8> {
    let small = image::load_from_memory(&sample().0).unwrap().into_luma16();
    let side = u32::from(SIDE_PX);
    let mut pixels = Vec::new();
    for row in small.rows().enumerate() {
        let (y, row): (u32, Vec<_>) = (row.0 as u32, row.1.collect());
        let wide =
            (0..side).flat_map(|x| row[(x * small.width() / side) as usize][0].to_le_bytes());
        let repeats = (y + 1) * side / small.height() - y * side / small.height();
        pixels.extend_from_slice(&Vec::from_iter(wide).repeat(repeats as usize));
    }
    let number = |tag, n: u16| DataElement::new(tag, VR::US, PrimitiveValue::from(n));
    let film = InMemDicomObject::from_element_iter([
        DataElement::new(tags::SOP_INSTANCE_UID, VR::UI, "2.25.1"),
        DataElement::new(tags::MODALITY, VR::CS, "CR"),
        DataElement::new(tags::PHOTOMETRIC_INTERPRETATION, VR::CS, "MONOCHROME2"),
        number(tags::SAMPLES_PER_PIXEL, 1),
        number(tags::ROWS, SIDE_PX),
        number(tags::COLUMNS, SIDE_PX),
        number(tags::BITS_ALLOCATED, 16),
        number(tags::BITS_STORED, 16),
        number(tags::HIGH_BIT, 15),
        number(tags::PIXEL_REPRESENTATION, 0),
        DataElement::new(tags::PIXEL_DATA, VR::OW, PrimitiveValue::from(pixels)),
    ]);
    let meta = FileMetaTableBuilder::new()
        .transfer_syntax(uids::EXPLICIT_VR_LITTLE_ENDIAN)
        .media_storage_sop_class_uid(uids::COMPUTED_RADIOGRAPHY_IMAGE_STORAGE);
    let mut file = Vec::new();
    film.with_meta(meta).unwrap().write_all(&mut file).unwrap();
    file
}

fn peak_bytes(server: &Server) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.child.id())).unwrap();
    let mut peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace();
    peak.next().unwrap().parse::<u64>().unwrap() * 1024
}

#[test]
#[ignore = "slow without --release"]
fn ninety_six_clients_with_full_size_films_stay_within_the_budget() {
    let body = study(&full_size_dicom());
    let folder = Folder::new();
    let server = Server::start(&["--data-dir", &folder.path("journal")]);
    let answers: Vec<String> = std::thread::scope(|scope| {
        let client = || answer(begin(&server, body.len(), &body));
        let clients: Vec<_> = (0..96).map(|_| scope.spawn(client)).collect();
        while clients.iter().any(|client| !client.is_finished()) {
            server.get("/health/ready").ok();
            std::thread::sleep(Duration::from_millis(100));
        }
        clients.into_iter().map(|c| c.join().unwrap()).collect()
    });
    let (served, refused): (Vec<_>, Vec<_>) =
        (answers.iter()).partition(|text| text.starts_with("HTTP/1.1 200"));
    let peak = peak_bytes(&server);
    println!(
        "{} served, {} refused, peak {} MiB",
        served.len(),
        refused.len(),
        peak / MIB
    );
    assert!(served.len() >= 8);
    assert!(served.iter().all(|text| text.contains(r#""checked":true"#)));
    assert!(
        refused.iter().all(|text| text.contains("retry-after")),
        "{refused:?}"
    );
    assert!(peak < 384 * MIB);
}

#[test]
#[ignore = "slow without --release"]
fn memory_is_flat_over_five_thousand_requests() {
    let folder = Folder::new();
    let server = Server::start(&["--data-dir", &folder.path("journal")]);
    let ((chest, draft), other) = (sample(), picture(64, 48));
    let client = || {
        for turn in 0..250 {
            let (image, status) = match turn % 10 {
                0 => (&chest[..], 200),
                1 | 2 => (&other[..], 200),
                3..=6 => (&chest[..chest.len() / 2], 422),
                _ => (&chest[1..], 415),
            };
            assert_eq!(server.correct(image, &draft).status, status);
        }
    };
    let after_each_thousand = [(); 5].map(|()| {
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(client))));
        gauge(&server, "memory_resident_bytes") / MIB
    });
    println!("resident MiB after each 1,000 requests: {after_each_thousand:?}");
    assert!(after_each_thousand[4] <= after_each_thousand[1] + 8);
    assert_eq!(gauge(&server, "memory_reserved_bytes"), 0);
}
