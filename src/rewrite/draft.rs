//! A sentence being edited term by term. What is not touched keeps its bytes.

use std::ops::Range;

use super::grammar;
use crate::report::excerpt::Excerpt;
use crate::report::terms::Term;

/// How a sentence is written, for the words and sentences that an edit adds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Style {
    shouted: bool,
    /// Whether it begins with a capital.
    capital: bool,
    /// Whether a sentence after it would.
    capitals: bool,
    /// Whether a space comes before its stop.
    spaced: bool,
}

impl Style {
    /// A sentence that is `labelled` may begin in lower case where others would not.
    pub fn of(sentence: &str, labelled: bool) -> Self {
        let capital = !sentence
            .trim_start_matches(is_markup)
            .starts_with(char::is_lowercase);
        let spaced = sentence.ends_with(" .");
        let lower = spaced && !sentence.contains(char::is_uppercase);
        Self {
            shouted: !sentence.contains(char::is_lowercase),
            capital: capital && !lower,
            capitals: !lower && (capital || labelled),
            spaced,
        }
    }

    pub fn stop(self) -> &'static str {
        if self.spaced { " ." } else { "." }
    }

    /// The style of a sentence that follows one in this style.
    pub fn continued(self) -> Self {
        Self {
            capital: self.capitals,
            ..self
        }
    }

    /// Joins sentences that have no stops; the last gets `ending`. Empty ones are left out.
    pub fn join(self, sentences: &[&str], ending: &str) -> String {
        let mut text = String::new();
        for sentence in sentences.iter().filter(|sentence| !sentence.is_empty()) {
            let capital = if text.is_empty() {
                self.capital
            } else {
                self.capitals
            };
            if !text.is_empty() {
                text.extend([self.stop(), " "]);
            }
            let first = text.len() + sentence.find(char::is_alphanumeric).unwrap_or(0);
            text += sentence;
            if let Some(letter) = text.get_mut(first..=first).filter(|_| capital) {
                letter.make_ascii_uppercase();
            }
        }
        if self.shouted {
            text.make_ascii_uppercase();
        }
        text + ending
    }

    /// A model's answer in this style.
    pub fn impose(self, answer: &[Excerpt], ending: &str) -> String {
        let sentences: Vec<String> = answer.iter().map(|one| Draft::new(one).render()).collect();
        self.join(
            &Vec::from_iter(sentences.iter().map(String::as_str)),
            ending,
        )
    }
}

#[derive(Clone)]
pub struct Draft<'a> {
    excerpt: &'a Excerpt<'a>,
    /// The text of each term; empty once it is deleted.
    slots: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(excerpt: &'a Excerpt<'a>) -> Self {
        let mut slots: Vec<String> = (excerpt.parse.terms.iter())
            .map(|term| term.text.to_owned())
            .collect();
        // The first word may not stay first. An abbreviation keeps its capitals.
        if let Some(first) = slots.first_mut()
            && !first
                .chars()
                .skip(1)
                .take_while(|c| c.is_alphanumeric())
                .any(char::is_uppercase)
            && let Some(letter) = first.get_mut(..1)
        {
            letter.make_ascii_lowercase();
        }
        Self { excerpt, slots }
    }

    fn terms(&self) -> &'a [Term<'a>] {
        &self.excerpt.parse.terms
    }

    pub fn get(&self, at: usize) -> &str {
        &self.slots[at]
    }

    pub fn set(&mut self, at: usize, text: &str) {
        self.slots[at] = text.to_owned();
    }

    pub fn delete(&mut self, terms: impl IntoIterator<Item = usize>) {
        terms.into_iter().for_each(|at| self.slots[at].clear());
    }

    /// Deletes the terms of `range` but those that `keep` accepts.
    pub fn retain(&mut self, range: Range<usize>, keep: impl Fn(&Term) -> bool) {
        let terms = self.terms();
        self.delete(range.filter(|&at| !keep(&terms[at])));
    }

    pub fn prepend(&mut self, at: usize, text: &str) {
        self.slots[at] = format!("{text} {}", self.slots[at]).trim().to_owned();
    }

    pub fn append(&mut self, at: usize, text: &str) {
        self.slots[at] = format!("{} {text}", self.slots[at]).trim().to_owned();
    }

    /// The words of `range` as they now stand, without markup.
    pub fn copy(&self, range: Range<usize>) -> String {
        let mut text = String::new();
        for slot in self.slots[range].iter().filter(|slot| !slot.is_empty()) {
            text.extend([space(&text, slot), slot]);
        }
        text
    }

    /// Puts the verb among `range` in the given number.
    pub fn agree(&mut self, range: Range<usize>, plural: Option<bool>) {
        let verb =
            grammar::finite_verb(self.terms(), range).filter(|&at| !self.slots[at].is_empty());
        if let Some((at, plural)) = verb.zip(plural)
            && let Some(agreed) = grammar::agree(&self.terms()[at], plural)
        {
            self.slots[at] = agreed;
        }
    }

    /// The sentence without its stop or its first capital.
    pub fn render(&self) -> String {
        let terms = self.terms();
        let mut kept: Vec<usize> = Vec::new();
        for at in (0..terms.len()).filter(|&at| !self.slots[at].is_empty()) {
            match kept.last() {
                Some(&last) if self.slots[last] == "(" && self.slots[at] == ")" => drop(kept.pop()),
                _ => kept.push(at),
            }
        }
        let same = |at: usize| self.slots[at].eq_ignore_ascii_case(terms[at].text);
        let word = |text: &str| text.starts_with(char::is_alphanumeric);
        let alike = |at: usize| same(at) || word(&self.slots[at]) && word(terms[at].text);
        let mut text = String::new();
        for (index, &at) in kept.iter().enumerate() {
            let (last, slot) = (index.checked_sub(1).map(|last| kept[last]), &self.slots[at]);
            match last {
                Some(last) if last + 1 == at && alike(last) && alike(at) => {
                    text += &self.excerpt.source[terms[last].span.end..terms[at].span.start];
                }
                _ => {
                    let gap = Gap::over(self.excerpt, last.map_or(0, |last| last + 1)..at + 1);
                    let space = match space(&text, slot) {
                        " " => gap.space,
                        none => none,
                    };
                    text.extend([&gap.closing, space, &gap.opening]);
                }
            }
            let moved = |&&next: &&usize| next != at + 1 || !same(next);
            text += match kept.get(index + 1).filter(moved) {
                Some(&next)
                    if terms[at].is_any(&["a", "an"])
                        && slot.ends_with(&terms[at].text.to_lowercase()) =>
                {
                    format!(
                        "{}{}",
                        &slot[..slot.len() - terms[at].text.len()],
                        grammar::article(&self.slots[next])
                    )
                }
                Some(&next) if terms[at].is_any(&["a", "an"]) && same(at) => {
                    grammar::article(&self.slots[next]).to_owned()
                }
                _ => slot.clone(),
            }
            .as_str();
        }
        if let Some(last) = kept.last() {
            let gap = Gap::over(self.excerpt, last + 1..terms.len());
            text.extend([gap.closing, gap.opening]);
        }
        text
    }
}

fn space(before: &str, next: &str) -> &'static str {
    let tight = before.is_empty()
        || before.ends_with(['(', '[', '/'])
        || next.starts_with([',', ';', ':', ')', ']', '/', '%']);
    if tight { "" } else { " " }
}

/// What is left of the spaces and Markdown between two terms once those between them are gone.
struct Gap<'a> {
    closing: String,
    /// A line break if there was one, so that wrapped text stays wrapped.
    space: &'a str,
    opening: String,
}

impl<'a> Gap<'a> {
    /// Joins the gaps before each of `terms`.
    fn over(excerpt: &Excerpt<'a>, terms: Range<usize>) -> Self {
        let all = &excerpt.parse.terms;
        let mut gap = Self {
            closing: String::new(),
            space: " ",
            opening: String::new(),
        };
        let marks = |text: &str| -> String { text.chars().filter(|&c| is_markup(c)).collect() };
        for at in terms {
            let Some(last) = at.checked_sub(1) else {
                gap.opening = marks(&excerpt.source[excerpt.span.start..all[0].span.start]);
                continue;
            };
            let text = &excerpt.source[all[last].span.end..all[at].span.start];
            let (closing, rest) =
                text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
            let opening = rest.trim_start();
            let space = &rest[..rest.len() - opening.len()];
            if space.contains(['\r', '\n']) {
                gap.space = space;
            }
            for mark in marks(closing).chars() {
                if gap.opening.pop().is_none() {
                    gap.closing.push(mark);
                }
            }
            gap.opening += &marks(opening);
        }
        gap
    }
}

pub fn is_markup(sign: char) -> bool {
    matches!(sign, '*' | '_' | '`' | '"' | '“' | '”')
}
