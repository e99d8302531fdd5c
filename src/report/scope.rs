//! Phrases to lists, and how far each denial, hedge and recommendation reaches.

use std::ops::Range;

use super::phrases::{Link, Phrase, has};
use super::terms::Term;
use super::vocabulary::Class::*;
use crate::domain::{FindingType, Polarity};

/// What a sentence holds of one phrase.
#[derive(Debug, Clone)]
pub struct Scope {
    /// The phrases that share its lead and its predicate, itself among them.
    pub list: Range<usize>,
    /// What the words before it make of it.
    pub polarity: Polarity,
    /// Part of a recommendation, a condition or a history.
    pub silent: bool,
}

/// How many phrases ahead a list is searched for its "or".
const LIST_REACH: usize = 12;

pub fn read(terms: &[Term], phrases: &[Phrase]) -> Vec<Scope> {
    let mut scopes: Vec<Scope> = Vec::with_capacity(phrases.len());
    let (mut advising, mut differential) = (false, false);
    for (at, phrase) in phrases.iter().enumerate() {
        let lead = &terms[phrase.lead()];
        let last = scopes.last().filter(|_| phrase.link != Link::Break);
        let listed = last.filter(|last| continues(terms, phrases, at, last));
        let polarity = match (led(lead), listed, last) {
            (Some(Polarity::Absent), ..) => Polarity::Absent,
            (_, _, Some(last))
                if last.polarity == Polarity::Absent && denied_too(terms, phrase) =>
            {
                Polarity::Absent
            }
            (Some(polarity), ..) => polarity,
            // "Could suggest that this represents".
            (None, None, Some(last))
                if phrase.link == Link::Explains
                    && (differential || last.polarity == Polarity::Uncertain) =>
            {
                Polarity::Uncertain
            }
            (None, None, _) if differential && has(lead, &[Means]) => Polarity::Uncertain,
            (None, Some(list), _) => list.polarity,
            _ => Polarity::Present,
        };
        differential |= terms[phrase.all()].iter().any(|t| {
            t.class == Suggests && t.text.to_ascii_lowercase().starts_with("differential")
        });
        let restarts = phrase.link == Link::Break && !has(&terms[phrase.link_terms()], &[Open])
            || has(lead, &[There, Deny]) && phrase.link == Link::Comma;
        advising = advising && !restarts || advises(terms, phrase);
        let history = has(&terms[phrase.start..=phrase.head], &[History])
            || listed.is_some_and(|list| list.silent) && phrase.link != Link::Comma;
        // "CT of the nodule is recommended".
        let object = has(&terms[phrase.modifiers()], &[Of])
            && phrases.get(at + 1).is_some_and(|next| {
                terms[next.from].class == Copula && has(&terms[next.all()], &[Advice])
            });
        let first = listed.map_or(at, |list| list.list.start);
        scopes.push(Scope {
            list: first..at + 1,
            polarity,
            silent: advising || history || object,
        });
    }
    for at in (1..scopes.len()).rev() {
        if scopes[at].list.start < at {
            scopes[at - 1].list.end = scopes[at].list.end;
        }
    }
    // Of "atelectasis or scarring", neither is certain.
    for at in (1..scopes.len()).rev() {
        let (link, listed) = (phrases[at].link, scopes[at].list.start < at);
        let things = [at - 1, at].map(|at| terms[phrases[at].head].class);
        let open = scopes[at].polarity == Polarity::Uncertain
            && scopes[at].list.end > at + 1
            && phrases[at + 1].link == Link::Or
            && has(&terms[phrases[at + 1].link_terms()], &[Comma]);
        // "No change in the effusion or the edema" states both.
        let opening = &terms[phrases[scopes[at].list.start].all()];
        let unchanged = opening
            .iter()
            .any(|t| t.class == Time && t.is_any(&["no", "without"]));
        if link == Link::Or && things != [Part, Part] && !unchanged
            || link == Link::Comma && listed && open
        {
            for scope in &mut scopes[at - 1..=at] {
                if scope.polarity == Polarity::Present {
                    scope.polarity = Polarity::Uncertain;
                }
            }
        }
    }
    scopes
}

/// The polarity that a lead gives, if it gives one.
fn led(lead: &[Term]) -> Option<Polarity> {
    let cue = lead
        .iter()
        .rposition(|t| matches!(t.class, Deny | Not | Ended));
    let hedged = |terms: &[Term]| has(terms, &[Maybe, Modal, Suggests]);
    match cue {
        Some(cue) if has(&lead[..cue], &[Maybe, Modal]) => Some(Polarity::Uncertain),
        Some(cue) if lead[cue].class == Not && has(&lead[cue..], &[Advice]) => {
            Some(Polarity::Uncertain)
        }
        Some(_) => Some(Polarity::Absent),
        None => hedged(lead).then_some(Polarity::Uncertain),
    }
}

fn advises(terms: &[Term], phrase: &Phrase) -> bool {
    let end = match terms[phrase.head].class {
        Finding => phrase.head,
        _ => phrase.end,
    };
    let words = &terms[phrase.start..end];
    let cue = words.iter().rposition(|t| matches!(t.class, Advice | If));
    // "The follow-up film shows" reports.
    cue.is_some_and(|cue| has(words, &[If, Modal]) || !has(&words[cue..], &[Shows, There]))
}

/// Whether a phrase falls under the denial before it, though it may have a lead of its own.
fn denied_too(terms: &[Term], phrase: &Phrase) -> bool {
    let lead = &terms[phrase.lead()];
    let finite = lead.iter().any(Term::is_verb);
    let device = terms[phrase.head].finding().is_some_and(|finding| {
        matches!(
            finding.kind(),
            FindingType::Device | FindingType::TubeOrLine
        )
    });
    let link = &terms[phrase.link_terms()];
    match phrase.link {
        Link::Or => !has(lead, &[There]) || link.iter().any(|t| t.is("nor")),
        // "No opacity to suggest pneumonia".
        Link::Explains => {
            !has(link, &[Comma])
                && (!finite || has(link, &[Which]))
                && !has(lead, &[Ended])
                && !terms[phrase.body].is("the")
        }
        Link::With => {
            let tied = !link.is_empty() || terms[phrase.start].is("of");
            let plain = lead.is_empty() && tied && affirms(terms, phrase).is_none();
            plain && !device && !has(link, &[Comma]) || link.iter().any(|t| t.is("including"))
        }
        _ => false,
    }
}

/// How strongly a phrase's own words say that it is there, in a way that a denial would not:
/// `Some(true)` for "mild" or "stable", `Some(false)` for a mere article or place.
fn affirms(terms: &[Term], phrase: &Phrase) -> Option<bool> {
    let noun = &terms[phrase.noun()];
    let deniable = [
        "significant",
        "sizable",
        "sizeable",
        "gross",
        "overt",
        "frank",
        "substantial",
        "new",
        "interval",
        "residual",
        "worsening",
        "developing",
        "recurrent",
    ];
    let strong = |t: &Term| {
        matches!(t.class, Size | Time | Number) && !t.is_any(&deniable)
            || t.is_any(&["only", "just", "merely"])
            || t.side() == Some(crate::domain::Side::Bilateral)
                && t.span.start < terms[phrase.head].span.start
            || t.state()
                .is_some_and(|s| ["normal", "clear", "low", "borderline"].contains(&s))
    };
    let weak = |t: &Term| {
        t.side().is_some() && !t.is("bilaterally")
            || t.is_any(&["a", "an", "the", "some"]) && t.span == noun[0].span
            || t.state().is_some_and(|state| state != "large") && !t.is_state_noun()
    };
    let strong = noun.iter().any(strong);
    (strong || noun.iter().any(weak)).then_some(strong)
}

/// Whether the phrase at `at` is one more member of the last phrase's list.
fn continues(terms: &[Term], phrases: &[Phrase], at: usize, scope: &Scope) -> bool {
    let (first, last, phrase) = (&phrases[scope.list.start], &phrases[at - 1], &phrases[at]);
    let opens = |phrase: &Phrase| {
        let lead = &terms[phrase.lead()];
        lead.iter().any(|t| {
            t.is_verb()
                || matches!(
                    t.class,
                    There | Shows | Deny | Not | Ended | Advice | If | History
                )
        }) || phrase.link != Link::Or && has(lead, &[Maybe, Suggests, Means, Otherwise])
    };
    if !phrase.link.is_listing() || opens(phrase) || last.predicate < last.end {
        return false;
    }
    if phrase.link == Link::Or {
        return true;
    }
    let said = &terms[phrase.said()];
    let finite = said.iter().any(|t| t.is_verb() && t.class != Colon);
    let only_seen = !said.iter().any(|t| {
        t.is_comparison()
            || matches!(
                t.class,
                State | Not | Absent | Doubt | Maybe | Modal | Lies | Size
            )
    });
    if scope.polarity == Polarity::Absent {
        let ahead = phrases[at + 1..].iter().take(LIST_REACH);
        let mut ahead = ahead.take_while(|next| next.link.is_listing() && !opens(next));
        let or = ahead.find(|next| next.link == Link::Or);
        let removal = has(&terms[first.lead()], &[Ended]) && phrase.link == Link::And;
        let led_by_verb = has(&terms[first.lead()], &[There, Shows]);
        return only_seen
            && !(finite && led_by_verb && phrase.link != Link::Run)
            && match (affirms(terms, phrase), or) {
                // "No pneumothorax, large effusion", with no "or" to come.
                (None, None)
                    if phrase.link == Link::Comma
                        && (at == scope.list.start + 1 || last.link == Link::Or)
                        && terms[phrase.body].is_size()
                        && terms[phrase.body].class == State =>
                {
                    false
                }
                (None, _) => !removal || !has(&terms[phrase.noun()], &[Of]),
                _ if removal => !has(&terms[phrase.noun()], &[Time, Of, Change]),
                (Some(strong), Some(or)) => {
                    !strong || phrase.link == Link::Run || has(&terms[or.link_terms()], &[Comma])
                }
                (Some(_), None) => false,
            };
    }
    // "Increase in the effusion and stable edema" tells of one increase.
    let changed =
        terms[first.lead()].iter().any(Term::is_comparison) && has(&terms[first.lead()], &[At, Of]);
    if changed
        && (terms[phrase.all()].iter().any(Term::is_comparison)
            || phrase.link == Link::Comma && affirms(terms, phrase).is_some())
    {
        return false;
    }
    // A hedge on one noun does not reach across a comma to one that stands by itself.
    if scope.polarity == Polarity::Uncertain
        && !has(&terms[first.lead()], &[Suggests, Means, Modal])
        && affirms(terms, phrase).is_some()
    {
        return false;
    }
    if said.is_empty() {
        return true;
    }
    let anatomy =
        |p: &Phrase| terms[p.head].class != Finding && !has(&terms[p.noun()], &[State, Time]);
    let singular = said
        .iter()
        .any(|t| t.is_any(&["is", "has", "was", "appears", "remains", "persists"]));
    let comma = has(&terms[phrase.link_terms()], &[Comma]);
    match phrase.link {
        _ if finite
            && terms[first.lead()]
                .iter()
                .any(|t| t.is_verb() || t.class == Shows) =>
        {
            false
        }
        _ if has(said, &[State]) && terms[phrase.head].class != Finding => anatomy(last),
        Link::And if comma && last.link != Link::Comma => false,
        Link::And => {
            !singular
                || !has(said, &[Gone, Absent, Not, Doubt, Size]) && !terms[phrase.body].is("the")
        }
        _ => finite && !singular && only_seen,
    }
}

/// What a predicate makes of its subject, if it changes it: "is not seen", "cannot be excluded".
pub fn predicated(said: &[Term]) -> Option<Polarity> {
    let mut polarity = None;
    for (at, term) in said.iter().enumerate() {
        let rest = &said[at + 1..];
        let next = rest
            .iter()
            .find(|t| !matches!(t.class, Degree | Copula | Aside | Time | Prior));
        let next = next.map(|t| t.class);
        let clause = rest
            .iter()
            .position(|t| matches!(t.class, Comma | Break | And));
        let clause = &rest[..clause.unwrap_or(rest.len())];
        let trailing = has(&said[..at], &[Comma, Break, Which]);
        polarity = match term.class {
            Gone | Absent if polarity.is_none() => Some(Polarity::Absent),
            Deny if at > 0 && said[at - 1].class == Colon && !has(rest, &[Change, Time]) => {
                Some(Polarity::Absent)
            }
            Doubt => Some(Polarity::Uncertain),
            Not if rest.is_empty() && at == 1 => Some(Polarity::Absent),
            Not if next == Some(Seen) || next == Some(Maybe) => {
                // "Not seen before" and "not seen on the lateral" leave it there today.
                let elsewhere =
                    has(clause, &[Prior, OtherView]) || at > 0 && said[at - 1].class == Prior;
                match () {
                    _ if elsewhere => continue,
                    _ if rest[0].is_any(&["well", "clearly", "as", "fully", "completely"]) => {
                        Some(Polarity::Uncertain)
                    }
                    _ => polarity.or(Some(Polarity::Absent)),
                }
            }
            Maybe | Modal
                if matches!(
                    next,
                    None | Some(Seen | Gone | Comma | Close | Break | Of | Not)
                ) && !has(clause, &[Time]) =>
            {
                Some(Polarity::Uncertain)
            }
            Maybe if !trailing && matches!(next, Some(At | Side)) => Some(Polarity::Uncertain),
            _ => continue,
        };
    }
    polarity
}
