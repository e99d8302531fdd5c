//! Headings under which a finding's name is no statement about this film: "CT chest:", "Pertinent negatives:".

use std::ops::Range;

use super::terms::{self, Term};
use super::vocabulary::Class;
use super::words::Word;

const HEADING_MAX_WORDS: usize = 12;

/// The bytes that such headings govern, in order. One holds until the next heading or paragraph or,
/// if text follows it on its line, until a line ends with a stop.
pub fn foreign(text: &str, words: &[Word]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    // The last heading's colon, if it is foreign.
    let mut open: Option<usize> = None;
    for (at, word) in words.iter().enumerate() {
        let stopped = at > 0 && words[at - 1].is(".");
        if at > 0 && word.breaks == 0 && !stopped {
            continue;
        }
        let line = words[at + 1..].iter().take(HEADING_MAX_WORDS);
        let mut line = line.take_while(|word| word.breaks == 0 && !word.is("."));
        let heading = line
            .position(|word| word.is(":"))
            .map(|length| at..at + 1 + length);
        let lapses = |colon: &mut usize| {
            let inline = words.get(*colon + 1).is_some_and(|next| next.breaks == 0);
            heading.is_some()
                || at > *colon + 1 && (word.breaks > 1 || inline && stopped && word.breaks > 0)
        };
        spans.extend(
            open.take_if(lapses)
                .map(|colon| words[colon].span.end..word.span.start),
        );
        if let Some(heading) = heading {
            open = is_foreign(&terms::read(text, &words[heading.clone()])).then_some(heading.end);
        }
    }
    spans.extend(open.map(|colon| words[colon].span.end..text.len()));
    spans
}

fn is_foreign(heading: &[Term]) -> bool {
    use Class::*;
    let mut parts = heading.iter().filter_map(Term::part).peekable();
    let outside = parts.peek().is_some() && parts.all(|part| part.outside);
    let compares = heading
        .iter()
        .any(|t| t.class == Time && t.text.contains(' '));
    let turns = |t: &Term| match t.class {
        OtherView | Deny | Not | Absent | Gone | Maybe | Suggests => true,
        Prior => !compares,
        _ => t.is_any(&[
            "prior",
            "previous",
            "lateral",
            "negatives",
            "differential",
            "problem",
            "problems",
        ]),
    };
    outside || heading.iter().any(turns)
}
