//! The verifier against a model that answers what it is told to.

use overread::domain::{Action, Author, Finding};
use overread::rewrite::{Mode, Proposer, Request, Rewriter};

use crate::{edit_with, edits, named, pairs};

struct Answer(String);

impl Proposer for Answer {
    fn propose(&self, _: &Request) -> Option<String> {
        Some(self.0.clone())
    }

    fn device(&self) -> &str {
        "test"
    }

    fn resident_bytes(&self) -> u64 {
        0
    }
}

fn author(mode: Mode, sentence: &str, edit: (Action, Finding), answer: &str) -> Option<Author> {
    let model = Some(Box::new(Answer(answer.to_owned())) as Box<dyn Proposer>);
    let rewritten = edit_with(&Rewriter { mode, model }, sentence, &[edit]);
    rewritten.replacements.first().map(|made| made.by)
}

fn accepted(sentence: &str, edit: (Action, Finding), answer: &str) -> bool {
    author(Mode::Llm, sentence, edit, answer) == Some(Author::Llm)
}

#[test]
fn the_mode_decides_who_is_asked_first() {
    let edit = (Action::Assert, Finding::EDEMA);
    let by = |mode, answer| author(mode, "Cardiomegaly without edema.", edit, answer);
    assert_eq!(by(Mode::Llm, "Cardiomegaly with edema."), Some(Author::Llm));
    assert_eq!(by(Mode::Llm, "Edema."), Some(Author::Rules));
    assert_eq!(
        by(Mode::Auto, "Cardiomegaly with edema."),
        Some(Author::Rules)
    );
    assert_eq!(
        by(Mode::Rules, "Cardiomegaly with edema."),
        Some(Author::Rules)
    );
}

#[test]
fn right_answers_pass_and_wrong_ones_do_not() {
    let (mut given, mut misjudged) = (String::new(), Vec::new());
    for (verdict, text) in pairs(include_str!("answers.txt")) {
        if verdict == "edit" {
            given = text;
            continue;
        }
        let [action, finding, sentence] = Vec::from_iter(given.splitn(3, ' '))[..] else {
            panic!("{given}");
        };
        if accepted(sentence, (named(action), named(finding)), &text) != (verdict == "right") {
            misjudged.push(format!("{given} => {verdict}: {text}"));
        }
    }
    assert!(misjudged.is_empty(), "{misjudged:#?}");
}

/// In pairs, each word being tried in the place of the other.
const SUBSTANCE: [&str; 14] = [
    "small",
    "large",
    "moderate",
    "mild",
    "tiny",
    "unchanged",
    "stable",
    "new",
    "basilar",
    "apical",
    "left",
    "right",
    "6",
    "8",
];

#[test]
fn no_right_answer_survives_the_loss_or_change_of_a_word_of_substance() {
    let (mut tried, mut passed) = (0, Vec::new());
    for (action, finding, sentence, right) in edits().filter(|edit| edit.2 != edit.3) {
        let words = Vec::from_iter(right.split(' '));
        for (at, word) in words.iter().enumerate() {
            let bare = word.trim_end_matches(['.', ',']).to_lowercase();
            let Some(index) = SUBSTANCE.iter().position(|known| *known == bare) else {
                continue;
            };
            // The size in "no large effusion or pneumothorax" may or may not reach the second noun,
            // and only the right lung has a middle lobe.
            let optional =
                right.contains("large pneumothorax") || words.get(at + 1) == Some(&"middle");
            let others = [SUBSTANCE[index ^ 1], "severe", ""];
            for other in others
                .into_iter()
                .filter(|other| !(optional && other.is_empty()))
            {
                let changed = word.to_lowercase().replace(&bare, other);
                let answer = [&words[..at], &[changed.as_str()], &words[at + 1..]]
                    .concat()
                    .join(" ");
                tried += 1;
                if accepted(&sentence, (action, finding), &answer) {
                    passed.push(format!("{sentence} => {answer}"));
                }
            }
        }
    }
    assert!(tried > 500 && passed.is_empty(), "{tried} {passed:#?}");
}
