//! Greedy decoding in one context, with the prompt's fixed parts kept between edits.

use std::collections::VecDeque;
use std::time::Instant;

use llama_cpp_2::token::LlamaToken;

use super::chat::Chat;
use super::context::Context;
use super::draft::Drafter;
use crate::budget::{
    LLM_ANSWER_MAX_TOKENS, LLM_BATCH_TOKENS, LLM_CONTEXT_TOKENS, LLM_DRAFT_MAX_TOKENS,
    LLM_INSTRUCTIONS_BYTES,
};
use crate::rewrite::llama::Refusal;

/// What a reply may add to its sentence. A longer one has run on, and could not be verified.
const GROWTH_MAX_TOKENS: usize = 32;
/// Past this many tokens, ggml sums a lone token's attention in an order that depends on the
/// threads. Two tokens are summed as any batch is.
const LONE_TOKEN_MAX_CONTEXT: usize = 256;

/// A prompt in tokens, without the template's.
pub struct Question {
    pub instruction: Vec<LlamaToken>,
    pub sentence: Vec<LlamaToken>,
    pub drafter: Drafter<LlamaToken>,
}

impl Question {
    /// The longest reply, if the whole conversation fits the context.
    fn reply_limit(&self, chat: &Chat) -> Result<usize, Refusal> {
        let limit = (self.sentence.len() + GROWTH_MAX_TOKENS).min(LLM_ANSWER_MAX_TOKENS);
        let prompt =
            chat.opening.len() + self.instruction.len() + self.sentence.len() + chat.closing.len();
        let fits = prompt + limit + LLM_DRAFT_MAX_TOKENS <= LLM_CONTEXT_TOKENS;
        fits.then_some(limit).ok_or(Refusal::TooLong)
    }
}

pub struct Session {
    context: Context,
    /// Instructions and their keys and values, the most recently used first.
    instructions: VecDeque<(Vec<LlamaToken>, Vec<u8>)>,
}

impl Session {
    /// Decodes the opening, then the largest batch that can come, so that memory runs out or a
    /// damaged model shows now and not in a request.
    pub fn new(mut context: Context, chat: &Chat, deadline: Instant) -> Result<Self, Refusal> {
        context.extend(&chat.opening, 0, deadline)?;
        let batch: Vec<_> = chat
            .opening
            .iter()
            .copied()
            .cycle()
            .take(LLM_BATCH_TOKENS)
            .collect();
        context.extend(&batch, LLM_DRAFT_MAX_TOKENS + 1, deadline)?;
        Ok(Self {
            context,
            instructions: VecDeque::new(),
        })
    }

    /// The batches depend on the question alone, and so does the reply.
    pub fn reply(
        &mut self,
        chat: &Chat,
        question: &Question,
        deadline: Instant,
    ) -> Result<Vec<LlamaToken>, Refusal> {
        let limit = question.reply_limit(chat)?;
        self.context.truncate(chat.opening.len());
        self.instruct(&question.instruction, deadline)?;
        let mut batch = [&question.sentence[..], &chat.closing].concat();
        let mut reply = Vec::new();
        loop {
            let mut draft = question.drafter.draft(&reply);
            if draft.is_empty() && self.context.length() + batch.len() > LONE_TOKEN_MAX_CONTEXT {
                draft = &question.sentence[..1];
            }
            let settled = self.context.length() + batch.len();
            batch.extend(draft);
            let predicted = self.context.extend(&batch, draft.len() + 1, deadline)?;
            let right = draft
                .iter()
                .zip(&predicted)
                .take_while(|(a, b)| a == b)
                .count();
            for &token in &predicted[..=right] {
                if chat.ends_reply(token) {
                    return Ok(reply);
                }
                if reply.len() == limit {
                    return Err(Refusal::RanOn);
                }
                reply.push(token);
            }
            self.context.truncate(settled + right);
            batch = vec![predicted[right]];
        }
    }

    /// Appends an instruction. It is always a batch of its own, so a stored one equals a fresh one.
    fn instruct(&mut self, instruction: &[LlamaToken], deadline: Instant) -> Result<(), Refusal> {
        let stored = self
            .instructions
            .iter()
            .position(|(tokens, _)| tokens == instruction);
        let entry = match stored.and_then(|index| self.instructions.remove(index)) {
            Some(entry) => {
                self.context.restore(&entry.1, instruction.len())?;
                entry
            }
            None => {
                let start = self.context.length();
                self.context.extend(instruction, 0, deadline)?;
                (instruction.to_vec(), self.context.save(start))
            }
        };
        // Room is left for the next one, which is saved before any is dropped.
        let mut bytes = entry.1.len();
        self.instructions.push_front(entry);
        self.instructions.retain(|(_, state)| {
            bytes += state.len();
            bytes <= LLM_INSTRUCTIONS_BYTES
        });
        Ok(())
    }
}
