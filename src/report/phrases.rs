//! Terms to phrases. A phrase is one thing that a sentence speaks of, with the words about it:
//!
//! ```text
//! , and | there is no | large left | effusion | at the base | seen today
//! link  | lead        | modifiers  | head     |             | predicate
//! ```

use std::ops::Range;

use super::terms::Term;
use super::vocabulary::Class::{self, *};

/// What ties a phrase to the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    /// Nothing: a list without commas.
    Run,
    Comma,
    And,
    Or,
    /// "With", "without" or a preposition.
    With,
    /// It gives the cause of the one before: "may represent", "due to".
    Explains,
    /// The start of a sentence or of a clause.
    Break,
}

impl Link {
    pub fn is_listing(self) -> bool {
        self <= Self::Or
    }

    fn of(class: Class) -> Option<Self> {
        Some(match class {
            Comma | Close => Self::Comma,
            And => Self::And,
            Or => Self::Or,
            With => Self::With,
            Which => Self::Explains,
            Break | Except | Open => Self::Break,
            _ => return None,
        })
    }
}

/// The positions are indices of terms, in this order.
#[derive(Debug, Clone)]
pub struct Phrase {
    pub link: Link,
    /// Where its link begins.
    pub from: usize,
    /// Where its lead begins.
    pub start: usize,
    /// Where its modifiers begin.
    pub body: usize,
    /// Its finding or, failing that, its first noun. A phrase with neither has its first term.
    pub head: usize,
    pub predicate: usize,
    pub end: usize,
}

pub fn has(terms: &[Term], classes: &[Class]) -> bool {
    terms.iter().any(|term| classes.contains(&term.class))
}

fn leads(term: &Term) -> bool {
    term.is_verb()
        || matches!(
            term.class,
            There
                | Shows
                | Seen
                | Deny
                | Not
                | Ended
                | Maybe
                | Suggests
                | Means
                | Evidence
                | Aside
                | Otherwise
                | Advice
                | If
                | History
        )
}

/// Whether `terms` end as "interval increase in" and "stable appearance of" do, which are said of a
/// whole list.
fn ends_change(terms: &[Term]) -> bool {
    let [before @ .., noun, last] = terms else {
        return false;
    };
    let changed = || before.iter().rev().take(4).any(Term::is_comparison);
    // "Changes of emphysema" are no change.
    let signs = noun.is("changes") && last.is("of");
    last.is_any(&["in", "of"])
        && !signs
        && (noun.is_comparison() || noun.class == Aspect && changed())
}

impl Phrase {
    fn new(terms: &[Term], link: Link, from: usize, own: Range<usize>) -> Self {
        let Range { start, end } = own;
        let find = |test: &dyn Fn(&Term) -> bool| (start..end).find(|&at| test(&terms[at]));
        let stated = has(&terms[start..end], &[State]);
        let head = find(&|term| term.class == Finding)
            .or_else(|| find(&|term| stated && term.class == Part))
            .or_else(|| find(&|term| term.is_noun()))
            .unwrap_or(start);
        let body = (start..head).rfind(|&at| {
            leads(&terms[at]) || terms[head].class == Finding && ends_change(&terms[start..=at])
        });
        let predicate = (head + 1..end).find(|&at| {
            let term = &terms[at];
            let attributive = || {
                let mut rest = terms[at + 1..end].iter();
                let next = rest.find(|t| t.is_noun() || !t.is_modifier());
                matches!(terms[at - 1].class, Article | At | Of | And | Or)
                    || next.is_some_and(|t| t.is_noun() && t.class != Unknown)
            };
            match term.class {
                Shows | Seen | Not | Absent | Gone | Doubt | Maybe | Deny => true,
                State | Time | Adjective => !term.is_state_noun() && !attributive(),
                _ => term.is_verb(),
            }
        });
        let predicate = predicate.map_or(end, |verb| {
            let adverb =
                |&at: &usize| matches!(terms[at].class, Degree | Aside | Otherwise | Comma);
            (head + 1..verb)
                .rev()
                .take_while(adverb)
                .last()
                .unwrap_or(verb)
        });
        Self {
            link,
            from,
            start,
            body: body.map_or(start, |last| last + 1),
            head,
            predicate,
            end,
        }
    }

    pub fn link_terms(&self) -> Range<usize> {
        self.from..self.start
    }

    pub fn lead(&self) -> Range<usize> {
        self.start..self.body
    }

    pub fn modifiers(&self) -> Range<usize> {
        self.body..self.head
    }

    /// Without its lead and its predicate.
    pub fn noun(&self) -> Range<usize> {
        self.body..self.predicate
    }

    pub fn said(&self) -> Range<usize> {
        self.predicate..self.end
    }

    pub fn all(&self) -> Range<usize> {
        self.start..self.end
    }

    fn joined(&self, terms: &[Term], next: &Self) -> Self {
        Self::new(terms, self.link, self.from, self.start..next.end)
    }
}

/// The most terms that phrases are joined into, which keeps the joining linear.
const JOINED_MAX_TERMS: usize = 60;

pub fn read(terms: &[Term]) -> Vec<Phrase> {
    let mut pieces = cut(terms);
    set_off_opening(terms, &mut pieces);
    let fits = |first: &Phrase, last: &Phrase| last.end - first.start <= JOINED_MAX_TERMS;
    // From the right, so that "new, small and loculated effusion" gathers piece by piece.
    let mut gathered: Vec<Phrase> = Vec::with_capacity(pieces.len());
    while let Some(piece) = pieces.pop() {
        match gathered.last_mut() {
            Some(next) if fits(&piece, next) && modifies(terms, pieces.last(), &piece, next) => {
                *next = piece.joined(terms, next);
            }
            _ => gathered.push(piece),
        }
    }
    while let Some(piece) = gathered.pop() {
        match pieces.last_mut() {
            Some(last) if fits(last, &piece) && trails(terms, last, &piece) => {
                *last = last.joined(terms, &piece);
            }
            _ => pieces.push(piece),
        }
    }
    for at in 1..pieces.len() {
        if interprets(terms, &pieces[at - 1], &pieces[at..]) {
            pieces[at].link = Link::Explains;
        }
    }
    pieces
}

/// Whether a piece only sets the scene: "compared to the prior study", "in the interval".
pub fn is_adverbial(terms: &[Term]) -> bool {
    let sets = |t: &Term| {
        matches!(
            t.class,
            Time | Prior | Study | At | Of | Article | Aside | Otherwise | Number | Unknown | Mark
        )
    };
    let opens = terms.first().is_some_and(|t| {
        matches!(t.class, At | Prior) || t.is("since") || t.class == Time && t.text.contains(' ')
    });
    opens && terms.iter().all(sets)
}

/// Keeps an opening such as "Compared to yesterday," out of the list that follows it.
fn set_off_opening(terms: &[Term], pieces: &mut [Phrase]) {
    if let [first, second, ..] = pieces
        && second.link == Link::Comma
        && is_adverbial(&terms[first.all()])
    {
        second.link = Link::Break;
    }
}

/// Whether `rest` begins by saying what a shadow is, with only a comma to tell: "opacity, likely
/// atelectasis", "opacity, atelectasis or scarring".
fn interprets(terms: &[Term], shadow: &Phrase, rest: &[Phrase]) -> bool {
    let (next, generic) = (
        &rest[0],
        [
            "opacity",
            "consolidation",
            "infiltrate",
            "costophrenic_blunting",
        ],
    );
    let named = terms[shadow.head].finding().map(|finding| finding.name());
    if next.link != Link::Comma
        || terms[next.head].class != Finding
        || !named.is_some_and(|name| generic.contains(&name))
    {
        return false;
    }
    let kind = matches!(named, Some("opacity" | "costophrenic_blunting"));
    let possible =
        kind && has(&terms[next.lead()], &[Maybe]) && !has(&terms[next.all()], &[Side, Part]);
    let adverb = possible
        || terms[next.lead()]
            .iter()
            .any(|t| t.class == Maybe && t.text.to_ascii_lowercase().ends_with("ly"));
    let placed = has(&terms[shadow.all()], &[Side, Part])
        && !has(&terms[shadow.all()], &[Deny, Not])
        && !has(&terms[next.all()], &[Side, Part]);
    let choice = rest
        .get(1)
        .is_some_and(|other| other.link == Link::Or && other.predicate == other.end);
    !has(&terms[next.lead()], &[There])
        && (adverb
            || placed && choice && next.lead().is_empty() && shadow.link == Link::Break && kind)
}

/// What the piece being cut holds so far.
#[derive(Default)]
struct Held {
    noun: bool,
    finding: bool,
    state: bool,
    verb: bool,
    /// A subject, a verb and what it says.
    clause: bool,
}

/// Cuts at every link, and wherever a second thing begins without one.
fn cut(terms: &[Term]) -> Vec<Phrase> {
    let mut pieces: Vec<Phrase> = Vec::new();
    let (mut link, mut from, mut start, mut held) = (Link::Break, 0, 0, Held::default());
    let mut at = 0;
    while let Some(term) = terms.get(at) {
        if let Some(next) = Link::of(term.class) {
            if at > start {
                // A bracket stays with what it closes.
                let end = at + usize::from(term.class == Close);
                pieces.push(Phrase::new(terms, link, from, start..end));
                (link, from, held) = (next, end, Held::default());
            }
            (link, start) = (link.max(next), at + 1);
        } else if let Some((next, cut)) = unlinked(terms, start, at, &held) {
            pieces.push(Phrase::new(terms, link, from, start..cut));
            (link, from, start, held) = (next, cut, cut, Held::default());
            at = cut;
            continue;
        } else {
            held.clause |= held.verb && matches!(term.class, State | Time | Seen | Gone);
            held.clause &= !(term.class == Of || term.class == At);
            held.verb = (held.verb || held.noun && term.is_verb()) && term.class != Deny;
            held.noun |= term.is_noun();
            held.finding |= term.class == Finding;
            held.state |= matches!(term.class, State | Adjective);
        }
        at += 1;
    }
    match pieces.last_mut() {
        _ if start < at => pieces.push(Phrase::new(terms, link, from, start..at)),
        Some(last) => last.end = at,
        None => {}
    }
    for piece in &mut pieces {
        let lead = &terms[piece.lead()];
        let explains = lead
            .iter()
            .find(|t| t.is_noun() || matches!(t.class, Suggests | Means | There));
        let offered = lead.first().is_some_and(|term| term.class == Modal);
        if piece.link < Link::And
            && (offered || explains.is_some_and(|t| matches!(t.class, Suggests | Means)))
        {
            piece.link = Link::Explains;
        }
    }
    pieces
}

/// If the term at `at` belongs to a new piece: its link, and where after `start` it begins.
fn unlinked(terms: &[Term], start: usize, at: usize, held: &Held) -> Option<(Link, usize)> {
    let back = |from: usize, test: &dyn Fn(&Term) -> bool| {
        let passed = (start + 1..from).rev().take_while(|&at| test(&terms[at]));
        passed.last().unwrap_or(from)
    };
    let auxiliary = |t: &Term| {
        matches!(
            t.class,
            Copula | Modal | Maybe | Not | Degree | Aside | Evidence
        )
    };
    let complete = held.finding || held.state && held.noun;
    let term = &terms[at];
    match term.class {
        _ if !held.noun => None,
        Deny => {
            let cut = back(at, &|t| {
                auxiliary(t) || matches!(t.class, Remains | Otherwise)
            });
            let governed = cut < at || matches!(terms[at - 1].class, Shows | There | Colon);
            let answer = terms[at - 1].class == Colon;
            // "Are without fluid or pneumothorax" has no finding to be the head before its "or".
            let mut object = terms[at..]
                .iter()
                .take(JOINED_MAX_TERMS)
                .take_while(|t| Link::of(t.class).is_none());
            let headless = !object.any(|t| t.class == Finding);
            ((complete || headless) && !answer || !governed).then_some((Link::With, cut))
        }
        // A removed word before "represents" is most often a hedge.
        Suggests | Means | Ended if complete => {
            Some((Link::Explains, back(at, &|t| auxiliary(t) || t.is("xxxx"))))
        }
        Shows if complete => Some((Link::With, back(at, &auxiliary))),
        There | Advice | If | History if complete => Some((Link::Break, back(at, &auxiliary))),
        Finding if held.finding || held.clause => {
            let first = back(at, &|t| t.is_modifier() || t.class == Unknown);
            let modifiers = &terms[first..at];
            let after = |class: Class| modifiers.iter().position(|t| t.class == class);
            match terms[first - 1].class {
                At | Of if first - 1 > start => match after(Part) {
                    Some(part)
                        if modifiers
                            .get(part + 1)
                            .is_some_and(|t| t.is_size() || t.class == Side) =>
                    {
                        Some((Link::Run, first + part + 1))
                    }
                    _ => Some((Link::With, first - 1)),
                },
                Copula | Remains if let Some(said) = after(State).or(after(Time)) => {
                    Some((Link::Run, first + said + 1))
                }
                Copula | Modal | Maybe => Some((Link::Explains, back(first, &auxiliary))),
                _ => Some((Link::Run, back(first, &auxiliary))),
            }
        }
        // "The heart is normal the lungs are clear".
        Part if held.clause
            && terms
                .get(at + 1)
                .is_some_and(|t| t.is_verb() || t.class == State) =>
        {
            let cut = back(at, &|t| matches!(t.class, Article | Side | Plain));
            Some((Link::Break, cut))
        }
        _ => None,
    }
}

/// Whether `piece` only holds modifiers of the next: "small left and moderate right effusions".
fn modifies(terms: &[Term], last: Option<&Phrase>, piece: &Phrase, next: &Phrase) -> bool {
    let own = &terms[piece.all()];
    let fronted = own[0].class == At && own.iter().all(|t| t.is_modifier() || t.class == At);
    let aside = own.iter().all(|t| matches!(t.class, Aside | Otherwise));
    if piece.link == Link::Break && last.is_none() && fronted || aside && last.is_none() {
        return next.link == Link::Comma;
    }
    if has(&terms[piece.link_terms()], &[Open, Which]) && last.is_some() && next.link != Link::Or {
        return false;
    }
    let bare = own
        .iter()
        .rposition(leads)
        .map_or(own, |last| &own[last + 1..]);
    let subject = own.len() > bare.len()
        && (has(&own[..own.len() - bare.len()], &[Part, Finding])
            || has(own, &[Unknown]) && has(own, &[Copula]) && has(bare, &[State]));
    let modifiers = !bare.is_empty()
        && bare
            .iter()
            .all(|t| t.is_modifier() || Link::of(t.class).is_some());
    let noun = matches!(terms[next.head].class, Finding | Part | Summary);
    if subject || !modifiers || !noun || !next.link.is_listing() || next.body > next.start {
        return false;
    }
    let placed = terms[next.modifiers()].iter().any(Term::is_place);
    if has(bare, &[Part])
        && (has(bare, &[State]) && !bare[0].is_size()
            || !placed
            || terms[next.head].class != Finding)
    {
        return false;
    }
    let Some(last) = last.filter(|_| bare.len() == own.len()) else {
        return true;
    };
    let continues =
        last.predicate < last.end || has(&terms[last.head..last.end], &[At]) && !own[0].is_size();
    match piece.link {
        Link::And | Link::Or => !continues,
        Link::Comma => next.link != Link::Comma,
        _ => true,
    }
}

/// Whether `piece` only says more about the last: ", right greater than left", "but stable".
fn trails(terms: &[Term], last: &Phrase, piece: &Phrase) -> bool {
    let own = &terms[piece.all()];
    if has(own, &[Finding, Advice, If, History, There]) {
        return false;
    }
    let governed = own.iter().position(|t| matches!(t.class, At | Of));
    let subject = own[..governed.unwrap_or(own.len())]
        .iter()
        .find(|t| t.is_noun());
    if is_adverbial(&terms[last.all()]) && piece.link == Link::Break {
        return false;
    }
    let Some(subject) = subject else {
        // "In the hyperinflated lungs" is a place, but "flattening of the diaphragm" is a thing.
        return !(own.iter().any(Term::is_state_noun) || has(own, &[Aspect])) || !has(own, &[Part]);
    };
    let Some(part) = subject.part() else {
        return false;
    };
    let placed = has(&terms[last.head..last.end], &[At, Of]);
    let names_finding = terms[last.head].class == Finding;
    let finite = |range: Range<usize>| terms[range].iter().any(Term::is_verb);
    let alone = piece.predicate == piece.end && !has(own, &[Time]);
    let completes = !finite(last.all()) && part.denies.is_empty();
    match piece.link {
        _ if has(own, &[State]) || piece.body > piece.start => false,
        Link::With | Link::Explains => false,
        _ if placed && names_finding => alone || completes,
        _ => alone && names_finding && has(own, &[Side]) && piece.link != Link::And,
    }
}
