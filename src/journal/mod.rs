//! The stored record of each study, its reviews, and the indexes and counts drawn from them.
//!
//! Every call blocks, and a write is on disk when it returns. One process writes; others may read
//! beside it.

mod answer;
mod format;
mod labels;
mod read;
mod tally;
mod write;

use std::fs::{DirBuilder, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use redb::{ConcurrencyMode, Database, ReadTransaction, ReadableDatabase, WriteTransaction};

pub use format::{Counts, Decision, Discrepancy, Queue, Rating, Review, Row, Tally, Time};
pub use read::{Monitoring, Query, SavedReview, Snapshot, StoredStudy, Worklist};
pub use write::Entry;

use crate::budget::{
    JOURNAL_AGE_DEFAULT_DAYS, JOURNAL_CACHE_BYTES, JOURNAL_SIZE_DEFAULT_BYTES,
    JOURNAL_SIZE_MIN_BYTES,
};
use format::FORMAT;
use write::Tables;

const FILE_NAME: &str = "journal.redb";
/// Bounds how long an expiry holds up new studies.
const EXPIRY_BATCH_STUDIES: usize = 256;

/// Messages hold no patient text or identifiers.
#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("the journal's disk is full, so nothing was stored: free some space and try again")]
    Full,
    #[error("the journal has no such study: it may have passed the age or size cap")]
    NotFound,
    #[error("{0}")]
    Invalid(String),
    #[error("another process is writing to this journal")]
    InUse,
    #[error("the journal is in format {0}, and this release reads format {FORMAT}: upgrade")]
    Newer(u64),
    #[error("a record of the journal is damaged")]
    Damaged,
    #[error("the journal's file cannot be used: {0}")]
    Store(String),
}

type Result<T> = std::result::Result<T, JournalError>;

impl From<redb::Error> for JournalError {
    fn from(error: redb::Error) -> Self {
        use ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        match error {
            redb::Error::Io(e)
                if matches!(e.kind(), StorageFull | QuotaExceeded | FileTooLarge) =>
            {
                Self::Full
            }
            redb::Error::DatabaseAlreadyOpen => Self::InUse,
            other => Self::Store(other.to_string()),
        }
    }
}

macro_rules! store_errors {
    ($($source:ty),*) => {$(
        impl From<$source> for JournalError {
            fn from(error: $source) -> Self {
                redb::Error::from(error).into()
            }
        }
    )*};
}
store_errors!(
    io::Error,
    redb::CommitError,
    redb::DatabaseError,
    redb::StorageError,
    redb::TableError,
    redb::TransactionError
);

impl From<postcard::Error> for JournalError {
    fn from(_: postcard::Error) -> Self {
        Self::Damaged
    }
}

impl From<serde_json::Error> for JournalError {
    fn from(_: serde_json::Error) -> Self {
        Self::Damaged
    }
}

/// Past either cap, the oldest studies go, with their films and reviews.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Caps {
    pub size_bytes: u64,
    pub age_days: u32,
}

impl Default for Caps {
    fn default() -> Self {
        Self {
            size_bytes: JOURNAL_SIZE_DEFAULT_BYTES,
            age_days: JOURNAL_AGE_DEFAULT_DAYS,
        }
    }
}

impl Caps {
    /// What the studies may cost together. The store doubles its file up to 4 GiB and then adds
    /// 4 GiB at a time, so one such step is kept in hand, and a fifth for its own pages and gaps.
    fn room_bytes(self) -> u64 {
        let step = (self.size_bytes / 2).min(4 << 30);
        (self.size_bytes - step) / 5 * 4
    }
}

pub struct Journal {
    path: PathBuf,
    pub caps: Caps,
    /// `None` after a failed write: the store then refuses all work until it is opened again.
    store: RwLock<Option<Database>>,
}

impl Journal {
    /// Opens or creates the journal in `dir`, for its owner alone, and applies the caps.
    pub fn open(dir: &Path, caps: Caps) -> Result<Self> {
        if caps.size_bytes < JOURNAL_SIZE_MIN_BYTES || caps.age_days == 0 {
            return Err(JournalError::Invalid(format!(
                "the journal needs at least {} MiB and 1 day",
                JOURNAL_SIZE_MIN_BYTES >> 20
            )));
        }
        DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
        let path = dir.join(FILE_NAME);
        OpenOptions::new()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(&path)?
            .set_permissions(Permissions::from_mode(0o600))?;
        // A new file's name survives a power cut only once its folder is synced.
        std::fs::File::open(dir)?.sync_all()?;
        let journal = Self {
            path,
            caps,
            store: RwLock::new(None),
        };
        journal.expire(Time::now())?;
        Ok(journal)
    }

    /// Stores a study and gives its id.
    pub fn record(&self, entry: &Entry) -> Result<u64> {
        self.record_all([(Time::now(), *entry)])
    }

    /// Stores studies, oldest first, in one commit, and gives the last id.
    pub fn record_all<'a>(
        &self,
        entries: impl IntoIterator<Item = (Time, Entry<'a>)>,
    ) -> Result<u64> {
        self.write(|tables| {
            let mut id = 0;
            for (received, entry) in entries {
                id = tables.insert(received, &entry)?;
                tables.evict(self.caps, received, id, EXPIRY_BATCH_STUDIES)?;
            }
            Ok(id)
        })
    }

    /// Adds a review to a study. Earlier ones are kept, and the counts follow the latest.
    pub fn review(&self, id: u64, review: Review) -> Result<()> {
        // Comparing long texts is slow, so it is done before the write lock is taken.
        let saved = tally::assess(&self.read(|snapshot| snapshot.body(id))?, review)?;
        self.write(|tables| {
            tables.add_review(id, &saved)?;
            tables.evict(self.caps, saved.at, id, EXPIRY_BATCH_STUDIES)
        })?;
        Ok(())
    }

    /// Removes every study that is past a cap at `now`.
    pub fn expire(&self, now: Time) -> Result<()> {
        let batch =
            |tables: &mut Tables| tables.evict(self.caps, now, u64::MAX, EXPIRY_BATCH_STUDIES);
        while self.write(batch)? == EXPIRY_BATCH_STUDIES {}
        Ok(())
    }

    /// Runs `look` on the journal as it is now.
    pub fn read<T>(&self, look: impl FnOnce(&Snapshot) -> Result<T>) -> Result<T> {
        self.with_store(|store| look(&Snapshot::new(store.begin_read()?)?))
    }

    fn write<T>(&self, change: impl FnOnce(&mut Tables) -> Result<T>) -> Result<T> {
        self.with_store(|store| {
            let mut transaction: WriteTransaction = store.begin_write()?;
            // Otherwise the first start after a crash would read the whole file.
            transaction.set_quick_repair(true);
            let result = change(&mut Tables::open(&transaction)?)?;
            transaction.commit()?;
            Ok(result)
        })
    }

    fn with_store<T>(&self, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        let exclusive = || self.store.write().unwrap_or_else(PoisonError::into_inner);
        let result = loop {
            if let Some(store) = &*self.store.read().unwrap_or_else(PoisonError::into_inner) {
                break work(store);
            }
            let mut store = exclusive();
            if store.is_none() {
                *store = Some(builder().create(&self.path)?);
            }
        };
        if let Err(JournalError::Full | JournalError::Store(_)) = result {
            *exclusive() = None;
        }
        result
    }
}

/// Runs `look` on the journal in `dir`, whether or not a server has it open. No cap is applied.
pub fn inspect<T, E: From<JournalError>>(
    dir: &Path,
    look: impl FnOnce(&Snapshot) -> std::result::Result<T, E>,
) -> std::result::Result<T, E> {
    let begin = || -> Result<(Box<dyn ReadableDatabase>, ReadTransaction)> {
        let path = dir.join(FILE_NAME);
        if !path.try_exists()? {
            return Err(JournalError::Invalid("there is no journal".into()));
        }
        let store: Box<dyn ReadableDatabase> = match builder().open_read_only(&path) {
            // Only a writer can recover the file that a killed server left.
            Err(redb::DatabaseError::RepairAborted) => Box::new(builder().open(&path)?),
            opened => Box::new(opened?),
        };
        let transaction = store.begin_read()?;
        Ok((store, transaction))
    };
    let (_store, transaction) = begin()?;
    look(&Snapshot::new(transaction)?)
}

fn builder() -> redb::Builder {
    let mut builder = redb::Builder::new();
    builder
        .set_cache_size(JOURNAL_CACHE_BYTES)
        .set_concurrency_mode(ConcurrencyMode::SingleWriter);
    builder
}

/// The stored format must be one that this release knows.
fn check_format(found: u64) -> Result<()> {
    match found {
        FORMAT => Ok(()),
        0 => Err(JournalError::Damaged),
        newer => Err(JournalError::Newer(newer)),
    }
}
