//! Sentences read apart from their report, as an edit is.

use std::ops::Range;

use super::parse::Parse;
use super::{layout, terms, words};
use crate::domain::Side;

/// One sentence of a text that has no headers, markers or labels.
pub struct Excerpt<'a> {
    pub source: &'a str,
    /// Bytes of `source`, with the closing stop.
    pub span: Range<usize>,
    pub parse: Parse<'a>,
}

impl<'a> Excerpt<'a> {
    /// Only a stop ends a sentence here. `setting` is the side that a label gave the text.
    pub fn read_all(source: &'a str, setting: Option<Side>) -> Vec<Self> {
        let words = words::split(source);
        let (mut excerpts, mut start) = (Vec::new(), 0);
        while start < words.len() {
            let stop = (start + 1..words.len()).find(|&at| layout::is_stop(&words, start, at));
            let end = stop.unwrap_or(words.len());
            let opening = source[..words[start].span.start]
                .trim_end_matches(['*', '_'])
                .len();
            excerpts.push(Self {
                source,
                span: opening..words[stop.unwrap_or(end - 1)].span.end,
                parse: Parse::new(terms::read(source, &words[start..end]), setting),
            });
            start = end + 1;
        }
        excerpts
    }

    pub fn text(&self) -> &'a str {
        &self.source[self.span.clone()]
    }

    /// What follows its last term: the stop, and any space or markup before that.
    pub fn ending(&self) -> &'a str {
        let last = self.parse.terms.last();
        &self.source[last.map_or(self.span.start, |term| term.span.end)..self.span.end]
    }
}
