//! Made-up studies, so that the journal and the page are tested whatever the model says.

use std::path::Path;

use overread::domain::{Context, Correction};
use overread::journal::{Caps, Entry, Journal, Review, Time};
use overread::radiograph::Radiograph;
use serde_json::{Value, json};

use crate::common::picture;

/// The first character is two UTF-16 units, which shifts every span if they are counted wrongly.
pub const DRAFT: &str = "🫁 <b>FINDINGS</b>\r\nSmall left pleural effusion. Right basilar atelectasis. \
    Possible nodule. No pneumothorax. Aortic calcification.";

pub fn corrected() -> String {
    DRAFT.replace("Small left", "No").replace("Right", "Left")
}

fn span(words: &str) -> [usize; 2] {
    let start = DRAFT[..DRAFT.find(words).unwrap()].chars().count();
    [start, start + words.chars().count()]
}

/// Two edits, a flag, a supported claim, an unchecked one and an omission.
pub fn result(accession: &str, urgent: bool) -> Correction {
    let claim = |finding, words, polarity, verdict, action| {
        let checked = verdict != "unchecked";
        json!({
            "finding": finding, "type": "anatomical_finding", "polarity": polarity,
            "span": span(words), "verdict": verdict, "action": action,
            "probability": checked.then_some(0.25), "why": format!("About the {words}."),
            "indicated_box": checked.then_some([0.5, 0.5, 0.25, 0.25]),
            "predicted_box": checked.then_some([0.125, 0.5, 0.25, 0.25]),
        })
    };
    let edit = |before, after, claim| {
        json!({
            "span": span(before), "before": before, "after": after, "why": "The image disagrees.",
            "by": "rules", "findings": [claim],
        })
    };
    let result = json!({
        "corrected": corrected(),
        "findings": [
            claim("pleural_effusion", "pleural effusion", "present", "contradicted", "negate"),
            claim("atelectasis", "atelectasis", "present", "contradicted", "swap_side"),
            claim("nodule", "nodule", "uncertain", "contradicted", "flag"),
            claim("pneumothorax", "pneumothorax", "absent", "supported", "keep"),
            claim("fracture", "Aortic calcification", "present", "unchecked", "keep"),
        ],
        "edits": [
            edit("Small left pleural effusion.", "No pleural effusion.", 0),
            edit("Right basilar atelectasis.", "Left basilar atelectasis.", 1),
        ],
        "flags": [],
        "omissions": [{"finding": "cardiomegaly", "probability": 0.75, "box": [0.25, 0.5, 0.5, 0.25]}],
        "image": {"checked": true, "index": 0, "view": "PA", "findings": {}},
        "priority": {"urgent": urgent, "reason": "no pneumothorax"},
        "model": "made-up", "policy": "safe", "accession": accession, "patient_id": "P-1234",
    });
    serde_json::from_value(result).unwrap()
}

/// A JPEG that differs with `seed`.
pub fn film(seed: u32) -> Vec<u8> {
    let radiograph = Radiograph::read(&picture(64 + seed, 64)).unwrap();
    radiograph.picture.jpeg(1024)
}

pub fn open(dir: &Path) -> Journal {
    Journal::open(dir, Caps::default()).unwrap()
}

pub fn store_at(journal: &Journal, at: Time, correction: &Correction, film: &[u8]) -> u64 {
    let entry = Entry {
        draft: DRAFT,
        context: &Context::default(),
        correction,
        film,
    };
    journal.record_all([(at, entry)]).unwrap()
}

pub fn store(journal: &Journal, accession: &str, urgent: bool) -> u64 {
    store_at(journal, Time::now(), &result(accession, urgent), &film(0))
}

/// Accepts the first edit and undoes the second.
pub fn review_json() -> Value {
    json!({
        "reader": "Reader 1",
        "final_text": DRAFT.replace("Small left", "No"),
        "decisions": ["accepted", "undone"],
        "dismissed": [2],
        "rating": {"accuracy": 3, "reasons": ["misdescribed"], "comment": "Wrong side.", "text_quality": 2},
    })
}

pub fn review() -> Review {
    serde_json::from_value(review_json()).unwrap()
}
