//! The review page, and the routes that it calls.

mod assets;

use std::sync::Arc;

use axum::extract::{Path, Query, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

pub(super) use assets::assets;

use super::{App, Form, Problem};
use crate::budget::{FILM_PREVIEW_SIDE_PX, JOURNAL_CALLS_MAX};
use crate::journal::{self, Journal, JournalError, Review, Snapshot, Time};
use crate::radiograph::Radiograph;

type Shared = State<Arc<App>>;

/// The journal's routes. They hold patient data, so they belong behind the token.
pub(super) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/v1/studies", get(worklist))
        .route("/v1/studies/{id}", get(study))
        .route("/v1/studies/{id}/film", get(film))
        .route("/v1/studies/{id}/reviews", post(review))
        .route("/v1/monitoring", get(monitoring))
}

/// An uploaded image as a JPEG, since a browser shows neither DICOM nor TIFF. Nothing is stored.
pub(super) async fn preview(State(app): Shared, request: Request) -> Result<Response, Problem> {
    let form = app.admission.receive(request).await?;
    let work = |form: &Form| match form.images()[..] {
        [image] => Ok(jpeg(
            Radiograph::read(image)?.picture.jpeg(FILM_PREVIEW_SIDE_PX),
        )),
        _ => Err(Problem::bad_request("send exactly one `image`")),
    };
    app.admission.compute(form, work).await
}

async fn worklist(app: Shared, Query(query): Query<journal::Query>) -> Result<Response, Problem> {
    look(app, move |snapshot| snapshot.worklist(&query)).await
}

async fn study(app: Shared, Path(id): Path<u64>) -> Result<Response, Problem> {
    look(app, move |snapshot| snapshot.study(id)).await
}

async fn film(app: Shared, Path(id): Path<u64>) -> Result<Response, Problem> {
    let film = call(app, move |journal| journal.read(|s| s.film(id))).await?;
    Ok(jpeg(film))
}

async fn review(
    app: Shared,
    Path(id): Path<u64>,
    Json(review): Json<Review>,
) -> Result<StatusCode, Problem> {
    call(app, move |journal| journal.review(id, review)).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Period {
    /// Today counts as one.
    days: Option<std::num::NonZeroU32>,
}

async fn monitoring(app: Shared, Query(period): Query<Period>) -> Result<Response, Problem> {
    let since = Time::now().days_before(period.days.map_or(30, u32::from) - 1);
    look(app, move |snapshot| snapshot.monitoring(since)).await
}

fn jpeg(bytes: Vec<u8>) -> Response {
    ([(CONTENT_TYPE, "image/jpeg")], bytes).into_response()
}

async fn look<T: Serialize>(
    app: Shared,
    at: impl FnOnce(&Snapshot) -> Result<T, JournalError> + Send + 'static,
) -> Result<Response, Problem> {
    call(app, |journal| Ok(Json(journal.read(at)?).into_response())).await
}

/// Runs `work` off the thread that serves connections.
async fn call<T: Send + 'static>(
    State(app): Shared,
    work: impl FnOnce(&Journal) -> Result<T, JournalError> + Send + 'static,
) -> Result<T, Problem> {
    static TURNS: Semaphore = Semaphore::const_new(JOURNAL_CALLS_MAX);
    let turn = TURNS.acquire().await.map_err(Problem::internal)?;
    let task = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        let journal = app.journal.as_ref().ok_or_else(|| {
            let detail = "the service keeps no journal; start it with --data-dir";
            Problem::new(StatusCode::NOT_FOUND, "no_journal", detail)
        })?;
        Ok(work(journal)?)
    });
    let fault = |_| Problem::internal("an internal fault stopped this request");
    task.await.map_err(fault)?
}
