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
    } else if site.list().len() == 1 {
        drop_clause(&mut draft, site)?;
    } else if site.has_heir() {
        // What the last of a list represents may be no account of the others, so it joins them.
        let whole = draft.clone();
        draft.delete(site.phrase.start..site.parse.phrases[site.sequel()].start);
        promote(&mut draft, &whole, site, site.sequel())?;
    } else {
        leave_list(&mut draft, site)?;
    }
    drop_lone_comma(&mut draft, site);
    Some(draft)
}

/// A series of three that has become a pair needs no comma.
fn drop_lone_comma(draft: &mut Draft, site: Site) {
    let (terms, phrases) = (site.terms, &site.parse.phrases);
    let commas = Vec::from_iter((0..terms.len()).filter(|&at| terms[at].class == Comma));
    let left = Vec::from_iter(
        commas
            .iter()
            .copied()
            .filter(|&at| !draft.get(at).is_empty()),
    );
    let closing = phrases
        .iter()
        .position(|phrase| phrase.link == Link::And && left == [phrase.from]);
    if commas.len() > 1 && closing.is_some_and(|at| !has_verb(site, at)) {
        draft.delete(left);
    }
}

/// "Tortuous and calcified aorta" to "calcified aorta".
fn drop_word(draft: &mut Draft, site: Site) -> Option<()> {
    let terms = site.terms;
    let word = match site.mention.form {
        Form::State(state) => state,
        _ => site.mention.term,
    };
    let paired = [word.wrapping_sub(2), word + 2]
        .iter()
        .any(|&at| terms.get(at).is_some_and(Term::is_state_noun));
    if terms[word].class == Finding
        || terms[word].is_state_noun() && !paired
        || !site.phrase.all().contains(&word)
    {
        return None;
    }
    let degrees = (site.phrase.start..word)
        .rev()
        .take_while(|&at| terms[at].class == Degree);
    let start = degrees.last().unwrap_or(word);
    let joins = |at: &usize| matches!(terms[*at].class, And | Or | Comma) || terms[*at].is("but");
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
    let rest: Vec<usize> = list.clone().filter(|&other| other != at).collect();
    if last && !is_shared(site) {
        return None;
    }
    let whole = draft.clone();
    draft.delete(site.noun());
    // In "edema and atelectasis or scarring", the "or" goes with the atelectasis.
    let opens_choice = !last && site.phrase.link == Link::And && phrases[at + 1].link == Link::Or;
    match first || opens_choice {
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
        locate::strip(draft, terms, site.said(), site.phrase.head);
    }
    if !first {
        complete_adjective(draft, site);
    }
    rejoin(draft, site, &rest);
    spell_out(draft, site, &rest);
    drop_pairing(draft, site, &rest);
    let alternatives = rest[1..]
        .iter()
        .any(|&other| phrases[other].link == Link::Or && !(opens_choice && other == at + 1))
        || last
            && rest.len() > 1
            && site.phrase.link == Link::Or
            && phrases[at - 1].link < Link::And;
    if !alternatives {
        keep_doubt(draft, site, &rest);
    }
    agree_verbs(
        draft,
        site,
        &rest,
        rest.len() > 1 && !alternatives && site.parse.scopes[at].polarity != Polarity::Absent,
    );
    Some(())
}

/// "Pleural effusion or thickening" must leave "pleural thickening".
fn spell_out(draft: &mut Draft, site: Site, rest: &[usize]) {
    let (terms, phrases) = (site.terms, &site.parse.phrases);
    for head in rest.iter().map(|&other| phrases[other].head) {
        if let Some(finding) = terms[head]
            .finding()
            .filter(|_| terms[head].is_elliptic() && head.abs_diff(site.phrase.head) == 2)
        {
            draft.set(
                head,
                &draft
                    .get(head)
                    .to_lowercase()
                    .replace(&terms[head].text.to_lowercase(), finding.label()),
            );
        }
    }
}

/// Takes out "neither", "both" and the like once too few phrases are left for them.
fn drop_pairing(draft: &mut Draft, site: Site, rest: &[usize]) {
    let (terms, phrases, lead, said) = (site.terms, &site.parse.phrases, site.lead(), site.said());
    if rest.len() == 1 {
        for cue in lead.clone() {
            match terms[cue].text.to_ascii_lowercase().as_str() {
                "neither" => {
                    draft.set(cue, "no");
                    draft.retain(cue + 1..phrases[rest[0]].head, |term| term.class != Article);
                }
                "either" if has(&terms[lead.start..cue], &[Modal, Maybe, Suggests, Deny]) => {
                    draft.delete([cue])
                }
                "either" => draft.set(cue, "possible"),
                _ => {}
            }
        }
    }
    let counts = |term: &Term| {
        term.class == Aside
            && (term.is("both") && rest.len() == 1 || term.is("all") && rest.len() < 3)
    };
    draft.retain(lead.start..said.end, |term| !counts(term));
}

/// What only an "or" made uncertain stays so without it.
fn keep_doubt(draft: &mut Draft, site: Site, rest: &[usize]) {
    let hedged = |range: Range<usize>| has(&site.terms[range], &[Maybe, Modal, Suggests, Doubt]);
    if hedged(site.lead()) || hedged(site.said()) {
        return;
    }
    for &other in rest {
        if site.parse.scopes[other].polarity == Polarity::Uncertain
            && !hedged(site.parse.phrases[other].lead())
        {
            hedge(draft, site, other, "possible");
        }
    }
}

/// Makes the list's verbs agree with what is left of it, which is `several` things or one.
fn agree_verbs(draft: &mut Draft, site: Site, rest: &[usize], several: bool) {
    let (terms, phrases, lead, said) = (site.terms, &site.parse.phrases, site.lead(), site.said());
    let (at, first) = (site.at, site.at == site.list().start);
    let number = |other: usize| match grammar::number(terms, &phrases[other]) {
        _ if draft.get(phrases[other].head).ends_with("silhouette") => Some(false),
        _ if other + 1 == at && grammar::is_adjective(&terms[phrases[other].head]) => {
            grammar::number(terms, site.phrase)
        }
        number => number,
    };
    let (opening, closing) = (number(rest[0]), number(rest[rest.len() - 1]));
    if grammar::is_inverted(&terms[lead.clone()]) && (first || !several) {
        draft.agree(lead, opening);
    }
    if !several {
        draft.agree(said, closing);
        // "Opacity and effusion suggest" has its verb in the next phrase.
        if let Some(next) = site.dependent().filter(|next| next.link == Link::Explains) {
            draft.agree(next.lead(), closing);
        }
    }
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
        && site.phrase.link != Link::Or
        && !site.is_denied();
    !explained && !(compares && site.phrase.link != Link::Or && (apart || singular))
}

/// Gives the next phrase of the list the modifiers that it shared with this one.
fn bequeath(draft: &mut Draft, whole: &Draft, site: Site) {
    let (terms, parse, heir) = (site.terms, site.parse, site.at + 1);
    let next = &parse.phrases[heir];
    let own = |at: &usize| site.noun().contains(at);
    if site.lends_forward() && parse.places[site.at].source == Source::Own {
        locate::inherit(draft, whole, site, heir);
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
    // "No acute fracture or dislocation", "no suspicious nodule or mass".
    if paired
        && site.is_denied()
        && next.modifiers().is_empty()
        && !terms[next.head].is_pleural()
        && terms[next.head].class == Finding
    {
        let lump =
            |head: usize| matches!(terms[head].finding(), Some(Finding::NODULE | Finding::MASS));
        let lumps = lump(site.phrase.head) && lump(next.head);
        let spreads = |t: &Term| {
            t.is_any(&["acute", "active"]) || lumps && (t.class == Kind || t.is("pulmonary"))
        };
        kept.extend(site.phrase.modifiers().filter(|&at| spreads(&terms[at])));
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
    } else if rest.len() == 2
        && closing.link == Link::Comma
        && site.parse.scopes[end].polarity == Polarity::Absent
        && closing.lead().is_empty()
    {
        draft.delete(closing.link_terms());
        draft.prepend(closing.start, "or");
    } else if rest.len() == 2 && closing.link >= Link::And && end > site.at {
        draft.retain(closing.link_terms(), |term| term.class != Comma);
    }
}

/// Puts `word` before the phrase at `at`, after any article.
fn hedge(draft: &mut Draft, site: Site, at: usize, word: &str) {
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
    let preambles = (0..at)
        .rev()
        .take_while(|&last| site::is_preamble(site.parse, last));
    let (first, heir) = (preambles.last().unwrap_or(at), site.sequel());
    let opener = &phrases[first];
    draft.delete(opener.from..phrases[heir - 1].end);
    let link = &terms[opener.link_terms()];
    let Some(next) = phrases.get(heir) else {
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
        // "Although A, B" leaves A as the main clause.
        if first > 0 && site.parse.scopes[0].list.end == first {
            draft.retain(phrases[0].link_terms(), |term| !site::is_subordinator(term));
        }
        return Some(());
    };
    let dependent = site.dependent().is_some();
    if has(link, &[Open])
        || !dependent && first > 0 && (opener.link != Link::Break || has(link, &[Except]))
    {
        return Some(());
    }
    if has(&terms[next.link_terms()], &[Except, Open]) {
        return None;
    }

    // The next phrase takes this one's place in the sentence.
    let kept = opener
        .link_terms()
        .filter(|&at| first > 0 || dependent || !site::is_subordinator(&terms[at]));
    kept.for_each(|at| draft.set(at, whole.get(at)));
    draft.delete(next.link_terms());
    match next.link {
        Link::Explains => promote(draft, &whole, site, heir)?,
        Link::With => detach(draft, site, next)?,
        _ if terms[next.start].is("without") => detach(draft, site, next)?,
        _ => draft.retain(next.lead(), |term| term.class != Aside),
    }
    if next.link != Link::Explains && has_verb(site, heir) {
        return Some(());
    }
    let ends_frame = |t: &Term| {
        !site::is_glue(t) && !t.is_place() && !t.is("xxxx")
            || matches!(t.class, Deny | Not | Evidence)
    };
    let end = phrase.lead().find(|&at| ends_frame(&terms[at]));
    let frame = phrase.start..end.unwrap_or(phrase.body);
    let (words, plural) = (&terms[frame.clone()], grammar::number(terms, next));
    if has(words, &[Shows])
        || has(words, &[There]) && has(words, &[Copula]) && !words.iter().any(|t| t.is("been"))
    {
        frame.clone().for_each(|at| draft.set(at, whole.get(at)));
        if has(words, &[There]) {
            draft.agree(frame, plural);
        }
    } else if next.said().is_empty()
        && next.lead().is_empty()
        && (terms[next.body].is_any(&["a", "an"]) || first > 0 && has_verb(site, at))
    {
        draft.prepend(
            next.body,
            if plural == Some(true) {
                "there are"
            } else {
                "there is"
            },
        );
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
    let own = &terms[next.all()];
    let of_part = terms[next.from].is("with")
        && terms[next.head].class == Unknown
        && own.iter().any(|t| t.is("of"))
        && has(own, &[Part]);
    let described = of_part
        || has(own, &[Finding, Summary, Deny])
        || has(own, &[Part]) && has(own, &[State, Time]);
    let tied = site::is_tie(&terms[next.start]) && !next.link_terms().is_empty();
    let doubted = has(&terms[site.lead()], &[Modal, Suggests]) && !has(own, &[Deny, Size, Side]);
    let governed = matches!(terms[next.start].class, At | Of | Shows) && !tied
        || terms[next.start].is_verb()
        || doubted;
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
    for (at, term) in (next.start..next.head).zip(own) {
        if term.is_any(&["without", "w/o"]) {
            draft.set(at, "no");
            draft.retain(at + 1..next.head, |term| term.class != Article);
        } else if site::is_tie(term) {
            draft.delete([at]);
        }
    }
    Some(())
}

/// "Left opacity may represent pneumonia" to "possible left pneumonia".
fn promote(draft: &mut Draft, whole: &Draft, site: Site, heir: usize) -> Option<()> {
    let (terms, next) = (site.terms, &site.parse.phrases[heir]);
    if site.is_denied()
        || terms[next.head].class != Finding
            && !site.parse.mentions.iter().any(|m| m.phrase == heir)
    {
        return None;
    }
    let lead = &terms[next.lead()];
    let plain =
        |t: &Term| site::is_glue(t) && !matches!(t.class, Deny | Not) || site::is_hedging(t);
    if !lead.iter().all(plain) || lead.iter().any(|t| t.is_any(&["less likely", "unlikely"])) {
        return None;
    }
    draft.delete(next.lead());
    locate::inherit(draft, whole, site, heir);
    if site.parse.scopes[heir].polarity == Polarity::Uncertain
        && has(lead, &[Maybe, Modal, Suggests])
    {
        hedge(draft, site, heir, site::hedge(lead));
        draft.retain(next.body..next.body + 1, |term| !term.is("the"));
    }
    Some(())
}
