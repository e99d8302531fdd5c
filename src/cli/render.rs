//! A result for a person to read. Marks carry the meaning; colour only repeats it.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use similar::{ChangeTag, TextDiff};

use crate::domain::{Action, Author, Correction, Edit, Polarity, Span, Verdict};

const HEADING: Style = Style::new().bold();
const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();
const DOUBT: Style = AnsiColor::Yellow.on_default();
const URGENT: Style = REMOVED.bold();

pub fn correction(out: &mut impl Write, draft: &str, result: &Correction) -> io::Result<()> {
    writeln!(out, "{}", inert(result.corrected.trim_end()))?;
    if result.priority.urgent {
        writeln!(
            out,
            "\n{URGENT}URGENT{URGENT:#}: {}",
            result.priority.reason
        )?;
    }
    if let Some(reason) = &result.image.reason {
        let reason = inert(reason);
        writeln!(out, "\n{DOUBT}NOT CHECKED{DOUBT:#}: {reason}")?;
        return writeln!(
            out,
            "The report is unchanged, and nothing in it is verified."
        );
    }
    let changes = result.edits.iter().map(change).collect();
    section(out, "Changes", changes)?;
    section(out, "Flags", flags(draft, result))?;
    let omissions = result.omissions.iter().map(|omission| {
        let (name, probability) = (omission.finding.label(), omission.probability);
        format!("{DOUBT}? {name}{DOUBT:#} (probability {probability:.2})")
    });
    section(
        out,
        "Seen in the image, not in the report",
        omissions.collect(),
    )?;
    section(out, "Not checked against the image", unchecked(result))?;

    let count = |verdict| {
        result
            .findings
            .iter()
            .filter(|c| c.verdict == verdict)
            .count()
    };
    writeln!(
        out,
        "\nClaims: {} supported, {} contradicted, {} undecided, {} unchecked. Edits: {}. Model {}, policy {}.",
        count(Verdict::Supported),
        count(Verdict::Contradicted),
        count(Verdict::Undecided),
        count(Verdict::Unchecked),
        result.edits.len(),
        inert(&result.model),
        format!("{:?}", result.policy).to_lowercase(),
    )
}

fn section(out: &mut impl Write, heading: &str, items: Vec<String>) -> io::Result<()> {
    if !items.is_empty() {
        writeln!(out, "\n{HEADING}{heading}{HEADING:#}")?;
    }
    let mut lines = items.iter().flat_map(|item| item.lines());
    lines.try_for_each(|line| writeln!(out, "  {line}"))
}

fn change(edit: &Edit) -> String {
    let (before, after) = (one_line(&edit.before), one_line(&edit.after));
    let diff = TextDiff::from_words(before.as_str(), after.as_str());
    let side = |mark: char, style: Style, changed: ChangeTag| {
        let words = diff.iter_all_changes().filter_map(|word| {
            let style = match word.tag() {
                ChangeTag::Equal => style,
                tag if tag == changed => style.bold().underline(),
                _ => return None,
            };
            Some(format!("{style}{}{style:#}", word.value()))
        });
        let words: String = words.collect();
        if words.is_empty() {
            words
        } else {
            format!("{style}{mark}{style:#} {words}\n")
        }
    };
    let by = match edit.by {
        Author::Rules => "rules",
        Author::Llm => "Llama",
    };
    format!(
        "{}{}  {} (by {by})",
        side('-', REMOVED, ChangeTag::Delete),
        side('+', ADDED, ChangeTag::Insert),
        edit.why
    )
}

fn flags(draft: &str, result: &Correction) -> Vec<String> {
    let draft: Vec<char> = draft.chars().collect();
    let claims = result.findings.iter().filter(|c| c.action == Action::Flag);
    let claims = claims.map(|claim| (claim.span, &claim.why));
    let mut flags: Vec<(Span, &String)> = claims
        .chain(result.flags.iter().map(|flag| (flag.span, &flag.why)))
        .collect();
    flags.sort();
    let quoted = flags.into_iter().map(|([start, end], why)| {
        let words = one_line(&String::from_iter(&draft[start..end]));
        format!("{DOUBT}? {words}{DOUBT:#}\n  {why}")
    });
    quoted.collect()
}

fn unchecked(result: &Correction) -> Vec<String> {
    let claims = result.findings.iter();
    let mut names: Vec<String> = claims
        .filter(|claim| claim.verdict == Verdict::Unchecked)
        .map(|claim| match claim.polarity {
            Polarity::Present => claim.finding.label().to_owned(),
            Polarity::Absent => format!("no {}", claim.finding.label()),
            Polarity::Uncertain => format!("possible {}", claim.finding.label()),
        })
        .collect();
    names.sort();
    names.dedup();
    names
}

fn one_line(text: &str) -> String {
    inert(&Vec::from_iter(text.split_whitespace()).join(" "))
}

/// Text that cannot move a terminal's cursor or hide what follows.
fn inert(text: &str) -> String {
    let harmful = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.replace(harmful, "\u{fffd}")
}
