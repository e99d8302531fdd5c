//! Wording that puts a claim outside what the thresholds were fitted on.
//!
//! The harm bounds hold for a finding as radiologists label it. A negation also takes every word
//! about the finding with it, so a claim may be edited only if all of those are understood.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Section;
use super::mentions::Mention;
use super::parse::{Parse, READ_MAX_TERMS};
use super::phrases::{Link, Phrase, has};
use super::terms::Term;
use super::vocabulary::Class;
use crate::domain::{Caveat, Finding, Polarity, Region};

#[derive(Deserialize)]
struct Words {
    lumps: Vec<String>,
    sinister: Vec<String>,
    not_airspace: Vec<String>,
    harmless: HashSet<String>,
}

static WORDS: LazyLock<Words> = LazyLock::new(|| {
    toml::from_str(include_str!("caveats.toml")).expect("the caveats' words are valid")
});

/// What the sentences of a report say that bears on the claims of the others.
#[derive(Debug, Clone, Copy, Default)]
pub struct Background {
    cancer: bool,
    pneumonectomy: bool,
    heart_ratio: bool,
}

impl Background {
    /// Takes in a sentence. In a patient's history a cancer is no opinion on this film.
    pub fn note(&mut self, terms: &[Term], section: Section) {
        let malignant = |t: &Term| {
            t.finding().is_some_and(|f| f.is_a(Finding::MALIGNANCY))
                || starts_with_any(t, &WORDS.sinister)
        };
        let scan = |t: &Term| {
            t.class == Class::OtherView && starts_with_any(t, &["ct", "chest ct", "pet"])
        };
        // "Size: 18 mm"
        let sized = has(terms, &[Class::Unit]) && !has(terms, &[Class::Finding, Class::Part]);
        let advised = section == Section::Advice || has(terms, &[Class::Advice]);
        let mut undenied = terms.iter().take_while(|t| t.class != Class::Deny);
        self.cancer |= section != Section::History
            && (undenied.any(malignant) || sized || advised && terms.iter().any(scan));
        self.pneumonectomy |= terms.iter().any(|t| t.is("pneumonectomy"));
        let ratio = |t: &Term| {
            t.is("ctr") || t.class == Class::Part && t.text.to_ascii_lowercase().ends_with("ratio")
        };
        self.heart_ratio |= terms.iter().any(ratio) && has(terms, &[Class::Number]);
    }
}

fn starts_with_any(term: &Term, starts: &[impl AsRef<str>]) -> bool {
    starts.iter().map(AsRef::as_ref).any(|start| {
        (term.text.get(..start.len())).is_some_and(|text| text.eq_ignore_ascii_case(start))
    })
}

pub fn caveat(parse: &Parse, mention: &Mention, background: Background) -> Option<Caveat> {
    let (finding, at) = (mention.claim.finding, mention.phrase);
    let phrase = &parse.phrases[at];
    // "Scarring at the site of the consolidation" hangs it on the word before.
    // So does "inconsistent with", which a "not" or a "hardly" before it would turn round again.
    let hung = at > 0
        && (phrase.link != Link::Explains && phrase.link_terms().is_empty()
            || parse.terms[phrase.from - 1].is_any(&["inconsistent", "incompatible"]));
    let hook = phrase.from - usize::from(hung)..phrase.from;
    // The words that tie it to its explanation would go with it too.
    let tie = explanation(parse, at).map_or(0..0, Phrase::lead);
    let words: Vec<usize> = [hook, parse.lead(at), phrase.all(), parse.said(at), tie]
        .into_iter()
        .flat_map(|terms| terms.take(READ_MAX_TERMS))
        .collect();
    let own = || words.iter().map(|&at| &parse.terms[at]);
    let stated = mention.claim.polarity != Polarity::Absent;
    let shadow = finding.is_a(Finding::OPACITY);
    let lump = |t: &Term| {
        matches!(t.class, Class::Hint | Class::Unit)
            || t.class != Class::Degree && starts_with_any(t, &WORDS.lumps)
    };
    let is_lump = [Finding::MASS, Finding::NODULE].contains(&finding);
    if stated && shadow && !is_lump && (background.cancer || own().any(lump)) {
        Some(Caveat::Lesion)
    } else if stated && is_other_shadow(parse, mention, own()) {
        Some(Caveat::OtherShadow)
    } else if background.pneumonectomy && (shadow || finding == Finding::PLEURAL_EFFUSION) {
        Some(Caveat::Pneumonectomy)
    } else if background.heart_ratio && finding == Finding::CARDIOMEGALY {
        Some(Caveat::Measured)
    } else if stated && is_past(own()) {
        Some(Caveat::Past)
    } else if words.iter().any(|&at| is_unfamiliar(&parse.terms, at)) {
        Some(Caveat::Unfamiliar)
    } else {
        None
    }
}

/// The phrase that gives the cause of the one `at`.
fn explanation<'p>(parse: &'p Parse, at: usize) -> Option<&'p Phrase> {
    let next = parse.phrases.get(parse.scopes[at].list.end);
    next.filter(|next| next.link == Link::Explains)
}

/// "Metallic density", "paratracheal opacity", "opacity, which is a hernia", "effusion around the heart".
fn is_other_shadow<'p, 'a: 'p>(
    parse: &Parse,
    mention: &Mention,
    own: impl Iterator<Item = &'p Term<'a>> + Clone,
) -> bool {
    let parts = || own.clone().filter(|t| t.class == Class::Part);
    if mention.claim.finding == Finding::PLEURAL_EFFUSION {
        let heart = |t: &Term| {
            t.part()
                .is_some_and(|part| part.regions == [Region::CardiacSilhouette])
        };
        return parts().any(heart);
    }
    if ![Finding::OPACITY, Finding::INFILTRATE].contains(&mention.claim.finding) {
        return false;
    }
    let in_lung = parts().any(|t| {
        t.part().is_some_and(|part| part.lung)
            || starts_with_any(t, &["perihilar", "infrahilar", "suprahilar"])
    });
    let vague = starts_with_any(&parse.terms[mention.term], &["densit"]);
    let explained = explanation(parse, mention.phrase).is_some_and(|next| {
        let cause = parse.terms[next.head].finding();
        !cause.is_some_and(|f| f.is_a(Finding::OPACITY) || f == Finding::PLEURAL_EFFUSION)
    });
    explained
        || !in_lung && (vague || parts().any(|t| !t.is("chest")))
        || own.clone().any(|t| starts_with_any(t, &WORDS.not_airspace))
}

/// "The prior study showed an effusion", but not "the effusion is larger than on the prior study".
fn is_past<'p, 'a: 'p>(own: impl Iterator<Item = &'p Term<'a>> + Clone) -> bool {
    let past = |t: &Term| {
        t.class == Class::Prior && !t.is("as before")
            || t.is_any(&["had", "prior", "previous", "old", "remote"])
    };
    let compares = |t: &Term| {
        t.is_comparison() && !past(t) || t.class == Class::Not || t.is_any(&["than", "as"])
    };
    own.clone().any(past) && !own.clone().any(compares)
}

/// Whether the reader cannot tell what the term at `at` does to the claim.
fn is_unfamiliar(terms: &[Term], at: usize) -> bool {
    let term = &terms[at];
    match term.class {
        Class::Unknown => !WORDS.harmless.contains(&term.text.to_lowercase()),
        // "In 2019" and "effusion: 0", but not "2 cm" or "3 nodules".
        Class::Number => !terms
            .get(at + 1)
            .is_some_and(|next| next.is_modifier() || next.is_noun()),
        // "A chest tube for the effusion" does not say that it is there now, unlike "normal for size".
        Class::Of => {
            let aspect = terms
                .get(at + 1)
                .is_some_and(|next| next.class == Class::Aspect);
            term.is_any(&["for", "status post"]) && !aspect
        }
        _ => false,
    }
}
