//! Phrases to claims.

use super::parse::{Parse, READ_MAX_TERMS};
use super::phrases::{Link, has};
use super::place::{Regions, Source, add_region};
use super::terms::Term;
use super::vocabulary::{Class, Part};
use crate::domain::{Claim, Extent, Finding, FindingType, Polarity, Qualifiers, Region};

/// How a claim is worded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// "Cardiomegaly".
    Noun,
    /// "The heart is enlarged", with the index of the state's term.
    State(usize),
    /// "Nodular opacity", or "hydropneumothorax" for a pneumothorax.
    Implied,
}

/// A claim and the words that make it.
#[derive(Debug, Clone)]
pub struct Mention {
    pub claim: Claim,
    pub phrase: usize,
    /// The index of its noun, its part or its adjective.
    pub term: usize,
    pub form: Form,
}

pub fn read(parse: &Parse) -> Vec<Mention> {
    let terms = &parse.terms;
    let fronted = terms
        .iter()
        .take_while(|t| t.class != Class::Comma && t.class != Class::Finding);
    let sentence = Qualifiers {
        other_view: (0..parse.phrases.len()).any(|at| {
            let own = &terms[parse.phrases[at].all()];
            // "Better assessed by CT" is advice; "seen on CT" is not.
            !parse.scopes[at].silent && has(own, &[Class::OtherView])
        }),
        limited: has(terms, &[Class::Except]),
        comparison: has(terms, &[Class::Prior])
            || fronted
                .take(1)
                .any(|t| t.text.to_ascii_lowercase().contains("compar") || t.is("since")),
        ..Qualifiers::default()
    };
    let mut mentions = Vec::new();
    for at in (0..parse.phrases.len()).filter(|&at| !parse.scopes[at].silent) {
        let reader = Reader::new(parse, at, sentence);
        let first = mentions.len();
        reader.noun(&mut mentions);
        reader.states(&mut mentions, first);
    }
    mentions
}

/// Reads one phrase.
struct Reader<'p, 'a> {
    parse: &'p Parse<'a>,
    at: usize,
    /// The phrase's terms after its lead, then its list's predicate.
    own: Vec<usize>,
    polarity: Polarity,
    sentence: Qualifiers,
}

impl<'p, 'a> Reader<'p, 'a> {
    fn new(parse: &'p Parse<'a>, at: usize, sentence: Qualifiers) -> Self {
        let (phrase, said) = (&parse.phrases[at], parse.said(at));
        let said = said.start..said.end.min(said.start + READ_MAX_TERMS);
        let noun = phrase.body.max(phrase.head.saturating_sub(READ_MAX_TERMS))..phrase.predicate;
        Self {
            parse,
            at,
            own: noun.take(2 * READ_MAX_TERMS).chain(said).collect(),
            polarity: parse.polarity(at),
            sentence,
        }
    }

    fn own(&self) -> impl Iterator<Item = &'p Term<'a>> {
        self.own.iter().map(|&at| &self.parse.terms[at])
    }

    fn noun(&self, mentions: &mut Vec<Mention>) {
        let (terms, phrase) = (&self.parse.terms, &self.parse.phrases[self.at]);
        let head = &terms[phrase.head];
        if let (Class::Finding, Some(finding)) = (head.class, head.finding()) {
            let finding = self.meant(finding);
            mentions.push(self.mention(finding, self.polarity, phrase.head, Form::Noun));
            if finding.entry().claims_parents && self.polarity != Polarity::Absent {
                for parent in Finding::all().filter(|&f| f != finding && finding.is_a(f)) {
                    mentions.push(self.mention(parent, self.polarity, phrase.head, Form::Implied));
                }
            }
        }
        for &at in &self.own {
            let (term, Some(finding)) = (&terms[at], terms[at].finding()) else {
                continue;
            };
            let not = terms[..at].iter().rev().find(|t| t.class != Class::Degree);
            let polarity = match (term.class, self.polarity) {
                _ if head.class == Class::Finding && head.finding() == Some(finding) => continue,
                _ if self.meant(finding) != finding => continue,
                (Class::Adjective, _) if not.is_some_and(|t| t.class == Class::Not) => {
                    Polarity::Absent
                }
                (Class::Adjective, Polarity::Present)
                    if has(
                        &terms[at.saturating_sub(2)..at],
                        &[Class::Modal, Class::Maybe],
                    ) =>
                {
                    Polarity::Uncertain
                }
                (Class::Adjective, polarity) => polarity,
                (Class::Hint, Polarity::Absent) => continue,
                (Class::Hint, _) if self.is_accounted_for() => continue,
                (Class::Hint, _) => Polarity::Uncertain,
                _ => continue,
            };
            mentions.push(self.mention(finding, polarity, at, Form::Implied));
        }
    }

    /// What the name of `finding` means in this phrase.
    fn meant(&self, finding: Finding) -> Finding {
        let (terms, phrases) = (&self.parse.terms, &self.parse.phrases);
        let elsewhere = match finding {
            Finding::ATELECTASIS => {
                let spine = |t: &Term| t.part().is_some_and(|part| part.regions == [Region::Spine]);
                terms[phrases[self.at].head].is("collapse") && self.own().any(spine)
            }
            Finding::FRACTURE => {
                let object = phrases
                    .get(self.at + 1)
                    .filter(|next| terms[next.start].is("of"));
                let device = |t: &Term| {
                    t.is_any(&["wire", "wires", "screw", "screws", "lead", "catheter"])
                        || t.finding().is_some_and(|f| {
                            matches!(f.kind(), FindingType::Device | FindingType::TubeOrLine)
                        })
                };
                let noun = terms[phrases[self.at].noun()]
                    .iter()
                    .take_while(|t| t.class != Class::At);
                noun.chain(object.map(|next| &terms[next.head])).any(device)
            }
            _ => self.is_outside(),
        };
        if elsewhere {
            finding.outside()
        } else {
            finding
        }
    }

    /// Whether "nodular" only tells a shape, of a mere density or of something given another cause.
    fn is_accounted_for(&self) -> bool {
        let (terms, phrases) = (&self.parse.terms, &self.parse.phrases);
        let explained = phrases.get(self.at + 1).is_some_and(|next| {
            next.link == Link::Explains && terms[next.head].class == Class::Finding
        });
        explained || terms[phrases[self.at].head].is_any(&["density", "densities", "infiltrate"])
    }

    /// "Breast mass" and "edema of the neck", but not "nodule over the breast".
    fn is_outside(&self) -> bool {
        let head = &self.parse.terms[self.parse.phrases[self.at].head];
        let (mut inside, mut outside, mut over) = (false, false, false);
        let lead = &self.parse.terms[self.parse.lead(self.at)];
        let subject = lead
            .iter()
            .take(READ_MAX_TERMS)
            .filter(|t| t.class == Class::Part && lead[0].class != Class::At);
        for term in subject.chain(self.own()) {
            if matches!(term.class, Class::At | Class::Lies) {
                over = !term.is_any(&["in", "within", "throughout", "involving", "at", "lies"])
                    && !term.is("along")
                    || term.is("along") && head.finding() != Some(Finding::EMPHYSEMA);
                over &= head.finding() != Some(Finding::EMPHYSEMA);
            }
            // "Soft tissue density" tells what it is like, not where it is.
            let texture = term.is("soft tissue")
                && head
                    .finding()
                    .is_some_and(|f| f.is_a(Finding::OPACITY) && f != Finding::EDEMA);
            let part = term.part();
            outside |= !over && !texture && part.is_some_and(|part| part.outside);
            inside |= term.is_any(&["pulmonary", "pleural"])
                || part.is_some_and(|part| !part.outside && !part.regions.is_empty());
        }
        let named = head.text.len() > 8
            && ["pulmonar", "pleural "]
                .iter()
                .any(|p| head.text.as_bytes()[..8].eq_ignore_ascii_case(p.as_bytes()));
        outside && !inside && !named
    }

    /// Reads "the heart is enlarged" and the like. The phrase's mentions begin at `first`.
    fn states(&self, mentions: &mut Vec<Mention>, first: usize) {
        let terms = &self.parse.terms;
        let own = self
            .own
            .iter()
            .copied()
            .filter(|&at| terms[at].class == Class::State);
        let mut states: Vec<usize> = own.collect();
        if states.is_empty() {
            states.extend(self.parse.lent_state(self.at));
        }
        for state in states {
            for (term, part) in self.bearers(state) {
                for (finding, polarity, blanket) in self.meanings(part, state) {
                    let mut mention = self.mention(finding, polarity, term, Form::State(state));
                    mention.claim.qualifiers.blanket = blanket;
                    let same = |m: &&mut Mention| m.claim.finding == finding;
                    match mentions[first..].iter_mut().find(same) {
                        None => mentions.push(mention),
                        Some(old) if old.claim.polarity == polarity => {}
                        Some(old) if [old.claim.polarity, polarity].contains(&Polarity::Absent) => {
                            old.claim.polarity = Polarity::Uncertain;
                        }
                        Some(old) if polarity == Polarity::Present => *old = mention,
                        Some(_) => {}
                    }
                }
            }
        }
    }

    /// The parts that the state at `state` is said of.
    fn bearers(&self, state: usize) -> Vec<(usize, &'static Part)> {
        let (terms, phrase) = (&self.parse.terms, &self.parse.phrases[self.at]);
        let part = |at: usize| Some((at, terms[at].part()?));
        let attributive = state > 0
            && terms[state - 1].class == Class::Article
            && terms.get(state + 1).is_some_and(|t| t.class == Class::Part);
        if attributive && phrase.said().contains(&state) {
            return Vec::from_iter(part(state + 1));
        }
        if phrase.noun().contains(&state) {
            let within = |t: &Term| {
                t.is_modifier()
                    || t.is("of")
                    || matches!(
                        t.class,
                        Class::And | Class::Comma | Class::Or | Class::Aspect
                    )
            };
            let run = (state + 1..phrase.predicate)
                .take(READ_MAX_TERMS)
                .take_while(|&at| within(&terms[at]));
            let run = state + 1..run.last().unwrap_or(state) + 1;
            if run.end < phrase.end
                && terms[run.end].class == Class::Finding
                && !terms[state].is_state_noun()
            {
                return Vec::new();
            }
            let parts: Vec<_> = run.filter_map(part).collect();
            if !parts.is_empty() {
                return parts;
            }
        }
        if terms[phrase.head].class == Class::Finding
            && (phrase.head < state || state < phrase.body)
        {
            return Vec::new();
        }
        let subject = phrase
            .noun()
            .take(READ_MAX_TERMS)
            .take_while(|&at| terms[at].class != Class::At);
        subject.filter_map(part).collect()
    }

    /// What a state says of a part: findings, their polarity, and whether they go unnamed.
    fn meanings(&self, part: &'static Part, state: usize) -> Vec<(Finding, Polarity, bool)> {
        let terms = &self.parse.terms;
        let name = terms[state].state().unwrap_or_default();
        let before = terms[..state].iter().rev().take(6);
        let before = before.take_while(|t| {
            !t.is_noun() && !matches!(t.class, Class::Comma | Class::Break | Class::And)
        });
        let before: Vec<Class> = before.map(|t| t.class).collect();
        let denied = self.polarity == Polarity::Absent
            || before.iter().any(|c| matches!(c, Class::Not | Class::Deny));
        let hedged = self.polarity == Polarity::Uncertain
            || before
                .iter()
                .any(|c| matches!(c, Class::Maybe | Class::Modal));
        // "Normal in contour" says nothing of size.
        let shape_only = terms.get(state + 1).is_some_and(|t| t.is("in"))
            && terms
                .get(state + 2)
                .is_some_and(|t| t.class == Class::Aspect && !t.is("appearance"))
            && !self.own().any(|t| t.is("size"));
        let one = |finding: &Finding, polarity| vec![(*finding, polarity, false)];
        match (
            part.shows.get(name),
            part.suggests.get(name),
            part.denies.get(name),
        ) {
            (Some(finding), ..) | (_, Some(finding), _) if denied => one(finding, Polarity::Absent),
            (Some(finding), ..) if !hedged => one(finding, Polarity::Present),
            (Some(finding), ..) | (_, Some(finding), _) => one(finding, Polarity::Uncertain),
            _ if denied || shape_only => Vec::new(),
            (.., Some(finding)) => one(finding, Polarity::Absent),
            _ => {
                let denied = part.blanket.get(name).into_iter().flatten();
                denied
                    .map(|&finding| (finding, Polarity::Absent, true))
                    .collect()
            }
        }
    }

    fn mention(&self, finding: Finding, polarity: Polarity, term: usize, form: Form) -> Mention {
        let (terms, place) = (&self.parse.terms, &self.parse.places[self.at]);
        let entry = finding.entry();
        let midline = entry.extent == Extent::Midline;
        let borrowed = place.source != Source::Own
            && entry.extent != Extent::Local
            && place.source != Source::Setting;
        let (side, mut regions) = match midline || borrowed {
            true => (None, Regions::new()),
            false => (place.side, place.regions.clone()),
        };
        // The hilum of "enlarged hilum" is its name, not its place.
        let bearer =
            matches!(form, Form::State(_)) && !terms[term].part().is_some_and(|part| part.lung);
        let zoned = place.zoned && !regions.is_empty() && !bearer;
        if regions.is_empty() && (side.is_some() || midline) {
            for &region in &entry.regions {
                add_region(&mut regions, region, side);
            }
        }
        let mut span = terms[term].span.clone();
        if let Form::State(state) = form
            && self.parse.phrases[self.at].all().contains(&state)
        {
            span = span.start.min(terms[state].span.start)..span.end.max(terms[state].span.end);
        }
        let lead = &terms[self.parse.lead(self.at)];
        let lead = &lead[lead.len().saturating_sub(READ_MAX_TERMS)..];
        let compares = |t: &Term| t.is_comparison() || t.is("no longer");
        let qualifiers = Qualifiers {
            other_view: self.sentence.other_view,
            limited: match polarity {
                Polarity::Absent => {
                    self.sentence.limited
                        || zoned && form == Form::Noun
                        || self.is_limited(lead, term, form)
                }
                _ => {
                    form == Form::Implied
                        || self
                            .own()
                            .any(|t| t.class == Class::Hint || t.state() == Some("borderline"))
                }
            },
            comparison: self.sentence.comparison
                || terms[self.parse.phrases[self.at].lead()]
                    .iter()
                    .any(compares)
                || self.own().chain(lead).chain(self.lent()).any(compares)
                || self.explains_comparison(),
            blanket: false,
            zoned,
            caveat: None,
        };
        Mention {
            claim: Claim {
                finding,
                polarity,
                side,
                regions,
                qualifiers,
                span,
                sentence: 0,
            },
            phrase: self.at,
            term,
            form,
        }
    }

    /// The modifiers of the list's first phrase that may be meant for this one too.
    fn lent(&self) -> impl Iterator<Item = &'p Term<'a>> {
        let parse = self.parse;
        parse.lent_modifiers(self.at).map(|at| &parse.terms[at])
    }

    fn explains_comparison(&self) -> bool {
        let Source::Explained(owner) = self.parse.places[self.at].source else {
            return false;
        };
        let owner = self.parse.terms[self.parse.phrases[owner].all()].iter();
        owner.take(READ_MAX_TERMS).any(Term::is_comparison)
    }

    /// Whether any word narrows the denial. Only words known to leave it whole do not.
    fn is_limited(&self, lead: &[Term], term: usize, form: Form) -> bool {
        use Class::*;
        let (terms, phrases) = (&self.parse.terms, &self.parse.phrases);
        let narrows = |&at: &usize| match terms[at].class {
            _ if at == term => false,
            State => !matches!(form, Form::State(_)) || terms[at].state() == Some("high_normal"),
            Degree => terms[at - usize::from(at > 0)].class == Not,
            Part => {
                form == Form::Noun
                    && !terms[at].part().is_some_and(|part| part.whole)
                    && !terms[at].is_any(&["chest", "rib", "thorax"])
            }
            Size | Time | Other | Kind | Unknown | Position | Number | Change | Hint
            | Adjective | Gone | Remains | Otherwise | Partly | Maybe | Modal | Prior => true,
            Of => terms[at].is_any(&["given", "allowing for", "accounting for", "considering"]),
            _ => terms[at].is("no longer"),
        };
        let cue = lead
            .iter()
            .position(|t| matches!(t.class, Deny | Not))
            .unwrap_or(0);
        let phrase = &phrases[self.at];
        // "No opacity to suggest pneumonia" denies only opacity of that kind.
        let next = phrases
            .get(self.at + 1)
            .zip(self.parse.scopes.get(self.at + 1));
        let narrowed = next.is_some_and(|(next, scope)| {
            matches!(next.link, Link::Explains | Link::With)
                && scope.polarity == Polarity::Absent
                && !has(&terms[next.lead()], &[Deny])
        });
        // "Scarring rather than effusion" tells what one shadow is.
        let contrasts = ["rather than", "instead of", "as opposed to"];
        let contrasted = matches!(lead, [only] if only.class == Not || only.is_any(&contrasts));
        // "No effusion, but a small one cannot be excluded"
        let reserved = phrases
            .get(self.parse.scopes[self.at].list.end)
            .is_some_and(|next| {
                let turns =
                    |t: &Term| t.is_any(&["but", "although", "though", "however", "yet", "so"]);
                terms[next.link_terms()].iter().any(turns)
                    && !has(&terms[next.all()], &[Finding, State])
            });
        self.own.iter().any(narrows)
            || contrasted
            || reserved
            || has(lead, &[Ended, Otherwise])
            || has(&lead[cue..], &[Time, Change, Other, Size])
            || has(&terms[phrase.lead()], &[Time, Other, Size])
                && self.parse.scopes[self.at].list.start < self.at
            || self.lent().next().is_some()
            || narrowed
            || phrase.link == Link::With && phrase.lead().is_empty() && form == Form::Noun
    }
}
