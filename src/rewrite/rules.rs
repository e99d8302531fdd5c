//! The four edits by rule. Each offers a few sentences, best first, for the verifier to choose from.

use super::draft::{Draft, Style};
use super::site::{self, Site};
use super::{cut, grammar, locate};
use crate::domain::{Action, Finding, Polarity, Side};
use crate::report::mentions::Form;
use crate::report::phrases::{Link, has};
use crate::report::place::Source;
use crate::report::terms::Term;
use crate::report::vocabulary::Class::{self, *};

pub fn candidates(site: Site, action: Action, style: Style) -> Vec<String> {
    let options = match action {
        Action::Negate => negate(site),
        Action::Assert => assert(site),
        _ => relocate(site, action),
    };
    let join = |[first, second]: [String; 2]| style.join(&[&first, &second], site.excerpt.ending());
    options.into_iter().flatten().map(join).collect()
}

/// Up to two sentences each, without stops. An empty one is none.
type Options = Vec<Option<[String; 2]>>;

fn alone(sentence: String) -> [String; 2] {
    [sentence, String::new()]
}

fn negate(site: Site) -> Options {
    let rest = cut::without(site).map(|draft| draft.render());
    let denied = deny_in_place(site).map(|draft| alone(draft.render()));
    let mut options = vec![answer(site, "absent"), join_denial(site)];
    if site.is_alone() {
        options.push(denied);
        options.extend(denials(site).into_iter().map(|denial| match site.at {
            0 => Some([denial, rest.clone()?]),
            _ => Some([rest.clone()?, denial]),
        }));
    } else if matches!(site.mention.form, Form::State(_)) {
        options.extend([denied, rest.map(alone)]);
    } else {
        options.extend([rest.map(alone), denied]);
    }
    options
}

/// "Effusion: small." to "Effusion: absent."
fn answer(site: Site, word: &str) -> Option<[String; 2]> {
    let said = site.said();
    if site.list().len() > 1 || site.terms.get(said.start)?.class != Colon || site.is_one_word() {
        return None;
    }
    let mut draft = Draft::new(site.excerpt);
    draft.delete(said.start + 1..said.end);
    let word = match (site.mention.form, site.is_denied()) {
        (Form::State(_), true) => "enlarged",
        (Form::State(_), false) => "not enlarged",
        _ => word,
    };
    draft.append(said.start, word);
    Some(alone(draft.render()))
}

/// Whether a modifier is part of a finding's name: "focal airspace", "rib".
fn names(site: Site, term: &Term) -> bool {
    let kind = [
        "focal",
        "pleural",
        "pulmonary",
        "airspace",
        "air space",
        "parenchymal",
        "alveolar",
    ];
    term.is_any(&kind)
        || term.is_any(&["rib", "lung"])
            && site.terms[site.phrase.head - 1].span == term.span
            && !site.terms[site.phrase.modifiers()]
                .iter()
                .any(|t| t.part().is_some_and(|part| !part.whole && part.lung))
}

/// The claim's noun with the modifiers that are part of its name.
fn name(site: Site) -> String {
    if site.mention.form != Form::Noun || site.terms[site.phrase.head].is_elliptic() {
        return site.claim.finding.label().to_owned();
    }
    let mut draft = Draft::new(site.excerpt);
    draft.retain(site.phrase.modifiers(), |term| names(site, term));
    draft.copy(site.phrase.body..site.phrase.head + 1)
}

/// Sentences that deny the finding and say nothing else.
fn denials(site: Site) -> Vec<String> {
    let mut denials = Vec::new();
    let bearer = &site.terms[site.mention.term];
    if let Some(state) = shown_state(site).filter(|_| !grammar::is_adjective(bearer)) {
        let part = Draft::new(site.excerpt).copy(site.mention.term..site.mention.term + 1);
        let verb = if grammar::is_plural(&part) {
            "are"
        } else {
            "is"
        };
        denials.push(format!("the {part} {verb} not {state}"));
    }
    denials.push(format!("no {}", name(site)));
    denials.push(format!("no {}", site.claim.finding.label()));
    denials
}

/// The adjective by which the claim's part shows its finding.
fn shown_state(site: Site) -> Option<&'static str> {
    let Form::State(state) = site.mention.form else {
        return None;
    };
    let shows = &site.terms[site.mention.term].part()?.shows;
    let own = site.terms[state]
        .state()
        .filter(|_| site.claim.finding != Finding::CARDIOMEGALY);
    let mut states = own
        .into_iter()
        .chain(["enlarged"])
        .chain(shows.keys().map(String::as_str));
    states.find(|&state| shows.get(state) == Some(&site.claim.finding))
}

/// Turns the claim's own clause into a denial.
fn deny_in_place<'a>(site: Site<'a>) -> Option<Draft<'a>> {
    let (terms, phrase) = (site.terms, site.phrase);
    let link = &terms[phrase.link_terms()];
    let verbed =
        has(&terms[phrase.lead()], &[There]) || terms[phrase.said()].iter().any(Term::is_verb);
    let free =
        site.at == 0 || verbed && matches!(phrase.link, Link::Break | Link::And | Link::Comma);
    // A bare "no" would reach over an "and" to the next noun.
    let reaches = !verbed
        && site
            .parse
            .phrases
            .get(site.sequel())
            .is_some_and(|next| matches!(next.link, Link::And | Link::Or));
    let free = free && !reaches && !has(link, &[Except]);
    if site.list().len() > 1 || site.dependent().is_some() || !free || site.is_one_word() {
        return None;
    }
    let mut draft = Draft::new(site.excerpt);
    let said = site.said();
    draft.delete(phrase.end..site.parse.phrases[site.sequel() - 1].end);
    if let Form::State(state) = site.mention.form {
        let verb = grammar::finite_verb(terms, said.clone()).filter(|&verb| verb < state)?;
        draft.retain(site.noun(), |t| {
            t.is_noun() || matches!(t.class, Article | Aspect | Side | Of | Plain)
        });
        draft.delete(said);
        let plural = grammar::number(terms, phrase).unwrap_or(terms[verb].is("are"));
        let verb_word = if plural { "are" } else { "is" };
        draft.set(verb, &format!("{verb_word} not {}", shown_state(site)?));
        return Some(draft);
    }
    if site.mention.form != Form::Noun || terms[phrase.head].is_elliptic() {
        return None;
    }
    let lead = &terms[phrase.lead()];
    let plural = grammar::is_plural(terms[phrase.head].text);
    let verb = if plural { "are" } else { "is" };
    let whole = draft.clone();
    draft.delete(phrase.all());
    for at in phrase
        .modifiers()
        .filter(|&at| names(site, &terms[at]))
        .chain([phrase.head])
        .chain(site.circumstance())
    {
        draft.set(at, whole.get(at));
    }
    let shows = lead
        .iter()
        .position(|t| t.class == Shows)
        .filter(|&shows| lead[..shows].iter().all(site::is_glue) && shows > 0);
    let seen = terms[said]
        .iter()
        .take(4)
        .find(|t| t.class == Seen && !t.is_any(&["in place", "in situ", "located"]));
    match (shows, seen) {
        _ if has(lead, &[There]) => draft.prepend(phrase.start, &format!("there {verb} no")),
        (Some(shows), _) => draft.set(
            phrase.start,
            &format!("{} no", whole.copy(phrase.start..phrase.start + shows + 1)),
        ),
        (_, Some(seen)) if has(&terms[phrase.said()], &[Copula]) => {
            draft.prepend(phrase.start, "no");
            draft.append(phrase.head, &format!("{verb} {}", seen.text));
        }
        _ => draft.prepend(phrase.start, "no"),
    }
    Some(draft)
}

/// "Cardiomegaly without edema" to "No cardiomegaly or edema".
fn join_denial(site: Site) -> Option<[String; 2]> {
    let (terms, next) = (site.terms, site.dependent()?);
    let plain = next.lead().len() == 1
        && terms[next.start].is_any(&["without", "no"])
        && terms[next.modifiers()].iter().all(|t| t.class == Plain);
    if site.at > 0
        || site.parse.phrases.len() != 2
        || !plain
        || terms[next.head].class != Class::Finding
        || site.is_one_word()
    {
        return None;
    }
    let rest = Draft::new(site.excerpt).copy(next.body..next.end);
    Some(alone(format!("no {} or {rest}", name(site))))
}

fn assert(site: Site) -> Options {
    let statement = statement(site);
    let mut rest = match site.claim.qualifiers.blanket {
        true => Some(Draft::new(site.excerpt)),
        false => mediastinum(site).or_else(|| cut::without(site)),
    };
    // "The lungs are clear" cannot stand beside a consolidation, but "otherwise clear" can.
    let clear = site.parse.mentions.iter().find_map(|m| match m.form {
        Form::State(state)
            if m.claim.qualifiers.blanket && m.claim.finding == site.claim.finding =>
        {
            Some(state)
        }
        _ => None,
    });
    if let Some((rest, state)) = rest.as_mut().zip(clear)
        && !has(site.terms, &[Otherwise])
    {
        let degrees = (0..state)
            .rev()
            .take_while(|&at| site.terms[at].class == Degree);
        rest.prepend(degrees.last().unwrap_or(state), "otherwise");
    }
    let sentences = rest.map(|rest| match clear {
        Some(_) => [statement, rest.render()],
        None => [rest.render(), statement],
    });
    vec![answer(site, "present"), sentences]
}

/// A normal "cardiomediastinal silhouette" leaves a normal mediastinum once the heart is enlarged.
fn mediastinum<'a>(site: Site<'a>) -> Option<Draft<'a>> {
    let at = site.mention.term;
    let text = site.terms[at].text.to_ascii_lowercase();
    let rest = text
        .strip_prefix("cardio")?
        .trim_start_matches(|c: char| !c.is_alphabetic());
    let named = |t: &Term| t.text.to_ascii_lowercase().starts_with("mediastin");
    let mut draft = Draft::new(site.excerpt);
    draft.set(at, rest);
    let denies_size = site.terms[site.said()]
        .iter()
        .any(|t| t.class == Not || t.state() == Some("high_normal"));
    (rest.starts_with("mediastin") && !denies_size && !site.terms.iter().any(named))
        .then_some(draft)
}

/// A sentence that states a denied finding, with no size or number: the image gave none.
fn statement(site: Site) -> String {
    let (terms, phrase) = (site.terms, site.phrase);
    if site.claim.finding == Finding::CARDIOMEGALY && site.mention.form != Form::Noun {
        return "the heart is enlarged".to_owned();
    }
    let mut draft = Draft::new(site.excerpt);
    let (mut noun, mut place) = (site.claim.finding.label().to_owned(), String::new());
    let mut counted = site.claim.finding.entry().countable
        && site.claim.finding != Finding::PLEURAL_EFFUSION
        && site.claim.finding != Finding::PNEUMOTHORAX;
    let worded = site.mention.form == Form::Noun && !terms[phrase.head].is_elliptic();
    if worded {
        let one_sided = site.claim.side != Some(Side::Bilateral);
        draft.retain(phrase.modifiers(), |t| {
            names(site, t) || t.is_place() && (one_sided || t.side().is_none())
        });
        let plural = terms[phrase.head]
            .text
            .to_ascii_lowercase()
            .ends_with("changes");
        if !plural {
            draft.set(phrase.head, &grammar::singular(draft.get(phrase.head)));
        }
        if one_sided {
            place = match site.parse.places[site.at].source {
                Source::After(lender) => locate::suffix(&draft, site, lender),
                _ => locate::suffix(&draft, site, site.at),
            };
            if place.is_empty() {
                locate::borrow(&mut draft, site, Action::Assert);
            }
        }
        noun = draft.copy(phrase.body..phrase.head + 1);
        counted = grammar::takes_article(&terms[phrase.head], draft.get(phrase.head));
    }
    let unsaid = !worded || site.parse.places[site.at].source == Source::Setting;
    if let Some(side @ (Side::Left | Side::Right)) =
        site.claim.side.filter(|_| unsaid && place.is_empty())
    {
        place = format!("on the {}", locate::name(side));
    }
    let verb = if grammar::is_plural(&noun) {
        "are"
    } else {
        "is"
    };
    let article = if counted { grammar::article(&noun) } else { "" };
    let circumstance = Draft::new(site.excerpt).copy(site.circumstance());
    let words = [article, &noun, verb, "present", &place, &circumstance];
    Vec::from_iter(words.into_iter().filter(|word| !word.is_empty())).join(" ")
}

fn relocate(site: Site, action: Action) -> Options {
    let apart = cut::without(site)
        .zip(restate(site, action))
        .map(|(rest, own)| match site.at {
            0 => [own, rest.render()],
            _ => [rest.render(), own],
        });
    vec![
        locate::in_place(site, action).map(|draft| alone(draft.render())),
        apart,
    ]
}

/// The claim as a sentence of its own, in its new place.
fn restate(site: Site, action: Action) -> Option<String> {
    let (terms, phrase, lead, said) = (site.terms, site.phrase, site.lead(), site.said());
    if site.is_one_word()
        || site.sequel() > site.list().end
        || site
            .dependent()
            .is_some_and(|next| next.link == Link::Explains)
            && site.list().len() == 1
    {
        return None;
    }
    let mut draft = Draft::new(site.excerpt);
    let placed_lead = terms[lead.clone()].iter().any(Term::is_place);
    let framed = site.link() != Link::Explains
        && !placed_lead
        && has(&terms[lead.clone()], &[There, Shows, Time, Change]);
    let kept =
        |at: &usize| site.noun().contains(at) || said.contains(at) || framed && lead.contains(at);
    draft.delete((0..terms.len()).filter(|at| !kept(at)));
    draft.retain(phrase.modifiers(), |term| !site::is_tie(term));
    locate::apply(&mut draft, site, site.noun(), action);
    locate::apply(&mut draft, site, said.clone(), action);
    if action == Action::SwapSide {
        match site.parse.places[site.at].source {
            Source::Setting => locate::give(
                &mut draft,
                terms,
                phrase,
                locate::name(site.claim.side?.opposite()),
            ),
            Source::After(_) if terms[said.clone()].iter().any(Term::is_place) => {}
            _ => locate::borrow(&mut draft, site, action),
        }
    }
    let opener = site.noun().start + usize::from(terms[site.noun().start].class == Article);
    for lent in site.parse.lent_modifiers(site.at) {
        draft.prepend(opener, &terms[lent].text.to_lowercase());
    }
    let plural = grammar::number(terms, phrase);
    let doubts = [Maybe, Modal, Suggests, Doubt];
    let hedged = has(&terms[said.clone()], &doubts) || framed && has(&terms[lead.clone()], &doubts);
    if site.claim.polarity == Polarity::Uncertain && !hedged {
        draft.prepend(opener, site::hedge(&terms[lead.start..phrase.body]));
    } else if said.is_empty()
        && !framed
        && phrase.predicate == phrase.head + 1
        && action == Action::DropLocation
    {
        draft.append(
            phrase.head,
            if plural == Some(true) {
                "are present"
            } else {
                "is present"
            },
        );
    }
    if grammar::is_inverted(&terms[lead.clone()]) {
        draft.agree(lead, plural);
    }
    draft.agree(said, plural);
    Some(draft.render())
}
