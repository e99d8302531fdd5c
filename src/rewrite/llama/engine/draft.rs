//! Guesses the next tokens of a reply from the sentence that it edits. A guess only saves time:
//! the model checks each token, and the reply is what it would have written alone.

use std::ops::Range;

use crate::budget::LLM_DRAFT_MAX_TOKENS;

/// On a CPU, a pass over two tokens costs as much as several passes over one.
const DRAFT_MIN_TOKENS: usize = 5;
/// One matching token is too often a comma or "the".
const MATCH_TOKENS: usize = 2;

#[derive(Debug)]
pub struct Drafter<T> {
    source: Vec<T>,
    edited: Range<usize>,
}

impl<T: PartialEq> Drafter<T> {
    /// `source` is the sentence, tokenized as a reply that copied it would be, and `edited` the
    /// part of it that is likely to change. An empty source gives no drafts.
    pub fn new(source: Vec<T>, edited: Range<usize>) -> Self {
        let edited = edited.start.min(source.len())..edited.end;
        Self { source, edited }
    }

    /// What is likely to follow `reply`: the source, as far as the edit or the end.
    pub fn draft(&self, reply: &[T]) -> &[T] {
        let rest = match self.source[..self.edited.start].strip_prefix(reply) {
            Some(before_edit) => before_edit,
            None => {
                let last = &reply[reply.len().saturating_sub(MATCH_TOKENS)..];
                let mut ends = self.edited.end..self.source.len();
                let end = ends.find(|&end| self.source[..end].ends_with(last));
                end.map_or(&[][..], |end| &self.source[end..])
            }
        };
        // The first draft rides along with the prompt, so it is worth checking however short.
        match reply.is_empty() || rest.len() >= DRAFT_MIN_TOKENS {
            true => &rest[..rest.len().min(LLM_DRAFT_MAX_TOKENS)],
            false => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drafts_up_to_the_edit_and_after_it() {
        let drafter = Drafter::new(b"abcDEfghijklm".to_vec(), 3..5);
        assert_eq!(drafter.draft(b""), b"abc");
        assert_eq!(drafter.draft(b"abc"), b"");
        assert_eq!(drafter.draft(b"abcf"), b"");
        assert_eq!(drafter.draft(b"abcfg"), b"hijklm");
        assert_eq!(drafter.draft(b"abcfghij"), b"");
    }

    proptest::proptest! {
        #[test]
        fn a_draft_is_a_bounded_piece_of_the_source(
            source in proptest::collection::vec(0..3u8, 0..80),
            reply in proptest::collection::vec(0..3u8, 0..8),
            start in 0..90usize,
            end in 0..90usize,
        ) {
            let drafter = Drafter::new(source.clone(), start..end);
            let draft = drafter.draft(&reply);
            assert!(draft.len() <= LLM_DRAFT_MAX_TOKENS);
            assert!(draft.is_empty() || source.windows(draft.len()).any(|w| w == draft));
        }
    }
}
