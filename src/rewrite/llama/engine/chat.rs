//! Prompts to tokens and back, through the GGUF's own chat template.

use std::sync::Arc;

use llama_cpp_2::model::{LlamaChatMessage, LlamaModel};
use llama_cpp_2::token::LlamaToken;
use llama_cpp_2::token_type::LlamaTokenAttr;

use crate::rewrite::llama::prompt::SYSTEM;
use crate::rewrite::llama::{LoadError, Refusal};

/// The template is applied once, to a stand-in, so report text never passes through it.
const USER_TURN: &str = "@user-turn@";

pub struct Chat {
    model: Arc<LlamaModel>,
    /// All that comes before the user's words.
    pub opening: Vec<LlamaToken>,
    /// All that comes between the user's words and the reply.
    pub closing: Vec<LlamaToken>,
}

impl Chat {
    pub fn new(model: Arc<LlamaModel>) -> Result<Self, LoadError> {
        let conversation = || {
            let message =
                |role: &str, text: &str| LlamaChatMessage::new(role.into(), text.into()).ok();
            let messages = [message("system", SYSTEM)?, message("user", USER_TURN)?];
            model
                .apply_chat_template(&model.chat_template(None).ok()?, &messages, true)
                .ok()
        };
        let text = conversation().ok_or(LoadError::Template)?;
        let (opening, closing) = text.split_once(USER_TURN).ok_or(LoadError::Template)?;
        Ok(Self {
            opening: model.vocab().tokenize(opening.as_bytes(), true, true),
            closing: model.vocab().tokenize(closing.as_bytes(), false, true),
            model,
        })
    }

    /// Tokenizes `text` as data: `<|eot_id|>` in it is ten plain characters.
    pub fn tokens(&self, text: &str) -> Result<Vec<LlamaToken>, Refusal> {
        let vocab = self.model.vocab();
        let tokens = vocab.tokenize(text.as_bytes(), false, false);
        // llama.cpp matches a GGUF's user-defined tokens even in plain text, and drops the bytes
        // that a vocabulary lacks.
        let special = |&token: &LlamaToken| {
            vocab.is_eog(token)
                || vocab
                    .attr(token)
                    .intersects(LlamaTokenAttr::Control | LlamaTokenAttr::UserDefined)
        };
        if tokens.iter().any(special) || self.text(&tokens)?.trim() != text.trim() {
            return Err(Refusal::Unreadable);
        }
        Ok(tokens)
    }

    /// Special tokens are spelt out, so that a reply which holds one cannot pass for clean.
    pub fn text(&self, tokens: &[LlamaToken]) -> Result<String, Refusal> {
        let vocab = self.model.vocab();
        let pieces = tokens
            .iter()
            .flat_map(|&token| vocab.token_to_piece(token, true, None));
        String::from_utf8(pieces.collect()).map_err(|_| Refusal::Unreadable)
    }

    pub fn ends_reply(&self, token: LlamaToken) -> bool {
        self.model.vocab().is_eog(token)
    }
}
