//! Text to claims with spans: words, sentences, terms, phrases, then scopes and places.

mod caveats;
pub(crate) mod excerpt;
mod headings;
mod layout;
pub(crate) mod mentions;
pub(crate) mod parse;
pub(crate) mod phrases;
pub(crate) mod place;
mod scope;
pub(crate) mod terms;
pub(crate) mod vocabulary;
pub(crate) mod words;

use std::collections::BTreeSet;
use std::ops::Range;

use caveats::{Background, caveat};
pub use layout::Section;
use parse::Parse;
use phrases::has;
use terms::Term;
use vocabulary::Class;

use crate::budget;
use crate::domain::{Caveat, Claim, Finding, Polarity, Side, Span};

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
    /// Bytes of the report, without any list marker or heading before it.
    pub span: Range<usize>,
    pub section: Section,
    /// Its claims, as indices into the report's.
    pub claims: Range<usize>,
    /// Where its label ("Pleura:") begins or, if it has none, where it does.
    pub(crate) label: usize,
    /// The side that a label gives it.
    pub(crate) setting: Option<Side>,
}

#[derive(Debug, Clone)]
pub struct Report<'a> {
    pub text: &'a str,
    /// In order, from every section.
    pub sentences: Vec<Sentence>,
    /// In order. History, indication and recommendations make none.
    pub claims: Vec<Claim>,
    /// One for each sentence.
    pub(crate) parses: Vec<Parse<'a>>,
    /// The characters before each `STRIDE_BYTES` of the text.
    strides: Vec<usize>,
}

const STRIDE_BYTES: usize = 64;

fn count_characters(bytes: &[u8]) -> usize {
    let continues = |byte: &&u8| **byte & 0xc0 == 0x80;
    bytes.len() - bytes.iter().filter(continues).count()
}

fn within(count: usize, limit: usize, unit: &'static str) -> Result<(), ReportError> {
    match count <= limit {
        true => Ok(()),
        false => Err(ReportError::TooLong { limit, unit }),
    }
}

impl<'a> Report<'a> {
    pub fn read(text: &'a str) -> Result<Self, ReportError> {
        within(text.len(), budget::REPORT_MAX_BYTES, "bytes")?;
        if text.contains('\0') {
            return Err(ReportError::Undecodable);
        }
        let words = words::split(text);
        if words.is_empty() {
            return Err(ReportError::Empty);
        }
        let blocks = layout::blocks(&words);
        within(blocks.len(), budget::REPORT_MAX_SENTENCES, "sentences")?;

        let (mut sentences, mut parses) = (Vec::new(), Vec::<Parse>::new());
        let (mut setting, mut background) = (None, Background::default());
        for block in blocks {
            let own = &words[block.words.clone()];
            let mut terms = terms::read(text, own);
            background.note(&terms, block.section);
            // A label's side holds for the rest of its line or, if it stands alone, for the next.
            setting = match parse::take_label(&mut terms) {
                Some(side) => side,
                None if own[0].breaks
                    > usize::from(parses.last().is_some_and(|p| p.terms.is_empty())) =>
                {
                    None
                }
                None => setting,
            };
            let end = words[block.words.end - usize::from(!block.stopped)]
                .span
                .end;
            let start = terms
                .first()
                .map_or(own[0].span.start, |term| term.span.start);
            sentences.push(Sentence {
                span: emphasised(text, start..end),
                section: block.section,
                claims: 0..0,
                label: own[0].span.start.min(emphasised(text, start..end).start),
                setting,
            });
            parses.push(match block.section.makes_claims() {
                true => Parse::new(terms, setting),
                false => Parse::default(),
            });
        }
        carry_back(&mut parses);
        narrow_blankets(&mut parses);

        let foreign = headings::foreign(text, &words);
        let is_foreign = |at: usize| {
            let next = foreign.get(foreign.partition_point(|span| span.end <= at));
            next.is_some_and(|span| span.contains(&at))
        };
        let mut claims = Vec::new();
        for (index, (sentence, parse)) in sentences.iter_mut().zip(&mut parses).enumerate() {
            sentence.claims = claims.len()..claims.len() + parse.mentions.len();
            for at in 0..parse.mentions.len() {
                let mention = &parse.mentions[at];
                let caveat = caveat(parse, mention, background)
                    .or(is_foreign(mention.claim.span.start).then_some(Caveat::Heading));
                let claim = &mut parse.mentions[at].claim;
                (claim.sentence, claim.qualifiers.caveat) = (index, caveat);
                claims.push(claim.clone());
            }
        }
        within(claims.len(), budget::REPORT_MAX_CLAIMS, "claims")?;
        let strides = text
            .as_bytes()
            .chunks(STRIDE_BYTES)
            .scan(0, |total, chunk| {
                *total += count_characters(chunk);
                Some(*total)
            });
        Ok(Self {
            text,
            sentences,
            claims,
            parses,
            strides: [0].into_iter().chain(strides).collect(),
        })
    }

    /// A range of bytes as Unicode characters.
    pub fn characters(&self, bytes: &Range<usize>) -> Span {
        [bytes.start, bytes.end].map(|at| {
            let rest = &self.text.as_bytes()[at - at % STRIDE_BYTES..at];
            self.strides[at / STRIDE_BYTES] + count_characters(rest)
        })
    }
}

/// Widens a sentence to take in emphasis that opens just before it and closes within it.
fn emphasised(text: &str, span: Range<usize>) -> Range<usize> {
    let start = text[..span.start].trim_end_matches(['*', '_']).len();
    let marks = &text[start..span.start];
    match !marks.is_empty() && text[span.clone()].matches(marks).count() % 2 == 1 {
        true => start..span.end,
        false => span,
    }
}

/// "This is seen only on the lateral view" qualifies the sentence before it.
fn carry_back(parses: &mut [Parse]) {
    for at in (1..parses.len()).rev() {
        if parses[at].refers_back() {
            let terms = &parses[at].terms;
            let other_view = has(terms, &[Class::OtherView]);
            let comparison = terms.iter().any(Term::is_comparison);
            for mention in &mut parses[at - 1].mentions {
                mention.claim.qualifiers.other_view |= other_view;
                mention.claim.qualifiers.comparison |= comparison;
            }
        }
    }
}

/// "The lungs are clear" denies no finding that the report names outright, and no parent of one
/// that it says may be there.
fn narrow_blankets(parses: &mut [Parse]) {
    let claims = || parses.iter().flat_map(|p| &p.mentions).map(|m| &m.claim);
    let named = claims().filter(|claim| !claim.qualifiers.blanket);
    let named: BTreeSet<_> = named
        .map(|c| (c.finding, c.polarity != Polarity::Absent))
        .collect();
    let covered = |denied: Finding| {
        let covers =
            |&(named, there): &(Finding, bool)| named == denied || there && named.is_a(denied);
        named.iter().any(covers)
    };
    for parse in parses {
        parse
            .mentions
            .retain(|m| !(m.claim.qualifiers.blanket && covered(m.claim.finding)));
    }
}
