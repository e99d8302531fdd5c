//! Changes to the tables, which keep the indexes and counts in step with the rows.

use redb::{ReadableTable, Table, WriteTransaction};

use super::answer::Answer;
use super::format::*;
use super::read::{decode, number};
use super::{Caps, JournalError, Result, check_format};
use crate::budget::STUDY_MAX_REVIEWS;
use crate::domain::{Context, Correction};

/// A study to store.
#[derive(Debug, Clone, Copy)]
pub struct Entry<'a> {
    pub draft: &'a str,
    pub context: &'a Context,
    pub correction: &'a Correction,
    /// The image that was read, as a JPEG.
    pub film: &'a [u8],
}

pub(super) struct Tables<'t> {
    meta: Table<'t, &'static str, u64>,
    rows: Table<'t, u64, &'static [u8]>,
    bodies: Table<'t, u64, &'static [u8]>,
    films: Table<'t, u64, &'static [u8]>,
    reviews: Table<'t, (u64, u32), &'static [u8]>,
    by_arrival: Table<'t, (u8, u64), ()>,
    by_accession: Table<'t, (u8, &'static str, u64), ()>,
    days: Table<'t, i64, &'static [u8]>,
}

impl<'t> Tables<'t> {
    pub fn open(transaction: &'t WriteTransaction) -> Result<Self> {
        let mut meta = transaction.open_table(META)?;
        match number(&meta, FORMAT_KEY)? {
            0 => drop(meta.insert(FORMAT_KEY, FORMAT)?),
            found => check_format(found)?,
        }
        Ok(Self {
            meta,
            rows: transaction.open_table(ROWS)?,
            bodies: transaction.open_table(BODIES)?,
            films: transaction.open_table(FILMS)?,
            reviews: transaction.open_table(REVIEWS)?,
            by_arrival: transaction.open_table(BY_ARRIVAL)?,
            by_accession: transaction.open_table(BY_ACCESSION)?,
            days: transaction.open_table(DAYS)?,
        })
    }

    pub fn insert(&mut self, received: Time, entry: &Entry) -> Result<u64> {
        let result = entry.correction;
        let body = Body {
            draft: entry.draft.to_owned(),
            context_json: serde_json::to_string(entry.context)?,
            result_json: serde_json::to_string(result)?,
        };
        let answer: Answer = serde_json::from_str(&body.result_json)?;
        let body = postcard::to_stdvec(&body)?;
        let flagged = answer.findings.iter().filter(|c| c.is_flagged()).count();
        let id = self.count(LAST_ID_KEY, 1)?;
        let mut row = Row {
            id,
            received,
            accession: result.identifiers.accession.clone(),
            patient_id: result.identifiers.patient_id.clone(),
            urgent: result.priority.urgent,
            reason: result.priority.reason.clone(),
            checked: result.image.checked,
            edits: result.edits.len() as u32,
            flags: (flagged + result.flags.len()) as u32,
            omissions: result.omissions.len() as u32,
            reviews: 0,
            reader: None,
            cost_bytes: 0,
        };
        // The row is counted twice, for its two index entries.
        row.cost_bytes = cost(&body) + cost(entry.film) + 2 * cost(&postcard::to_stdvec(&row)?);
        self.bodies.insert(id, &*body)?;
        self.films.insert(id, entry.film)?;
        self.list(&row)?;
        self.tally(received, &Tally::of_study(&answer), 1)?;
        Ok(id)
    }

    pub fn add_review(&mut self, id: u64, saved: &Saved) -> Result<()> {
        let mut row: Row = decode(self.rows.get(id)?)?;
        if row.reviews >= STUDY_MAX_REVIEWS {
            return Err(JournalError::Invalid(format!(
                "a study holds at most {STUDY_MAX_REVIEWS} reviews"
            )));
        }
        if let Some(last) = row.reviews.checked_sub(1) {
            let replaced: Saved = decode(self.reviews.get((id, last))?)?;
            self.tally(row.received, &replaced.tally, -1)?;
        }
        self.tally(row.received, &saved.tally, 1)?;
        let bytes = postcard::to_stdvec(saved)?;
        self.reviews.insert((id, row.reviews), &*bytes)?;
        self.unlist(&row)?;
        row.reviews += 1;
        row.reader = Some(saved.review.reader.clone());
        row.cost_bytes += cost(&bytes);
        self.list(&row)
    }

    /// Removes up to `limit` of the oldest studies that are past a cap, stopping at the study
    /// `spared`, and says how many went. A day's counts go only by age.
    pub fn evict(&mut self, caps: Caps, now: Time, spared: u64, limit: usize) -> Result<usize> {
        let cutoff = now.days_before(caps.age_days);
        self.days.retain_in(..cutoff.day(), |_, _| false)?;
        for removed in 0..limit {
            let oldest = self.rows.first()?.map(|(_, row)| decode::<Row>(Some(row)));
            let Some(row) = oldest.transpose()? else {
                return Ok(removed);
            };
            let fits = number(&self.meta, USED_KEY)? <= caps.room_bytes();
            if row.id == spared || (fits && row.received >= cutoff) {
                return Ok(removed);
            }
            self.unlist(&row)?;
            self.bodies.remove(row.id)?;
            self.films.remove(row.id)?;
            for review in 0..row.reviews {
                self.reviews.remove((row.id, review))?;
            }
        }
        Ok(limit)
    }

    fn list(&mut self, row: &Row) -> Result<()> {
        let queue = row.queue();
        self.rows.insert(row.id, &*postcard::to_stdvec(row)?)?;
        self.by_arrival.insert((queue as u8, row.id), ())?;
        if let Some(accession) = row.accession.as_deref().map(search_key) {
            self.by_accession
                .insert((queue as u8, &*accession, row.id), ())?;
        }
        self.count(queue.name(), 1)?;
        self.count(USED_KEY, row.cost_bytes as i64)?;
        Ok(())
    }

    fn unlist(&mut self, row: &Row) -> Result<()> {
        let queue = row.queue();
        self.rows.remove(row.id)?;
        self.by_arrival.remove((queue as u8, row.id))?;
        if let Some(accession) = row.accession.as_deref().map(search_key) {
            self.by_accession
                .remove((queue as u8, &*accession, row.id))?;
        }
        self.count(queue.name(), -1)?;
        self.count(USED_KEY, -(row.cost_bytes as i64))?;
        Ok(())
    }

    fn count(&mut self, key: &str, change: i64) -> Result<u64> {
        let count = number(&self.meta, key)?.saturating_add_signed(change);
        self.meta.insert(key, count)?;
        Ok(count)
    }

    fn tally(&mut self, received: Time, change: &Tally, sign: i64) -> Result<()> {
        let mut tally = match self.days.get(received.day())? {
            None => Tally::default(),
            stored => decode(stored)?,
        };
        tally.add(change, sign);
        self.days
            .insert(received.day(), &*postcard::to_stdvec(&tally)?)?;
        Ok(())
    }
}

/// An accession as the index holds it. ASCII case alone is folded, as that never changes between
/// Unicode versions.
pub(super) fn search_key(accession: &str) -> String {
    accession.trim().to_ascii_lowercase()
}

/// What a value takes in the file. The store gives a large one a page of the next power of two, and
/// may leave a shared page half empty.
fn cost(value: &[u8]) -> u64 {
    const PAGE_BYTES: u64 = 4096;
    const ENTRY_BYTES: u64 = 64;
    match value.len() as u64 + ENTRY_BYTES {
        small if small < PAGE_BYTES / 2 => 2 * small,
        large => large.next_power_of_two(),
    }
}
