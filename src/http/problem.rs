//! RFC 9457 problem documents, and the one place where errors become statuses.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::journal::JournalError;
use crate::memory::OverBudget;
use crate::pipeline::StudyError;
use crate::radiograph::ImageError;
use crate::report::ReportError;

const RETRY_AFTER_S: u32 = 2;

/// A refusal. The `detail` goes to the client; the log gets the `code`, and the `detail` only where
/// the fault is the server's, since a client's error may quote what it sent.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    pub status: StatusCode,
    /// A stable name for programs.
    pub code: &'static str,
    pub detail: String,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, detail: impl ToString) -> Self {
        let detail = detail.to_string();
        Self {
            status,
            code,
            detail,
        }
    }

    pub fn bad_request(detail: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", detail)
    }

    pub fn too_large(detail: impl ToString) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail)
    }

    pub fn unprocessable(code: &'static str, detail: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, code, detail)
    }

    pub fn unavailable(code: &'static str, detail: impl ToString) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, code, detail)
    }

    pub fn internal(detail: impl ToString) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", detail)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let document = serde_json::json!({
            "type": "about:blank",
            "title": self.status.canonical_reason(),
            "status": self.status.as_u16(),
            "code": self.code,
            "detail": self.detail,
        });
        let kind = [(header::CONTENT_TYPE, "application/problem+json")];
        let mut response = (self.status, kind, format!("{document}\n")).into_response();
        let headers = response.headers_mut();
        match self.status {
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                headers.insert(header::RETRY_AFTER, RETRY_AFTER_S.into());
            }
            StatusCode::UNAUTHORIZED => {
                let scheme = HeaderValue::from_static("Bearer realm=\"overread\"");
                headers.insert(header::WWW_AUTHENTICATE, scheme);
            }
            _ => {}
        }
        response.extensions_mut().insert(self);
        response
    }
}

impl From<StudyError> for Problem {
    fn from(error: StudyError) -> Self {
        match error {
            StudyError::NoImage => Self::bad_request(error),
            StudyError::Image(error) => error.into(),
            StudyError::Report(error) => error.into(),
            StudyError::Mismatch(_) => Self::unprocessable("patient_mismatch", error),
            StudyError::Model(_) => Self::internal(error),
        }
    }
}

impl From<ImageError> for Problem {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::UnknownFormat | ImageError::Unsupported(_) => Self::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "unsupported_image",
                error,
            ),
            ImageError::Damaged(_) => Self::unprocessable("damaged_image", error),
            ImageError::TooLarge { .. } | ImageError::TooCostly => Self::too_large(error),
        }
    }
}

impl From<ReportError> for Problem {
    fn from(error: ReportError) -> Self {
        match error {
            ReportError::TooLong { .. } => Self::too_large(error),
            _ => Self::unprocessable("bad_report", error),
        }
    }
}

impl From<JournalError> for Problem {
    fn from(error: JournalError) -> Self {
        match error {
            JournalError::Full => Self::new(StatusCode::INSUFFICIENT_STORAGE, "disk_full", error),
            JournalError::NotFound => Self::new(StatusCode::NOT_FOUND, "not_found", error),
            JournalError::Invalid(_) => Self::unprocessable("invalid", error),
            _ => Self::internal(error),
        }
    }
}

impl From<OverBudget> for Problem {
    fn from(error: OverBudget) -> Self {
        Self::too_large(error)
    }
}
