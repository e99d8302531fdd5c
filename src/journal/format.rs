//! Format 1: the tables and their postcard records.
//!
//! Postcard stores neither field nor variant names, so any change to a type in this file is a new
//! format, with a migration. No record holds a type from another module: results are kept as the
//! JSON that was answered, and findings and counters by name.

use std::collections::BTreeMap;

use redb::TableDefinition;
use serde::{Deserialize, Serialize, Serializer};

pub const FORMAT: u64 = 1;

/// Named numbers: [`FORMAT_KEY`], [`LAST_ID_KEY`], [`USED_KEY`] and the size of each [`Queue`].
pub const META: TableDefinition<&str, u64> = TableDefinition::new("meta");
pub const FORMAT_KEY: &str = "format";
pub const LAST_ID_KEY: &str = "last_id";
/// The sum of every row's `cost_bytes`.
pub const USED_KEY: &str = "used_bytes";

/// Study id to [`Row`]. Ids rise and are never reused.
pub const ROWS: TableDefinition<u64, &[u8]> = TableDefinition::new("rows");
/// Study id to [`Body`].
pub const BODIES: TableDefinition<u64, &[u8]> = TableDefinition::new("bodies");
/// Study id to a grey JPEG.
pub const FILMS: TableDefinition<u64, &[u8]> = TableDefinition::new("films");
/// Study id and a count from 0 to [`Saved`].
pub const REVIEWS: TableDefinition<(u64, u32), &[u8]> = TableDefinition::new("reviews");
/// Queue and study id.
pub const BY_ARRIVAL: TableDefinition<(u8, u64), ()> = TableDefinition::new("by_arrival");
/// Queue, lower-case accession and study id.
pub const BY_ACCESSION: TableDefinition<(u8, &str, u64), ()> = TableDefinition::new("by_accession");
/// Days since 1970 in UTC to the [`Tally`] of the studies received that day.
pub const DAYS: TableDefinition<i64, &[u8]> = TableDefinition::new("days");

/// Where a study stands, in the worklist's order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Queue {
    Urgent = 0,
    Routine = 1,
    Read = 2,
}

impl Queue {
    pub const ALL: [Self; 3] = [Self::Urgent, Self::Routine, Self::Read];

    /// Its key in [`META`].
    pub(super) fn name(self) -> &'static str {
        ["urgent", "routine", "read"][self as usize]
    }
}

/// Milliseconds since 1970; RFC 3339 in JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Time(pub i64);

impl Time {
    pub const DAY_MS: i64 = 24 * 60 * 60 * 1000;

    pub fn now() -> Self {
        Self(jiff::Timestamp::now().as_millisecond())
    }

    pub fn days_before(self, days: u32) -> Self {
        Self(self.0 - i64::from(days) * Self::DAY_MS)
    }

    pub(super) fn day(self) -> i64 {
        self.0.div_euclid(Self::DAY_MS)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return self.0.serialize(serializer);
        }
        let time = jiff::Timestamp::from_millisecond(self.0).map_err(serde::ser::Error::custom)?;
        serializer.collect_str(&time)
    }
}

/// What the worklist shows of a study.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: u64,
    pub received: Time,
    pub accession: Option<String>,
    pub patient_id: Option<String>,
    pub urgent: bool,
    pub reason: String,
    pub checked: bool,
    pub edits: u32,
    pub flags: u32,
    pub omissions: u32,
    pub reviews: u32,
    /// Who saved the last review.
    pub reader: Option<String>,
    /// What the study counts for against the size cap.
    pub cost_bytes: u64,
}

impl Row {
    pub(super) fn queue(&self) -> Queue {
        match (self.reviews, self.urgent) {
            (0, true) => Queue::Urgent,
            (0, false) => Queue::Routine,
            _ => Queue::Read,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Body {
    pub draft: String,
    pub context_json: String,
    pub result_json: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// The reader left the edit in without ruling on it.
    Pending,
    Accepted,
    Undone,
}

/// Why a report's clinical accuracy is below 4.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Discrepancy {
    /// A real finding with the wrong place, severity or change.
    Misdescribed,
    /// A finding that is not there.
    Extraneous,
    Omitted,
}

/// A reader's rating of the report as Overread returned it. Either scale may be left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rating {
    /// 1 to 4.
    pub accuracy: Option<u8>,
    pub reasons: Vec<Discrepancy>,
    pub comment: String,
    /// 1 to 3.
    pub text_quality: Option<u8>,
}

/// What a reader made of a study.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Review {
    pub reader: String,
    pub final_text: String,
    /// One for each of the result's `edits`.
    pub decisions: Vec<Decision>,
    /// The flagged claims that the reader found right, as indices into the result's `findings`.
    #[serde(default)]
    pub dismissed: Vec<u32>,
    #[serde(default)]
    pub rating: Rating,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Saved {
    pub at: Time,
    pub review: Review,
    pub word_edits: u32,
    /// What it added to its day, which a later review takes back.
    pub tally: Tally,
}

/// Counters by name. One that is missing is 0.
pub type Counts = BTreeMap<String, i64>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub totals: Counts,
    pub findings: BTreeMap<String, Counts>,
    /// Studies by `accuracy`, `reasons`, `text_quality` and `word_edits`.
    pub histograms: BTreeMap<String, Counts>,
}
