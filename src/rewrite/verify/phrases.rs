//! Compares an edited sentence with the old one, phrase by phrase and word by word.

use std::ops::Range;

use super::{FREE_WORDS, Found, naming_words, stems};
use crate::domain::{Action, FindingType, Polarity};
use crate::report::excerpt::Excerpt;
use crate::report::mentions::Form;
use crate::report::parse::Parse;
use crate::report::phrases::{Link, has};
use crate::report::place::Source;
use crate::report::terms::Term;
use crate::report::vocabulary::Class::{self, *};
use crate::rewrite::site::{self, Site, is_glue, is_hedging, place_runs};
use crate::rewrite::{grammar, locate};

/// The unknown words that may go with a finding. More probably tell of something else.
const LOST_UNKNOWN_MAX_WORDS: usize = 3;

/// The words of substance among `terms`, in order.
fn substance<'a>(terms: impl IntoIterator<Item = &'a Term<'a>>) -> Vec<String> {
    let mut words = Vec::new();
    for term in terms.into_iter().filter(|term| !is_glue(term)) {
        match term.class {
            Class::Side => words.extend(stems(term.text).filter(|word| !word.starts_with("side"))),
            Number | Unit | Mark => words.push(term.text.to_lowercase()),
            _ => words.extend(stems(term.text).filter(|word| !FREE_WORDS.contains(&word.as_str()))),
        }
    }
    words
}

fn within(some: &[String], all: &[String]) -> bool {
    some.iter().all(|word| all.contains(word))
}

fn in_order(some: &[String], all: &[String]) -> bool {
    let mut all = all.iter();
    some.iter().all(|word| all.any(|other| other == word))
}

/// All that a sentence says of one phrase.
struct Reading<'a> {
    parse: &'a Parse<'a>,
    at: usize,
}

impl<'a> Reading<'a> {
    fn words(&self, terms: impl IntoIterator<Item = usize>) -> Vec<String> {
        substance(terms.into_iter().map(|at| &self.parse.terms[at]))
    }

    fn own(&self) -> Range<usize> {
        let phrase = &self.parse.phrases[self.at];
        match self.parse.scopes[self.at].list.start == self.at {
            true => phrase.noun(),
            false => phrase.start..phrase.predicate,
        }
    }

    /// The terms that it shares with its list.
    fn shared(&self) -> impl Iterator<Item = usize> {
        let (parse, at) = (self.parse, self.at);
        let lent = parse
            .lent_modifiers(at)
            .filter(|&at| !parse.terms[at].is_size());
        parse
            .lead(at)
            .chain(parse.said(at))
            .chain(lent)
            .chain(parse.lent_state(at))
    }

    fn all(&self) -> Vec<String> {
        self.words(self.own().chain(self.shared()))
    }

    /// The words that may be written out for it, since they were meant for it all along.
    fn understood(&self) -> Vec<String> {
        let (parse, mut words) = (self.parse, self.all());
        words.extend(self.words(parse.lent_modifiers(self.at)));
        if let Source::Before(lender) | Source::After(lender) | Source::Explained(lender) =
            parse.places[self.at].source
        {
            let lender = &parse.phrases[lender];
            words.extend(
                self.words(
                    place_runs(&parse.terms, lender.all(), lender.head)
                        .into_iter()
                        .flatten(),
                ),
            );
        }
        words.extend(
            parse.places[self.at]
                .side
                .map(|side| locate::name(side).to_owned()),
        );
        let head = &parse.terms[parse.phrases[self.at].head];
        words.extend(
            head.finding()
                .filter(|_| head.is_elliptic())
                .into_iter()
                .flat_map(|f| stems(f.label())),
        );
        if let Some(state) = parse.lent_state(self.at) {
            words.extend(
                self.words(
                    (0..state)
                        .rev()
                        .take_while(|&at| parse.terms[at].class == Degree),
                ),
            );
        }
        if parse.polarity(self.at) == Polarity::Uncertain {
            let lead = parse.lead(self.at).start..parse.phrases[self.at].body;
            words.push(site::hedge(&parse.terms[lead]).to_owned());
        }
        words
    }

    /// Whether it names several of a finding.
    fn is_plural(&self) -> bool {
        let head = &self.parse.terms[self.parse.phrases[self.at].head];
        head.class == Class::Finding && grammar::is_plural(head.text)
    }

    /// Denied, hedged or advised, which glue and word order decide.
    fn stance(&self) -> (Polarity, bool, usize) {
        let (parse, at) = (self.parse, self.at);
        let own = self.own().chain(parse.said(at)).map(|at| &parse.terms[at]);
        (
            parse.polarity(at),
            parse.scopes[at].silent,
            own.filter(|t| matches!(t.class, Deny | Not | Absent))
                .count(),
        )
    }
}

/// Whether every other phrase is still there, in order and with its own words.
pub fn hold(site: Site, action: Action, after: &[Excerpt], edited: Option<Found>) -> bool {
    let readings = after.iter().flat_map(|one| {
        (0..one.parse.phrases.len()).map(|at| Reading {
            parse: &one.parse,
            at,
        })
    });
    let is_edited = |r: &Reading| {
        edited.is_some_and(|(parse, m)| std::ptr::eq(parse, r.parse) && m.phrase == r.at)
    };
    let (mut own, mut others): (Vec<Reading>, Vec<Reading>) = readings.partition(is_edited);
    let mut next = 0;
    let described = site.list().end..site.sequel();
    let goes = |at: &usize| action == Action::Negate && described.contains(at);
    for at in (0..site.parse.phrases.len()).filter(|at| *at != site.at && !goes(at)) {
        let before = Reading {
            parse: site.parse,
            at,
        };
        match others[next..]
            .iter()
            .position(|after| survives(site, &before, after))
        {
            Some(found) => {
                next += found;
                others.remove(next);
            }
            None if before.all().is_empty()
                || at < site.at && site::is_preamble(site.parse, at) => {}
            None => return false,
        }
    }
    let before = Reading {
        parse: site.parse,
        at: site.at,
    };
    let edited = own.pop();
    match action {
        Action::Negate | Action::Assert => {
            let plain = match edited {
                Some(after) => is_plain(site, action, &before, &after),
                None => site.circumstance().is_empty(),
            };
            plain && remainder_holds(site, &before, &others)
        }
        _ => others.is_empty() && edited.is_some_and(|after| moved(site, action, &before, &after)),
    }
}

fn survives(site: Site, before: &Reading, after: &Reading) -> bool {
    let (parse, terms, at) = (site.parse, site.terms, before.at);
    let heir = parse.scopes[at].list.start == site.sequel() && site.has_heir();
    let promoted = heir && parse.phrases[site.sequel()].link == Link::Explains;
    let mate = site.list().contains(&at);
    let mut optional: Vec<usize> = Vec::new();
    if mate && site.owns_predicate_place() {
        optional.extend(
            place_runs(terms, site.said(), site.phrase.head)
                .into_iter()
                .flatten(),
        );
        optional.extend(site.said().filter(|&at| terms[at].class == Lies));
    }
    let needed = |&term: &usize| {
        let hedge = is_hedging(&terms[term]);
        !(optional.contains(&term)
            || heir && site::is_tie(&terms[term])
            || promoted && hedge && parse.lead(at).contains(&term)
            || mate && terms[term].is("either"))
    };
    let (mut allowed, words) = (before.understood(), after.all());
    if site.is_denied() && parse.mentions.iter().any(|m| m.claim.qualifiers.blanket) {
        allowed.push("otherwise".to_owned());
    }
    if mate && site.is_denied() {
        // A denial only grows narrower by the modifiers that opened its list.
        let opening = parse.phrases[site.list().start].modifiers();
        allowed.extend(
            before.words(opening.filter(|&at| matches!(terms[at].class, Other | Kind | Plain))),
        );
    }
    // "Mediastinal and cardiac contours" share a noun.
    if mate && grammar::is_adjective(&terms[parse.phrases[at].predicate - 1]) {
        allowed.extend(before.words(site.noun()).pop());
    }
    let link = |r: &Reading| r.parse.phrases[r.parse.scopes[r.at].list.start].link;
    let tied = |r: &Reading| {
        let first = &r.parse.phrases[r.parse.scopes[r.at].list.start];
        let link = r.parse.terms[first.link_terms()]
            .iter()
            .filter(|_| first.from > 0 || site.parse.scopes[0].list.end < site.at);
        Vec::from_iter(
            link.filter(|t| t.class == Except || t.class == With && !t.is("with"))
                .map(|t| t.text.to_lowercase()),
        )
    };
    before.stance() == after.stance()
        && before.is_plural() == after.is_plural()
        && (heir
            || tied(before) == tied(after)
                && (link(before) == Link::Explains) == (link(after) == Link::Explains))
        && in_order(&before.words(before.own().filter(needed)), &words)
        && within(&before.words(before.shared().filter(needed)), &words)
        && within(&words, &allowed)
}

/// Whether a new denial or statement has only the finding's name and place: no size, time or hedge.
fn is_plain(site: Site, action: Action, before: &Reading, after: &Reading) -> bool {
    let mut allowed = before.understood();
    allowed.extend(naming_words(site));

    let plain = |term: &Term| match term.class {
        Size | Number | Time | Change | Prior | Remains | Gone | Ended | Maybe | Modal
        | Suggests | Means | Degree | Other | Unknown | OtherView => false,
        Plain => !term.is_any(&[
            "definite",
            "definitive",
            "obvious",
            "appreciable",
            "convincing",
            "visible",
            "visualized",
        ]),
        State => term
            .state()
            .is_some_and(|state| !["large", "normal", "high_normal"].contains(&state)),
        Kind => {
            action == Action::Assert
                && !term.is_any(&["tension", "displaced", "suspicious", "worrisome"])
        }
        _ => true,
    };
    let circumstance = before.words(site.circumstance());
    let mut terms = after
        .own()
        .chain(after.shared())
        .map(|at| &after.parse.terms[at]);
    terms.all(|term| {
        plain(term) || !circumstance.is_empty() && within(&substance([term]), &circumstance)
    }) && (before.is_plural() || !after.is_plural() || site.mention.form != Form::Noun)
        && in_order(&circumstance, &after.all())
        && within(&after.all(), &allowed)
}

/// Whether the words that went with the claim were its own, and what is `left` of its phrase is
/// what had to stay.
fn remainder_holds(site: Site, before: &Reading, left: &[Reading]) -> bool {
    let terms = site.terms;
    let state = match site.mention.form {
        Form::State(state) => Some(state),
        _ => None,
    };
    let mut allowed = before.understood();
    if site.is_one_word() || site.claim.qualifiers.blanket {
        let word = state.unwrap_or(site.mention.term);
        let stays =
            |&at: &usize| site.claim.qualifiers.blanket || at != word && terms[at].class != Degree;
        allowed.push("otherwise".to_owned());
        let [after] = left else { return false };
        return within(
            &before.words(before.own().chain(before.shared()).filter(stays)),
            &after.all(),
        ) && within(&after.all(), &allowed);
    }
    let sole = site.list().len() == 1;
    let lost = || {
        before
            .own()
            .chain(site.lead().chain(site.said()).filter(move |_| sole))
    };
    let places: Vec<usize> = site.places().into_iter().flatten().collect();
    let unknown = lost()
        .filter(|at| terms[*at].class == Unknown && !terms[*at].is("xxxx") && !places.contains(at));
    let device = matches!(
        site.claim.finding.kind(),
        FindingType::Device | FindingType::TubeOrLine
    );
    let says_more = lost().any(|at| match terms[at].class {
        State => {
            Some(at) != state
                && terms[at].state().is_some_and(|s| {
                    ["clear", "intact", "sharp", "midline"].contains(&s) && !device
                        || s == "normal" && state.is_none()
                        || terms[at].is_state_noun() && site.is_denied()
                })
        }
        // "(With an effusion) is stable".
        Close => at + 1 < site.phrase.end && !has(&terms[site.phrase.all()], &[Open]),
        Advice | If | History => true,
        _ => false,
    });
    allowed.extend(stems("mediastinal mediastinum"));
    let mediastinum = |after: &Reading| {
        let (words, state) = (after.all(), before.words(state));
        words.iter().any(|word| word.starts_with("mediastin"))
            && within(&state, &words)
            && within(&words, &allowed)
            && after.stance() == before.stance()
    };
    let shared = site.terms[site.mention.term]
        .text
        .to_ascii_lowercase()
        .contains("mediastin");
    !says_more
        && site.is_separable()
        && unknown.count() <= LOST_UNKNOWN_MAX_WORDS
        && (left.is_empty() || shared && left.len() == 1 && mediastinum(&left[0]))
}

/// Whether a claim has all the words that it had, but for those of its place.
fn moved(site: Site, action: Action, before: &Reading, after: &Reading) -> bool {
    let terms = site.terms;
    let said = place_runs(terms, site.said(), site.phrase.head);
    let lead = place_runs(terms, site.lead(), site.phrase.head);
    let places: Vec<usize> = site
        .places()
        .into_iter()
        .chain(said)
        .chain(lead)
        .flatten()
        .collect();
    // A noun straight after a place is a part of it that the reader does not know.
    let torn = |&at: &usize| {
        at > site.phrase.head
            && at + 1 < site.phrase.end
            && !places.contains(&(at + 1))
            && terms[at + 1].is_noun()
            && !terms[at + 1].is("xxxx")
    };
    // A run-on clause about something normal has a place of its own.
    let runs_on = terms[site.phrase.all()]
        .iter()
        .any(|t| matches!(t.state(), Some("normal" | "clear")));
    // In "the heart border is obscured by collapse", the part is the subject and not a place.
    let mut opening = terms[site.phrase.start..site.phrase.head].iter();
    let acted_on = opening.any(|t| t.class == Part) && opening.any(|t| t.is("by"));
    // "Decrease in right middle and right lower lobe opacity": half of the place is in the phrase before.
    let parted = site.phrase.link == Link::And
        && site.at > 0
        && !has(
            &terms[site.parse.phrases[site.at - 1].all()],
            &[Finding, State],
        )
        && terms[site.phrase.from - 1]
            .is_any(&["upper", "mid", "middle", "lower", "left", "right"]);
    if action == Action::DropLocation
        && !site.is_anchored()
        && (runs_on || acted_on || parted || places.iter().any(torn))
    {
        return false;
    }
    let sided = |term: &Term| term.side().is_some();
    let apart = site.parse.phrases.len() > 1 && after.parse.phrases.len() == 1;
    let stays = |&at: &usize| {
        let term = &terms[at];
        let hedge = is_hedging(term) && at < site.phrase.body;
        let placing = places.contains(&at) && at != site.mention.term
            || term.class == Lies && !term.is_any(&["measures", "measure"]);
        !(sided(term)
            || action == Action::DropLocation && placing
            || apart && (hedge || site::is_tie(term)))
    };
    let new = after
        .own()
        .chain(after.shared())
        .map(|at| &after.parse.terms[at]);
    let new = Vec::from_iter(new);
    let tail = &after.parse.terms
        [after.parse.phrases[after.at].head + 1..after.parse.phrases[after.at].end];
    let placed = match action {
        Action::SwapSide => {
            new.iter().filter(|t| sided(t)).count()
                >= terms[site.phrase.all()].iter().filter(|t| sided(t)).count()
        }
        _ => site.is_anchored() || !tail.iter().any(Term::is_place),
    };
    let words = substance(new.into_iter().filter(|term| !sided(term)));
    placed
        && before.stance() == after.stance()
        && before.is_plural() == after.is_plural()
        && in_order(&before.words(before.own().filter(stays)), &words)
        && within(&before.words(before.shared().filter(stays)), &words)
        && within(&words, &before.understood())
}
