//! The claim to be edited, and the words of its sentence that belong to it.

use std::ops::Range;

use crate::domain::{Action, Claim, Finding, Polarity, Region};
use crate::report::excerpt::Excerpt;
use crate::report::mentions::{Form, Mention};
use crate::report::parse::Parse;
use crate::report::phrases::{Link, Phrase, has, is_adverbial};
use crate::report::place::{Place, Source};
use crate::report::terms::Term;
use crate::report::vocabulary::Class::*;

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub excerpt: &'a Excerpt<'a>,
    pub parse: &'a Parse<'a>,
    pub terms: &'a [Term<'a>],
    pub mention: &'a Mention,
    pub claim: &'a Claim,
    /// The index of its phrase.
    pub at: usize,
    pub phrase: &'a Phrase,
}

/// Whether `other` cannot stay as it is once `action` is done to `target`: the nodule of a "nodular
/// opacity", and the place of what an opacity is said to represent.
pub fn follows(parse: &Parse, target: &Mention, other: &Mention, action: Action) -> bool {
    let moves = matches!(action, Action::SwapSide | Action::DropLocation);
    let (ours, theirs) = (&target.claim, &other.claim);
    if std::ptr::eq(target, other) || !super::fits(theirs, action) {
        false
    } else if other.phrase == target.phrase {
        moves || target.form == Form::Noun && !theirs.qualifiers.blanket
    } else {
        let source = parse.places[other.phrase].source;
        moves && source == Source::Explained(target.phrase) && theirs.side == ours.side
    }
}

/// Whether a term only holds a sentence together, and says nothing about a finding.
pub fn is_glue(term: &Term) -> bool {
    let joins = matches!(
        term.class,
        Comma | And | Or | With | Break | Open | Close | Colon | Which
    );
    let frames = matches!(
        term.class,
        Article | Copula | There | Seen | Shows | Study | Aside
    );
    joins || frames || term.is("of") || matches!(term.class, Deny | Not | Absent | Evidence)
}

/// Whether a word ties a phrase to the one before it, and is lost with that one.
pub fn is_tie(term: &Term) -> bool {
    term.is_any(&[
        "associated",
        "adjacent",
        "underlying",
        "accompanying",
        "concomitant",
        "superimposed",
        "overlying",
        "surrounding",
        "resultant",
        "secondary",
        "additional",
    ])
}

/// Whether a term may be part of "most likely due to" and the like. A removed word there most often was.
pub fn is_hedging(term: &Term) -> bool {
    matches!(term.class, Maybe | Modal | Suggests | Means | Degree | Of) || term.is("xxxx")
}

/// The word that carries a lead's doubt once its verb is gone.
pub fn hedge(lead: &[Term]) -> &'static str {
    let strong = [
        "likely",
        "most likely",
        "more likely",
        "probable",
        "probably",
        "favored",
        "favored to",
        "favoured",
        "favor",
        "presumed",
        "presumably",
    ];
    match lead.iter().any(|term| term.is_any(&strong)) {
        true => "probable",
        false => "possible",
    }
}

/// Whether a phrase only prepares the next: "lungs without effusion", "since yesterday, …".
pub fn is_preamble(parse: &Parse, at: usize) -> bool {
    let own = &parse.terms[parse.phrases[at].all()];
    let whole = |t: &Term| is_glue(t) || t.is("chest") || t.part().is_some_and(|part| part.whole);
    let next = parse.phrases.get(at + 1);
    let subject = own.iter().all(whole)
        && !has(own, &[Deny, Not])
        && next.is_some_and(|next| next.link == Link::With);
    subject || at == 0 && parse.phrases.len() == 2 && is_adverbial(own)
}

/// Whether a word opens a clause that cannot stand alone.
pub fn is_subordinator(term: &Term) -> bool {
    matches!(term.class, Except | With)
        || term.is_any(&[
            "although", "though", "while", "whereas", "because", "despite",
        ])
}

/// Whether a phrase says something that needs no other phrase to be understood.
fn stands(parse: &Parse, at: usize) -> bool {
    let (terms, phrase) = (&parse.terms, &parse.phrases[at]);
    let own = &terms[phrase.all()];
    let points_back = own
        .iter()
        .any(|t| t.class == Pronoun || t.is_any(&["its", "their"]))
        || own.len() > 1 && own[0].is("the") && own[1].is("appearance");
    let claims = parse.mentions.iter().any(|mention| mention.phrase == at);
    let said = own.iter().chain(terms[parse.said(at)].iter());
    let described = said
        .clone()
        .any(|t| matches!(t.class, State | Time | Remains | Deny | Not))
        || parse.lent_state(at).is_some();
    let thing = has(own, &[Part, Summary]) && described
        || has(own, &[Study, Unknown]) && has(&terms[phrase.said()], &[State])
        || has(own, &[Study]) && has(own, &[State]);
    let unknown = terms[phrase.head].class == Unknown
        && !terms[phrase.head].is("xxxx")
        && !has(&terms[phrase.link_terms()], &[Which]);
    let listed = unknown && phrase.link != Link::Comma && phrase.link != Link::Explains;
    let subjectless = own[0].is_verb() && !claims;
    !points_back
        && !subjectless
        && (claims
            || thing
            || listed
            || parse.scopes[at].silent
            || parse.polarity(at) == Polarity::Absent)
}

/// The stretches of `range` that give a place, each with its preposition.
pub fn place_runs(terms: &[Term], range: Range<usize>, head: usize) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut at = range.start;
    while at < range.end {
        let limit = if at < head {
            head.min(range.end)
        } else {
            range.end
        };
        let opens = terms[at].class == At || terms[at].is("of") && at > head;
        if at == head || !opens && !terms[at].is_place() {
            at += 1;
            continue;
        }
        let mut end = at + 1;
        for next in at + 1..limit {
            let term = &terms[next];
            let unfinished = matches!(terms[next - 1].class, Side | Article | Position)
                || super::grammar::is_adjective(&terms[next - 1]);
            match term.class {
                Side | Part | Position => end = next + 1,
                Unknown | Aspect | Feature if opens && unfinished => end = next + 1,
                And | Or | Comma | Article | At | Degree | Aside => {}
                Unknown | Number | Kind | Plain if opens => {}
                Of if term.is_any(&["of", "to", "than"]) => {}
                _ => break,
            }
        }
        // "The lungs show" names a subject, not a place.
        let subject = !opens
            && terms[at..end]
                .iter()
                .all(|t| t.part().is_some_and(|part| part.whole))
            && terms
                .get(end)
                .is_some_and(|t| t.is_verb() || t.class == Shows);
        if terms[at..end].iter().any(Term::is_place) && !subject {
            let lead_in = |t: &Term| {
                matches!(t.class, Degree | Comma)
                    || t.is_any(&[
                        "located",
                        "centered",
                        "situated",
                        "lying",
                        "pronounced",
                        "prominent",
                        "notably",
                        "worse",
                        "larger",
                        "smaller",
                    ])
            };
            let floor = if at > head { head + 1 } else { at };
            let before = (floor.max(range.start)..at).rev();
            let start = before.take_while(|&t| lead_in(&terms[t])).last();
            runs.push(start.unwrap_or(at)..end);
            at = end;
        } else {
            at += 1;
        }
    }
    runs
}

impl<'a> Site<'a> {
    pub fn new(excerpt: &'a Excerpt<'a>, mention: usize) -> Self {
        let parse = &excerpt.parse;
        let mention = &parse.mentions[mention];
        Self {
            excerpt,
            parse,
            terms: &parse.terms,
            mention,
            claim: &mention.claim,
            at: mention.phrase,
            phrase: &parse.phrases[mention.phrase],
        }
    }

    pub fn list(&self) -> Range<usize> {
        self.parse.scopes[self.at].list.clone()
    }

    pub fn lead(&self) -> Range<usize> {
        self.parse.lead(self.at)
    }

    pub fn said(&self) -> Range<usize> {
        self.parse.said(self.at)
    }

    /// The link that ties its list to what comes before.
    pub fn link(&self) -> Link {
        self.parse.phrases[self.list().start].link
    }

    /// The first phrase after its list and after those that only describe it: "with smooth
    /// margins", "which may be an artifact".
    pub fn sequel(&self) -> usize {
        let (parse, terms, end) = (self.parse, self.terms, self.list().end);
        let describes = |&at: &usize| {
            let list = parse.scopes[at].list.clone();
            let (link, own) = (
                parse.phrases[list.start].link,
                &terms[parse.phrases[at].all()],
            );
            let silent =
                parse.scopes[at].silent || parse.mentions.iter().any(|m| list.contains(&m.phrase));
            let opening = &terms[parse.phrases[list.start].all()];
            let featured = has(own, &[Feature])
                || has(opening, &[Feature]) && has(own, &[Part]) && !has(own, &[State]);
            let wordless = own
                .iter()
                .all(|t| !t.is_noun() || t.class == Study || t.is("xxxx"));
            let feature = matches!(link, Link::With | Link::Comma)
                && (featured || wordless && has(own, &[Prior]));
            !silent
                && (link == Link::Explains || feature)
                && !own.iter().any(|t| t.state() == Some("normal"))
        };
        match self.list().len() == 1 && !self.is_denied() && !self.is_one_word() {
            true => end + (end..parse.phrases.len()).take_while(describes).count(),
            false => end,
        }
    }

    /// The phrase after it, if that hangs on its list.
    pub fn dependent(&self) -> Option<&'a Phrase> {
        let next = self.parse.phrases.get(self.sequel())?;
        matches!(next.link, Link::With | Link::Explains).then_some(next)
    }

    /// Whether the next phrase can take over from it: it is the last of its list, and any words
    /// after it are its own.
    pub fn has_heir(&self) -> bool {
        let explained = self
            .dependent()
            .is_some_and(|next| next.link == Link::Explains);
        let closes = self.at + 1 == self.list().end
            && self.phrase.link == Link::And
            && self.said().is_empty();
        self.list().len() == 1 || explained && closes && !self.is_denied()
    }

    /// Whether the phrases beside it still make sense without it.
    pub fn is_separable(&self) -> bool {
        let (parse, list) = (self.parse, self.list());
        let next = if self.at + 1 < list.end {
            self.at + 1
        } else {
            self.sequel()
        };
        let followed = next == parse.phrases.len()
            || stands(parse, next)
            || self.claim.finding == Finding::CARDIOMEGALY && next < list.end;
        // "Mixed interstitial and alveolar infiltrate", "at the junction of the middle and outer thirds".
        let torn_before = self.at > 0
            && self.terms[parse.phrases[self.at - 1].end - 1].is_modifier()
            && !stands(parse, self.at - 1)
            && self.at > list.start
            && self.mention.form == Form::Noun;
        let torn_list = next >= list.end
            && parse
                .scopes
                .get(next)
                .is_some_and(|scope| scope.list.start < next);
        let torn_after = next < parse.phrases.len()
            && parse.phrases[next].link == Link::And
            && has(&self.terms[self.phrase.head..self.phrase.end], &[At, Of])
            && self.terms[parse.phrases[next].body].is_place()
            && !parse.mentions.iter().any(|m| m.phrase == next)
            && parse.phrases[next].said().is_empty();
        // "An element of atelectasis and edema" may or may not share its opening.
        let places = self.places();
        let governs = |at: usize| {
            matches!(self.terms[at].class, Of | At)
                && !places.iter().any(|run| run.contains(&at))
                && !is_tie(&self.terms[at])
                && !self.terms[at].is("to")
        };
        let head = &self.terms[self.phrase.head];
        let shares = self.at + 1 < list.end
            && self.mention.form == Form::Noun
            && ((self.noun().start..self.phrase.head).any(governs)
                || head.is_elliptic() && !self.is_denied());
        (followed || self.is_denied() && next < list.end)
            && !torn_before
            && !torn_after
            && !torn_list
            && !shares
    }

    /// The words that tell when it was looked for: "after thoracentesis".
    pub fn circumstance(&self) -> Range<usize> {
        let opens =
            |&at: &usize| self.terms[at].is_any(&["after", "following", "status post", "s/p"]);
        let start = (self.phrase.head..self.phrase.end).find(opens);
        start.unwrap_or(self.phrase.end)..self.phrase.end
    }

    /// Its phrase's words, without any opening that belongs to the whole sentence ("Also, …").
    pub fn noun(&self) -> Range<usize> {
        let opening = self.terms[self.phrase.body].class == At;
        let comma = self
            .phrase
            .modifiers()
            .find(|&at| self.terms[at].class == Comma);
        let opened = comma.filter(|&comma| {
            let words = &self.terms[self.phrase.body..comma];
            words.iter().all(|t| matches!(t.class, Aside | Otherwise))
                || opening && !words.iter().any(Term::is_place)
        });
        opened.map_or(self.phrase.body, |comma| comma + 1)..self.phrase.predicate
    }

    /// The stretches that give its phrase a place, before and after the noun.
    pub fn places(&self) -> Vec<Range<usize>> {
        place_runs(self.terms, self.phrase.all(), self.phrase.head)
    }

    /// Whether the other claims of the sentence all go with it when it is negated.
    pub fn is_alone(&self) -> bool {
        self.parse.mentions.iter().all(|other| {
            std::ptr::eq(other, self.mention)
                || other.claim.qualifiers.blanket
                || follows(self.parse, self.mention, other, Action::Negate)
        })
    }

    /// Whether its phrase says more than this claim, and so outlives it: "nodular opacity" for the
    /// nodule, "tortuous calcified aorta" for either.
    pub fn is_one_word(&self) -> bool {
        let shows = |state: &str| {
            self.terms[self.mention.term]
                .part()
                .and_then(|part| part.shows.get(state))
                == Some(&self.claim.finding)
        };
        let states = self.terms[self.phrase.all()].iter().filter_map(Term::state);
        let mixed = states.clone().count() > 1 && !states.clone().all(shows);
        let mates = self.parse.mentions.iter().filter(|m| m.phrase == self.at);
        match self.mention.form {
            Form::Noun => false,
            Form::Implied => {
                self.terms[self.phrase.head].class == Finding
                    || has(&self.terms[self.phrase.all()], &[State])
                    || mates.count() > 1
            }
            Form::State(_) => {
                let other = |m: &&Mention| m.claim.finding != self.claim.finding;
                self.terms[self.phrase.head].class == Finding
                    || mixed && self.claim.finding != Finding::CARDIOMEGALY
                    || mates.filter(other).count() > 0
            }
        }
    }

    /// Whether the part that it lies in is part of its name: "clavicle fracture", "elevated
    /// hemidiaphragm". Only its side can be dropped.
    pub fn is_anchored(&self) -> bool {
        let zones = [
            Region::RightLung,
            Region::RightUpperLungZone,
            Region::RightLowerLungZone,
        ];
        let pulmonary = self
            .claim
            .finding
            .entry()
            .regions
            .iter()
            .any(|r| zones.contains(r));
        let is_lung = |term: &Term| term.part().is_some_and(|part| part.lung && !part.whole);
        let lung = |run: &Range<usize>| self.terms[run.clone()].iter().any(is_lung);
        match self.mention.form {
            Form::State(_) => !is_lung(&self.terms[self.mention.term]),
            _ => self.claim.side.is_some() && !pulmonary && !self.places().iter().any(lung),
        }
    }

    /// Whether the next phrase of its list takes its place from this one's modifiers.
    pub fn lends_forward(&self) -> bool {
        self.at + 1 < self.list().end
            && matches!(self.parse.places[self.at + 1].source, Source::Before(lender) if lender <= self.at)
    }

    /// Whether the last phrase of its list takes its place from this one's ending.
    pub fn lends_back(&self) -> bool {
        self.at > self.list().start
            && self.parse.places[self.at - 1].source == Source::After(self.at)
    }

    /// Whether the predicate of its list gives a place that is this phrase's alone.
    pub fn owns_predicate_place(&self) -> bool {
        self.at + 1 == self.list().end
            && !self.lends_back()
            && Place::of(&self.terms[self.said()], None).is_given()
    }

    pub fn is_denied(&self) -> bool {
        self.claim.polarity == Polarity::Absent
    }
}
