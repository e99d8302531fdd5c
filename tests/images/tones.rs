//! Modality, VOI, padding and polarity.

use dicom_dictionary_std::tags;
use overread::radiograph::{Canvas, Picture};

use crate::dicom::Dicom;
use crate::*;

/// What dcmtk shows. It applies a VOI transform only when asked to.
fn rendered(file: &[u8], voi: &str) -> Picture {
    read(&convert(
        &format!("dcmj2pnm +on2 -O {voi} in.dcm out.png"),
        file,
    ))
}

#[test]
#[ignore = "needs dcmtk"]
fn the_grey_scale_pipeline_agrees_with_dcmtk() {
    let picture = phantom(131, 97);
    let plain = || Dicom::of(&picture, 12);
    let signed = || {
        let cells = mapped(&picture, |v| v.wrapping_sub(2048));
        Dicom::of(&cells, 12).word(tags::PIXEL_REPRESENTATION, 1)
    };
    let curve = |count: u32, top: f32| -> Vec<u16> {
        (0..count)
            .map(|i| ((i as f32 / count as f32).powf(1.7) * top) as u16)
            .collect()
    };
    let (modality, voi) = (tags::MODALITY_LUT_SEQUENCE, tags::VOILUT_SEQUENCE);
    let function = |name| {
        plain()
            .window("2000", "1500")
            .text(tags::VOILUT_FUNCTION, "CS", name)
    };
    let negative = || plain().photometric("MONOCHROME1");
    let cases = [
        ("-W", plain()),
        ("-W", negative()),
        (
            "-W",
            negative().text(tags::PRESENTATION_LUT_SHAPE, "CS", "INVERSE"),
        ),
        ("+Wi 1", plain().window("2000\\300", "1500\\20")),
        ("+Wi 1", negative().window("1500.5", "2200")),
        (
            "+Wi 1",
            plain().rescale("2", "-1024").window("3000", "5000"),
        ),
        (
            "+Wi 1",
            plain().rescale("-1", "4095").window("2500", "2000"),
        ),
        ("+Wi 1", signed().window("-100", "2500")),
        ("+Wi 1", function("SIGMOID")),
        (
            "+Wl 1",
            plain()
                .window("10", "20")
                .lut(voi, 500, 16, &curve(3000, 65_535.0)),
        ),
        ("+Wl 1", negative().lut(voi, 0, 12, &curve(4096, 4095.0))),
        (
            "+Wl 1",
            signed().lut(voi, -1000_i16 as u16, 16, &curve(2500, 65_535.0)),
        ),
        (
            "+Wl 1",
            plain()
                .rescale("2", "100")
                .lut(voi, 900, 16, &curve(6000, 65_535.0)),
        ),
        ("-W", plain().lut(modality, 200, 16, &curve(3500, 65_535.0))),
        (
            "+Wi 1",
            negative()
                .lut(modality, 0, 16, &curve(4096, 60_000.0))
                .window("20000", "30000"),
        ),
        (
            "+Wl 1",
            plain().lut(modality, 0, 12, &curve(4096, 4095.0)).lut(
                voi,
                0,
                16,
                &curve(4096, 65_535.0),
            ),
        ),
    ];
    for (index, (voi, dicom)) in cases.into_iter().enumerate() {
        let file = dicom.file();
        assert_shows(&file, &rendered(&file, voi), 1e-3, &format!("case {index}"));
    }
}

#[test]
#[ignore = "needs ../shared and dcmtk"]
fn real_files_look_as_they_do_in_dcmtk() {
    for (name, unpack, voi) in [
        ("chest_CR-MONO1-10", "dcmconv", "+Wi 1"),
        ("chest_Monochrome1-Jpeg", "dcmconv", "+Wi 1"),
        ("chest_siim_jpeg_baseline", "dcmconv", "-W"),
        ("dental_ModalitySequenceLUT", "dcmconv", "-W"),
        ("hip_RG2_JLSL", "dcmdjpls", "+Wi 1"),
        ("hip_RG2_JPLL", "dcmconv", "+Wi 1"),
    ] {
        let file = shared_file(format!("dicom/{name}.dcm"));
        let expected = rendered(&convert(&format!("{unpack} in.dcm out.dcm"), &file), voi);
        let (largest, mean) = difference(&read(&file), &expected);
        println!("{name}: largest {largest}, mean {mean}");
        assert!(mean < 0.002, "{name}: {mean}");
    }
}

#[test]
fn a_window_has_the_edges_that_its_function_gives_it() {
    let ramp = Picture {
        width: 8,
        height: 1,
        pixels: (0..8).collect(),
    };
    let dicom = Dicom::of(&ramp, 12).window("2", "4");
    let exact = dicom
        .clone()
        .text(tags::VOILUT_FUNCTION, "CS", "LINEAR_EXACT");
    assert_shows(&dicom.file(), &mapped(&ramp, |v| v.min(3)), EXACT, "linear");
    assert_shows(&exact.file(), &mapped(&ramp, |v| v.min(4)), EXACT, "exact");
}

#[test]
fn a_transform_that_cannot_be_meant_is_ignored() {
    let picture = phantom(131, 97);
    let plain = || Dicom::of(&picture, 12);
    for (name, dicom) in [
        ("empty", plain().window("", "").rescale("", "")),
        ("zero", plain().window("0", "0").rescale("0", "0")),
        ("words", plain().window("NaN", "inf").rescale("n/a", "-")),
        ("for 8 bits", plain().window("127", "255")),
        (
            "flat LUT",
            plain().lut(tags::VOILUT_SEQUENCE, 0, 16, &[7; 4096]),
        ),
    ] {
        assert_shows(&dicom.file(), &picture, EXACT, name);
    }
}

#[test]
fn a_contradiction_about_polarity_is_settled_by_the_picture() {
    let picture = phantom(131, 97);
    for cells in [&picture, &mapped(&picture, |v| 4095 - v)] {
        for (photometric, shape) in [("MONOCHROME1", "IDENTITY"), ("MONOCHROME2", "INVERSE")] {
            let dicom = Dicom::of(cells, 12).photometric(photometric);
            let file = dicom.text(tags::PRESENTATION_LUT_SHAPE, "CS", shape).file();
            assert_shows(&file, &picture, EXACT, shape);
        }
    }
}

#[test]
fn padding_is_black_and_takes_no_contrast() {
    // The larger size is reduced, and its odd margin then cuts through pixels.
    for (side, margin) in [(200, 20), (2_000, 201)] {
        let picture = phantom(side, side);
        let with_margin = |fill: fn(u32) -> u16, level: fn(u16) -> u16| {
            let cell = |(i, &v)| if i % side < margin { fill(i) } else { level(v) };
            Picture {
                pixels: (0..).zip(&picture.pixels).map(cell).collect(),
                ..picture
            }
        };
        let canvas = |dicom: Dicom| Canvas::new(&read(&dicom.file()));
        let bright = Dicom::of(&with_margin(|_| 65_535, |v| v), 16);
        let bright = canvas(bright.word(tags::PIXEL_PADDING_VALUE, 65_535));
        let range = Dicom::of(&with_margin(|i| (i % 9) as u16, |v| 9_000 - v), 16)
            .photometric("MONOCHROME1")
            .word(tags::PIXEL_PADDING_VALUE, 8)
            .word(tags::PIXEL_PADDING_RANGE_LIMIT, 0);
        assert!((bright.frame.x - 0.1).abs() < 0.002, "{:?}", bright.frame);
        let black = canvas(Dicom::of(&with_margin(|_| 0, |v| v), 16));
        for padded in [bright, canvas(range)] {
            let gaps = padded
                .pixels
                .iter()
                .zip(&black.pixels)
                .map(|(a, b)| a.abs_diff(*b));
            // The first column holds the edge, which is blended with black where it is not padding.
            let inner = gaps
                .enumerate()
                .filter(|(i, _)| i % 320 > 1)
                .map(|(_, gap)| gap);
            // A reduced canvas goes through JPEG, which can turn one level into several here and there.
            let inner = Vec::from_iter(inner);
            let close = inner.iter().filter(|&&gap| gap <= 2).count() as f64 / inner.len() as f64;
            assert!(
                close >= if side < 320 { 1.0 } else { 0.97 },
                "{side}: {close}"
            );
        }
    }
}
