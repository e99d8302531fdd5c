//! Takes one claim out of a sentence, and leaves the rest saying what it said.

use std::ops::Range;

use super::draft::Draft;
use super::grammar;
use super::locate;
use super::site::{self, Site, place_runs};
use crate::domain::{Finding, Polarity};
use crate::report::mentions::Form;
use crate::report::phrases::{Link, Phrase, has};
use crate::report::place::Source;
use crate::report::terms::Term;
use crate::report::vocabulary::Class::*;

/// The sentence without the claim, which may be nothing at all. `None` where the rest would not
/// stand.
pub fn without<'a>(site: Site<'a>) -> Option<Draft<'a>> {
    let mut draft = Draft::new(site.excerpt);
    if site.is_one_word() {
        drop_word(&mut draft, site)?;
    } else if site.list().len() > 1 {
        leave_list(&mut draft, site)?;
    } else {
        drop_clause(&mut draft, site)?;
    }
    Some(draft)
}

/// "Tortuous and calcified aorta" to "calcified aorta".
fn drop_word(draft: &mut Draft, site: Site) -> Option<()> {
    let terms = site.terms;
    let word = match site.mention.form {
        Form::State(state) => state,
        _ => site.mention.term,
    };
    if terms[word].class == Finding
        || terms[word].is_state_noun()
        || !site.phrase.all().contains(&word)
    {
        return None;
    }
    let degrees = (site.phrase.start..word)
        .rev()
        .take_while(|&at| terms[at].class == Degree);
    let start = degrees.last().unwrap_or(word);
    let joins = |at: &usize| matches!(terms[*at].class, And | Comma) || terms[*at].is("but");
    let after = (word + 1..site.phrase.end).take_while(joins).count();
    let before = (site.phrase.start..start).rev().take_while(joins).count();
    draft.delete(match after {
        0 => start - before..word + 1,
        _ => start..word + 1 + after,
    });
    Some(())
}

fn leave_list(draft: &mut Draft, site: Site) -> Option<()> {
    let (terms, phrases, list, at) = (site.terms, &site.parse.phrases, site.list(), site.at);
    let (first, last) = (at == list.start, at + 1 == list.end);
    let (lead, said) = (site.lead(), site.said());
    let rest: Vec<usize> = list.clone().filter(|&other| other != at).collect();
    if last && !is_shared(site) {
        return None;
    }
    let whole = draft.clone();
    draft.delete(site.noun());
    match first {
        true => draft.delete(phrases[at + 1].link_terms()),
        false => draft.delete(site.phrase.from..site.phrase.body),
    }
    if !last {
        bequeath(draft, &whole, site);
    }
    if site.lends_back() {
        for run in place_runs(
            terms,
            site.phrase.head + 1..site.phrase.predicate,
            site.phrase.head,
        ) {
            run.for_each(|at| draft.set(at, whole.get(at)));
        }
    } else if site.owns_predicate_place() {
        locate::strip(draft, terms, said.clone(), site.phrase.head);
    }
    if !first {
        complete_adjective(draft, site);
    }
    rejoin(draft, site, &rest);

    let alternatives = rest[1..]
        .iter()
        .any(|&other| phrases[other].link == Link::Or)
        || last
            && rest.len() > 1
            && site.phrase.link == Link::Or
            && phrases[at - 1].link < Link::And;
    if rest.len() == 1 {
        for cue in lead.clone() {
            match terms[cue].text.to_ascii_lowercase().as_str() {
                "neither" => draft.set(cue, "no"),
                "either" if has(&terms[lead.start..cue], &[Modal, Maybe, Suggests]) => {
                    draft.delete([cue])
                }
                "either" => draft.set(cue, "possible"),
                _ => {}
            }
        }
        draft.retain(lead.start..phrases[rest[0]].body, |term| !term.is("both"));
    }
    let hedges = [Maybe, Modal, Suggests, Doubt];
    let hedged = |range: Range<usize>| has(&terms[range], &hedges);
    for &other in rest
        .iter()
        .filter(|_| !alternatives && !hedged(lead.clone()) && !hedged(said.clone()))
    {
        if site.parse.scopes[other].polarity == Polarity::Uncertain
            && !hedged(phrases[other].lead())
        {
            hedge(draft, site, other, "possible");
        }
    }

    let number = |other: usize| match grammar::number(terms, &phrases[other]) {
        _ if draft.get(phrases[other].head).ends_with("silhouette") => Some(false),
        _ if other + 1 == at && grammar::is_adjective(&terms[phrases[other].head]) => {
            grammar::number(terms, site.phrase)
        }
        number => number,
    };
    let several =
        rest.len() > 1 && !alternatives && site.parse.scopes[at].polarity != Polarity::Absent;
    let (opening, closing) = (number(rest[0]), number(rest[rest.len() - 1]));
    if has(&terms[lead.clone()], &[There]) && (first || !several) {
        draft.agree(lead, opening);
    }
    if !several {
        draft.agree(said, closing);
        // "Opacity and effusion suggest" has its verb in the next phrase.
        if let Some(next) = site.dependent().filter(|next| next.link == Link::Explains) {
            draft.agree(next.lead(), closing);
        }
    }
    Some(())
}

/// Whether the words after a list's last phrase are surely said of the whole list.
fn is_shared(site: Site) -> bool {
    let said = &site.terms[site.said()];
    let compares = said
        .iter()
        .any(|t| t.is_comparison() || matches!(t.class, Size | Number | Doubt | Maybe));
    let singular = grammar::finite_verb(site.terms, site.said()).is_some_and(|verb| {
        grammar::agree(&site.terms[verb], false).is_some_and(|one| one == site.terms[verb].text)
    });
    let apart = said
        .first()
        .is_some_and(|t| matches!(t.class, Comma | Which | Open));
    let explained = site
        .dependent()
        .is_some_and(|next| next.link == Link::Explains)
        && site.terms[site.phrase.head].class == Finding
        && site.phrase.link != Link::Or;
    !explained && !(compares && site.phrase.link != Link::Or && (apart || singular))
}

/// Gives the next phrase of the list the modifiers that it shared with this one.
fn bequeath(draft: &mut Draft, whole: &Draft, site: Site) {
    let (terms, parse, heir) = (site.terms, site.parse, site.at + 1);
    let next = &parse.phrases[heir];
    let own = |at: &usize| site.noun().contains(at);
    if site.lends_forward() && parse.places[site.at].source == Source::Own {
        locate::give(draft, terms, next, &locate::prefix(whole, site, site.at));
    }
    // Past a comma, or from the middle of a list, a size is seldom meant for the next noun too.
    let paired = site.list().len() == 2 && !has(&terms[next.modifiers()], &[Plain, Kind]);
    let lent = parse
        .lent_modifiers(heir)
        .filter(|&at| paired || !terms[at].is_size());
    let mut kept: Vec<usize> = lent.chain(parse.lent_state(heir)).filter(own).collect();
    if let Some(&state) = kept.last() {
        kept.extend((site.noun().start..state).filter(|&at| terms[at].class == Degree));
    }
    let opener = site.noun().start;
    if terms[opener].class == Article && terms[next.body].class != Article && next.lead().is_empty()
    {
        let head = &terms[next.head];
        let single = grammar::is_countable(head, head.text)
            || head.class == Part
                && grammar::number(terms, next) == Some(false)
                && !head.text.ends_with(['y', 'e']);
        if !terms[opener].is_any(&["a", "an"]) && site.at == site.list().start
            || single && !terms[opener].is("some")
        {
            kept.push(opener);
        }
    }
    if !kept.is_empty() && site.at > site.list().start {
        kept.sort_unstable();
        let words: Vec<&str> = kept.iter().map(|&at| whole.get(at)).collect();
        let words = words.join(" ");
        let words = match words.split_once(' ').unwrap_or((&words, "")) {
            ("a" | "an", "") => grammar::article(draft.get(next.body)).to_owned(),
            _ => words,
        };
        draft.prepend(next.body, &words);
    } else {
        kept.into_iter().for_each(|at| draft.set(at, whole.get(at)));
    }
    // "The cardiac and mediastinal silhouettes" are one each.
    if grammar::is_adjective(&terms[site.phrase.head])
        && site.list().len() == 2
        && terms[next.head]
            .text
            .to_ascii_lowercase()
            .ends_with("silhouettes")
    {
        draft.set(
            next.head,
            &grammar::singular(terms[next.head].text).to_lowercase(),
        );
    }
}

/// "Mediastinal and cardiac contours" must leave "mediastinal contours".
fn complete_adjective(draft: &mut Draft, site: Site) {
    let last = &site.parse.phrases[site.at - 1];
    let noun = site.terms[site.noun()]
        .iter()
        .flat_map(|t| grammar::words(t.text))
        .next_back();
    if site.at + 1 == site.list().end
        && grammar::is_adjective(&site.terms[last.predicate - 1])
        && let Some(noun) = noun
    {
        draft.append(last.predicate - 1, noun);
    }
}

/// Mends the commas and the conjunction between the phrases that are left of a series.
fn rejoin(draft: &mut Draft, site: Site, rest: &[usize]) {
    let (terms, phrases) = (site.terms, &site.parse.phrases);
    let [_, .., end] = *rest else { return };
    let closing = &phrases[end];
    if end < site.at && closing.link < Link::And && site.phrase.link >= Link::And {
        let link = site.phrase.link_terms();
        let words = link
            .clone()
            .filter(|&at| terms[at].class != Comma || rest.len() > 2);
        let words: Vec<&str> = words
            .map(|at| {
                if terms[at].is("/") {
                    "or"
                } else {
                    terms[at].text
                }
            })
            .collect();
        draft.delete(closing.link_terms());
        draft.prepend(closing.start, &words.join(" "));
    } else if rest.len() == 2 && closing.link >= Link::And && end > site.at {
        draft.retain(closing.link_terms(), |term| term.class != Comma);
    }
}

/// Puts `word` before the phrase at `at`, after any article.
pub fn hedge(draft: &mut Draft, site: Site, at: usize, word: &str) {
    let opener =
        match at == site.at + 1 && site.at == site.list().start && site.list().contains(&at) {
            true => site.noun().start,
            false => site.parse.phrases[at].body,
        };
    draft.prepend(
        opener + usize::from(site.terms[opener].class == Article),
        word,
    );
}

/// Takes out a phrase that is a list by itself, with its lead and its predicate.
fn drop_clause(draft: &mut Draft, site: Site) -> Option<()> {
    let (terms, phrases, at, phrase) = (site.terms, &site.parse.phrases, site.at, site.phrase);
    let whole = draft.clone();
    let subjects = (0..at)
        .rev()
        .take_while(|&last| site::is_bare_subject(site.parse, last));
    let opener = &phrases[subjects.last().unwrap_or(at)];
    draft.delete(opener.from..phrase.end);
    let link = &terms[opener.link_terms()];
    let Some(next) = phrases.get(at + 1) else {
        let series = (0..at)
            .rev()
            .take_while(|&last| phrases[last].link == Link::Comma)
            .count();
        if phrase.link == Link::And
            && series > 0
            && has(link, &[Comma])
            && !terms[phrases[at - 1].start].is("without")
        {
            rejoin(draft, site, &Vec::from_iter(at - 1 - series..at));
        }
        return Some(());
    };
    let next_link = &terms[next.link_terms()];
    if has(link, &[Open]) {
        draft.retain(next.link_terms(), |term| term.class != Close);
        return Some(());
    }
    if has(next_link, &[Except, Open]) {
        return None;
    }
    let dependent = site.dependent().is_some();
    if !dependent && opener.link != Link::Break || !dependent && has(link, &[Except]) {
        let paired =
            at == 1 && at + 2 == phrases.len() && next.link == Link::And && !has_verb(site, at + 1);
        if paired {
            draft.retain(next.link_terms(), |term| term.class != Comma);
        }
        return Some(());
    }

    // The next phrase takes this one's place in the sentence.
    opener
        .link_terms()
        .for_each(|at| draft.set(at, whole.get(at)));
    draft.delete(next.link_terms());
    let framed = has(&terms[phrase.lead()], &[There, Shows]);
    match next.link {
        Link::Explains => promote(draft, &whole, site, next)?,
        Link::With => detach(draft, site, next)?,
        _ => draft.retain(next.lead(), |term| term.class != Aside),
    }
    if framed && (next.link == Link::Explains || !has_verb(site, at + 1)) {
        let end = phrase.lead().find(|&at| {
            !site::is_glue(&terms[at]) && !terms[at].is_place()
                || matches!(terms[at].class, Deny | Not | Evidence)
        });
        let frame = phrase.start..end.unwrap_or(phrase.body);
        if has(&terms[frame.clone()], &[Shows, Copula])
            && !terms[frame.clone()].iter().any(|t| t.is("been"))
        {
            frame.clone().for_each(|at| draft.set(at, whole.get(at)));
            if has(&terms[frame.clone()], &[There]) {
                draft.agree(frame, grammar::number(terms, next));
            }
        }
    }
    Some(())
}

fn has_verb(site: Site, at: usize) -> bool {
    let own = site.parse.lead(at).chain(site.parse.said(at));
    own.map(|at| &site.terms[at])
        .any(|term| term.is_verb() || matches!(term.class, There | Shows))
}

/// "With associated edema" to "edema", and "without edema" to "no edema".
fn detach(draft: &mut Draft, site: Site, next: &Phrase) -> Option<()> {
    let terms = site.terms;
    let described = terms[next.head].class == Finding
        || terms[next.head].class == Summary
        || terms[next.head].class == Part && has(&terms[next.all()], &[State]);
    let governed =
        matches!(terms[next.start].class, At | Of | Shows) || terms[next.start].is_verb();
    // An air bronchogram or a cavity is a feature of the thing that is going.
    let feature = terms[next.head].finding().is_some_and(|f| {
        [
            "air_bronchogram",
            "cavity",
            "air_fluid_level",
            "calcification",
        ]
        .contains(&f.name())
    });
    if !described || governed || feature && site.claim.finding.is_a(Finding::OPACITY) {
        return None;
    }
    for at in next.start..next.head {
        if terms[at].is_any(&["without", "w/o"]) {
            draft.set(at, "no");
            draft.retain(at + 1..next.head, |term| term.class != Article);
        } else if site::is_tie(&terms[at]) {
            draft.delete([at]);
        }
    }
    Some(())
}

/// "Left opacity may represent pneumonia" to "possible left pneumonia".
fn promote(draft: &mut Draft, whole: &Draft, site: Site, next: &Phrase) -> Option<()> {
    let (terms, heir) = (site.terms, site.at + 1);
    if site.is_denied()
        || terms[next.head].class != Finding
            && !site.parse.mentions.iter().any(|m| m.phrase == heir)
    {
        return None;
    }
    let lead = &terms[next.lead()];
    let plain = |t: &Term| {
        site::is_glue(t) && !matches!(t.class, Deny | Not)
            || matches!(t.class, Maybe | Modal | Suggests | Means | Degree | Of)
    };
    if !lead.iter().all(plain) || lead.iter().any(|t| t.is_any(&["less likely", "unlikely"])) {
        return None;
    }
    draft.delete(next.lead());
    locate::inherit(draft, whole, site, heir);
    if site.parse.scopes[heir].polarity == Polarity::Uncertain
        && has(lead, &[Maybe, Modal, Suggests])
    {
        hedge(draft, site, heir, site::hedge(lead));
    }
    Some(())
}
