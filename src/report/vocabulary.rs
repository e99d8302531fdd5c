//! Every phrase that the reader knows, in one trie over words.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::domain::{Finding, Region, Side};

/// What a phrase does in a sentence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// The noun of a finding.
    Finding,
    /// An adjective that names a finding: "atelectatic".
    Adjective,
    /// An adjective that only raises a finding: "nodular".
    Hint,
    /// Anatomy.
    Part,
    /// What anatomy may be: "enlarged", "clear".
    State,
    Side,
    Number,
    /// Any other word. It is taken for a noun.
    Unknown,
    /// A noun for a part or a trait of a finding: "margins", "tip".
    Feature,
    /// Any other sign.
    Mark,
    Comma,
    And,
    Or,
    With,
    /// Ends a clause, and with it the reach of a denial or a hedge.
    Break,
    Except,
    Open,
    Close,
    Colon,
    Which,
    Pronoun,
    There,
    /// "Is", "has", "appears" and other verbs that say nothing alone.
    Copula,
    Remains,
    /// A verb of place or measure.
    Lies,
    Shows,
    Seen,
    /// Denies what follows.
    Deny,
    Not,
    /// Denies what precedes.
    Absent,
    /// Says that what precedes is there no more.
    Gone,
    /// Says that what follows is there no more.
    Ended,
    /// Undoes a `Gone` or an `Ended`.
    Partly,
    /// Hedges what follows or, at the end of a phrase, what precedes.
    Maybe,
    Modal,
    /// Offers what follows as a possible cause.
    Suggests,
    /// Gives what follows as the cause.
    Means,
    /// Hedges what precedes.
    Doubt,
    Evidence,
    /// Opens a recommendation, which claims nothing.
    Advice,
    If,
    History,
    OtherView,
    /// An earlier study.
    Prior,
    /// This study.
    Study,
    /// A noun of comparison.
    Change,
    /// Any other word of comparison.
    Time,
    Size,
    Degree,
    /// Narrows a whole list of denials: "no other", "no acute".
    Other,
    /// A modifier that leaves a denial whole: "no focal consolidation".
    Plain,
    /// A modifier that narrows a denial: "no lobar consolidation".
    Kind,
    /// A word of place that names no region.
    Position,
    /// What is normal or enlarged about a part: "size", "contour".
    Aspect,
    Unit,
    Article,
    /// A preposition of place.
    At,
    /// Any other preposition.
    Of,
    /// "Also", "specifically".
    Aside,
    Otherwise,
    /// The noun of "no acute abnormality".
    Summary,
}

/// A part of the anatomy, from `anatomy.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Part {
    words: Vec<String>,
    /// Words that mean both sides unless the text names one.
    plurals: Vec<String>,
    /// Paired regions are written as the right one.
    pub regions: Vec<Region>,
    /// The side that the word itself names.
    pub side: Option<Side>,
    /// Its side unless the text names one.
    pub usually: Option<Side>,
    /// Its counterpart on the other side.
    pub twin: Option<String>,
    /// A lung or a zone of one, which can be clear, collapsed and so on.
    pub lung: bool,
    /// A whole lung, which narrows nothing.
    pub whole: bool,
    /// Outside the chest cavity.
    pub outside: bool,
    /// The findings that its states assert, raise, deny, and deny without naming.
    pub shows: BTreeMap<String, Finding>,
    pub suggests: BTreeMap<String, Finding>,
    pub denies: BTreeMap<String, Finding>,
    pub blanket: BTreeMap<String, Vec<Finding>>,
}

/// What a phrase stands for, beyond its class.
#[derive(Debug, Clone, Copy)]
pub enum Meaning {
    None,
    Finding(Finding),
    Part { part: &'static Part, plural: bool },
    State(&'static str),
    Side(Side),
}

/// A word of some phrase.
pub type WordId = u16;

/// FNV-1a. The keys are the vocabulary's own, so input cannot crowd a bucket.
#[derive(Default)]
struct Fnv(u64);

impl Hasher for Fnv {
    fn finish(&self) -> u64 {
        self.0 ^ (self.0 >> 32)
    }

    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }
}

type Map<K, V> = HashMap<K, V, BuildHasherDefault<Fnv>>;

pub struct Vocabulary {
    words: Map<Box<[u8]>, WordId>,
    edges: Map<(u32, WordId), u32>,
    /// What the phrase that ends at each node is. The root is node 0.
    nodes: Vec<Option<(Class, Meaning)>>,
}

#[derive(Deserialize)]
struct Anatomy {
    states: BTreeMap<String, Vec<String>>,
    part: Vec<Part>,
}

static ANATOMY: LazyLock<Anatomy> = LazyLock::new(|| {
    let mut anatomy: Anatomy =
        toml::from_str(include_str!("anatomy.toml")).expect("the anatomy is valid");
    let named = |name| Finding::from_name(name).expect("a finding of the lexicon");
    let opacities: Vec<Finding> = Finding::all()
        .filter(|finding| finding.is_a(Finding::OPACITY))
        .collect();
    for part in anatomy.part.iter_mut().filter(|part| part.lung) {
        part.blanket.insert("clear".into(), opacities.clone());
        part.shows.extend([
            ("collapsed".into(), Finding::ATELECTASIS),
            ("hyperinflated".into(), named("hyperinflation")),
            ("hypoinflated".into(), named("low_lung_volumes")),
            ("low".into(), named("low_lung_volumes")),
        ]);
    }
    anatomy
});

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        sides: HashMap<Side, Vec<String>>,
        classes: BTreeMap<Class, Vec<String>>,
    }
    let file: File =
        toml::from_str(include_str!("vocabulary.toml")).expect("the vocabulary is valid");
    let mut all = Vocabulary {
        words: Map::default(),
        edges: Map::default(),
        nodes: vec![None],
    };
    for (&class, phrases) in &file.classes {
        all.add(phrases, class, Meaning::None);
    }
    for (&side, phrases) in &file.sides {
        all.add(phrases, Class::Side, Meaning::Side(side));
    }
    for (state, phrases) in &ANATOMY.states {
        all.add(phrases, Class::State, Meaning::State(state));
    }
    for part in &ANATOMY.part {
        for (phrases, plural) in [(&part.words, false), (&part.plurals, true)] {
            all.add(phrases, Class::Part, Meaning::Part { part, plural });
        }
    }
    for finding in Finding::all() {
        let (entry, meaning) = (finding.entry(), Meaning::Finding(finding));
        all.add(&entry.terms, Class::Finding, meaning);
        all.add(&entry.adjectives, Class::Adjective, meaning);
        all.add(&entry.hints, Class::Hint, meaning);
    }
    all
});

impl Vocabulary {
    pub fn word(&self, word: &str) -> Option<WordId> {
        let mut buffer = [0; 32];
        let lower = buffer.get_mut(..word.len())?;
        lower.copy_from_slice(word.as_bytes());
        lower.make_ascii_lowercase();
        self.words.get(&*lower).copied()
    }

    /// The longest phrase that `words` begin with, and its length.
    pub fn longest(
        &self,
        words: impl Iterator<Item = Option<WordId>>,
    ) -> Option<(usize, Class, Meaning)> {
        let (mut node, mut found) = (0, None);
        for (count, word) in words.enumerate() {
            match word.and_then(|word| self.edges.get(&(node, word))) {
                Some(&next) => node = next,
                None => break,
            }
            if let Some((class, meaning)) = self.nodes[node as usize] {
                found = Some((count + 1, class, meaning));
            }
        }
        found
    }

    /// A later phrase replaces an equal earlier one.
    fn add(&mut self, patterns: &[String], class: Class, meaning: Meaning) {
        for pattern in patterns {
            let mut ends = vec![0];
            let mut rest = pattern.as_str();
            while let Some((plain, group)) = rest.split_once('(')
                && let Some((choices, after)) = group.split_once(')')
            {
                ends = self.extend(&ends, [plain].into_iter());
                ends = self.extend(&ends, choices.split('|'));
                rest = after;
            }
            for end in self.extend(&ends, [rest].into_iter()) {
                self.nodes[end as usize] = Some((class, meaning));
            }
        }
    }

    /// The nodes reached from each of `starts` by each of `choices`.
    fn extend<'a>(&mut self, starts: &[u32], choices: impl Iterator<Item = &'a str>) -> Vec<u32> {
        let mut ends = Vec::new();
        for choice in choices {
            let first = ends.len();
            ends.extend(starts);
            for word in choice.split_whitespace() {
                let fresh = self.words.len() as WordId;
                let word = *self.words.entry(word.as_bytes().into()).or_insert(fresh);
                for node in &mut ends[first..] {
                    *node = *self.edges.entry((*node, word)).or_insert_with(|| {
                        self.nodes.push(None);
                        self.nodes.len() as u32 - 1
                    });
                }
            }
        }
        ends
    }
}
