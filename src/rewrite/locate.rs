//! Drops, mirrors and hands on the words that give a place.

use std::ops::Range;

use super::draft::Draft;
use super::grammar;
use super::site::{Site, place_runs};
use crate::domain::{Action, Side};
use crate::report::phrases::{Phrase, has};
use crate::report::place::Source;
use crate::report::terms::Term;
use crate::report::vocabulary::Class;

/// Does `action` to the place that the terms of `range` give.
pub fn apply(draft: &mut Draft, site: Site, range: Range<usize>, action: Action) {
    let terms = site.terms;
    if action == Action::SwapSide {
        mirror(draft, terms, range, site.phrase.head);
    } else if site.is_anchored() {
        for run in place_runs(terms, range, site.phrase.head) {
            match has(&terms[run.clone()], &[Class::Part]) {
                true => unside(draft, terms, run),
                false => strip(draft, terms, run, site.phrase.head),
            }
        }
    } else {
        strip(draft, terms, range, site.phrase.head);
    }
}

fn unside(draft: &mut Draft, terms: &[Term], run: Range<usize>) {
    for at in run.clone().filter(|&at| terms[at].class == Class::Side) {
        let joined = |at: &usize| matches!(terms[*at].class, Class::And | Class::Or | Class::Comma);
        let start = (run.start..at)
            .rev()
            .take_while(joined)
            .last()
            .unwrap_or(at);
        draft.delete(start..=at);
        if terms[at].is("both") {
            draft.set(at, "the");
        }
    }
}

/// Deletes every place in `range`. `head` is the noun that they are said of.
pub fn strip(draft: &mut Draft, terms: &[Term], range: Range<usize>, head: usize) {
    for run in place_runs(terms, range.clone(), head) {
        let class = |at: usize| terms.get(at).map(|term| term.class);
        // "Lung nodule" and "rib fracture" name a kind, not a place.
        let named = run.end == head
            && terms[head - 1].part().is_some_and(|part| {
                terms[head - 1].is("lung") && !terms[head].is_pleural() || part.regions.is_empty()
            });
        let fronted = run.end < head && class(run.end) == Some(Class::Comma);
        draft.delete(run.start..run.end - usize::from(named) + usize::from(fronted));
        // "Diffuse, bilateral opacities".
        if run.start > range.start + 1
            && run.end <= head
            && class(run.start - 1) == Some(Class::Comma)
            && terms[run.start - 2].is_modifier()
        {
            draft.delete([run.start - 1]);
        }
        let verb = run.start.checked_sub(1).filter(|&verb| verb > head);
        let said_more = run.end < range.end
            && !matches!(
                class(run.end),
                Some(Class::Comma | Class::And | Class::Of | Class::Which)
            );
        match verb.map(|verb| (verb, terms[verb].class)) {
            Some((verb, Class::Lies)) => {
                let plural =
                    grammar::agree(&terms[verb], true).is_some_and(|many| many == terms[verb].text);
                draft.set(verb, if plural { "are seen" } else { "is seen" });
            }
            Some((verb, Class::Copula)) if !said_more => draft.append(verb, "present"),
            Some((verb, Class::Colon)) if !said_more => draft.append(verb, "present"),
            _ => {}
        }
        // "Overlies the left hilum" has no preposition.
        if let Some(verb) = run
            .start
            .checked_sub(2)
            .filter(|&verb| verb > head && class(verb + 1) == Some(Class::Article))
            && class(verb) == Some(Class::Lies)
        {
            draft.delete([verb + 1]);
            draft.set(
                verb,
                if grammar::is_plural(terms[head].text) {
                    "are seen"
                } else {
                    "is seen"
                },
            );
        }
    }
}

fn mirror(draft: &mut Draft, terms: &[Term], range: Range<usize>, head: usize) {
    let named = terms[range.clone()]
        .iter()
        .any(|term| term.side().is_some());
    for at in range {
        let term = &terms[at];
        let part = term.part();
        if let Some(twin) = part.and_then(|part| part.twin.as_deref()) {
            let adjective = twin == "lingula" && at < head && at + 2 >= head;
            let twin = if adjective { "lingular" } else { twin };
            let lower = term.text.len() == 3 && term.text.starts_with(char::is_lowercase);
            draft.set(
                at,
                &if lower {
                    twin.to_lowercase()
                } else {
                    twin.to_owned()
                },
            );
        } else if let Some(usual) = part.and_then(|part| part.usually).filter(|_| !named) {
            draft.prepend(at, name(usual.opposite()));
        } else if term.class == Class::Side {
            let text = draft.get(at).to_owned();
            let pairs = [
                ("left", "right"),
                ("right", "left"),
                ("lt", "rt"),
                ("rt", "lt"),
                ("l", "r"),
                ("r", "l"),
            ];
            let lower = text.to_ascii_lowercase();
            if let Some((old, new)) = pairs.iter().find(|(old, _)| lower.starts_with(old)) {
                let mut new = format!("{new}{}", &text[old.len()..]);
                if !text.contains(char::is_lowercase) || term.text.len() == 1 && term.text != lower
                {
                    new.make_ascii_uppercase();
                } else if text.starts_with(char::is_uppercase) {
                    new[..1].make_ascii_uppercase();
                }
                draft.set(at, &new);
            }
        }
    }
}

pub fn name(side: Side) -> &'static str {
    match side {
        Side::Left => "left",
        Side::Right => "right",
        Side::Bilateral => "bilateral",
    }
}

fn copy(draft: &Draft, terms: &[Term], range: Range<usize>, head: usize) -> String {
    let runs = place_runs(terms, range, head).into_iter();
    let runs: Vec<String> = runs.map(|run| draft.copy(run)).collect();
    runs.join(" ").replace(" ,", ",")
}

/// The place that the modifiers of the phrase at `at` give.
fn prefix(draft: &Draft, site: Site, at: usize) -> String {
    let phrase = &site.parse.phrases[at];
    copy(draft, site.terms, phrase.modifiers(), phrase.head)
}

/// The place that the words after the noun of the phrase at `at` give.
pub fn suffix(draft: &Draft, site: Site, at: usize) -> String {
    let phrase = &site.parse.phrases[at];
    let place = copy(draft, site.terms, phrase.head + 1..phrase.end, phrase.head);
    match place.split_once(' ') {
        Some((of, rest)) if of.eq_ignore_ascii_case("of") => format!("in {rest}"),
        _ => place,
    }
}

/// Puts `place` among a phrase's modifiers, where English has it: "small left pleural effusion".
pub fn give(draft: &mut Draft, terms: &[Term], phrase: &Phrase, place: &str) {
    let close = |&at: &usize| {
        terms[at].is_place()
            || terms[at].is_any(&[
                "pleural",
                "pulmonary",
                "airspace",
                "air space",
                "parenchymal",
                "subsegmental",
                "interstitial",
                "compressive",
            ])
    };
    let at = phrase.modifiers().rev().take_while(close).last();
    draft.prepend(at.unwrap_or(phrase.head), place);
}

/// Writes out the place that the phrase at `at` only borrows, as it stands in `lenders`.
pub fn inherit(draft: &mut Draft, lenders: &Draft, site: Site, at: usize) {
    let (parse, phrase) = (site.parse, &site.parse.phrases[at]);
    let (before, after) = match parse.places[at].source {
        Source::Before(lender) => {
            let (words, place) = (prefix(lenders, site, lender), &parse.places[at]);
            let side = place
                .side
                .filter(|_| parse.places[lender].zoned && !place.zoned);
            let mirrored = words != prefix(&Draft::new(site.excerpt), site, lender);
            let side = side.map(|side| if mirrored { side.opposite() } else { side });
            (
                side.map_or(words, |side| name(side).to_owned()),
                String::new(),
            )
        }
        Source::After(lender) => (String::new(), suffix(lenders, site, lender)),
        Source::Explained(lender) => (prefix(lenders, site, lender), suffix(lenders, site, lender)),
        Source::Own | Source::Setting => return,
    };
    give(draft, site.terms, phrase, &before);
    // An ending after the last of a list is read for all of it.
    let last = match parse.places[at].source {
        Source::Explained(_) if at != site.at => &parse.phrases[parse.scopes[at].list.end - 1],
        _ => phrase,
    };
    draft.append(last.predicate - 1, &after);
}

/// Moves the claim within its sentence. Neighbours that shared its place get it written out.
pub fn in_place<'a>(site: Site<'a>, action: Action) -> Option<Draft<'a>> {
    let borrows = matches!(site.parse.places[site.at].source, Source::After(_));
    let predicated = site.terms[site.said()].iter().any(Term::is_place);
    let slashed = site
        .list()
        .skip(1)
        .any(|at| site.terms[site.parse.phrases[at].from].is("/"));
    if (borrows || site.lends_back()) && (predicated || slashed) || site.lends_forward() && slashed
    {
        return None;
    }
    let whole = Draft::new(site.excerpt);
    let mut draft = whole.clone();
    match site.parse.places[site.at].source {
        Source::Before(lender) | Source::After(lender) if action == Action::SwapSide => {
            let (mut lenders, owner) = (whole.clone(), &site.parse.phrases[lender]);
            mirror(&mut lenders, site.terms, owner.all(), owner.head);
            inherit(&mut draft, &lenders, site, site.at);
        }
        Source::Setting => apply(&mut draft, site, site.lead().start..site.phrase.end, action),
        _ if site.terms[site.phrase.start].class == Class::At || action == Action::SwapSide => {
            apply(&mut draft, site, site.phrase.all(), action)
        }
        _ => apply(&mut draft, site, site.phrase.body..site.phrase.end, action),
    }
    if site.lends_forward() {
        inherit(&mut draft, &whole, site, site.at + 1);
    }
    if site.lends_back() {
        inherit(&mut draft, &whole, site, site.at - 1);
    }
    Some(draft)
}

/// The place that the claim borrows, mirrored for a swap, put into `draft`.
pub fn borrow(draft: &mut Draft, site: Site, action: Action) {
    let mut lenders = Draft::new(site.excerpt);
    if let Source::Before(lender) | Source::After(lender) | Source::Explained(lender) =
        site.parse.places[site.at].source
    {
        let owner = &site.parse.phrases[lender];
        if action == Action::SwapSide {
            mirror(&mut lenders, site.terms, owner.all(), owner.head);
        }
        inherit(draft, &lenders, site, site.at);
    }
}
