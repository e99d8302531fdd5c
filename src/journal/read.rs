//! Looking at the journal. The worklist and the monitoring counts read indexes, never every study.

use std::collections::BTreeMap;

use redb::{AccessGuard, ReadTransaction, ReadableTable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::format::*;
use super::write::search_key;
use super::{JournalError, Result, check_format};
use crate::budget::WORKLIST_PAGE_ROWS;

/// The journal at one moment.
pub struct Snapshot(ReadTransaction);

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Query {
    /// The start of an accession, in either case.
    pub accession: String,
    pub queue: Option<Queue>,
    pub offset: usize,
}

#[derive(Debug, Serialize)]
pub struct Worklist {
    pub studies: Vec<Row>,
    /// The offset of the next page, if there is one.
    pub next: Option<usize>,
    /// The size of each queue, whatever the query.
    pub counts: BTreeMap<&'static str, u64>,
}

/// A study as it is exported.
#[derive(Debug, Serialize)]
pub struct StoredStudy {
    pub format: u64,
    pub id: u64,
    pub received: Time,
    pub draft: String,
    pub context: Value,
    pub result: Value,
    /// Oldest first.
    pub reviews: Vec<SavedReview>,
}

#[derive(Debug, Serialize)]
pub struct SavedReview {
    pub at: Time,
    #[serde(flatten)]
    pub review: Review,
    /// From the draft to the final text.
    pub word_edits: u32,
}

#[derive(Debug, Default, Serialize)]
pub struct Monitoring {
    #[serde(flatten)]
    pub tally: Tally,
    /// The totals of each day that had a study, by its start in UTC.
    pub days: BTreeMap<Time, Counts>,
}

impl Snapshot {
    pub(super) fn new(transaction: ReadTransaction) -> Result<Self> {
        check_format(number(&transaction.open_table(META)?, FORMAT_KEY)?)?;
        Ok(Self(transaction))
    }

    /// One page: unread urgent studies, then the other unread ones, then those read. Within each,
    /// the newest is first, or in a search the accessions are in order.
    pub fn worklist(&self, query: &Query) -> Result<Worklist> {
        let meta = self.0.open_table(META)?;
        let by_arrival = self.0.open_table(BY_ARRIVAL)?;
        let by_accession = self.0.open_table(BY_ACCESSION)?;
        let first = search_key(&query.accession);
        let last = format!("{first}{}", char::MAX);
        let mut found: Vec<Box<dyn Iterator<Item = redb::Result<u64>>>> = Vec::new();
        let mut counts = BTreeMap::new();
        for queue in Queue::ALL {
            counts.insert(queue.name(), number(&meta, queue.name())?);
            if query.queue.is_some_and(|wanted| wanted != queue) {
                continue;
            }
            let queue = queue as u8;
            found.push(if first.is_empty() {
                let range = by_arrival.range((queue, 0)..=(queue, u64::MAX))?;
                Box::new(range.rev().map(|entry| Ok(entry?.0.value().1)))
            } else {
                let range = by_accession.range((queue, &*first, 0)..(queue, &*last, 0))?;
                Box::new(range.map(|entry| Ok(entry?.0.value().2)))
            });
        }
        let rows = self.0.open_table(ROWS)?;
        let mut ids = found.into_iter().flatten().skip(query.offset).fuse();
        let studies = (ids.by_ref().take(WORKLIST_PAGE_ROWS))
            .map(|id| decode(rows.get(id?)?))
            .collect::<Result<_>>()?;
        Ok(Worklist {
            studies,
            next: ids.next().map(|_| query.offset + WORKLIST_PAGE_ROWS),
            counts,
        })
    }

    pub fn study(&self, id: u64) -> Result<StoredStudy> {
        let row: Row = decode(self.0.open_table(ROWS)?.get(id)?)?;
        let body = self.body(id)?;
        let reviews = self.0.open_table(REVIEWS)?;
        let review = |index| {
            let saved: Saved = decode(reviews.get((id, index))?)?;
            Ok(SavedReview {
                at: saved.at,
                review: saved.review,
                word_edits: saved.word_edits,
            })
        };
        Ok(StoredStudy {
            format: FORMAT,
            id,
            received: row.received,
            draft: body.draft,
            context: serde_json::from_str(&body.context_json)?,
            result: serde_json::from_str(&body.result_json)?,
            reviews: (0..row.reviews).map(review).collect::<Result<_>>()?,
        })
    }

    /// Every study, oldest first, one in memory at a time.
    pub fn studies(&self) -> Result<impl Iterator<Item = Result<StoredStudy>>> {
        let rows = self.0.open_table(ROWS)?.range_owned(..)?;
        Ok(rows.map(|entry| self.study(entry?.0.value())))
    }

    /// The JPEG of the image that was read.
    pub fn film(&self, id: u64) -> Result<Vec<u8>> {
        let films = self.0.open_table(FILMS)?;
        let film = films.get(id)?.ok_or(JournalError::NotFound)?;
        Ok(film.value().to_vec())
    }

    /// The counts of the studies received from the day of `since` on.
    pub fn monitoring(&self, since: Time) -> Result<Monitoring> {
        let mut monitoring = Monitoring::default();
        let days = self.0.open_table(DAYS)?;
        for entry in days.range(since.day()..)? {
            let (day, tally) = entry?;
            let tally: Tally = decode(Some(tally))?;
            monitoring.tally.add(&tally, 1);
            let start = Time(day.value() * Time::DAY_MS);
            monitoring.days.insert(start, tally.totals);
        }
        Ok(monitoring)
    }

    pub(super) fn body(&self, id: u64) -> Result<Body> {
        decode(self.0.open_table(BODIES)?.get(id)?)
    }
}

pub(super) fn decode<T: DeserializeOwned>(value: Option<AccessGuard<&[u8]>>) -> Result<T> {
    let value = value.ok_or(JournalError::NotFound)?;
    Ok(postcard::from_bytes(value.value())?)
}

/// A number in [`META`]; 0 if it was never set.
pub(super) fn number(meta: &impl ReadableTable<&'static str, u64>, key: &str) -> Result<u64> {
    Ok(meta.get(key)?.map_or(0, |value| value.value()))
}
