//! Words to sections and sentences.

use std::ops::Range;

use super::vocabulary::Class;
use super::words::Word;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Section {
    /// Also any text under no header.
    Findings,
    Impression,
    /// History and indication.
    History,
    /// Recommendations, notifications and signatures.
    Advice,
    /// Comparison, technique and other particulars.
    Particulars,
}

impl Section {
    pub fn makes_claims(self) -> bool {
        matches!(self, Self::Findings | Self::Impression)
    }
}

/// One sentence, as ranges of words.
#[derive(Debug, Clone)]
pub struct Block {
    /// Without its closing stop. A label such as "Pleura:" is part of it.
    pub words: Range<usize>,
    /// Whether the next word is its closing stop.
    pub stopped: bool,
    pub section: Section,
}

/// The longest header or label.
const HEADER_MAX_WORDS: usize = 9;
/// A shorter line was ended by its writer, not by wrapping.
const WRAPPED_LINE_MIN_BYTES: usize = 36;

#[rustfmt::skip]
const HEADER_WORDS: [(Option<Section>, &[&str]); 6] = [
    (Some(Section::Findings), &["findings", "finding", "observations", "description", "results", "result", "report", "addendum"]),
    (Some(Section::Impression), &["impression", "impressions", "conclusion", "conclusions", "summary", "opinion", "assessment", "interpretation", "imp"]),
    (Some(Section::History), &["history", "hx", "indication", "indications", "reason", "clinical", "symptoms", "complaint", "question", "condition", "admitting", "referral"]),
    (Some(Section::Advice), &["recommendation", "recommendations", "plan", "notification", "communication", "signed", "dictated", "attestation", "disclaimer", "followup", "follow", "advice"]),
    (Some(Section::Particulars), &["comparison", "comparisons", "technique", "exam", "examination", "procedure", "study", "studies", "date", "patient", "name", "mrn", "accession", "views", "protocol"]),
    (None, &["and", "for", "of", "the", "by", "s", "up", "final", "preliminary", "key", "main", "overall", "radiology", "radiologic", "radiological", "radiographic", "imaging", "information", "info", "details", "data", "notes", "diagnosis", "medical", "relevant", "provided", "chief", "presenting", "past", "prior", "type", "electronically", "chest", "x", "ray", "additional", "other", "/", "&", "(", ")", ","]),
];

/// The section that a word of a header names, if any; `None` for a word that no header has.
fn header_word(word: &Word) -> Option<Option<Section>> {
    let mut rows = HEADER_WORDS.iter();
    let row = rows.find(|(_, names)| names.iter().any(|name| word.is(name)))?;
    Some(row.0)
}

/// The section that a header at `at` opens, and the word after the header.
fn header(words: &[Word], at: usize, opens_sentence: bool) -> Option<(Section, usize)> {
    let opens_line = at == 0 || words[at].breaks > 0;
    let (mut sections, mut end) = (heapless::Vec::<Section, HEADER_MAX_WORDS>::new(), at);
    let shouted = |word: &Word| !word.text.contains(char::is_lowercase);
    while end < words.len().min(at + HEADER_MAX_WORDS)
        && (end == at || words[end].breaks == 0)
        && let Some(section) = header_word(&words[end])
    {
        sections.extend(section);
        end += 1;
    }
    // "Clinical findings" are history, and "exam findings" are findings.
    let section = *sections
        .iter()
        .min_by_key(|&&s| (s != Section::History, s))?;
    let section = match section {
        Section::History if sections.contains(&Section::Impression) => Section::Impression,
        section => section,
    };
    // "Compared to the prior study:" goes on to findings.
    let noun = section == Section::Particulars
        && !opens_line
        && matches!(
            words[at - 1].class(),
            Class::Article | Class::Time | Class::Pronoun
        );
    let first = header_word(&words[at]).flatten().is_some() && !noun;
    match words.get(end) {
        Some(next) if next.is(":") => (opens_sentence || first).then_some((section, end + 1)),
        Some(next) if next.breaks == 0 => {
            let dash = matches!(next.text, "-" | "–" | "—" | ".");
            let set_off = shouted(&words[at]) && next.is_capitalised();
            (opens_line && (dash && opens_sentence || set_off))
                .then_some((section, end + usize::from(dash)))
        }
        // A wrapped sentence may leave "findings" alone on a line.
        _ => (opens_line && (opens_sentence || words[at].text.starts_with(char::is_uppercase)))
            .then_some((section, end)),
    }
}

/// The length of a list marker at the start of `words`: a bullet, "2." or "(b)".
fn marker(words: &[Word]) -> usize {
    let index = |word: &Word| word.text.len() <= 2 && word.is_number();
    match words {
        [open, word, close, ..] if open.is("(") && word.text.len() <= 2 && close.is(")") => 3,
        [word, stop, ..] if index(word) && matches!(stop.text, "." | ")") => 2,
        [word, close, ..] if word.text.len() == 1 && close.is(")") => 2,
        [word, ..] if word.is_sign() && !matches!(word.text, "(" | "?" | "[") => 1,
        _ => 0,
    }
}

/// Whether `words` open the list item after `last`, though nothing closed that one.
fn is_next_item(words: &[Word], last: Option<u8>) -> bool {
    let follows = |last: u8| {
        words[0]
            .text
            .parse::<u8>()
            .ok()
            .zip(last.checked_add(1))
            .is_some_and(|(own, next)| own == next)
    };
    let worded = words
        .get(2)
        .is_some_and(|word| word.breaks == 0 && !word.is_sign() && !word.is_number());
    words[0].is_number() && worded && marker(words) == 2 && last.is_some_and(follows)
}

/// Whether `words` begin with a label such as "Lungs/Pleural Spaces:".
fn labelled(words: &[Word]) -> bool {
    let line = words.iter().skip(1).take(HEADER_MAX_WORDS);
    let mut line = line.take_while(|word| word.breaks == 0 && !word.is("."));
    line.any(|word| word.is(":"))
}

/// Whether the word at `at` closes the sentence that began at `start`.
pub fn is_stop(words: &[Word], start: usize, at: usize) -> bool {
    let (word, last) = (&words[at], &words[at - 1]);
    let next = words.get(at + 1);
    let any = |names: &[&str]| names.iter().any(|name| last.is(name));
    let runs_on = || next.is_some_and(|next| next.text.starts_with(char::is_lowercase));
    match word.text {
        "!" | "。" => true,
        "." if any(&["vs", "dr", "approx", "e", "g", "i", "rt", "lt", "pl"]) => false,
        "." if any(&["cm", "mm", "a", "p", "m", "etc"]) => {
            !(runs_on() && words[start].is_capitalised())
        }
        "." => true,
        _ => false,
    }
}

/// Whether the line break before `at` ends the sentence. The line began at byte `line`.
fn ends_at_break(words: &[Word], at: usize, line: usize) -> bool {
    use Class::*;
    let (last, next) = (&words[at - 1], &words[at]);
    let bullet = marker(&words[at..]) > 0 && !matches!(next.text, "," | "." | ";" | "/" | ")");
    let answer = at >= 2 && words[at - 2].is(":");
    if next.breaks > 1
        || bullet
        || labelled(&words[at..]) && !next.text.starts_with(char::is_lowercase)
    {
        return true;
    }
    let open = match last.class() {
        Colon => {
            return next.class() == Finding
                || !matches!(next.class(), Absent | Seen | State | Deny | Size);
        }
        Comma | And | Or | With | Of | At | Article | Copula | Shows | There | Which | Modal => {
            true
        }
        Deny | Not | Means | Suggests | Plain | Degree => !answer,
        _ => false,
    };
    if open || next.is_capitalised() {
        return !open;
    }
    let continues = matches!(
        next.class(),
        Comma
            | And
            | Or
            | With
            | Of
            | At
            | Copula
            | Remains
            | Lies
            | Shows
            | Which
            | Modal
            | Not
            | Means
            | Suggests
            | Seen
            | Gone
            | Break
            | Close
            | Unit
    );
    let unfinished = !answer && matches!(last.class(), Side | Size | Kind | Part | Other | Maybe);
    let wrapped = last.span.end - line >= WRAPPED_LINE_MIN_BYTES;
    !(continues || unfinished || wrapped || next.is("without") || next.is("."))
        || labelled(&words[at..])
}

pub fn blocks(words: &[Word]) -> Vec<Block> {
    // Only a header ends history and the like, as long as a header for the findings is to come.
    let last_findings = (0..words.len()).rev().find(|&at| {
        words[at].is("findings") && header(words, at, true).is_some_and(|h| h.0.makes_claims())
    });
    let last_impression = (0..words.len()).rev().find(|&at| {
        words[at].breaks > 0 && header(words, at, true).is_some_and(|h| h.0.makes_claims())
    });
    let (mut blocks, mut item) = (Vec::new(), None);
    let (mut section, mut body) = (Section::Findings, Section::Findings);
    let (mut at, mut line, mut fresh) = (0, 0, true);
    while at < words.len() {
        if words[at].breaks > 0 {
            line = words[at].span.start;
        }
        if let Some((opened, next)) = header(words, at, true) {
            (section, at, fresh) = (opened, next, true);
            body = if opened.makes_claims() { opened } else { body };
            continue;
        }
        let awaited = last_findings.is_some_and(|header| header > at);
        let headed = last_impression.is_some_and(|header| header > at);
        if !section.makes_claims() && !awaited && lapses(section, &words[at..], fresh, headed) {
            section = body;
        }
        if let length @ 1.. = marker(&words[at..]) {
            item = words[at].text.parse::<u8>().ok().or(item);
            at += length;
            continue;
        }
        let (start, mut stopped) = (at, false);
        at += 1;
        while at < words.len() {
            let broken = words[at].breaks > 0;
            // Looking for a header at every word would cost more than all the rest.
            let colon_near = || words[at..].iter().take(4).any(|word| word.text == ":");
            if broken && ends_at_break(words, at, line)
                || is_next_item(&words[at..], item)
                || (broken || colon_near()) && header(words, at, false).is_some()
            {
                break;
            }
            if broken {
                line = words[at].span.start;
            }
            let answered = || words.get(at + 2).is_none_or(|w| w.is(".") || w.breaks > 0);
            let asks = words[at].is("?")
                && words.get(at + 1).is_some_and(Word::is_capitalised)
                && !answered();
            stopped = is_stop(words, start, at);
            at += usize::from(!stopped);
            if stopped || asks {
                break;
            }
        }
        blocks.push(Block {
            words: start..at,
            stopped,
            section,
        });
        at += usize::from(stopped);
        fresh = false;
    }
    blocks
}

/// Whether a section without claims is over at `words`, though no header says so. It is `fresh`
/// until its first sentence, and `headed` if a header for claims is still to come.
fn lapses(section: Section, words: &[Word], fresh: bool, headed: bool) -> bool {
    let breaks = words[0].breaks;
    let describes = || {
        matches!(
            words[0].class(),
            Class::Part | Class::There | Class::Article
        )
    };
    match section {
        _ if breaks > 0 && labelled(words) && describes() => true,
        _ if fresh => false,
        Section::Particulars => true,
        Section::History => {
            let reports = matches!(
                words[0].class(),
                Class::Deny | Class::Size | Class::State | Class::Side
            );
            breaks > 1 || breaks > 0 && marker(words) == 0 && (reports || !headed) || describes()
        }
        _ => breaks > 1 && marker(words) == 0,
    }
}
