//! What the header says of the patient and the view.

use dicom_core::Tag;
use dicom_dictionary_std::tags::{self, *};
use dicom_dictionary_std::uids;
use overread::domain::View;
use overread::radiograph::{Header, Radiograph};

use crate::dicom::Dicom;
use crate::phantom;

fn dicom(values: &[(Tag, &str)]) -> Dicom {
    let blank = Dicom::of(&phantom(8, 8), 12);
    (values.iter()).fold(blank, |dicom, &(tag, value)| dicom.text(tag, "LO", value))
}

fn header(values: &[(Tag, &str)]) -> Header {
    Radiograph::read(&dicom(values).file()).unwrap().header
}

#[test]
fn what_is_no_upright_frontal_chest_is_unfit() {
    for (tag, value, words) in [
        (VIEW_POSITION, "LL", "lateral"),
        (VIEW_POSITION, "Left lateral", "lateral"),
        (VIEW_POSITION, "LLD", "decubitus"),
        (VIEW_POSITION, "AP DECUB", "decubitus"),
        (VIEW_POSITION, "RAO", "oblique"),
        (BODY_PART_EXAMINED, "HIP", "HIP"),
        (BODY_PART_EXAMINED, "t_spine", "SPINE"),
        (MODALITY, "CT", "CT"),
        (PRESENTATION_INTENT_TYPE, "FOR PROCESSING", "FOR PROCESSING"),
        (
            SOP_CLASS_UID,
            uids::DIGITAL_X_RAY_IMAGE_STORAGE_FOR_PROCESSING,
            "FOR PROCESSING",
        ),
        (PATIENT_ORIENTATION, "R\\F", "mirrored"),
        (PATIENT_ORIENTATION, "A\\F", "not frontal"),
        (PATIENT_ORIENTATION, "L\\H", "not upright"),
        (PATIENT_ORIENTATION, "F\\R", "not upright"),
        (NUMBER_OF_FRAMES, "2", "several frames"),
    ] {
        let unfit = header(&[(tag, value)]).unfit.unwrap_or_default();
        assert!(unfit.contains(words), "{value}: {unfit:?}");
    }
}

#[test]
fn blank_and_odd_values_leave_a_chest_fit() {
    for (tag, values) in [
        (
            VIEW_POSITION,
            &["", "PA", "AP SUPINE", "PA/LAT", "UNKNOWN", "0"][..],
        ),
        (
            BODY_PART_EXAMINED,
            &[
                "",
                "PORT CHEST",
                "THORAX",
                "CHESTABDOMEN",
                "CHEST ABDOMEN",
                "Pecho",
            ],
        ),
        (MODALITY, &["", "DX", "DR", "OT", "SC", "RG"]),
        (
            PATIENT_ORIENTATION,
            &[
                "", "\\", "L\\F", "l\\f", "LP\\FA", "L", "R\\R", "0\\0", "PA\\NONE",
            ],
        ),
        (PRESENTATION_INTENT_TYPE, &["", "FOR PRESENTATION"]),
        (SERIES_DESCRIPTION, &["CHEST PA AND LATERAL"]),
        (NUMBER_OF_FRAMES, &["", "0", "1"]),
    ] {
        for value in values {
            assert_eq!(header(&[(tag, value)]).unfit, None, "{value}");
        }
    }
}

#[test]
fn the_view_comes_from_the_first_element_that_names_one() {
    let view = |values: &[_]| header(values).view;
    assert_eq!(
        view(&[(VIEW_POSITION, "AP"), (SERIES_DESCRIPTION, "PA")]),
        Some(View::Ap)
    );
    assert_eq!(
        view(&[(VIEW_POSITION, ""), (SERIES_DESCRIPTION, "view: PA")]),
        Some(View::Pa)
    );
    assert_eq!(view(&[(SERIES_DESCRIPTION, "Chest PA or AP")]), None);
    let coded = |meaning| {
        let item = Dicom::default().text(CODE_MEANING, "LO", meaning);
        let syntax = uids::IMPLICIT_VR_LITTLE_ENDIAN;
        let file = dicom(&[])
            .sequence(VIEW_CODE_SEQUENCE, "SQ", &item, syntax)
            .file_in(syntax);
        Radiograph::read(&file).unwrap().header
    };
    assert_eq!(coded("antero-posterior").view, Some(View::Ap));
    assert!(coded("left lateral").unfit.is_some());
}

#[test]
fn age_comes_from_its_element_or_from_the_dates() {
    for (stated, born, studied, years) in [
        ("062Y", "", "", Some(62.0)),
        ("62", "19000101", "19010101", Some(62.0)),
        ("018M", "", "", Some(1.5)),
        ("000D", "", "", Some(0.0)),
        ("000Y", "19600101", "20200101", Some(60.0)),
        ("", "20020615", "20200614", Some(17.0)),
        ("", "2002.06.15", "2020.06.15", Some(18.0)),
        ("old", "00000000", "20200615", None),
        ("", "20210101", "20200615", None),
    ] {
        let values = [
            (PATIENT_AGE, stated),
            (PATIENT_BIRTH_DATE, born),
            (STUDY_DATE, studied),
        ];
        assert_eq!(header(&values).age_years, years, "{values:?}");
    }
}

#[test]
fn identifiers_are_decoded_and_come_from_the_top_level_only() {
    let other = Dicom::default().text(ACCESSION_NUMBER, "SH", "A2");
    let file = dicom(&[
        (SPECIFIC_CHARACTER_SET, "ISO_IR 100"),
        (ACCESSION_NUMBER, "  "),
    ])
    .bytes(PATIENT_ID, "LO", b" M\xDC-17")
    .text(STUDY_INSTANCE_UID, "UI", "1.2.3")
    .sequence(tags::REQUEST_ATTRIBUTES_SEQUENCE, "SQ", &other, "")
    .file();
    let found = Radiograph::read(&file).unwrap().header.identifiers;
    assert_eq!(found.patient_id.as_deref(), Some("MÜ-17"));
    assert_eq!(found.study_uid.as_deref(), Some("1.2.3"));
    assert_eq!(found.accession, None);
}
