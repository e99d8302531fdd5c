//! Text to words and signs.

use std::ops::Range;

use super::vocabulary::{Class, VOCABULARY, WordId};

#[derive(Debug, Clone)]
pub struct Word<'a> {
    pub text: &'a str,
    /// Bytes of the report.
    pub span: Range<usize>,
    pub id: Option<WordId>,
    /// The line breaks since the last word.
    pub breaks: usize,
}

impl Word<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    pub fn is_sign(&self) -> bool {
        !self.text.starts_with(char::is_alphanumeric)
    }

    pub fn is_number(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }

    /// "Left", but neither "left" nor "LEFT".
    pub fn is_capitalised(&self) -> bool {
        let mut letters = self.text.chars();
        letters.next().is_some_and(char::is_uppercase) && !letters.any(char::is_uppercase)
    }

    /// Its class as a phrase of one word.
    pub fn class(&self) -> Class {
        let found = VOCABULARY.longest([self.id].into_iter());
        found.map_or(Class::Unknown, |(_, class, _)| class)
    }
}

const TAG_STARTS: [char; 2] = ['<', '\u{1b}'];

/// The bytes of the HTML tag or terminal colour that `text` starts with, and whether it ends a line.
/// Only formatting tags count, since "<1 cm" and "<NAME>" are words of the report.
fn tag(text: &str) -> Option<(usize, bool)> {
    const TAG_MAX_BYTES: usize = 200;
    let near = &text[..text.floor_char_boundary(TAG_MAX_BYTES)];
    if let Some(code) = near.strip_prefix("\u{1b}[") {
        let rest = code.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        return Some((near.len() - rest.strip_prefix('m')?.len(), false));
    }
    let (inside, _) = near.strip_prefix('<')?.split_once('>')?;
    let name = inside.trim_matches('/').split(' ').next()?;
    let among = |names: &str| names.split(' ').any(|n| n.eq_ignore_ascii_case(name));
    let block = among("br p div li ul ol h1 h2 h3 h4");
    (block || among("b i u em strong span font")).then_some((inside.len() + 2, block))
}

pub fn has_tag(text: &str) -> bool {
    text.match_indices(TAG_STARTS)
        .any(|(at, _)| tag(&text[at..]).is_some())
}

/// Spaces, quotes, Markdown emphasis, tags and the hyphen inside a compound yield no word.
pub fn split(text: &str) -> Vec<Word<'_>> {
    let mut words = Vec::with_capacity(text.len() / 5);
    let (mut at, mut breaks) = (0, 0);
    while let Some(first) = text[at..].chars().next() {
        if TAG_STARTS.contains(&first)
            && let Some((length, ends_line)) = tag(&text[at..])
        {
            at += length;
            breaks += usize::from(ends_line);
            continue;
        }
        let start = at;
        at += first.len_utf8();
        let touches = |byte: usize| text[byte..].starts_with(char::is_alphanumeric);
        let joined = || text[..start].ends_with(char::is_alphanumeric);
        let spelling = match first {
            '\r' if text[at..].starts_with('\n') => continue,
            '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}' => {
                breaks += 1;
                continue;
            }
            '-' | '\u{2010}' | '\u{2011}' | '–' if joined() && touches(at) => continue,
            // A line that breaks after a hyphen does not end there.
            '-' if joined() && text[at..].starts_with(['\r', '\n']) => {
                at += 1 + usize::from(text[at..].starts_with("\r\n"));
                continue;
            }
            '*' if (breaks > 0 || words.is_empty())
                && text[at..].starts_with([' ', '\t'])
                && !text[..start].ends_with('*') =>
            {
                "•"
            }
            '#' | '>' if breaks > 0 || words.is_empty() => continue,
            '\'' | '’' if joined() && touches(at) => "'",
            '*' | '_' | '`' | '"' | '“' | '”' | '\'' | '‘' | '’' | '\u{feff}' | '\u{200b}' =>
            {
                continue;
            }
            _ if first.is_whitespace() => continue,
            _ if first.is_alphanumeric() => {
                at = word_end(text, start);
                &text[start..at]
            }
            _ => &text[start..at],
        };
        words.push(Word {
            text: spelling,
            span: start..at,
            id: VOCABULARY.word(spelling),
            breaks: std::mem::take(&mut breaks),
        });
    }
    words
}

/// A word runs over letters and digits, and over the sign inside "1.5", "10:30" and "1/2".
fn word_end(text: &str, start: usize) -> usize {
    let digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let end = text[start..].char_indices().find(|&(offset, c)| {
        let at = start + offset;
        !(c.is_alphanumeric() || matches!(c, '.' | ':' | '/') && digit(at - 1) && digit(at + 1))
    });
    end.map_or(text.len(), |(offset, _)| start + offset)
}
