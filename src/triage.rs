//! The pneumothorax flag. A missed emergency costs more than a needless flag, so wording that can
//! be read two ways counts towards urgency and never towards an exclusion.

mod denial;
mod drains;
mod history;
mod mention;
mod pressure;
mod reason;
mod reported;
mod wording;
mod words;

use crate::domain::{Context, Polarity, Priority, Side};
use crate::report::{Report, Section};
use history::History;
use mention::Mention;
use reported::Reported;
use words::Passage;

/// A draft that reports a pneumothorax more often than this, or in a longer sentence, is urgent
/// without being weighed, which bounds the work.
const MENTIONS_MAX: usize = 32;
const SENTENCE_MAX_BYTES: usize = 2_000;

/// Whether the study should be read first. It takes the submitted draft, so that the image can
/// raise a priority and never lower one.
pub fn priority(draft: &Report, context: &Context, image_alarm: bool) -> Priority {
    let reported = reported::reported(draft);
    let by_draft = (!reported.is_empty()).then(|| from_draft(draft, reported, context));
    let claimed = (draft.claims.iter())
        .any(|claim| reported::is_pneumothorax(claim) && claim.polarity != Polarity::Absent);
    let (urgent, reason) = match by_draft {
        Some((urgent, reason)) if urgent || claimed || !image_alarm => (urgent, reason),
        _ if image_alarm => from_image(draft, context),
        _ => (false, "no pneumothorax".into()),
    };
    Priority { urgent, reason }
}

fn from_draft(draft: &Report, reported: Vec<Reported>, context: &Context) -> (bool, String) {
    let unexcluded = |one: &Reported| {
        let possible = match one.polarity {
            Polarity::Uncertain => "possible ",
            _ => "",
        };
        let reason = format!("{possible}pneumothorax in the draft, and no exclusion applies");
        (true, reason)
    };
    let endless = |one: &Reported| {
        let around = draft.sentences.iter().skip(one.sentence.saturating_sub(1));
        around.take(4).any(|s| s.span.len() > SENTENCE_MAX_BYTES)
    };
    if reported.len() > MENTIONS_MAX || reported.iter().any(endless) {
        return unexcluded(&reported[0]);
    }
    let mentions: Vec<Mention> =
        (reported.into_iter().map(|one| Mention::new(draft, one))).collect();
    if let Some(grave) = grave(draft, &mentions) {
        return (true, format!("{grave}, whatever the exclusions"));
    }

    // Never "pneumothorax excluded", which tells a radiologist that there is none.
    let routine = |rule: &str| (false, format!("pneumothorax, routine by rule: {rule}"));
    for (which, text) in reasons(context) {
        if let Some(term) = reason::procedure(&text) {
            return routine(&format!("{which} (\"{}\")", text.quote(term)));
        }
    }
    if context.surgical_admission {
        return routine("surgical admission");
    }
    let history = History::new(draft, context);
    let mut first_rule = None;
    let weighed: Vec<Weighed> = mentions.iter().map(Weighed::new).collect();
    for one in &weighed {
        match exclusion(one, &weighed, &history) {
            Some(rule) => first_rule = first_rule.or(Some(rule)),
            None => return unexcluded(&one.mention.reported),
        }
    }
    routine(&first_rule.unwrap_or_default())
}

fn grave(draft: &Report, mentions: &[Mention]) -> Option<String> {
    match mentions.iter().find_map(Mention::grave) {
        Some(kind) => Some(format!("{kind} pneumothorax")),
        None => sentences(draft, Section::makes_claims)
            .find_map(|sentence| pressure::pressure(&sentence))
            .map(|sign| format!("pneumothorax with {sign}")),
    }
}

/// A mention, with what other mentions ask of it.
struct Weighed<'a> {
    mention: &'a Mention,
    new: bool,
    minor: Option<String>,
}

impl<'a> Weighed<'a> {
    fn new(mention: &'a Mention) -> Self {
        Self {
            mention,
            new: mention.is_called("new"),
            minor: mention.minor(),
        }
    }
}

/// The rule that covers one of the draft's pneumothoraces.
fn exclusion(one: &Weighed, all: &[Weighed], history: &History) -> Option<String> {
    let Reported {
        side,
        polarity,
        sentence,
        ..
    } = one.mention.reported;
    let opposite = side.map(Side::opposite);
    let two_sided = side.is_some() && all.iter().any(|o| o.mention.reported.side == opposite);
    let apart = one.new && two_sided || one.mention.is_called("contralateral,opposite,other side");
    if let Some(rule) = history.covers(side, polarity, apart) {
        return Some(rule.to_owned());
    }
    // An impression repeats the findings' pneumothorax, often without its adjectives.
    let repeats = !apart && !one.mention.is_called("moderate");
    let repeated = all.iter().filter(|other| {
        let theirs = &other.mention.reported;
        repeats
            && theirs.sentence != sentence
            && on_same_side(theirs.side, side)
            && (other.new || !one.new)
    });
    let word = [one]
        .into_iter()
        .chain(repeated)
        .find_map(|w| w.minor.as_ref())?;
    Some(format!("the sentence's wording (\"{word}\")"))
}

fn from_image(draft: &Report, context: &Context) -> (bool, String) {
    let evidence = "image evidence of a pneumothorax";
    if let Some(rule) = History::new(draft, context).covers(None, Polarity::Present, false) {
        return (false, format!("{evidence}, routine by rule: {rule}"));
    }
    let verb = match draft.claims.iter().any(reported::is_pneumothorax) {
        true => "denies",
        false => "omits",
    };
    (true, format!("{evidence} that the draft {verb}"))
}

fn reasons(context: &Context) -> impl Iterator<Item = (&'static str, Passage)> {
    [
        ("reason for exam", &context.reason_for_exam),
        ("reason for the prior exam", &context.prior_reason_for_exam),
    ]
    .into_iter()
    .filter_map(|(which, text)| Some((which, Passage::new(text.as_deref()?))))
}

fn sentences(report: &Report, wanted: fn(Section) -> bool) -> impl Iterator<Item = Passage> {
    (report.sentences.iter())
        .filter(move |sentence| wanted(sentence.section))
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
