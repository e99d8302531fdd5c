//! What a study and a review add to the monitoring counts.

use std::collections::BTreeMap;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::answer::Answer;
use super::format::{Body, Counts, Decision, Discrepancy, Review, Saved, Tally, Time};
use super::{JournalError, Result};
use crate::budget::{COMMENT_MAX_CHARS, READER_MAX_CHARS, REPORT_MAX_BYTES};
use crate::report::Report;

impl Tally {
    /// Adds `other`, or with a `sign` of -1 takes it away.
    pub(super) fn add(&mut self, other: &Self, sign: i64) {
        let counts = |ours: &mut Counts, theirs: &Counts| {
            for (name, count) in theirs {
                *ours.entry(name.clone()).or_default() += sign * count;
            }
            ours.retain(|_, count| *count != 0);
        };
        let groups = |ours: &mut BTreeMap<String, Counts>, theirs: &BTreeMap<String, Counts>| {
            for (name, group) in theirs {
                counts(ours.entry(name.clone()).or_default(), group);
            }
        };
        counts(&mut self.totals, &other.totals);
        groups(&mut self.findings, &other.findings);
        groups(&mut self.histograms, &other.histograms);
    }

    fn total(&mut self, counter: &str, count: impl Into<i64>) {
        *self.totals.entry(counter.into()).or_default() += count.into();
    }

    fn finding(&mut self, finding: &str, counter: &str) {
        self.total(counter, 1);
        let counts = self.findings.entry(finding.into()).or_default();
        *counts.entry(counter.into()).or_default() += 1;
    }

    fn histogram(&mut self, name: &str, bin: impl ToString) {
        let bins = self.histograms.entry(name.into()).or_default();
        bins.insert(bin.to_string(), 1);
    }

    pub(super) fn of_study(answer: &Answer) -> Self {
        let mut tally = Self::default();
        if answer.is_sample() {
            return tally;
        }
        tally.total("studies", 1);
        tally.total("checked", answer.image.checked);
        tally.total("urgent", answer.priority.urgent);
        for claim in &answer.findings {
            tally.finding(&claim.finding, "claims");
            if claim.is_flagged() {
                tally.finding(&claim.finding, "flags");
            }
        }
        for claim in answer.edits.iter().flat_map(|e| answer.claims_of(e)) {
            tally.finding(&claim.finding, "edits");
        }
        for omission in &answer.omissions {
            tally.finding(&omission.finding, "omissions");
        }
        tally
    }

    fn of_review(answer: &Answer, review: &Review, from_draft: u32) -> Self {
        let mut tally = Self::default();
        if answer.is_sample() {
            return tally;
        }
        tally.total("read", 1);
        tally.total("word_edits", from_draft);
        let by_reader = word_edits(&answer.corrected, &review.final_text);
        tally.total("reader_word_edits", by_reader);
        let bin = match from_draft {
            0 => "0",
            1..=2 => "1-2",
            3..=5 => "3-5",
            6..=10 => "6-10",
            11..=20 => "11-20",
            21..=50 => "21-50",
            _ => "51+",
        };
        tally.histogram("word_edits", bin);
        for (edit, decision) in answer.edits.iter().zip(&review.decisions) {
            for claim in answer.claims_of(edit) {
                tally.finding(&claim.finding, "edits_read");
                match decision {
                    Decision::Pending => {}
                    Decision::Accepted => tally.finding(&claim.finding, "accepted"),
                    Decision::Undone => tally.finding(&claim.finding, "undone"),
                }
            }
        }
        for (index, claim) in (0..).zip(&answer.findings) {
            if claim.is_flagged() {
                tally.finding(&claim.finding, "flags_read");
                if review.dismissed.binary_search(&index).is_ok() {
                    tally.finding(&claim.finding, "dismissed");
                }
            }
        }
        let rating = &review.rating;
        for (scale, score) in [
            ("accuracy", rating.accuracy),
            ("text_quality", rating.text_quality),
        ] {
            if let Some(score) = score {
                tally.histogram(scale, score);
            }
        }
        for reason in &rating.reasons {
            let name = match reason {
                Discrepancy::Misdescribed => "misdescribed",
                Discrepancy::Extraneous => "extraneous",
                Discrepancy::Omitted => "omitted",
            };
            tally.histogram("reasons", name);
        }
        tally
    }
}

/// Checks a review against its study and works out its counts.
pub(super) fn assess(body: &Body, mut review: Review) -> Result<Saved> {
    let answer: Answer = serde_json::from_str(&body.result_json)?;
    review.reader = review.reader.trim().to_owned();
    review.dismissed.sort_unstable();
    review.dismissed.dedup();
    review.rating.reasons.sort_unstable();
    review.rating.reasons.dedup();
    if let Some(fault) = fault(&answer, &review) {
        return Err(JournalError::Invalid(fault));
    }
    let word_edits = word_edits(&body.draft, &review.final_text);
    Ok(Saved {
        at: Time::now(),
        tally: Tally::of_review(&answer, &review, word_edits),
        word_edits,
        review,
    })
}

fn fault(answer: &Answer, review: &Review) -> Option<String> {
    let rating = &review.rating;
    let flagged = |&c: &u32| (answer.findings.get(c as usize)).is_some_and(|c| c.is_flagged());
    let below_four = rating.accuracy.is_some_and(|score| score < 4);
    Some(if review.reader.is_empty() {
        "a review needs the reader's name".into()
    } else if review.reader.chars().count() > READER_MAX_CHARS {
        format!("the reader's name is longer than {READER_MAX_CHARS} characters")
    } else if review.final_text.trim().is_empty() {
        "the final report is empty".into()
    } else if review.final_text.len() > REPORT_MAX_BYTES {
        format!("the final report is longer than {REPORT_MAX_BYTES} bytes")
    } else if review.decisions.len() != answer.edits.len() {
        format!(
            "`decisions` needs one entry for each edit, and the study has {}",
            answer.edits.len()
        )
    } else if !review.dismissed.iter().all(flagged) {
        "`dismissed` names a claim that was not flagged".into()
    } else if rating.accuracy.is_some_and(|s| !(1..=4).contains(&s)) {
        "clinical accuracy is rated from 1 to 4".into()
    } else if rating.text_quality.is_some_and(|s| !(1..=3).contains(&s)) {
        "text quality is rated from 1 to 3".into()
    } else if below_four && rating.reasons.is_empty() {
        "a clinical accuracy below 4 needs at least one reason".into()
    } else if !below_four && !rating.reasons.is_empty() {
        "reasons go only with a clinical accuracy below 4".into()
    } else if rating.comment.chars().count() > COMMENT_MAX_CHARS {
        format!("the comment is longer than {COMMENT_MAX_CHARS} characters")
    } else {
        return None;
    })
}

/// The words of a report's findings and impression. A text that is no report has none.
fn words(text: &str) -> Vec<&str> {
    let sentences = Report::read(text).map_or_else(|_| Vec::new(), |report| report.sentences);
    (sentences.into_iter())
        .filter(|sentence| sentence.section.makes_claims())
        .flat_map(|sentence| text[sentence.span].split_whitespace())
        .collect()
}

/// The words inserted, deleted or replaced between two reports. Spacing does not count.
fn word_edits(before: &str, after: &str) -> u32 {
    let [before, after] = [before, after].map(words);
    capture_diff_slices(Algorithm::Myers, &before, &after)
        .iter()
        .filter(|op| op.tag() != DiffTag::Equal)
        .map(|op| op.old_range().len().max(op.new_range().len()) as u32)
        .sum()
}

#[cfg(test)]
mod tests {
    use super::word_edits;

    #[test]
    fn word_edits_count_insertions_deletions_and_replacements() {
        let draft = "Small left effusion. No pneumothorax.";
        for (signed, edits) in [
            ("Small left\r\n  effusion. No pneumothorax.\n", 0),
            ("Small right effusion. No pneumothorax.", 1),
            ("No effusion. No pneumothorax.", 2),
            ("Small left effusion. No pneumothorax. Mild edema.", 2),
            ("", 5),
            (
                "HISTORY: Cough.\nFINDINGS: Small left effusion. No pneumothorax.\nSigned: Reader 1",
                0,
            ),
        ] {
            assert_eq!(word_edits(draft, signed), edits, "{signed}");
        }
    }
}
