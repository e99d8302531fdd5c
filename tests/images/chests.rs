//! Real radiographs, through the binary and its model.

use dicom_dictionary_std::tags;
use image::ImageFormat;
use serde_json::{Value, json};

use crate::common::Server;
use crate::dicom::Dicom;
use crate::*;

const DRAFT: &str = "Large left pleural effusion. No pneumothorax.";

/// A real picture, in 12 bits.
fn original(index: usize) -> Picture {
    let folder = std::fs::read_dir(common::shared("data/xray/originals")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    mapped(&read(&shared_file(&paths[index])), |v| v >> 4)
}

#[test]
#[ignore = "needs ../shared"]
fn one_picture_scores_the_same_however_it_is_stored() {
    let server = Server::start(&[]);
    let findings = |file: &[u8]| {
        let image = &server.correct(file, DRAFT).ok()["image"];
        assert_eq!(image["checked"], true, "{image}");
        image["findings"].as_object().unwrap().clone()
    };
    let mut widest = 0.0_f64;
    for index in [0, 5, 10] {
        let picture = original(index);
        let dicom = |bits, level: fn(u16) -> u16| Dicom::of(&mapped(&picture, level), bits);
        let full = grey16(&mapped(&picture, |v| v << 4 | v >> 8));
        let expected = findings(&encoded(full.to_luma8(), ImageFormat::Png));
        assert!(expected.len() >= 8);
        // Black is stored as noise below the window, so only the window gives the picture back.
        let mut windowed = mapped(&picture, |v| 20_000 + 4 * v);
        (windowed
            .pixels
            .iter_mut()
            .step_by(2)
            .filter(|v| **v == 20_000))
        .for_each(|v| *v = 0);
        let (width, height) = (3 * picture.width, 3 * picture.height);
        let tripled =
            |i: u32| picture.pixels[(i / width / 3 * picture.width + i % width / 3) as usize];
        let large = Picture {
            width,
            height,
            pixels: (0..width * height).map(tripled).collect(),
        };
        for (name, file) in [
            (
                "12 bits in a 16-bit PNG",
                encoded(grey16(&picture), ImageFormat::Png),
            ),
            ("TIFF", encoded(full, ImageFormat::Tiff)),
            (
                "MONOCHROME1",
                dicom(12, |v| 4095 - v).photometric("MONOCHROME1").file(),
            ),
            (
                "rescaled",
                dicom(14, |v| 9_000 - 2 * v).rescale("-0.5", "4500").file(),
            ),
            (
                "windowed",
                Dicom::of(&windowed, 16).window("28192", "16384").file(),
            ),
            ("RLE", dicom(12, |v| v).rle()),
            ("three times the size", Dicom::of(&large, 12).file()),
        ] {
            for (finding, found) in findings(&file) {
                let probability = |of: &Value| of["probability"].as_f64().unwrap();
                let gap = (probability(&found) - probability(&expected[&finding])).abs();
                assert!(gap <= 0.05, "{name}: {finding} differs by {gap}");
                widest = widest.max(gap);
            }
        }
    }
    println!("widest gap: {widest}");
}

#[test]
#[ignore = "needs ../shared"]
fn the_public_chests_are_checked_and_the_other_files_are_not() {
    let server = Server::start(&[]);
    let files: Vec<_> = std::fs::read_dir(common::shared("data/dicom"))
        .unwrap()
        .collect();
    assert!(files.len() >= 8);
    for entry in files {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let file = shared_file(format!("dicom/{name}"));
        let mut reply = server.correct(&file, DRAFT);
        // This film is stored mirrored: its R marker is on the picture's right, its stomach on the left.
        if name == "chest_Monochrome1-Jpeg.dcm" {
            let reason = reply.ok()["image"]["reason"].to_string();
            assert!(reason.contains("mirrored"), "{reason}");
            let righted = encoded(grey16(&read(&file)).fliph(), ImageFormat::Tiff);
            reply = server.correct(&righted, DRAFT);
        }
        if name.contains("JPLY") {
            reply.refused(415, "JPEG Extended (Process 2 & 4)");
            continue;
        }
        let result = reply.ok();
        let chest = name.starts_with("chest_");
        assert_eq!(
            result["image"]["checked"], chest,
            "{name}: {}",
            result["image"]
        );
        assert!(chest || result["corrected"] == DRAFT);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_header_picks_the_view_and_guards_the_patient() {
    let server = Server::start(&[]);
    let chest = Dicom::of(&original(0), 12).text(tags::PATIENT_ID, "LO", "P1");
    let with = |tag, value| chest.clone().text(tag, "CS", value).file();
    let post = |images: &[&[u8]], context: Value| {
        let context = context.to_string();
        let mut parts = vec![
            ("report", DRAFT.as_bytes()),
            ("context", context.as_bytes()),
        ];
        parts.extend(images.iter().map(|&image| ("image", image)));
        server.post("/v1/correct", &parts)
    };
    let views = [
        &with(tags::VIEW_POSITION, "LL")[..],
        &with(tags::VIEW_POSITION, "AP"),
    ];
    let image = &post(&views, json!({"patient_id": "P1"})).ok()["image"];
    assert_eq!((&image["index"], &image["view"]), (&json!(1), &json!("AP")));
    post(&views, json!({"patient_id": "P2"})).refused(422, "patient_id");
    for (tag, value) in [
        (tags::PATIENT_AGE, "009Y"),
        (tags::PRESENTATION_INTENT_TYPE, "FOR PROCESSING"),
    ] {
        assert_eq!(
            post(&[&with(tag, value)], json!({})).ok()["corrected"],
            DRAFT
        );
    }
}
