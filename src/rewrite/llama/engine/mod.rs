//! The loaded model.

mod chat;
mod context;
mod draft;
mod load;
mod session;

use std::fmt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use self::chat::Chat;
use self::draft::Drafter;
use self::session::{Question, Session};
use super::prompt::Prompt;
use super::{LoadError, Refusal};
use crate::budget::LLM_SENTENCE_MAX_BYTES;

/// A model and its one context, in which edits take turns.
pub struct Llama {
    chat: Chat,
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

    /// `cpu`, or `cuda: ` and the GPU's name.
    pub fn device(&self) -> &str {
        &self.device
    }

    /// The main memory of the weights, the context and the stored instructions. It never grows.
    pub fn resident_bytes(&self) -> u64 {
        self.resident_bytes
    }

    /// The model's edit at temperature 0, not yet verified.
    pub fn reply(&self, prompt: &Prompt, deadline: Instant) -> Result<String, Refusal> {
        let question = self.question(prompt)?;
        // Each edit starts by cutting the context back to the opening, so a panic leaves no trace.
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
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

impl fmt::Debug for Llama {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Llama")
            .field("device", &self.device)
            .finish_non_exhaustive()
    }
}
