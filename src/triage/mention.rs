//! Which words of a sentence are about its pneumothorax.

use std::ops::Range;

use super::reported::Reported;
use super::words::{Passage, Terms, VERBS, Word};
use crate::report::Report;

/// Things that a size or a change may describe, beside the lexicon's findings.
const OTHER_THINGS: Terms = "aeration,bore,bulla*,cardiac,cardiomediastin*,catheter*,changes,\
    collapse,contour*,densit*,devices,drain*,fluid,heart,lines,lungs,markings,mediastin*,\
    pneumomediastinum,shift,silhouette,soft,subcutaneous,tube*,volumes,wall,ett,carina,tip";
/// Words after which an adjective's noun no longer follows.
const ASIDES: Terms = "compared,from,than,on,at,without,or,when,given,adjacent,by,for,other,\
    showing,shows,show,demonstrat*,reveal*,complicat*,associated,plus,there";
/// Words that bring no subject of their own.
const FILLERS: Terms = "a,an,the,it,this,that,which,in,of,on,at,to,be,or,from,than,over,as,when,\
    compared,comparison,size,sized,volume,extent,amount,degree,appear*,seems,looks,shows,continu*,\
    interval,interim,further,overall,still,again,today,yesterday,prior,previous,earlier,before,\
    study,exam*,radiograph,film,similar,unchanged,stable,small,moderate,tiny,trace,very,slight,\
    mild,marked,some*,much,near,almost,partial,complete,significant,left,right,apical,apex,base,\
    both,measur*,cm,mm,there";

/// What may lie between an adjective and "of the pneumothorax".
const SIGNS: Terms = "conspicuity,findings,signs,evidence,pleural,line,suggest*,concerning,decreas*,\
    improv*,resol*,smaller";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Subject {
    Pneumothorax,
    Other,
}

/// The sentence of one pneumothorax, with each noun marked as that one or something else.
pub struct Mention {
    pub reported: Reported,
    /// The sentence, and the next if that goes on about the same thing.
    pub passage: Passage,
    /// The words of the sentence alone.
    pub own: Range<usize>,
    subjects: Vec<Option<Subject>>,
}

fn is_filler(word: &Word) -> bool {
    word.is(FILLERS)
        || word.is(VERBS)
        || word.text.ends_with("ly") && !word.is("clinically,hemodynamically,haemodynamically")
        || word.text.starts_with(char::is_numeric)
}

impl Mention {
    pub fn new(report: &Report, reported: Reported) -> Self {
        let mut span = report.sentences[reported.sentence].span.clone();
        let own_end = span.end;
        // A line break may have parted "Large" from "right pneumothorax".
        if let Some(last) = report.sentences[..reported.sentence].last() {
            let open = report.text[..span.start]
                .trim_end()
                .ends_with(char::is_alphabetic);
            let goes_on = report.text[span.clone()].starts_with(char::is_lowercase);
            if open && goes_on && last.claims.is_empty() {
                span.start = last.span.start;
            }
        }
        for next in report.sentences[reported.sentence + 1..].iter().take(2) {
            let passage = Passage::new(&report.text[next.span.clone()]);
            let words = passage.words.iter().filter(|w| !w.ends_phrase());
            // One word that is no filler may be a size or a change, but not its subject as well.
            let bare = words.filter(|w| !is_filler(w)).count() <= 1 && next.claims.is_empty();
            let refers = "it,this,the air,the gas,the collection,the pleural,pleural separation";
            if !bare && !passage.holds(refers, 0..1) {
                break;
            }
            span.end = next.span.end;
        }

        let passage = Passage::new(&report.text[span.clone()]);
        let place = |byte| (passage.words).partition_point(|w| span.start + w.start < byte);
        let mut subjects: Vec<_> = (passage.words.iter().enumerate())
            .map(|(at, word)| {
                // "At the apex of the right lung" only gives a place.
                let lung = word.is("lung")
                    && !passage.holds("of,at,in,along,over", at.saturating_sub(3)..at);
                (word.is(OTHER_THINGS) || lung).then_some(Subject::Other)
            })
            .collect();
        let mut mark = |bytes: &Range<usize>, subject| {
            subjects[place(bytes.start)..place(bytes.end)].fill(Some(subject));
        };
        for other in &report.claims {
            if span.contains(&other.span.start) && !other.qualifiers.blanket {
                mark(&other.span, Subject::Other);
            }
        }
        mark(&reported.span, Subject::Pneumothorax);
        // "A subtle lucency that may be a pneumothorax"
        for lucency in passage.find_in("lucen*", 0..place(reported.span.start)) {
            subjects[lucency.start] = Some(Subject::Pneumothorax);
        }
        Self {
            own: 0..place(own_end),
            reported,
            passage,
            subjects,
        }
    }

    /// The first subject from `at` on, short of a word that `stops`.
    fn next(&self, at: usize, stops: impl Fn(&Word) -> bool) -> Option<(usize, Subject)> {
        (self.passage.from(at).take_while(|(_, w)| !stops(w)))
            .find_map(|(place, _)| Some((place, self.subjects[place]?)))
    }

    fn leads_to_it(&self, at: usize, stops: impl Fn(&Word) -> bool) -> bool {
        matches!(self.next(at, stops), Some((_, Subject::Pneumothorax)))
    }

    /// The noun that the word `at` stands before: "tiny left pneumothorax".
    fn noun_of(&self, at: usize) -> Option<(usize, Subject)> {
        self.next(at, |w| w.ends_phrase() || w.is(VERBS) || w.is(ASIDES))
    }

    /// Whether the word `at` stands before the pneumothorax, in one phrase with it.
    pub fn qualifies(&self, at: usize) -> bool {
        let plain = |(place, w): &(usize, &Word)| {
            !w.ends_phrase() && !w.is(VERBS) && !w.is("or,without,no") || *place == at
        };
        (self.passage.from(at).take_while(plain))
            .any(|(place, _)| self.subjects[place] == Some(Subject::Pneumothorax))
    }

    /// The pneumothorax's last word before `at`.
    fn antecedent(&self, at: usize) -> Option<usize> {
        let mut places = self.passage.before(at).map(|(place, _)| place);
        places.find(|&place| self.subjects[place] == Some(Subject::Pneumothorax))
    }

    fn last_other(&self, mut within: Range<usize>) -> Option<usize> {
        within.rfind(|&place| self.subjects[place] == Some(Subject::Other))
    }

    fn only_fillers(&self, within: Range<usize>) -> bool {
        self.passage.words[within].iter().all(is_filler)
    }

    /// Whether the word `at` is surely about the pneumothorax. Any unknown word that could be its
    /// subject counts against that.
    pub fn describes(&self, at: usize) -> bool {
        let passage = &self.passage;
        if let Some((noun, subject)) = self.noun_of(at) {
            // In "stable position of the pneumothorax drain" the last noun is the one meant.
            let compound = self.subjects.get(noun + 1) == Some(&Some(Subject::Other));
            // "Improved inspiration accentuates the pneumothorax" has a noun of its own.
            let link = (at..noun).rfind(|&place| passage.has(place, "a,an,the,of,to,in"));
            let mut crossed = passage.words[at..link.unwrap_or(at)].iter().skip(1);
            let direct = crossed.all(|word| is_filler(word) || word.is(SIGNS));
            return subject == Subject::Pneumothorax && !compound && direct;
        }
        let phrase = passage.phrase(&(at..at + 1));
        let rest = passage.from(at + 1).take(3);
        let mut rest = rest.take_while(|(_, w)| !w.ends_phrase() && !w.is(ASIDES));
        if !rest.all(|(_, word)| is_filler(word)) {
            return false;
        }
        let Some(noun) = self.antecedent(at) else {
            // "Tiny, loculated pneumothorax", "stable to slightly smaller pneumothorax"
            let turns = |w: &Word| w.ends_phrase() && !w.is("-,and") || w.is(VERBS) || w.is("new");
            return self.only_fillers(phrase.start..at)
                && !passage.holds("exam*,study,radiograph,film,appear*", at..phrase.end)
                && self.leads_to_it(at, turns);
        };
        if passage.holds(
            "apart,aside,besides,except,other than",
            passage.clause(&(noun..noun + 1)).start..noun,
        ) {
            return false;
        }
        match self.last_other(noun..at) {
            None => noun >= phrase.start || self.only_fillers(phrase.start..at),
            // "The pneumothorax and the effusion are stable"
            Some(other) => {
                passage.holds("are,have,both", other..at)
                    && !passage.holds(VERBS, noun..other)
                    && !passage.holds("-,;,but,with,new", noun.saturating_sub(3)..other)
            }
        }
    }

    /// Whether the word `at` may be about the pneumothorax. Only a known subject of its own counts
    /// against that.
    pub fn may_describe(&self, at: usize) -> bool {
        let passage = &self.passage;
        if let Some((noun, subject)) = self.noun_of(at) {
            let mut rest = passage.from(noun);
            let after = rest.find(|(place, _)| self.subjects[*place] != Some(Subject::Other));
            // "Large right lung pneumothorax", "increasing effusion and right pneumothorax"
            let shared = after.is_some_and(|(place, word)| match word.is("and,or") {
                true => self.leads_to_it(place, |w| {
                    !w.is("and,or,left,right,sided,apical,basilar,basal,pneumothora*,hydro*")
                }),
                false => self.leads_to_it(place, |w| {
                    w.ends_phrase() || w.is(ASIDES) || is_filler(w) && w.side().is_none()
                }),
            });
            return subject == Subject::Pneumothorax || shared;
        }
        let phrase = passage.phrase(&(at..at + 1));
        let own_subject = self.last_other(phrase.start..at);
        let looks_back = self.antecedent(at).is_some_and(|noun| {
            own_subject
                .filter(|&other| other > noun)
                .is_none_or(|other| {
                    // "The pneumothorax with its drain has grown", "it and the effusion have grown"
                    let joined = noun >= phrase.start
                        || passage.follows(phrase.start, "with,despite,after,following")
                        || passage.holds("are,have,both,all", other..at);
                    joined && !passage.holds(VERBS, noun..other) && !passage.holds(";", noun..other)
                })
        });
        // "An effusion and a large, loculated pneumothorax"
        looks_back || own_subject.is_none() && self.leads_to_it(at, |w| w.is(";"))
    }
}
