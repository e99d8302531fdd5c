//! Where each phrase of a sentence lies.

use super::phrases::{Link, Phrase, has};
use super::scope::Scope;
use super::terms::Term;
use super::vocabulary::{Class, Meaning};
use crate::domain::{Extent, Region, Side};

pub type Regions = heapless::Vec<Region, 8>;

/// Whose words give a phrase its place.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Source {
    #[default]
    Own,
    /// A neighbour's modifiers: "left effusion and pneumothorax".
    Before(usize),
    /// A neighbour's ending: "effusion and atelectasis at the left base".
    After(usize),
    /// The thing that it explains: "left opacity may represent pneumonia".
    Explained(usize),
    /// A lead, a subject or a label: "the left lung shows".
    Setting,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Place {
    pub side: Option<Side>,
    /// The regions that the text names.
    pub regions: Regions,
    /// Whether it names a place smaller than a lung.
    pub zoned: bool,
    pub source: Source,
}

/// Adds `region`, written as the right one, on `side` or else on both.
pub fn add_region(regions: &mut Regions, region: Region, side: Option<Side>) {
    for (region, other) in [(region, Side::Left), (region.mirrored(), Side::Right)] {
        if (side != Some(other) || region.side().is_none()) && !regions.contains(&region) {
            // Eight regions are most of the chest; more would tell nothing.
            let _ = regions.push(region);
        }
    }
}

fn both(one: Option<Side>, other: Option<Side>) -> Option<Side> {
    match (one, other) {
        (Some(one), Some(other)) if one != other => Some(Side::Bilateral),
        _ => one.or(other),
    }
}

impl Place {
    /// The place that `terms` name. `given` is the side of a part that has none among them.
    pub fn of(terms: &[Term], given: Option<Side>) -> Self {
        let named = terms.iter().fold(None, |all, term| both(all, term.side()));
        let mut place = Self {
            side: named,
            ..Self::default()
        };
        let (mut current, mut open) = (None, false);
        for (at, term) in terms.iter().enumerate() {
            match term.meaning {
                Meaning::Side(side) => {
                    current = both(current.filter(|_| open), Some(side));
                    open = true;
                }
                Meaning::Part { part, plural } => {
                    open = false;
                    let implied = part
                        .usually
                        .or((plural && !part.outside).then_some(Side::Bilateral));
                    let side = part.side.or(current).or(named).or(given).or(implied);
                    place.side = place.side.or(given).or(implied);
                    // In "left lung apex", the apex says it all.
                    let narrowed =
                        part.whole && terms.get(at + 1).is_some_and(|t| t.part().is_some());
                    let vague = part.whole && side.is_none();
                    for &region in part.regions.iter().filter(|_| !narrowed && !vague) {
                        add_region(&mut place.regions, region, side);
                        place.zoned |= !part.whole;
                    }
                }
                _ => {}
            }
        }
        place
    }

    pub fn is_given(&self) -> bool {
        self.side.is_some() || self.zoned
    }

    fn from(mut self, source: Source) -> Self {
        self.source = source;
        self
    }
}

/// `setting` is the side that the sentence's label gives.
pub fn read(
    terms: &[Term],
    phrases: &[Phrase],
    scopes: &[Scope],
    setting: Option<Side>,
) -> Vec<Place> {
    let local = |phrase: &Phrase| {
        let finding = terms[phrase.head].finding();
        finding.is_some_and(|finding| finding.entry().extent == Extent::Local)
    };
    let mut places: Vec<Place> = (phrases.iter())
        .map(|phrase| Place::of(&terms[phrase.body..phrase.end], None))
        .collect();
    for at in (1..phrases.len()).rev() {
        let (last, phrase) = (&phrases[at - 1], &phrases[at]);
        let lender = match places[at].source {
            Source::After(lender) => lender,
            _ => at,
        };
        let owner = &phrases[lender];
        let apart = |t: &Term| t.class == Class::Article || t.is_size() || t.is_place();
        let shared = match terms[phrase.modifiers()].iter().any(apart) {
            false if phrase.link != Link::Comma || lender > at => owner.head + 1..owner.end,
            _ if lender == at && !terms[phrase.noun()].iter().any(Term::is_place) => owner.said(),
            _ => continue,
        };
        let place = Place::of(&terms[shared], None);
        if scopes[at].list.start < at
            && local(last)
            && !places[at - 1].is_given()
            && place.is_given()
        {
            places[at - 1] = place.from(Source::After(lender));
        }
    }
    for (at, (phrase, scope)) in phrases.iter().zip(scopes).enumerate() {
        if places[at].side.is_some() {
            continue;
        }
        let first = &phrases[scope.list.start];
        let before = scope.list.start.checked_sub(1);
        let subject = before.filter(|&before| {
            first.link == Link::With && terms[phrases[before].head].class == Class::Part
        });
        let lead = Place::of(&terms[first.lead()], None);
        let side = lead
            .side
            .or(subject.and_then(|at| places[at].side))
            .or(setting);
        let bare = !terms[phrase.modifiers()]
            .iter()
            .any(|t| t.class == Class::Article || t.is_size());
        if at > scope.list.start
            && local(phrase)
            && bare
            && (phrase.link != Link::Comma || scope.list.end > at + 1)
        {
            let lender = match places[at - 1].source {
                Source::Before(lender) => lender,
                _ => at - 1,
            };
            let mut lent = Place::of(&terms[phrases[lender].modifiers()], None);
            // A lobe holds no effusion, so only the side passes between the lung and the pleura.
            if terms[phrase.head].is_pleural() != terms[phrases[lender].head].is_pleural()
                && lent.side.is_some()
            {
                lent = Place {
                    side: lent.side,
                    ..Place::default()
                };
            }
            if terms[phrases[lender].head].class == Class::Finding
                && lent.is_given()
                && !places[at].zoned
            {
                places[at] = lent.from(Source::Before(lender));
                continue;
            }
        }
        let explained = before.filter(|_| first.link == Link::Explains && local(phrase));
        if let Some(owner) =
            explained.filter(|&owner| places[owner].is_given() && !places[at].zoned)
        {
            let owner = match places[owner].source {
                Source::Explained(first) => first,
                _ => owner,
            };
            places[at] = places[owner].clone().from(Source::Explained(owner));
        } else if lead.zoned
            && !places[at].zoned
            && has(&terms[first.lead()], &[Class::Part])
            && local(phrase)
        {
            places[at] = lead.from(Source::Setting);
        } else if side.is_some() {
            places[at] = Place::of(&terms[phrase.body..phrase.end], side).from(Source::Setting);
            places[at].side = side;
        }
    }
    places
}
