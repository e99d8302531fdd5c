//! Real radiographs, through the binary and its model.

use dicom_dictionary_std::tags;
use image::ImageFormat;
use overread::domain::Rect;
use overread::radiograph::Canvas;
use serde_json::{Value, json};

use crate::common::Server;
use crate::dicom::Dicom;
use crate::*;

const DRAFT: &str = "Large left pleural effusion. No pneumothorax.";

/// A real picture of 8 bits, in 12.
fn original(index: usize) -> Picture {
    let folder = std::fs::read_dir(common::shared("data/xray/originals")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let image = image::open(&paths[index]).unwrap().into_luma8();
    Picture {
        width: image.width(),
        height: image.height(),
        pixels: image.iter().map(|&v| u16::from(v) << 4).collect(),
    }
}

fn probabilities(server: &Server, file: &[u8]) -> Vec<f64> {
    let image = &server.correct(file, DRAFT).ok()["image"];
    assert_eq!(image["checked"], true, "{image}");
    let findings = image["findings"].as_object().unwrap().values();
    findings
        .map(|f| f["probability"].as_f64().unwrap())
        .collect()
}

/// The same 12 bits in each storage, after an 8-bit PNG of their top 8.
fn storages(picture: &Picture) -> [(&'static str, Vec<u8>); 7] {
    let dicom = |bits, level: fn(u16) -> u16| Dicom::of(&mapped(picture, level), bits);
    let bytes = grey16(&mapped(picture, |v| (v >> 4) * 257)).into_luma8();
    // Black is stored as noise below the window, so only the window gives the picture back.
    let mut windowed = mapped(picture, |v| 20_000 + 4 * v);
    let every_other = windowed.pixels.iter_mut().step_by(2);
    every_other.filter(|v| **v == 20_000).for_each(|v| *v = 0);
    let windowed = Dicom::of(&windowed, 16).window("28192", "16384");
    let negative = dicom(12, |v| 4095 - v).photometric("MONOCHROME1");
    let rescaled = dicom(14, |v| 9_000 - 2 * v).rescale("-0.5", "4500");
    let full = grey16(&mapped(picture, |v| v << 4));
    [
        ("8-bit PNG", encoded(bytes, ImageFormat::Png)),
        ("16-bit PNG", encoded(grey16(picture), ImageFormat::Png)),
        ("TIFF", encoded(full, ImageFormat::Tiff)),
        ("MONOCHROME1", negative.file()),
        ("rescaled", rescaled.file()),
        ("windowed", windowed.file()),
        ("RLE", dicom(12, |v| v).rle()),
    ]
}

#[test]
fn one_picture_gives_one_canvas_however_it_is_stored() {
    // Some of these ranges put a level exactly between two of the 16-bit scale's.
    for (low, high) in [(0, 255), (0, 254), (31, 201), (90, 140)] {
        let picture = mapped(&phantom(400, 380), |v| (v >> 4).clamp(low, high) << 4);
        let canvases = storages(&picture).map(|(name, file)| (name, Canvas::new(&read(&file))));
        for (name, canvas) in &canvases {
            assert!(canvas.pixels == canvases[0].1.pixels, "{name}, to {high}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn one_picture_scores_the_same_however_it_is_stored() {
    let server = Server::start(&[]);
    for index in [0, 5, 10] {
        let scores = storages(&original(index)).map(|(_, file)| probabilities(&server, &file));
        assert!(scores[0].len() >= 8);
        assert!(scores.iter().all(|each| *each == scores[0]), "{scores:?}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_picture_that_is_rounded_or_enlarged_scores_nearly_the_same() {
    let server = Server::start(&[]);
    let mut gaps = Vec::new();
    for picture in (0..12).map(original) {
        let score = |picture: &Picture| probabilities(&server, &Dicom::of(picture, 12).file());
        let enlarged = Picture {
            width: 3_000,
            height: 3_000,
            pixels: picture.resized(Rect::WHOLE, 3_000, 3_000),
        };
        let expected = score(&picture);
        assert_eq!(score(&mapped(&picture, |v| v | v >> 8)), expected);
        let enlarged = score(&mapped(&enlarged, |v| v.min(4095)));
        gaps.extend(enlarged.iter().zip(&expected).map(|(a, b)| (a - b).abs()));
    }
    gaps.sort_by(f64::total_cmp);
    let [median, most, widest] = [50, 95, 100].map(|at| gaps[(gaps.len() - 1) * at / 100]);
    println!(
        "of {} gaps: median {median}, 95% {most}, widest {widest}",
        gaps.len()
    );
    assert!(most <= 0.05);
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
        let reply = server.correct(&file, DRAFT);
        // This film is stored mirrored: its R marker is on the picture's right, its stomach on the left.
        if name == "chest_Monochrome1-Jpeg.dcm" {
            let reason = reply.ok()["image"]["reason"].to_string();
            assert!(reason.contains("mirrored"), "{reason}");
            let righted = encoded(grey16(&read(&file)).fliph(), ImageFormat::Tiff);
            // Righted, it still lies just past the findings network's limit for strange films.
            let reason = server.correct(&righted, DRAFT).ok()["image"]["reason"].to_string();
            assert!(!reason.contains("mirrored"), "{reason}");
            continue;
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
