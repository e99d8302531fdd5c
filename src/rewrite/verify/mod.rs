//! Reads an edit back. It must hold exactly the intended claims, every other word of substance in
//! its own phrase, and no new word. Rules and models get the same test.

mod phrases;

use std::collections::HashSet;

use super::draft::is_markup;
use super::site::{self, Site};
use super::{grammar, locate};
use crate::domain::{Action, Claim, Finding, Polarity, Region, Side};
use crate::report::excerpt::Excerpt;
use crate::report::mentions::{Form, Mention};
use crate::report::parse::Parse;
use crate::report::phrases::Link;
use crate::report::vocabulary::Class;
use crate::report::words::has_tag;

/// The words that an edit may bring to any sentence. None can change a claim unnoticed.
const FREE_WORDS: [&str; 18] = [
    "a", "an", "the", "is", "are", "there", "and", "or", "with", "no", "not", "present", "seen",
    "absent", "in", "on", "of", "without",
];

/// What a claim says, wherever its words stand.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Gist {
    pub finding: Finding,
    pub polarity: Polarity,
    pub side: Option<Side>,
    /// In order, and empty unless the text names a zone.
    zones: Vec<Region>,
}

impl Gist {
    pub fn of(claim: &Claim) -> Self {
        let mut zones = Vec::from_iter(
            claim
                .regions
                .iter()
                .copied()
                .filter(|_| claim.qualifiers.zoned),
        );
        zones.sort_unstable();
        Self {
            finding: claim.finding,
            polarity: claim.polarity,
            side: claim.side,
            zones,
        }
    }

    /// Whether `after` is what `action` makes of this.
    pub fn becomes(&self, after: &Self, action: Action, anchored: bool) -> bool {
        let mirrored = self.zones.len() == after.zones.len()
            && self
                .zones
                .iter()
                .all(|zone| after.zones.contains(&zone.mirrored()));
        let unplaced = after.side.is_none() && (anchored || after.zones.is_empty());
        self.finding == after.finding
            && match action {
                Action::Negate => {
                    after.polarity == Polarity::Absent && (unplaced || after.side == self.side)
                }
                // To deny both sides is not to say that both are affected.
                Action::Assert => {
                    after.polarity == Polarity::Present
                        && after.side == self.side.filter(|&side| side != Side::Bilateral)
                }
                Action::DropLocation => {
                    after.polarity == self.polarity && unplaced && after != self
                }
                Action::SwapSide => {
                    after.polarity == self.polarity
                        && after.side == self.side.map(Side::opposite)
                        && mirrored
                }
                Action::Keep | Action::Flag => self == after,
            }
    }
}

/// Whether `after` is the sentence of `site` with `action` done, and nothing else.
pub fn holds(site: Site, action: Action, after: &[Excerpt]) -> bool {
    let faults: usize = after.iter().map(|one| grammar::faults(&one.parse)).sum();
    (1..=2).contains(&after.len())
        && signs_hold(site.excerpt.text(), after[0].source)
        && faults <= grammar::faults(site.parse)
        && contradictions(after.iter().map(|one| &one.parse), action)
            <= contradictions([site.parse], action)
        && !adds_words(site, action, after[0].source)
        && edited_claim(site, action, after)
            .is_some_and(|edited| phrases::hold(site, action, after, edited))
}

/// The stated claims that a denial among the same sentences rules out.
fn contradictions<'a>(parses: impl IntoIterator<Item = &'a Parse<'a>>, action: Action) -> usize {
    let claims = parses
        .into_iter()
        .flat_map(|parse| &parse.mentions)
        .map(|m| &m.claim);
    let (denied, stated): (Vec<&Claim>, Vec<&Claim>) =
        claims.partition(|c| c.polarity == Polarity::Absent);
    let denies = |denial: &Claim, claim: &Claim| {
        let covered =
            matches!(denial.side, None | Some(Side::Bilateral)) || denial.side == claim.side;
        // A sentence that denies a finding twice is mended one denial at a time.
        let awaited = action == Action::Assert && !denial.qualifiers.blanket;
        denial.finding == claim.finding && covered && !denial.qualifiers.limited && !awaited
    };
    stated
        .iter()
        .filter(|claim| denied.iter().any(|denial| denies(denial, claim)))
        .count()
}

/// No new kind of sign, no tag that an edit could cut, and brackets and emphasis as balanced as they were.
fn signs_hold(before: &str, after: &str) -> bool {
    let balance = |text: &str| {
        let count = |signs: &[char]| text.matches(signs).count() as isize;
        let emphasis = text.chars().filter(|&c| is_markup(c)).count();
        (
            count(&['(', '[']) - count(&[')', ']']),
            emphasis % 2,
            text.matches("**").count() % 2,
        )
    };
    let known = |c: char| c.is_alphanumeric() || " ,.".contains(c) || before.contains(c);
    !has_tag(before) && after.chars().all(known) && balance(before) == balance(after)
}

fn stems(text: &str) -> impl Iterator<Item = String> {
    grammar::words(text).map(|word| grammar::singular(&word.to_lowercase()))
}

/// The words by which an edit may name its finding.
fn naming_words(site: Site) -> Vec<String> {
    let mut words = Vec::from_iter(stems(site.claim.finding.label()));
    if site.claim.finding == Finding::CARDIOMEGALY {
        words.extend(stems("heart enlarged"));
    }
    if let Form::State(_) = site.mention.form
        && let Some(part) = site.terms[site.mention.term].part()
    {
        let states = part
            .shows
            .iter()
            .filter(|(_, shown)| **shown == site.claim.finding);
        words.extend(states.flat_map(|(state, _)| stems(state)));
    }
    words
}

/// Phrases are compared by their words of substance; this keeps out new words of every other kind.
fn adds_words(site: Site, action: Action, after: &str) -> bool {
    let mut known: HashSet<String> = stems(site.excerpt.text()).collect();
    known.extend(
        FREE_WORDS
            .iter()
            .flat_map(|word| stems(word))
            .chain(naming_words(site)),
    );
    let checked_by_phrase = match action {
        Action::Assert => "possible probable otherwise left right mediastinal mediastinum",
        Action::SwapSide => {
            "possible probable left right leftsided rightsided lt rt l r rul rml rll lul lll lingula lingular middle lobe"
        }
        _ => "possible probable",
    };
    known.extend(stems(checked_by_phrase));
    let agreed = site
        .terms
        .iter()
        .flat_map(|term| [false, true].map(|plural| grammar::agree(term, plural)));
    known.extend(
        agreed
            .flatten()
            .flat_map(|verb| Vec::from_iter(stems(&verb))),
    );
    let claims = site.parse.mentions.iter().map(|m| &m.claim);
    known.extend(claims.flat_map(|claim| {
        stems(claim.finding.label()).chain(claim.side.map(|side| locate::name(side).to_owned()))
    }));
    stems(after).any(|word| !known.contains(&word))
}

/// A claim of the edited text, and the sentence that makes it.
pub type Found<'a> = (&'a Parse<'a>, &'a Mention);

/// If the claims are as intended: the edited one, unless it just went.
fn edited_claim<'a>(
    site: Site,
    action: Action,
    after: &'a [Excerpt<'a>],
) -> Option<Option<Found<'a>>> {
    let all = after
        .iter()
        .flat_map(|one| one.parse.mentions.iter().map(|m| (&one.parse, m)));
    // These come and go with their neighbours, and their words are checked with their phrases.
    let incidental = |parse: &Parse, m: &Mention| {
        m.claim.qualifiers.blanket
            || parse.terms[m.term].class == Class::Hint && m.claim.finding != site.claim.finding
    };
    let mut left: Vec<Found> = all.filter(|(parse, m)| !incidental(parse, m)).collect();
    let mut take = |test: &dyn Fn(&Gist) -> bool| {
        let at = left.iter().position(|(_, m)| test(&Gist::of(&m.claim)))?;
        Some(left.remove(at))
    };
    for other in &site.parse.mentions {
        let gist = Gist::of(&other.claim);
        if incidental(site.parse, other) || std::ptr::eq(other, site.mention) {
            continue;
        } else if !site::follows(site.parse, site.mention, other, action) {
            take(&|after| *after == gist)?;
        } else if action != Action::Negate {
            take(&|after| gist.becomes(after, action, site.is_anchored()))?;
        }
    }
    let gist = Gist::of(site.claim);
    let edited = take(&|after| gist.becomes(after, action, site.is_anchored()));
    let sound = match (action, edited) {
        (Action::Negate, None) => !site.is_alone(),
        (_, None) => false,
        (Action::Negate | Action::Assert, Some((_, mention))) => {
            let narrowed = mention.claim.qualifiers.limited
                && site.claim.qualifiers.zoned == mention.claim.qualifiers.zoned
                && !site.is_anchored();
            // "No opacity to suggest pneumonia" cannot lose its pneumonia and stay true.
            let derived = action == Action::Assert && site.link() == Link::Explains;
            !derived && (!narrowed || !site.circumstance().is_empty())
        }
        _ => true,
    };
    (sound && left.is_empty()).then_some(edited)
}
