//! What a header says of the patient and the view. Real headers are full of blanks, local words
//! and placeholders, so only a value that is understood can rule a picture out. The networks still
//! judge whatever passes.

use dicom_core::Tag;
use dicom_dictionary_std::{tags, uids};
use dicom_encoding::text::{SpecificCharacterSet, TextCodec};

use super::data_set::DataSet;
use crate::domain::{Identifiers, View};
use crate::radiograph::Header;

/// Of PS3.3 C.7.3.1.1.1.
const OTHER_MODALITIES: &str = "CT MR US NM PT MG XA RF IO PX ES OP OCT SM GM XC BMD ECG RTIMAGE";
const CHEST_PARTS: &str = "CHEST THORAX TORAX LUNG HEART MEDIASTINUM RIB CXR";
/// Of PS3.16 annex L.
const OTHER_PARTS: &str = "ABDOMEN ABDOMENPELVIS PELVIS KUB HIP FEMUR THIGH KNEE PATELLA LEG TIBIA \
    FIBULA ANKLE CALCANEUS FOOT TOE SHOULDER CLAVICLE SCAPULA HUMERUS ARM FOREARM ELBOW WRIST HAND \
    FINGER THUMB EXTREMITY SKULL HEAD FACE ORBIT NOSE JAW MANDIBLE TEETH NECK CSPINE TSPINE LSPINE \
    SSPINE CTSPINE TLSPINE LSSPINE SPINE COCCYX BREAST";
/// Of PS3.3 C.8.1.1, and in common use.
const LATERAL_VIEWS: &str = "LL RL LAT LATERAL LLAT RLAT SWIMMERS";
const TURNED_VIEWS: &str = "LLD RLD DECUB DECUBITUS LLO RLO LAO RAO LPO RPO OBL OBLIQUE";

pub(super) fn read(set: &DataSet) -> Header {
    let coded = set.first_item(tags::VIEW_CODE_SEQUENCE);
    let views = [
        Words::of(set, tags::VIEW_POSITION),
        coded.map_or_else(Words::default, |item| Words::of(&item, tags::CODE_MEANING)),
    ];
    let description = Words::of(set, tags::SERIES_DESCRIPTION);
    Header {
        view: views.iter().chain([&description]).find_map(Words::frontal),
        age_years: stated_age(set).filter(|&age| age > 0.0).or_else(|| {
            // An age of zero is a newborn's, or a placeholder that the dates can expose.
            age_from_dates(set).or(stated_age(set))
        }),
        identifiers: Identifiers {
            patient_id: identifier(set, tags::PATIENT_ID),
            accession: identifier(set, tags::ACCESSION_NUMBER),
            study_uid: identifier(set, tags::STUDY_INSTANCE_UID),
        },
        unfit: other_kind(set)
            .or_else(|| other_part(set))
            .or_else(|| other_view(&views))
            .or_else(|| other_orientation(set))
            .map(|fact| format!("The DICOM header says that {fact}.")),
    }
}

/// The words of a value, in capitals.
#[derive(Default)]
struct Words(Vec<String>);

impl Words {
    fn of(set: &DataSet, tag: Tag) -> Self {
        let text = set.text(tag).unwrap_or_default().to_ascii_uppercase();
        let words = text.split(|c: char| !c.is_ascii_alphabetic());
        Self(words.filter(|w| !w.is_empty()).map(String::from).collect())
    }

    /// The first of the words in `list` that is here. Messages quote the list, never the file.
    fn find(&self, list: &'static str) -> Option<&'static str> {
        (list.split(' ')).find(|known| self.0.iter().any(|word| word == known))
    }

    fn frontal(&self) -> Option<View> {
        let pa = self.find("PA POSTERO POSTEROANTERIOR");
        match (pa, self.find("AP ANTERO ANTEROPOSTERIOR")) {
            (Some(_), None) => Some(View::Pa),
            (None, Some(_)) => Some(View::Ap),
            _ => None,
        }
    }
}

fn other_kind(set: &DataSet) -> Option<String> {
    let unprocessed = uids::DIGITAL_X_RAY_IMAGE_STORAGE_FOR_PROCESSING;
    if let Some(modality) = Words::of(set, tags::MODALITY).find(OTHER_MODALITIES) {
        Some(format!(
            "the modality is {modality}, not a plain radiograph"
        ))
    } else if set.is(tags::PRESENTATION_INTENT_TYPE, "FOR PROCESSING")
        || set.is(tags::SOP_CLASS_UID, unprocessed)
    {
        Some("the image is FOR PROCESSING, not for reading".into())
    } else {
        let frames = set.number(tags::NUMBER_OF_FRAMES)?;
        (frames > 1.0).then(|| "the image has several frames".into())
    }
}

fn other_part(set: &DataSet) -> Option<String> {
    let words = Words::of(set, tags::BODY_PART_EXAMINED);
    let part = words.find(OTHER_PARTS)?;
    (words.find(CHEST_PARTS).is_none()).then(|| format!("the body part is {part}, not the chest"))
}

/// The first source that names a view decides. "PA and lateral" names the study, not this image.
fn other_view(sources: &[Words]) -> Option<String> {
    for words in sources {
        if let Some(view) = words.find(TURNED_VIEWS) {
            return Some(format!("the view is oblique or decubitus ({view})"));
        } else if words.frontal().is_some() {
            break;
        } else if words.find(LATERAL_VIEWS).is_some() {
            return Some("the view is lateral".into());
        }
    }
    None
}

/// PS3.3 C.7.6.1.1.1. In an upright frontal picture, rows run to the patient's left and columns to
/// the feet. A mirrored one would swap the sides of every finding.
fn other_orientation(set: &DataSet) -> Option<String> {
    const DIRECTIONS: &str = "LRAPHF";
    let text = set.text(tags::PATIENT_ORIENTATION)?.to_ascii_uppercase();
    let direction = |value: &str| {
        let value = value.trim();
        let valid = value.len() <= 3 && value.chars().all(|c| DIRECTIONS.contains(c));
        let letter = value.chars().next().filter(|_| valid)?;
        Some((letter, DIRECTIONS.find(letter)? / 2))
    };
    let (rows, columns) = text.split_once('\\')?;
    let ((rows, row_axis), (columns, column_axis)) = (direction(rows)?, direction(columns)?);
    let fault = match (rows, columns) {
        _ if row_axis == column_axis => return None,
        ('L', 'F') => return None,
        ('R', 'F') => "mirrored",
        ('A' | 'P', _) | (_, 'A' | 'P') => "not frontal",
        _ => "not upright",
    };
    Some(format!(
        "the picture is {fault} (patient orientation {rows}\\{columns})"
    ))
}

/// An age string (PS3.5 table 6.2-1). A bare number is taken as years.
fn stated_age(set: &DataSet) -> Option<f32> {
    let text = set.text(tags::PATIENT_AGE)?.to_ascii_uppercase();
    let (number, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    let per_year = match unit.trim_start().chars().next() {
        None | Some('Y') => 1.0,
        Some('M') => 12.0,
        Some('W') => 365.25 / 7.0,
        Some('D') => 365.25,
        Some(_) => return None,
    };
    Some(number.parse::<f32>().ok()? / per_year).filter(|&years| years < 150.0)
}

/// In whole years.
fn age_from_dates(set: &DataSet) -> Option<f32> {
    // As the number YYYYMMDD. Old files put stops between the parts.
    let date = |tag| {
        let digits = set.text(tag)?.replace(['.', '-', '/'], "");
        (digits.parse::<u32>().ok()).filter(|date| (1850_0101..2200_0101).contains(date))
    };
    let taken = [
        tags::STUDY_DATE,
        tags::ACQUISITION_DATE,
        tags::SERIES_DATE,
        tags::CONTENT_DATE,
    ];
    let taken = taken.into_iter().find_map(date)?;
    Some((taken.checked_sub(date(tags::PATIENT_BIRTH_DATE)?)? / 10_000) as f32)
}

fn identifier(set: &DataSet, tag: Tag) -> Option<String> {
    let codes = set.text(tags::SPECIFIC_CHARACTER_SET).unwrap_or_default();
    let characters = codes.split('\\').find_map(SpecificCharacterSet::from_code);
    characters
        .unwrap_or_default()
        .decode(set.raw_text(tag)?)
        .ok()
}
