//! Text to claims with spans.

use std::ops::Range;

use crate::domain::{Claim, Span};

/// Messages never quote the report.
#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error("the report is empty")]
    Empty,
    #[error("the report is not UTF-8, or UTF-16 with a byte-order mark")]
    Undecodable,
    #[error("the report has more than {limit} {unit}")]
    TooLong { limit: usize, unit: &'static str },
}

/// Bytes to text: UTF-8, or UTF-16 with a byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<String, ReportError> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        Err(ReportError::Undecodable)
    } else {
        Ok(text.into_owned())
    }
}

#[derive(Debug, Clone)]
pub struct Sentence {
    /// Bytes of the report.
    pub span: Range<usize>,
}

#[derive(Debug, Clone)]
pub struct Report<'a> {
    pub text: &'a str,
    pub sentences: Vec<Sentence>,
    pub claims: Vec<Claim>,
}

impl<'a> Report<'a> {
    pub fn read(text: &'a str) -> Result<Self, ReportError> {
        Ok(Self {
            text,
            sentences: Vec::new(),
            claims: Vec::new(),
        })
    }

    /// A range of bytes as Unicode characters.
    pub fn characters(&self, bytes: &Range<usize>) -> Span {
        [bytes.start, bytes.end].map(|at| self.text[..at].chars().count())
    }
}
