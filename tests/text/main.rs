//! Reading reports and rewriting them. The sentences and edits in this folder are model-labelled.

mod assembly;
mod cases;
mod commands;
#[path = "../common/mod.rs"]
mod common;
mod models;
mod properties;
mod real;

use overread::domain::{Action, Finding};
use overread::report::Report;
use overread::rewrite::{self, Rewriter, Rewritten};

/// Does each action to every claim of its finding that it fits.
fn edit_with(rewriter: &Rewriter, text: &str, edits: &[(Action, Finding)]) -> Rewritten {
    let report = Report::read(text).unwrap();
    let mut actions = vec![Action::Keep; report.claims.len()];
    for &(action, finding) in edits {
        for (all, own) in actions
            .iter_mut()
            .zip(rewrite::actions_on(&report, finding, action))
        {
            if own.is_edit() {
                *all = own;
            }
        }
    }
    let rewritten = rewriter.rewrite(&report, &actions);

    let (mut spliced, mut end) = (String::new(), 0);
    for replacement in &rewritten.replacements {
        spliced.extend([&text[end..replacement.span.start], &replacement.after]);
        end = replacement.span.end;
    }
    assert_eq!(rewritten.text, spliced + &text[end..]);
    rewritten
}

fn edit(text: &str, action: Action, finding: Finding) -> String {
    edit_with(&Rewriter::default(), text, &[(action, finding)]).text
}

/// A value by the name that it has in JSON.
fn named<T: serde::de::DeserializeOwned>(name: &str) -> T {
    serde_json::from_value(name.into()).unwrap()
}

/// The lines of a case file that are not comments, split at " => ".
fn pairs(file: &str) -> impl Iterator<Item = (String, String)> {
    let unescape = |text: &str| {
        text.replace("\\n", "\n")
            .replace("\\r", "\r")
            .replace("\\t", "\t")
    };
    let lines = file.lines().filter_map(|line| line.rsplit_once(" => "));
    lines.map(move |(given, wanted)| (unescape(given), unescape(wanted)))
}

/// The edits of `edits.txt`: action, finding, sentence, and the sentence to come out.
fn edits() -> impl Iterator<Item = (Action, Finding, String, String)> {
    pairs(include_str!("edits.txt")).map(|(given, wanted)| {
        let [action, finding, sentence] = Vec::from_iter(given.splitn(3, ' '))[..] else {
            panic!("{given}");
        };
        let wanted = if wanted == "same" { sentence } else { &wanted };
        (
            named(action),
            named(finding),
            sentence.to_owned(),
            wanted.to_owned(),
        )
    })
}
