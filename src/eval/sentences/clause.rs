//! Clauses, and what each edit does to them. A sentence is rendered before and after its edit, so
//! the two always agree in everything else.

use super::Dice;
use super::phrase::{List, Phrase, inflect, join, spaced};
use super::words;
use crate::domain::{Action, Side};

#[derive(Debug, Clone)]
enum Head {
    Present {
        frame: &'static str,
        list: List,
    },
    Denied {
        frame: &'static str,
        list: List,
    },
    LargeHeart {
        heart: &'static str,
        predicate: &'static str,
    },
    NormalHeart {
        frame: &'static str,
        heart: usize,
        subjects: Vec<&'static str>,
    },
    Aside(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Link {
    With,
    Without,
    /// A reading of the head: "opacity, likely atelectasis".
    Gloss,
}

#[derive(Debug, Clone)]
struct Tail {
    link: Link,
    words: &'static str,
    list: List,
}

#[derive(Debug, Clone)]
pub struct Clause {
    head: Head,
    tail: Option<Tail>,
    placing: Placing,
}

/// Where a lone finding's place stands, if it follows its noun.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Placing {
    Inline,
    /// "In the left lung, there is a mass."
    First,
    /// "A mass is seen in the left lung."
    Last,
    /// "A mass lies in the left lung", by a verb that cannot stand without the place.
    Verb(&'static str),
}

/// A finding of a clause that an action fits.
#[derive(Debug, Clone, Copy)]
pub struct Target {
    in_tail: bool,
    index: usize,
    pub finding: &'static str,
    pub noun: &'static str,
    pub side: Option<Side>,
}

/// What an edit leaves of a clause, and the sentence that it adds.
pub struct Edited {
    pub clause: Option<Clause>,
    pub added: Option<String>,
}

const HEART_IS_ENLARGED: &str = "the heart is enlarged";

impl Clause {
    /// A `brief` clause is one of two in its sentence.
    pub fn draw(dice: &mut Dice, brief: bool) -> Self {
        let articles = dice.chance(0.5);
        let head = match dice.below(100) {
            0..55 => {
                let frames = if dice.chance(0.7) {
                    words::PLAIN_FRAMES
                } else {
                    words::COURSE_FRAMES
                };
                let mut frame = dice.pick(frames);
                // Clauses that share a sentence usually have verbs.
                while brief && !frame.starts_with("{} ") && dice.chance(0.6) {
                    frame = dice.pick(frames);
                }
                let length = dice.length(if brief { &[9, 1] } else { &[7, 11, 2] });
                let articles = frame != "{}" && (articles || dice.chance(0.7));
                let mut list = List::present(dice, length, articles);
                if frame.ends_with("{}") {
                    list.compare_sides(dice);
                }
                Head::Present { frame, list }
            }
            55..76 => {
                let length = dice.length(if brief { &[3, 2] } else { &[3, 7, 6, 3] });
                let (frame, mut list) =
                    (dice.pick(words::DENIAL_FRAMES), List::denied(dice, length));
                if frame.contains("neither") {
                    list.last_joint = " nor ";
                } else if frame.starts_with("{}") {
                    list.last_joint = " and ";
                } else if length == 1 && dice.chance(0.15) {
                    list.items[0].place = dice.place(list.items[0].term.site);
                }
                Head::Denied { frame, list }
            }
            76..83 => Head::LargeHeart {
                heart: dice.pick(words::HEARTS),
                predicate: dice.pick(words::ENLARGED),
            },
            83..93 => Self::normal_heart(dice),
            _ => {
                let lead = dice.pick(words::LEADS);
                Head::Aside(dice.fill(lead))
            }
        };
        let link = match &head {
            Head::Aside(lead) if lead.contains("clear") || dice.chance(0.5) => Some(Link::Without),
            Head::Aside(_) => Some(Link::With),
            Head::Denied { .. } => None,
            Head::Present { list, .. } if list.items.len() > 1 && dice.chance(0.85) => None,
            _ if brief => None,
            Head::NormalHeart { .. } => dice.chance(0.08).then_some(Link::Without),
            _ => match dice.below(100) {
                0..28 => Some(Link::With),
                28..45 => Some(Link::Without),
                45..52 if matches!(head, Head::Present { .. }) => Some(Link::Gloss),
                _ => None,
            },
        };
        let tail = link.map(|link| {
            let length = dice.length(if matches!(head, Head::Aside(_)) {
                &[3, 4, 3]
            } else {
                &[7, 3]
            });
            let words = dice.pick(match link {
                Link::With => words::WITH,
                Link::Without => words::WITHOUT,
                Link::Gloss => words::GLOSSES,
            });
            let list = match link {
                Link::With => List::present(dice, length, articles && words.ends_with("with ")),
                Link::Without => List::denied(dice, length),
                Link::Gloss => List::denied(dice, 1),
            };
            Tail { link, words, list }
        });
        let placing = match &head {
            Head::Present { frame, list } if list.items.len() == 1 => match *frame {
                f if f.starts_with("there") && dice.chance(0.2) => Placing::First,
                "{} <is/are> present" if dice.chance(0.5) => {
                    Placing::Verb(dice.pick(words::PLACE_FRAMES))
                }
                f if f.starts_with("{} <") && f.split(' ').count() < 5 && dice.chance(0.85) => {
                    Placing::Last
                }
                _ => Placing::Inline,
            },
            _ => Placing::Inline,
        };
        Self {
            head,
            tail,
            placing,
        }
    }

    fn normal_heart(dice: &mut Dice) -> Head {
        let frame = dice.pick(words::NORMAL);
        let mut subjects: Vec<_> = (1..dice.length(&[5, 5, 1]))
            .map(|_| dice.pick(words::BESIDE_HEART))
            .collect();
        subjects.dedup();
        let heart = if dice.chance(0.85) { 0 } else { subjects.len() };
        let mut name = dice.pick(words::HEARTS);
        if heart > 0 || frame.starts_with("normal") {
            name = name.trim_start_matches("the ");
        }
        // "The cardiac and mediastinal contours" share their noun.
        if heart == 0
            && subjects.len() == 1
            && subjects[0].starts_with("mediastinal c")
            && dice.chance(0.4)
        {
            name = if name.starts_with("the ") {
                "the cardiac"
            } else {
                "cardiac"
            };
        }
        subjects.insert(heart, name);
        Head::NormalHeart {
            frame,
            heart,
            subjects,
        }
    }

    pub fn aside(dice: &mut Dice) -> Self {
        let aside = dice.pick(words::ASIDES);
        Self {
            head: Head::Aside(dice.fill(aside)),
            tail: None,
            placing: Placing::Inline,
        }
    }

    pub fn is_aside(&self) -> bool {
        matches!(self.head, Head::Aside(_)) && self.tail.is_none()
    }

    pub fn targets(&self, action: Action) -> Vec<Target> {
        let mut targets = Vec::new();
        let mut add = |list: &List, in_tail, present: bool| {
            for (index, item) in list.items.iter().enumerate() {
                let side = item.place.and_then(|p| p.side);
                let fits = match action {
                    Action::Assert => !present,
                    Action::Negate => present,
                    Action::DropLocation => present && item.place.is_some(),
                    _ => present && side.is_some(),
                };
                if fits && !item.term.finding.is_empty() {
                    let (finding, noun) = (item.term.finding, item.noun);
                    targets.push(Target {
                        in_tail,
                        index,
                        finding,
                        noun,
                        side,
                    });
                }
            }
        };
        let link = self.tail.as_ref().map(|tail| tail.link);
        if let Some(tail) = &self.tail {
            add(&tail.list, true, tail.link != Link::Without);
        }
        match (&self.head, action) {
            // A gloss cannot outlive what it explains.
            (Head::Present { .. }, Action::Negate) if link == Some(Link::Gloss) => {}
            (Head::Present { list, .. }, _) => add(list, false, true),
            (Head::Denied { list, .. }, _) => add(list, false, false),
            (Head::LargeHeart { .. }, Action::Negate)
            | (Head::NormalHeart { .. }, Action::Assert) => {
                let (finding, noun) = ("cardiomegaly", "cardiomegaly");
                targets.push(Target {
                    in_tail: false,
                    index: 0,
                    finding,
                    noun,
                    side: None,
                });
            }
            _ => {}
        }
        targets
    }

    /// Whether the clause speaks of the heart without a noun for the finding.
    pub fn is_about_heart(&self) -> bool {
        matches!(
            self.head,
            Head::LargeHeart { .. } | Head::NormalHeart { .. }
        )
    }

    /// `alone` says that no other clause of the sentence holds a finding.
    pub fn edit(mut self, target: Target, action: Action, alone: bool) -> Edited {
        let list = match (&mut self.head, &mut self.tail) {
            (_, Some(tail)) if target.in_tail => Some(&mut tail.list),
            (Head::Present { list, .. } | Head::Denied { list, .. }, _) => Some(list),
            _ => None,
        };
        let Some(list) = list else {
            return self.edit_heart();
        };
        match action {
            Action::DropLocation => list.unplace(target.index),
            Action::SwapSide => {
                list.detach(target.index);
                if let Some(place) = &mut list.items[target.index].place {
                    place.side = place.side.map(Side::opposite);
                }
            }
            _ => {
                let phrase = list.remove(target.index);
                let emptied = list.items.is_empty();
                return match action {
                    Action::Assert => self.assert(phrase, target.in_tail, emptied, alone),
                    _ => self.negate(phrase, target.in_tail, emptied, alone),
                };
            }
        }
        self.kept(None)
    }

    fn kept(self, added: Option<String>) -> Edited {
        Edited {
            clause: Some(self),
            added,
        }
    }

    fn negate(mut self, phrase: Phrase, in_tail: bool, emptied: bool, alone: bool) -> Edited {
        if !emptied {
            return self.kept(None);
        }
        let denial = |phrase: Phrase| List {
            items: vec![phrase.deniable()],
            last_joint: " or ",
        };
        let tail = self.tail.take();
        let Head::Present { frame, .. } = self.head else {
            if alone && self.is_aside() {
                self.tail = Some(Tail {
                    link: Link::Without,
                    words: " without ",
                    list: denial(phrase),
                });
            }
            return self.kept(None);
        };
        let plain = words::PLAIN_FRAMES.split('|').any(|f| f == frame);
        let frame = match frame {
            _ if plain => frame,
            _ if frame.contains("there ") => "there <is/are> {}",
            _ => "{}",
        };
        self.head = match tail {
            _ if in_tail => return self.kept(None),
            Some(Tail {
                link: Link::With,
                list,
                ..
            }) => {
                self.placing = Placing::Inline;
                Head::Present { frame, list }
            }
            None if !alone => {
                return Edited {
                    clause: None,
                    added: None,
                };
            }
            _ => {
                let mut list = denial(phrase);
                list.items
                    .extend(tail.into_iter().flat_map(|tail| tail.list.items));
                let text = list.text();
                Head::Aside(inflect(frame, &format!("no {text}"), list.items[0].plural))
            }
        };
        self.kept(None)
    }

    fn assert(mut self, mut phrase: Phrase, in_tail: bool, emptied: bool, alone: bool) -> Edited {
        // The image shows that the finding is there, and not how large or of what kind.
        phrase.grade.clear();
        if phrase.kind != "focal" {
            phrase.kind = "";
        }
        let added = Some(inflect(
            "{} <is/are> present",
            &phrase.text(),
            phrase.plural,
        ));
        if phrase.countable && !phrase.plural {
            phrase.article = "a";
        }
        let list = List {
            items: vec![phrase],
            last_joint: "",
        };
        match &self.head {
            _ if !emptied => self.kept(added),
            Head::Present { .. } | Head::LargeHeart { .. } => {
                self.tail = Some(Tail {
                    link: Link::With,
                    words: " with ",
                    list,
                });
                self.kept(None)
            }
            _ if in_tail => {
                self.tail = None;
                self.kept(added)
            }
            Head::Denied { frame, .. }
                if alone && frame.starts_with("the") && frame.ends_with("no {}") =>
            {
                let frame = frame.replace("no {}", "{}");
                self.head = Head::Aside(inflect(&frame, &list.text(), list.items[0].plural));
                self.kept(None)
            }
            _ => Edited {
                clause: None,
                added,
            },
        }
    }

    fn edit_heart(mut self) -> Edited {
        let mut added = None;
        match &mut self.head {
            Head::LargeHeart { predicate, .. } => {
                *predicate = "is not enlarged";
                if let Some(tail) = &mut self.tail {
                    tail.words = match (tail.link, tail.list.items[0].plural) {
                        (Link::With, true) => ", and there are ",
                        (Link::With, false) => ", and there is ",
                        (_, true) => ", and there are no ",
                        (_, false) => ", and there is no ",
                    };
                }
            }
            Head::NormalHeart { subjects, .. } if subjects.len() == 1 => {
                self.head = Head::LargeHeart {
                    heart: subjects[0],
                    predicate: "is enlarged",
                };
            }
            Head::NormalHeart {
                frame,
                heart,
                subjects,
            } => {
                let article = if subjects.remove(*heart).starts_with("the ") {
                    "the"
                } else {
                    ""
                };
                self.head = Head::Aside(spaced(&[article, &normal(frame, subjects)]));
                added = Some(HEART_IS_ENLARGED.to_owned());
            }
            _ => {}
        }
        self.kept(added)
    }

    pub fn text(&self) -> String {
        let head = match &self.head {
            Head::Present { frame, list } => self.listed(frame, list),
            Head::Denied { frame, list } => self.listed(frame, list),
            Head::LargeHeart { heart, predicate } => format!("{heart} {predicate}"),
            Head::NormalHeart {
                frame, subjects, ..
            } => normal(frame, subjects),
            Head::Aside(text) => text.clone(),
        };
        match &self.tail {
            Some(tail) => format!("{head}{}{}", tail.words, tail.list.text()),
            None => head,
        }
    }

    fn listed(&self, frame: &str, list: &List) -> String {
        let first = &list.items[0];
        let frame = &match list.items.len() {
            1 => frame.replace("neither", "no"),
            _ => frame.to_owned(),
        };
        let verb_follows = frame.find("{}") < frame.find('<');
        let plural = match verb_follows && list.items.len() > 1 {
            true => list.last_joint.contains("and") || list.items.iter().all(|item| item.plural),
            false => first.plural,
        };
        if let ([only], Some(place)) = (&list.items[..], first.own_place(true)) {
            let mut bare = only.clone();
            bare.place = None;
            let (place, rest) = (place.text(), |frame| inflect(frame, &bare.text(), plural));
            match self.placing {
                Placing::First => return format!("{place}, {}", rest(frame)),
                Placing::Verb(verb) if !place.contains("ing ") => {
                    return format!("{} {place}", rest(verb));
                }
                Placing::Last | Placing::Verb(_) => return format!("{} {place}", rest(frame)),
                Placing::Inline => {}
            }
        }
        inflect(frame, &list.text(), plural)
    }
}

fn normal(frame: &str, subjects: &[&str]) -> String {
    let plural = subjects.len() > 1 || subjects[0].ends_with('s') || subjects[0] == "hila";
    let subjects = subjects.iter().map(|&s| s.to_owned()).collect();
    inflect(frame, &join(subjects, " and "), plural)
}
