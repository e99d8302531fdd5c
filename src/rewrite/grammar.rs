//! The little English that an edit needs: number, articles, and signs of a broken sentence.

use crate::domain::Polarity;
use crate::report::parse::Parse;
use crate::report::phrases::{Link, Phrase, has};
use crate::report::terms::Term;
use crate::report::vocabulary::Class::{self, *};

const IRREGULAR: [(&str, &str); 13] = [
    ("pneumothoraces", "pneumothorax"),
    ("pneumothoraxes", "pneumothorax"),
    ("pneumothoracies", "pneumothorax"),
    ("atelectases", "atelectasis"),
    ("metastases", "metastasis"),
    ("granulomata", "granuloma"),
    ("bullae", "bulla"),
    ("hila", "hilum"),
    ("foci", "focus"),
    ("apices", "apex"),
    ("sulci", "sulcus"),
    ("pleurae", "pleura"),
    ("vertebrae", "vertebra"),
];

/// Verbs whose plural is the singular without its "s" need no entry.
const VERBS: [(&str, &str); 5] = [
    ("is", "are"),
    ("was", "were"),
    ("has", "have"),
    ("does", "do"),
    ("occupies", "occupy"),
];

/// Nouns of countable findings that read well, or only, without "a".
const BARE_NOUNS: [&str; 12] = [
    "effusion",
    "pneumothorax",
    "ptx",
    "fluid",
    "air",
    "gas",
    "disease",
    "filling",
    "opacification",
    "infiltration",
    "haziness",
    "shadowing",
];

pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

fn last_word(text: &str) -> String {
    words(text).next_back().unwrap_or_default().to_lowercase()
}

/// `text` with its last word in the singular.
pub fn singular(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let unchanged = ["ss", "us", "is", "gas", "ards"]
        .iter()
        .any(|end| lower.ends_with(end));
    let regular = [("sses", "ss"), ("ies", "y"), ("s", "")];
    let regular = regular.iter().filter(|_| !unchanged);
    let mut endings = IRREGULAR.iter().chain(regular);
    match endings.find(|(plural, _)| lower.ends_with(plural)) {
        Some((plural, one)) => format!("{}{one}", &text[..text.len() - plural.len()]),
        None => text.to_owned(),
    }
}

pub fn is_plural(text: &str) -> bool {
    singular(text) != text
}

/// "Cardiac" and "hilar", as against "heart" and "hilum".
pub fn is_adjective(term: &Term) -> bool {
    let word = last_word(term.text);
    term.class == Part
        && ["al", "ar", "ic", "ac"]
            .iter()
            .any(|end| word.ends_with(end))
}

/// Whether a phrase is plural, if its words tell.
pub fn number(terms: &[Term], phrase: &Phrase) -> Option<bool> {
    // "Areas of atelectasis".
    if let Some(of) = phrase
        .modifiers()
        .find(|&at| last_word(terms[at].text) == "of")
    {
        let before = terms[phrase.body..=of].iter().flat_map(|t| words(t.text));
        return before.rev().nth(1).map(is_plural);
    }
    let run = terms[phrase.head..phrase.predicate].iter();
    let run = run.take_while(|t| t.is_noun() || t.class == Aspect || t.is_state_noun());
    let last = run.last().filter(|t| !is_adjective(t) && !t.is("xxxx"))?;
    Some(is_plural(last.text))
}

/// Whether the singular `noun` of a finding needs "a".
pub fn takes_article(term: &Term, noun: &str) -> bool {
    is_countable(term, noun) && !BARE_NOUNS.contains(&last_word(noun).as_str())
}

/// Whether the `noun` of a finding may follow "a".
pub fn is_countable(term: &Term, noun: &str) -> bool {
    let countable = term
        .finding()
        .is_some_and(|finding| finding.entry().countable);
    countable && !is_plural(noun) && !BARE_NOUNS[3..].contains(&last_word(noun).as_str())
}

/// "A" or "an", by the sound that `next` begins with.
pub fn article(next: &str) -> &'static str {
    let word = words(next).next().unwrap_or_default().to_lowercase();
    let spelled = !word.contains(['a', 'e', 'i', 'o', 'u', 'y']) || word == "rul" || word == "lul";
    let vowel = match word.chars().next() {
        Some('0'..='9') => {
            word.starts_with('8')
                || ["11", "18"].contains(&word.trim_end_matches(char::is_alphabetic))
        }
        Some(first) if spelled => "fhlmnrsx".contains(first),
        Some(first) => {
            "aeiou".contains(first) && !["uni", "usu", "one"].iter().any(|p| word.starts_with(p))
        }
        None => false,
    };
    if vowel { "an" } else { "a" }
}

/// The verb `term` in the given number, or `None` if it is no verb that changes.
pub fn agree(term: &Term, plural: bool) -> Option<String> {
    let finite = matches!(
        term.class,
        Copula | Remains | Lies | Shows | Means | Suggests
    );
    let verb = words(term.text).next().filter(|_| finite)?;
    let lower = verb.to_ascii_lowercase();
    let regular = [
        "appear",
        "seem",
        "look",
        "remain",
        "persist",
        "continue",
        "become",
        "lie",
        "project",
        "overlie",
        "measure",
        "extend",
        "show",
        "demonstrate",
        "reveal",
        "represent",
        "reflect",
        "indicate",
        "suggest",
    ];
    let stem = lower.trim_end_matches('s');
    let (one, many) = match VERBS
        .iter()
        .find(|(one, many)| [one, many].contains(&&lower.as_str()))
    {
        Some((one, many)) => (one.to_string(), many.to_string()),
        None if regular.contains(&stem) => (format!("{stem}s"), stem.to_owned()),
        None => return None,
    };
    let wanted = if plural { many } else { one };
    Some(match wanted == lower {
        true => term.text.to_owned(),
        false => wanted + &term.text[verb.len()..],
    })
}

/// The verb among `range` that agrees with a subject: the first, unless a modal comes before it.
pub fn finite_verb(terms: &[Term], range: std::ops::Range<usize>) -> Option<usize> {
    let mut range = range.take_while(|&at| {
        !matches!(terms[at].class, Modal | Doubt) && !terms[at].is_any(&["can", "cannot", "to"])
    });
    range.find(|&at| agree(&terms[at], true).is_some())
}

/// Whether a lead's verb agrees with the finding after it: "there are", "again seen are", but not
/// "there is evidence of".
pub fn is_inverted(lead: &[Term]) -> bool {
    let fronted = lead
        .windows(2)
        .any(|pair| pair[0].class == Seen && pair[1].class == Copula);
    (fronted || has(lead, &[There]))
        && !has(lead, &[Evidence, Change, Ended, Suggests, Aspect, Of, At])
}

/// How many signs of broken English a sentence has. Only a comparison means much, since real
/// reports have some.
pub fn faults(parse: &Parse) -> usize {
    let terms = &parse.terms;
    let classes = || terms.iter().map(|term| term.class);
    let pairs = [Break]
        .into_iter()
        .chain(classes())
        .zip(classes().chain([Close]));
    let clashes = pairs
        .filter(|&(first, second)| clash(first, second))
        .count();
    let opening = terms.first().is_some_and(|t| {
        matches!(
            t.class,
            Comma | And | Or | Of | Which | Break | Except | Mark | Shows
        ) || t.is_verb()
    });
    let subordinate = terms.first().is_some_and(super::site::is_subordinator)
        && parse
            .scopes
            .first()
            .is_some_and(|scope| scope.list.end == parse.phrases.len());
    let misworded = terms.windows(2).filter(|pair| {
        let wrong_article = pair[0].is_any(&["a", "an"]) && !pair[0].is(article(pair[1].text));
        wrong_article
            || pair[0].class == Shows && pair[1].is("without")
            || pair[0].is(pair[1].text)
            || pair[0].is("no") && pair[1].class == Article
    });
    let phrases = (0..parse.phrases.len()).map(|at| phrase_faults(parse, at));
    clashes
        + usize::from(opening)
        + usize::from(subordinate)
        + misworded.count()
        + phrases.sum::<usize>()
}

fn clash(first: Class, second: Class) -> bool {
    let closes = matches!(second, Comma | Break | Close | And | Or | With);
    let verb = matches!(second, Copula | Remains | Lies | Shows);
    match first {
        Article => closes || verb || matches!(second, Article | At | Of | Deny | Seen),
        At | Of | With | Deny | Evidence | Ended | Suggests | Means => {
            closes || verb || second == There
        }
        Copula | Lies | Shows | There | Which | Modal | Not | And | Or | Open => closes,
        Comma => matches!(second, Comma | Close | Break),
        Break => matches!(second, Close),
        _ => false,
    }
}

fn phrase_faults(parse: &Parse, at: usize) -> usize {
    let (terms, phrase, list) = (&parse.terms, &parse.phrases[at], &parse.scopes[at].list);
    let (lead, said) = (parse.lead(at), parse.said(at));
    let (first, last) = (at == list.start, at + 1 == list.end);
    let denied = parse.scopes[at].polarity == Polarity::Absent;
    let plural = number(terms, phrase);
    let disagrees = |verb: Option<usize>, plural: Option<bool>| {
        let agreed = verb
            .zip(plural)
            .and_then(|(verb, plural)| agree(&terms[verb], plural));
        agreed
            .zip(verb)
            .is_some_and(|(agreed, verb)| agreed != terms[verb].text)
    };
    let there = has(&terms[lead.clone()], &[There]);
    let (before, after) = (
        finite_verb(terms, lead.clone()),
        finite_verb(terms, said.clone()),
    );
    let relative =
        after.is_some_and(|verb| has(&terms[said.start..verb], &[Which, And, Comma, Break]));
    let subject = match list.len() {
        1 => plural,
        _ => (!denied && phrase.link == Link::And).then_some(true),
    };
    let indefinite = terms[phrase.body].is_any(&["a", "an"])
        && !has(&terms[phrase.modifiers()], &[Of])
        && !terms[phrase.modifiers()].iter().any(|t| t.is("few"));
    let dangles = phrase.predicate == phrase.head + 1
        && (is_adjective(&terms[phrase.head])
            || terms[phrase.head].is_any(&["pleural", "pericardial"]));
    [
        first && last && is_inverted(&terms[lead.clone()]) && disagrees(before, plural),
        there
            && disagrees(
                before,
                terms[lead.clone()]
                    .iter()
                    .find(|t| t.class == Evidence)
                    .and_then(|t| words(t.text).next())
                    .map(is_plural),
            ),
        // "The chest tube."
        parse.phrases.len() == 1 && terms[0].is("the") && lead.is_empty() && said.is_empty(),
        last && !there && !relative && disagrees(after, subject),
        last && there && after.is_some() && !relative,
        last && denied && has(&terms[said], &[Not, Absent]),
        last && denied && !first && phrase.link != Link::Or,
        last && list.len() == 1 && terms[lead].iter().any(|t| t.is_any(&["neither", "either"])),
        last && dangles,
        indefinite && plural == Some(true),
        // The left lung has no middle lobe.
        parse.places[at].side == Some(crate::domain::Side::Left)
            && terms[phrase.all()].iter().any(|t| t.is("middle")),
    ]
    .into_iter()
    .filter(|&fault| fault)
    .count()
}
