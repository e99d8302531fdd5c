//! The loaded model.

mod chat;
mod context;
mod draft;
mod load;
mod session;

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use self::chat::Chat;
use self::draft::Drafter;
use self::session::{Question, Session};
use super::prompt::Prompt;
use super::tangle::is_tangled;
use super::{LoadError, Refusal};
use crate::budget::LLM_SENTENCE_MAX_BYTES;
use crate::domain::Finding;
use crate::rewrite::{Proposer, Request};

/// A model and its one context, in which edits take turns.
pub struct Llama {
    chat: Chat,
    /// Held while waiting for the session, so that a long report cannot take every turn.
    next_turn: Mutex<()>,
    session: Mutex<Session>,
    device: String,
    resident_bytes: u64,
    drafting: bool,
}

impl Llama {
    pub fn load(path: &Path, threads: usize) -> Result<Self, LoadError> {
        load::load(path, threads)
    }

    /// Decodes one token a pass. The replies are the same, only slower.
    pub fn without_drafts(self) -> Self {
        Self {
            drafting: false,
            ..self
        }
    }

    /// The model's edit at temperature 0, not yet verified.
    pub fn reply(&self, prompt: &Prompt, deadline: Instant) -> Result<String, Refusal> {
        let question = self.question(prompt)?;
        let turn = self.next_turn.lock();
        // Each edit starts by cutting the context back to the opening, so a panic leaves no trace.
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        drop(turn);
        let reply = session.reply(&self.chat, &question, deadline)?;
        Ok(prompt.read_reply(&self.chat.text(&reply)?))
    }

    /// The text of each token that the model is given for `prompt`.
    pub fn pieces(&self, prompt: &Prompt) -> Result<Vec<String>, Refusal> {
        let question = self.question(prompt)?;
        let parts = [
            &self.chat.opening,
            &question.instruction,
            &question.sentence,
            &self.chat.closing,
        ];
        parts
            .into_iter()
            .flatten()
            .map(|&token| self.chat.text(&[token]))
            .collect()
    }

    fn question(&self, prompt: &Prompt) -> Result<Question, Refusal> {
        if prompt.instruction.len() + prompt.sentence.len() > LLM_SENTENCE_MAX_BYTES {
            return Err(Refusal::TooLong);
        }
        let mut drafter = Drafter::new(Vec::new(), 0..0);
        if self.drafting {
            let (copy, edited) = prompt.copy();
            let count = |end| self.chat.tokens(&copy[..end]).map(|tokens| tokens.len());
            drafter = Drafter::new(
                self.chat.tokens(copy)?,
                count(edited.start)?..count(edited.end)?,
            );
        }
        Ok(Question {
            instruction: self.chat.tokens(&prompt.instruction)?,
            sentence: self.chat.tokens(&prompt.sentence)?,
            drafter,
        })
    }
}

impl Proposer for Llama {
    fn propose(&self, request: &Request) -> Option<String> {
        if is_tangled(request.sentence, request.finding, request.action) {
            return None;
        }
        // The sentence's own words are the easiest to find in it, but "heart size" names no finding.
        let name = match request.finding {
            Finding::CARDIOMEGALY => request.finding.label(),
            _ => request.words,
        };
        let prompt = Prompt::new(request.sentence, name, request.action, request.side)?;
        let reply = self.reply(&prompt, request.deadline);
        reply
            .inspect_err(|why| match why {
                Refusal::Late | Refusal::Failed => tracing::warn!(%why, "Llama gave no edit"),
                _ => tracing::debug!(%why, "Llama gave no edit"),
            })
            .ok()
    }

    /// `cpu`, or `cuda: ` and the GPU's name.
    fn device(&self) -> &str {
        &self.device
    }

    /// The main memory of the weights, the context and the stored instructions. It never grows.
    fn resident_bytes(&self) -> u64 {
        self.resident_bytes
    }
}
