//! One finding as a noun phrase, and lists of them.

use super::Dice;
use super::words::{self, Site, Term};
use crate::domain::Side;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Place {
    pub words: &'static str,
    pub side: Option<Side>,
    /// Said only once, by a neighbour: the pneumothorax of "left effusion and pneumothorax".
    pub shared: bool,
}

impl Place {
    pub fn follows_noun(&self) -> bool {
        self.words.contains("the ") || self.words.contains("both") || self.words.ends_with("ly")
    }

    pub fn text(&self) -> String {
        let left = self.side == Some(Side::Left);
        self.words.replace('@', if left { "left" } else { "right" })
    }
}

#[derive(Debug, Clone)]
pub struct Phrase {
    pub term: &'static Term,
    pub noun: &'static str,
    pub plural: bool,
    pub countable: bool,
    /// "a" stands for "an" too.
    pub article: &'static str,
    /// Course and size, which precede the place.
    pub grade: String,
    pub kind: &'static str,
    pub place: Option<Place>,
    pub trailer: String,
}

impl Phrase {
    fn bare(dice: &mut Dice, term: &'static Term, plural: bool) -> Self {
        let forms = dice.pick(term.nouns);
        let (one, many) = forms.split_once('/').unwrap_or((forms, ""));
        let countable = !many.is_empty();
        let plural = plural && countable && term.site != Site::Midline;
        Self {
            term,
            noun: if plural { many } else { one },
            plural,
            countable,
            article: "",
            grade: String::new(),
            kind: "",
            place: None,
            trailer: String::new(),
        }
    }

    pub fn denied(dice: &mut Dice) -> Self {
        let (term, plural) = (dice.term(), dice.chance(0.15));
        let mut phrase = Self::bare(dice, term, plural).deniable();
        if term.kinds.starts_with("focal") && dice.chance(0.5) {
            phrase.kind = "focal";
        } else if dice.chance(0.06) {
            phrase.kind = dice.pick(term.kinds);
        } else if dice.chance(0.06) {
            phrase.grade = dice.pick(words::DENIAL_ADJECTIVES).into();
        }
        phrase
    }

    pub fn present(dice: &mut Dice, articles: bool) -> Self {
        let term = dice.term();
        let place = dice.chance(0.8).then(|| dice.place(term.site)).flatten();
        let both = place.is_some_and(|p| p.words.starts_with("bi") || p.words.contains("both"));
        let plural = both || dice.chance(0.08);
        let mut phrase = Self::bare(dice, term, plural);
        phrase.place = place;
        let course = dice.sometimes(0.14, words::COURSE);
        let grade = dice.sometimes(0.5, term.grades);
        phrase.grade = dice.fill(&spaced(&[course, grade]));
        phrase.kind = dice.sometimes(0.17, term.kinds);
        if dice.chance(0.04) {
            phrase.article = "the";
        } else if articles && phrase.countable && !phrase.plural && dice.chance(0.85) {
            phrase.article = "a";
        }
        if phrase.countable && !grade.contains('#') && dice.chance(0.03) {
            let trailer = dice.pick(words::TRAILERS);
            phrase.trailer = dice.fill(trailer);
        }
        phrase
    }

    /// The phrase as it reads after "no".
    pub fn deniable(self) -> Self {
        Self {
            noun: if self.noun.starts_with("enlarged") {
                "cardiomegaly"
            } else {
                self.noun
            },
            article: "",
            grade: String::new(),
            kind: "",
            place: None,
            trailer: String::new(),
            ..self
        }
    }

    /// Whether a reader would give it the place of its neighbour in a list.
    pub fn borrows_place(&self) -> bool {
        self.place.is_none()
            && self.term.site != Site::Midline
            && self.article.is_empty()
            && self.grade.is_empty()
    }

    pub fn own_place(&self, follows_noun: bool) -> Option<Place> {
        self.place
            .filter(|p| !p.shared && p.follows_noun() == follows_noun)
    }

    pub fn text(&self) -> String {
        let place = |follows| {
            self.own_place(follows)
                .map(|p| p.text())
                .unwrap_or_default()
        };
        let (before, after) = (place(false), place(true));
        let text = spaced(&[
            &self.grade,
            &before,
            self.kind,
            self.noun,
            &after,
            &self.trailer,
        ]);
        let vowel = text.starts_with(['a', 'e', 'i', 'o', 'u', '8'])
            || text.starts_with("11 ")
            || text.starts_with("18 ");
        let article = if self.article == "a" && vowel {
            "an"
        } else {
            self.article
        };
        spaced(&[article, &text]).replace(" ,", ",")
    }
}

#[derive(Debug, Clone, Default)]
pub struct List {
    pub items: Vec<Phrase>,
    /// What stands before the last item, such as ", or ".
    pub last_joint: &'static str,
}

impl List {
    pub fn denied(dice: &mut Dice, length: usize) -> Self {
        Self {
            items: (0..length).map(|_| Phrase::denied(dice)).collect(),
            last_joint: dice.pick(" or | or | or | or | or |, or |, or |, or | and |, "),
        }
    }

    pub fn present(dice: &mut Dice, length: usize, articles: bool) -> Self {
        let mut items: Vec<_> = (0..length)
            .map(|_| Phrase::present(dice, articles))
            .collect();
        if length == 2 && dice.chance(0.45) {
            items[1] = items[1].clone().deniable();
            let side = Some(dice.side());
            if items[0].term.site != Site::Midline && dice.chance(0.6) {
                let words = dice.pick("@|@|@|@-sided|@ basilar");
                items[0].place = Some(Place {
                    words,
                    side,
                    shared: false,
                });
            }
        }
        for next in 1..length {
            if let Some(place) = items[next - 1].own_place(false)
                && items[next].borrows_place()
            {
                items[next].place = lend(place, &items[next]);
            } else if let Some(place) = items[next].own_place(true)
                && items[next - 1].borrows_place()
                && length == 2
                && items[next].grade.is_empty()
                && items[next].article.is_empty()
            {
                items[next - 1].place = lend(place, &items[next - 1]);
            }
        }
        Self {
            items,
            last_joint: dice.pick(" and | and | and | and | and |, and |, and "),
        }
    }

    /// May end the list with ", right greater than left".
    pub fn compare_sides(&mut self, dice: &mut Dice) {
        if let Some(last) = self.items.last_mut()
            && last
                .own_place(false)
                .is_some_and(|p| p.words.starts_with("bi"))
            && dice.chance(0.25)
        {
            last.trailer = dice.pick(words::COMPARED_SIDES).into();
        }
    }

    /// Spells out any place that the item shares, so that it can change alone.
    pub fn detach(&mut self, index: usize) {
        for (at, item) in self.items.iter_mut().enumerate() {
            if let Some(place) = &mut item.place {
                let lender = if place.follows_noun() {
                    at + 1
                } else {
                    at.wrapping_sub(1)
                };
                place.shared &= at != index && lender != index;
            }
        }
    }

    pub fn remove(&mut self, index: usize) -> Phrase {
        self.detach(index);
        let phrase = self.items.remove(index);
        if index < self.items.len() {
            self.keep_unplaced(index);
        }
        phrase
    }

    pub fn unplace(&mut self, index: usize) {
        self.detach(index);
        let item = &mut self.items[index];
        item.place = None;
        if item.trailer.starts_with(',') {
            item.trailer.clear();
        }
        self.keep_unplaced(index);
    }

    /// Moves an item that has no place to where it borrows none.
    fn keep_unplaced(&mut self, index: usize) {
        if index > 0
            && self.items[index].borrows_place()
            && self.items[index - 1].own_place(false).is_some()
        {
            self.items[..=index].rotate_right(1);
        }
    }

    pub fn text(&self) -> String {
        join(
            self.items.iter().map(Phrase::text).collect(),
            self.last_joint,
        )
    }
}

/// A lobe passes only its side to a finding outside the lung.
fn lend(place: Place, to: &Phrase) -> Option<Place> {
    let fits = to.term.site == Site::Lung
        || place.follows_noun()
        || words::places(to.term.site)
            .0
            .split('|')
            .any(|p| p == place.words)
        || place.words == "bilateral";
    let words = if fits {
        place.words
    } else {
        place.side.map(|_| "@")?
    };
    Some(Place {
        words,
        shared: true,
        ..place
    })
}

pub fn join(mut items: Vec<String>, last_joint: &str) -> String {
    let last = items.pop().unwrap_or_default();
    match items.len() {
        0 => last,
        1 if last_joint != ", " => {
            format!("{}{}{last}", items[0], last_joint.trim_start_matches(','))
        }
        _ => format!("{}{last_joint}{last}", items.join(", ")),
    }
}

pub fn spaced(words: &[&str]) -> String {
    let words: Vec<_> = words.iter().copied().filter(|w| !w.is_empty()).collect();
    words.join(" ")
}

/// Puts `subject` into a frame, and makes the verb agree.
pub fn inflect(frame: &str, subject: &str, plural: bool) -> String {
    let parts: Vec<&str> = frame.split(['<', '/', '>']).collect();
    match parts[..] {
        [start, one, many, end] => format!("{start}{}{end}", if plural { many } else { one }),
        _ => frame.to_owned(),
    }
    .replace("{}", subject)
}
