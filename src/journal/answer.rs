//! The parts of a stored result that the journal reads back. Names stay strings, so that a result
//! still opens when the lexicon no longer has one of its findings.

use serde::Deserialize;

#[derive(Debug, Deserialize)]
pub struct Answer {
    pub accession: Option<String>,
    pub corrected: String,
    pub findings: Vec<Claim>,
    pub edits: Vec<Edit>,
    pub omissions: Vec<Omission>,
    pub image: Image,
    pub priority: Priority,
}

#[derive(Debug, Deserialize)]
pub struct Claim {
    pub finding: String,
    pub action: String,
}

impl Claim {
    pub fn is_flagged(&self) -> bool {
        self.action == "flag"
    }
}

#[derive(Debug, Deserialize)]
pub struct Edit {
    pub findings: Vec<usize>,
}

#[derive(Debug, Deserialize)]
pub struct Omission {
    pub finding: String,
}

#[derive(Debug, Deserialize)]
pub struct Image {
    pub checked: bool,
}

#[derive(Debug, Deserialize)]
pub struct Priority {
    pub urgent: bool,
}

impl Answer {
    /// Whether it is the review page's synthetic sample, which says nothing about a site.
    pub fn is_sample(&self) -> bool {
        self.accession.as_deref() == Some("SYNTHETIC-SAMPLE")
    }

    /// The claims that `edit` corrects.
    pub fn claims_of<'a>(&'a self, edit: &'a Edit) -> impl Iterator<Item = &'a Claim> {
        edit.findings.iter().filter_map(|&c| self.findings.get(c))
    }
}
