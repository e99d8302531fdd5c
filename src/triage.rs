//! The pneumothorax flag. A missed emergency costs more than a needless flag, so wording that can
//! be read two ways counts towards urgency and never towards an exclusion.

mod history;
mod wording;
mod words;

use crate::domain::{Claim, Context, Finding, Polarity, Priority, Side};
use crate::report::{Report, Section};
use history::{History, Reason};
use wording::Mention;
use words::Passage;

/// A draft with more mentions than this is urgent without being weighed, which bounds the work.
const MENTIONS_MAX: usize = 64;

/// Whether the study should be read first. It takes the submitted draft, so that the image can
/// raise a priority and never lower one.
pub fn priority(draft: &Report, context: &Context, image_alarm: bool) -> Priority {
    let reported: Vec<&Claim> = pneumothoraces(draft)
        .filter(|claim| claim.polarity != Polarity::Absent)
        .collect();
    let (urgent, reason) = if !reported.is_empty() {
        from_draft(draft, &reported, context)
    } else if image_alarm {
        from_image(draft, context)
    } else {
        (false, "no pneumothorax".into())
    };
    Priority { urgent, reason }
}

fn from_draft(draft: &Report, reported: &[&Claim], context: &Context) -> (bool, String) {
    let unexcluded = |claim: &Claim| {
        let possible = match claim.polarity {
            Polarity::Uncertain => "possible ",
            _ => "",
        };
        let reason = format!("{possible}pneumothorax in the draft, with no exclusion");
        (true, reason)
    };
    if reported.len() > MENTIONS_MAX {
        return unexcluded(reported[0]);
    }
    let mentions: Vec<Mention> = reported.iter().map(|c| Mention::new(draft, c)).collect();
    let pressure = sentences(draft, Section::makes_claims).find_map(|s| wording::pressure(&s));
    let grave = (pressure.map(|sign| format!("pneumothorax with {sign}"))).or_else(|| {
        Some(format!(
            "{} pneumothorax",
            mentions.iter().find_map(Mention::grave)?
        ))
    });
    if let Some(grave) = grave {
        return (true, format!("{grave}, whatever the exclusions"));
    }

    let excluded = |rule: &str| (false, format!("pneumothorax excluded: {rule}"));
    if let Some((which, reason)) = reasons(context).next() {
        return excluded(&format!("{which} (\"{}\")", reason.term));
    }
    if context.surgical_admission {
        return excluded("surgical admission");
    }
    let history = History::new(draft, context);
    let minor: Vec<Option<String>> = mentions.iter().map(Mention::minor).collect();
    let mut first_rule = None;
    for ((own, claim), mention) in minor.iter().zip(reported).zip(&mentions) {
        // An impression repeats the findings' pneumothorax, often without its adjectives.
        let repeated = || {
            (reported.iter().zip(&minor))
                .filter(|(other, _)| on_same_side(other.side, claim.side))
                .filter(|(other, _)| other.sentence != claim.sentence && !mention.is_moderate())
                .find_map(|(_, word)| word.as_ref())
        };
        let by_wording = || {
            let word = own.as_ref().or_else(repeated)?;
            Some(format!("the sentence's wording (\"{word}\")"))
        };
        let by_history = history.covers(claim.side, claim.polarity);
        match by_history.map(str::to_owned).or_else(by_wording) {
            Some(rule) => first_rule = first_rule.or(Some(rule)),
            None => return unexcluded(claim),
        }
    }
    excluded(&first_rule.unwrap_or_default())
}

fn from_image(draft: &Report, context: &Context) -> (bool, String) {
    let by_reason = reasons(context)
        .find(|(_, reason)| reason.known)
        .map(|(which, reason)| format!("{which} (\"{}\")", reason.term));
    let by_history = || History::new(draft, context).covers(None, Polarity::Present);
    if let Some(rule) = by_reason.or_else(|| by_history().map(str::to_owned)) {
        return (
            false,
            format!("image evidence of a pneumothorax, excluded: {rule}"),
        );
    }
    let verb = match pneumothoraces(draft).next() {
        Some(_) => "denies",
        None => "omits",
    };
    (
        true,
        format!("image evidence of a pneumothorax that the draft {verb}"),
    )
}

fn reasons(context: &Context) -> impl Iterator<Item = (&'static str, Reason)> {
    [
        ("reason for exam", &context.reason_for_exam),
        ("reason for the prior exam", &context.prior_reason_for_exam),
    ]
    .into_iter()
    .filter_map(|(which, text)| Some((which, history::reason(text.as_deref()?)?)))
}

fn pneumothoraces<'a>(report: &'a Report) -> impl Iterator<Item = &'a Claim> {
    report
        .claims
        .iter()
        .filter(|claim| claim.finding.is_a(Finding::PNEUMOTHORAX))
}

fn sentences(report: &Report, wanted: fn(Section) -> bool) -> impl Iterator<Item = Passage> {
    (report
        .sentences
        .iter()
        .filter(move |sentence| wanted(sentence.section)))
    .map(|sentence| Passage::new(&report.text[sentence.span.clone()]))
}

/// Whether something on `known` accounts for all of a pneumothorax on `side`. A side that is not
/// named is taken to be the same.
fn on_same_side(known: Option<Side>, side: Option<Side>) -> bool {
    match (known, side) {
        (None | Some(Side::Bilateral), _) | (_, None) => true,
        _ => known == side,
    }
}
