//! Any bytes give claims or an error, and any edits of those claims give a report.

#![no_main]

use overread::domain::Action;
use overread::report::{self, Report};
use overread::rewrite::Rewriter;

const ACTIONS: [Action; 5] = [
    Action::Keep,
    Action::Negate,
    Action::Assert,
    Action::DropLocation,
    Action::SwapSide,
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = report::decode(bytes) else {
        return;
    };
    let Ok(report) = Report::read(&text) else {
        return;
    };
    for claim in &report.claims {
        assert!(text.get(claim.span.clone()).is_some());
        report.characters(&claim.span);
    }
    let choices = bytes.iter().rev().cycle().take(report.claims.len());
    let actions: Vec<Action> = choices.map(|&b| ACTIONS[usize::from(b) % 5]).collect();
    let rewritten = Rewriter::default().rewrite(&report, &actions);

    // What no replacement covers stays byte for byte.
    let (mut expected, mut end) = (String::new(), 0);
    for replacement in &rewritten.replacements {
        expected += &text[end..replacement.span.start];
        expected += &replacement.after;
        end = replacement.span.end;
    }
    assert_eq!(rewritten.text, expected + &text[end..]);
});
