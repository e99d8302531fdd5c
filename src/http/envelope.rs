//! What happens around every request: the site check, uniform errors and headers, the log line.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::sync::Semaphore;

use super::admission::in_time;
use super::form::too_slow;
use super::{App, Problem};
use crate::budget::{CLIENT_IDLE_MAX_S, CONTEXT_MAX_BYTES};
use crate::memory::Size;

const SMALL_BODIES_MAX: usize = 8;

/// Set unless the route has set its own.
const SAFE_HEADERS: [(&str, &str); 4] = [
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    (
        "content-security-policy",
        "default-src 'none'; frame-ancestors 'none'",
    ),
];

pub(super) async fn wrap(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let start = Instant::now();
    // The route's pattern and never its URI, which may hold an accession.
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    let has_body = !request.body().is_end_stream();
    let mut response = match app.access.check_site(&request) {
        Ok(()) => with_problem(next.run(request).await).await,
        Err(problem) => problem.into_response(),
    };

    let status = response.status().as_u16();
    let problem = response.extensions_mut().remove::<Problem>();
    let headers = response.headers_mut();
    for (name, value) in SAFE_HEADERS {
        (headers.entry(name)).or_insert(HeaderValue::from_static(value));
    }
    if has_body && problem.is_some() {
        // The body may be unread, and this makes the connection linger over it.
        headers.insert(header::CONNECTION, HeaderValue::from_static("close"));
    }

    app.metrics.request(route, status);
    let ms = start.elapsed().as_millis() as u64;
    match problem {
        Some(Problem { code, detail, .. }) if status >= 500 && status != 503 => {
            tracing::error!(route, status, ms, code, detail, "request");
        }
        Some(Problem { code, .. }) => tracing::warn!(route, status, ms, code, "request"),
        None if has_body => tracing::info!(route, status, ms, "request"),
        None => tracing::debug!(route, status, ms, "request"),
    }
    response
}

/// Makes the framework's own refusals, which are plain text or empty, problem documents too.
async fn with_problem(response: Response) -> Response {
    let status = response.status();
    if status.as_u16() < 400 || response.extensions().get::<Problem>().is_some() {
        return response;
    }
    let text = to_bytes(response.into_body(), 4096)
        .await
        .unwrap_or_default();
    match status {
        StatusCode::NOT_FOUND => Problem::new(status, "not_found", "see /openapi.json for routes"),
        StatusCode::METHOD_NOT_ALLOWED => Problem::new(
            status,
            "wrong_method",
            "the route does not take this method",
        ),
        _ => Problem::new(status, "bad_request", String::from_utf8_lossy(&text)),
    }
    .into_response()
}

/// Bounds the size, time and number of bodies that are not studies, and so take no place in the queue.
pub(super) async fn small_body(request: Request, next: Next) -> Result<Response, Problem> {
    static TURNS: Semaphore = Semaphore::const_new(SMALL_BODIES_MAX);
    if request.body().is_end_stream() {
        return Ok(next.run(request).await);
    }
    let _turn = in_time(TURNS.acquire()).await?;
    let (head, body) = request.into_parts();
    let read = to_bytes(body, CONTEXT_MAX_BYTES as usize);
    let bytes = tokio::time::timeout(Duration::from_secs(CLIENT_IDLE_MAX_S), read)
        .await
        .map_err(too_slow)?
        .map_err(|_| {
            Problem::too_large(format!(
                "the body is larger than {}",
                Size(CONTEXT_MAX_BYTES)
            ))
        })?;
    Ok(next.run(Request::from_parts(head, Body::from(bytes))).await)
}
