//! Seeded pairs of a report sentence and its edit, for tuning a small language model. They come
//! from a grammar and not from the rules, so they also teach what the rules cannot do.

mod clause;
mod phrase;
mod words;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use self::clause::Clause;
use self::phrase::Place;
use self::words::{Site, Term};
use crate::domain::{Action, Side};
use crate::rewrite::llama::prompt::{Prompt, SYSTEM};

/// An input line of `overread rewrite`, one right answer, and the same as a chat.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Pair {
    pub sentence: String,
    pub finding: &'static str,
    pub action: Action,
    pub example: String,
    pub system: &'static str,
    pub user: String,
    pub assistant: String,
}

/// An endless stream, the same for the same seed.
pub fn pairs(seed: u64) -> impl Iterator<Item = Pair> {
    let mut dice = Dice {
        rng: ChaCha8Rng::seed_from_u64(seed),
        used: Vec::new(),
        terse: false,
    };
    std::iter::repeat_with(move || {
        // Swapping a side is learnt soonest.
        let action = match dice.below(100) {
            0..47 => Action::Negate,
            47..72 => Action::Assert,
            72..87 => Action::DropLocation,
            _ => Action::SwapSide,
        };
        loop {
            if let Some(pair) = draw(&mut dice, action) {
                return pair;
            }
        }
    })
}

/// `None` if the sentence that was drawn has nothing that `action` fits.
fn draw(dice: &mut Dice, action: Action) -> Option<Pair> {
    dice.used.clear();
    dice.terse = dice.chance(0.55);
    let mut clauses = match dice.below(100) {
        0..68 => vec![Clause::draw(dice, false)],
        68..93 => vec![Clause::draw(dice, true), Clause::draw(dice, true)],
        93..97 => vec![Clause::draw(dice, true), Clause::aside(dice)],
        _ => vec![Clause::aside(dice), Clause::draw(dice, true)],
    };
    let hearts = clauses.iter().filter(|c| c.is_about_heart()).count();
    if hearts + usize::from(dice.used.contains(&"cardiomegaly")) > 1 {
        return None;
    }
    let alone = clauses.iter().filter(|c| !c.is_aside()).count() == 1;
    let joint = dice.pick(words::JOINTS);
    let style = Style::draw(dice);
    let render = |clauses: &[Clause]| {
        clauses
            .iter()
            .map(Clause::text)
            .collect::<Vec<_>>()
            .join(joint)
    };
    let sentence = style.apply(&[render(&clauses)]);

    let at = dice.below(clauses.len());
    let target = *clauses[at].targets(action).choose(&mut dice.rng)?;
    let edited = clauses.remove(at).edit(target, action, alone);
    clauses.splice(at..at, edited.clause);
    let example = style.apply(&[render(&clauses), edited.added.unwrap_or_default()]);

    if example == sentence {
        return None;
    }

    // A caller names the finding by its words in the sentence, by some of them, or by its label.
    let name = match dice.below(10) {
        _ if target.finding == "cardiomegaly" => target.finding.to_owned(),
        0 => target.finding.replace('_', " "),
        1 => target
            .noun
            .trim_start_matches("pulmonary ")
            .trim_start_matches("rib ")
            .to_owned(),
        _ => target.noun.to_owned(),
    };
    let prompt = Prompt::new(&sentence, &name, action, target.side)?;
    Some(Pair {
        finding: target.finding,
        action,
        system: SYSTEM,
        user: prompt.user_turn(),
        assistant: prompt.reply_for(&example),
        sentence,
        example,
    })
}

#[derive(Clone, Copy)]
enum Style {
    Prose,
    NoStop,
    Capitals,
    /// "no effusion , no edema ."
    Spaced,
}

impl Style {
    fn draw(dice: &mut Dice) -> Self {
        match dice.below(100) {
            0..78 => Self::Prose,
            78..85 => Self::NoStop,
            85..93 => Self::Capitals,
            _ => Self::Spaced,
        }
    }

    fn apply(self, sentences: &[String]) -> String {
        let sentences = sentences.iter().filter(|s| !s.is_empty());
        let sentences: Vec<_> = sentences
            .map(|s| format!("{}{}.", s[..1].to_uppercase(), &s[1..]))
            .collect();
        let text = sentences.join(" ");
        match self {
            Self::Prose => text,
            Self::NoStop => text.trim_end_matches('.').to_owned(),
            Self::Capitals => text.to_uppercase(),
            Self::Spaced => {
                let text = format!("{text} ").to_lowercase();
                text.replace(". ", " . ")
                    .replace(", ", " , ")
                    .trim_end()
                    .to_owned()
            }
        }
    }
}

struct Dice {
    rng: ChaCha8Rng,
    /// The findings of the sentence so far; none is named twice.
    used: Vec<&'static str>,
    /// Whether the sentence has few adjectives and favours the commonest findings.
    terse: bool,
}

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        self.rng.random_range(0..end)
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    fn pick(&mut self, choices: &'static str) -> &'static str {
        let choices: Vec<_> = choices.split('|').collect();
        choices[self.below(choices.len())]
    }

    fn sometimes(&mut self, probability: f64, choices: &'static str) -> &'static str {
        if self.chance(if self.terse {
            probability / 2.0
        } else {
            probability
        }) {
            self.pick(choices)
        } else {
            ""
        }
    }

    /// A length from 1, by the weight of each.
    fn length(&mut self, weights: &[usize]) -> usize {
        let lengths: Vec<_> = (1..=weights.len()).collect();
        *lengths
            .choose_weighted(&mut self.rng, |n| weights[n - 1])
            .expect("weights are positive")
    }

    fn term(&mut self) -> &'static Term {
        let weight = |term: &Term| {
            if self.used.contains(&term.finding) {
                0
            } else {
                term.weight.pow(1 + u32::from(self.terse))
            }
        };
        let term = words::TERMS
            .choose_weighted(&mut self.rng, weight)
            .expect("a sentence leaves terms unused");
        self.used.push(term.finding);
        term
    }

    fn side(&mut self) -> Side {
        [Side::Left, Side::Right][self.below(2)]
    }

    fn place(&mut self, site: Site) -> Option<Place> {
        let (one_side, other) = words::places(site);
        let side = self.side();
        let side = self.chance(0.78).then_some(side);
        let words = self.pick(if side.is_some() { one_side } else { other });
        (!words.is_empty()).then_some(Place {
            words,
            side,
            shared: false,
        })
    }

    /// Draws a side for each `@` and a measurement for each `#`.
    fn fill(&mut self, text: &str) -> String {
        let size = match self.below(3) {
            0 => format!("{}.{} cm", 1 + self.below(6), self.below(10)),
            1 => format!("{} cm", 1 + self.below(8)),
            _ => format!("{} mm", 3 + self.below(17)),
        };
        text.replace('@', self.pick("left|right"))
            .replace('#', &size)
    }
}
