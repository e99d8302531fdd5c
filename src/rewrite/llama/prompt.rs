//! What the language model is asked. Training and serving both build their prompts here.

use std::ops::Range;

use crate::domain::{Action, Side};

/// Short, since every token of every answer attends to it.
pub const SYSTEM: &str = "Edit the radiology sentence. Keep all else. Reply with the result only.";

/// One edit, as the model reads it. The user's turn is `instruction` followed by `sentence`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prompt {
    /// Table 2 of the paper, ending in a colon.
    pub instruction: String,
    /// A space, then the sentence on one line, so that it tokenizes apart from the instruction.
    pub sentence: String,
    name: String,
    action: Action,
    capitals: bool,
}

impl Prompt {
    /// `name` names the finding, in the sentence's own words if it can, and `side` is the side that
    /// the sentence gives it. `None` if `action` is no edit, or there is no side to swap.
    pub fn new(sentence: &str, name: &str, action: Action, side: Option<Side>) -> Option<Self> {
        let name = one_line(name).to_lowercase();
        let instruction = match (action, side) {
            (Action::Negate, _) => format!(r#"Remove "yes {name}" and add "no {name}" in"#),
            (Action::Assert, _) => format!(r#"Remove "no {name}" and add "yes {name}" in"#),
            (Action::DropLocation, _) => format!(r#"Remove location of "{name}" from"#),
            (Action::SwapSide, Some(Side::Left)) => format!(r#"Move "{name}" to the right in"#),
            (Action::SwapSide, Some(Side::Right)) => format!(r#"Move "{name}" to the left in"#),
            _ => return None,
        };
        // Capitals take twice the tokens, and models copy them worse.
        let capitals = !sentence.chars().any(char::is_lowercase);
        let mut sentence = format!(" {}", one_line(sentence));
        if capitals {
            sentence.make_ascii_lowercase();
        }
        Some(Self {
            instruction: format!("{instruction} the sentence:"),
            sentence,
            name,
            action,
            capitals,
        })
    }

    pub fn user_turn(&self) -> String {
        format!("{}{}", self.instruction, self.sentence)
    }

    /// The sentence as a reply would copy it, and a guess at the bytes that the edit will change:
    /// the finding's name, back to its side or to the start of its phrase.
    pub fn copy(&self) -> (&str, Range<usize>) {
        let copy = self.sentence.trim_start();
        let lower = copy.to_ascii_lowercase();
        let Some(start) = lower.find(&self.name) else {
            return (copy, 0..0);
        };
        let end = start + self.name.len();
        let last = |words: &[&str]| words.iter().filter_map(|w| lower[..start].rfind(w)).max();
        let phrase = last(&[
            ",", ";", " and ", " or ", " with", " is ", " are ", " shows ",
        ]);
        let change = match self.action {
            Action::Negate | Action::Assert => phrase,
            _ => match last(&["left", "right", "bilateral", "bibasilar"]) {
                side if side.is_some() && side >= phrase => {
                    side.map(|at| lower[..at].trim_end().len())
                }
                _ => Some(end),
            },
        };
        (copy, change.unwrap_or(0)..end)
    }

    /// The model's reply, in the letter case of the report.
    pub fn read_reply(&self, reply: &str) -> String {
        let mut text = one_line(reply);
        if self.capitals {
            text.make_ascii_uppercase();
        }
        text
    }

    /// The reply that [`Self::read_reply`] reads as `text`.
    pub fn reply_for(&self, text: &str) -> String {
        let mut reply = one_line(text);
        if self.capitals {
            reply.make_ascii_lowercase();
        }
        reply
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
