//! A multipart upload, read into memory that was reserved for it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::{StatusCode, header};
use futures_util::{StreamExt, stream};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout_at};

use super::Problem;
use super::admission::in_time;
use crate::budget::{
    CLIENT_IDLE_MAX_S, CONTEXT_MAX_BYTES, MIB, PLACE_UPLOAD_BYTES, REPORT_FILE_MAX_BYTES,
    STUDY_MAX_IMAGES, UPLOAD_MIN_BYTES_PER_S,
};
use crate::memory::{Pool, Reservation, Size};

const PARTS_MAX: usize = 32;
/// What the parser may hold without finding a part in it. It would otherwise keep, and search again
/// for each chunk, the whole of a body that has the wrong boundary.
const UNPARSED_MAX_BYTES: u64 = MIB;
const IDLE: Duration = Duration::from_secs(CLIENT_IDLE_MAX_S);

/// The parts of a request, with its place and its memory.
pub struct Form {
    images: heapless::Vec<Vec<u8>, STUDY_MAX_IMAGES>,
    texts: BTreeMap<String, Vec<u8>>,
    room: Option<Reservation>,
    // Declared last, so that it is given back after the bytes are freed.
    _place: OwnedSemaphorePermit,
}

impl Drop for Form {
    fn drop(&mut self) {
        if let Some(room) = self.room.take() {
            self.texts.clear();
            room.recycle(std::mem::take(&mut self.images));
        }
    }
}

impl Form {
    /// The parts named `image`, in order.
    pub fn images(&self) -> Vec<&[u8]> {
        self.images.iter().map(Vec::as_slice).collect()
    }

    /// Any other part, as text.
    pub fn text(&self, name: &str) -> Result<Option<String>, Problem> {
        let text = self.texts.get(name).map(|b| crate::report::decode(b));
        text.transpose().map_err(|_| {
            let detail = format!("`{name}` is not UTF-8, or UTF-16 with a byte-order mark");
            Problem::unprocessable("bad_encoding", detail)
        })
    }
}

/// A body that is yet to be read.
pub(super) struct Upload<'a> {
    body: Body,
    boundary: String,
    pool: &'a Pool,
    /// The declared length, or else the limit.
    expected_bytes: u64,
    received_bytes: u64,
    room: Option<Reservation>,
    /// When the client will have fallen behind the slowest rate.
    deadline: Instant,
}

impl<'a> Upload<'a> {
    /// Checks what the head of the request declares.
    pub fn new(request: Request, pool: &'a Pool, max_bytes: u64) -> Result<Self, Problem> {
        let (head, body) = request.into_parts();
        let kind = head.headers.get(header::CONTENT_TYPE);
        let kind = kind.and_then(|v| v.to_str().ok()).unwrap_or_default();
        let boundary = multer::parse_boundary(kind).map_err(|error| match error {
            multer::Error::NoBoundary => {
                Problem::bad_request("the Content-Type names no multipart boundary")
            }
            _ => Problem::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "not_multipart",
                "send the study as multipart/form-data",
            ),
        })?;
        let expected_bytes = body.size_hint().exact().unwrap_or(max_bytes);
        if expected_bytes > max_bytes {
            return Err(too_large("the request", max_bytes));
        }
        Ok(Self {
            body,
            boundary,
            pool,
            expected_bytes,
            received_bytes: 0,
            room: None,
            deadline: Instant::now() + IDLE,
        })
    }

    pub async fn read(mut self, place: OwnedSemaphorePermit) -> Result<Form, Problem> {
        let mut form = Form {
            images: heapless::Vec::new(),
            texts: BTreeMap::new(),
            room: None,
            _place: place,
        };
        self.parse(&mut form).await?;
        // Anything left unread would make the connection close under the answer.
        while self.chunk().await?.is_some() {}
        if let Some(room) = &mut self.room {
            room.shrink_to(self.received_bytes);
        }
        form.room = self.room;
        Ok(form)
    }

    async fn parse(&mut self, form: &mut Form) -> Result<(), Problem> {
        let (boundary, mut left_bytes) = (self.boundary.clone(), self.expected_bytes);
        let (pool, unparsed) = (self.pool, &AtomicU64::new(0));
        let chunks = stream::try_unfold(self, async |upload| {
            let Some(chunk) = upload.chunk().await? else {
                return Ok(None);
            };
            if unparsed.fetch_add(chunk.len() as u64, Relaxed) > UNPARSED_MAX_BYTES {
                return Err(malformed());
            }
            Ok(Some((chunk, upload)))
        });
        let mut parts = multer::Multipart::new(chunks, boundary);
        for _ in 0..=PARTS_MAX {
            let Some(mut part) = parts.next_field().await? else {
                return Ok(());
            };
            let name = part.name().unwrap_or_default().to_owned();
            let (what, max_bytes) = match name.as_str() {
                "image" => ("the image", u64::MAX),
                "report" => ("the report", REPORT_FILE_MAX_BYTES),
                "context" => ("the context", CONTEXT_MAX_BYTES),
                _ => ("a part other than `image`", CONTEXT_MAX_BYTES),
            };
            let mut bytes = Vec::new();
            while let Some(chunk) = part.chunk().await? {
                unparsed.store(0, Relaxed);
                let length = (bytes.len() + chunk.len()) as u64;
                if length > max_bytes {
                    return Err(too_large(what, max_bytes));
                }
                // By now the memory is reserved. One block spares the copies of growing.
                if length > PLACE_UPLOAD_BYTES && name == "image" {
                    pool.grow(&mut bytes, left_bytes as usize);
                }
                bytes.extend_from_slice(&chunk);
            }
            bytes.shrink_to_fit();
            left_bytes -= bytes.len() as u64;
            if name == "image" {
                form.images.push(bytes).map_err(|_| {
                    Problem::too_large(format!("the study has more than {STUDY_MAX_IMAGES} images"))
                })?;
            } else if form.texts.insert(name.clone(), bytes).is_some() {
                return Err(Problem::bad_request(format!("`{name}` is given twice")));
            }
        }
        let detail = format!("the request has more than {PARTS_MAX} parts");
        Err(Problem::too_large(detail))
    }

    /// Memory is reserved only once a client has shown that it is sending, so one that stalls after
    /// its head, or sends a small study, never waits for another or makes it wait.
    async fn chunk(&mut self) -> Result<Option<Bytes>, Problem> {
        let deadline = self.deadline.min(Instant::now() + IDLE);
        let mut data = http_body_util::BodyDataStream::new(&mut self.body);
        let Some(chunk) = timeout_at(deadline, data.next()).await.map_err(too_slow)? else {
            return Ok(None);
        };
        let chunk = chunk.map_err(|_| Problem::bad_request("the upload broke off"))?;
        self.received_bytes += chunk.len() as u64;
        self.deadline +=
            Duration::from_secs_f64(chunk.len() as f64 / UPLOAD_MIN_BYTES_PER_S as f64);
        if self.received_bytes > self.expected_bytes {
            return Err(too_large("the request", self.expected_bytes));
        }
        if self.room.is_none() && self.received_bytes > PLACE_UPLOAD_BYTES {
            let asked = Instant::now();
            self.room = Some(in_time(self.pool.reserve(self.expected_bytes)).await??);
            self.deadline += asked.elapsed();
        }
        Ok(Some(chunk))
    }
}

fn too_large(what: &str, max_bytes: u64) -> Problem {
    Problem::too_large(format!("{what} is larger than {}", Size(max_bytes)))
}

pub(super) fn too_slow(_: tokio::time::error::Elapsed) -> Problem {
    let detail = "the upload stalled or was too slow";
    Problem::new(StatusCode::REQUEST_TIMEOUT, "too_slow", detail)
}

fn malformed() -> Problem {
    Problem::bad_request("the body is not whole multipart data with the Content-Type's boundary")
}

impl From<multer::Error> for Problem {
    fn from(error: multer::Error) -> Self {
        match error {
            multer::Error::StreamReadFailed(ours) => ours.downcast().map_or(malformed(), |p| *p),
            _ => malformed(),
        }
    }
}
