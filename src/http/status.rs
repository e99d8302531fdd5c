//! The routes that describe the service itself.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use super::{App, Problem};
use crate::budget;

pub(super) async fn live() -> Json<Value> {
    Json(json!({"status": "live"}))
}

/// A full queue is still ready: it empties in seconds, and says so itself with 429.
pub(super) async fn ready(State(app): State<Arc<App>>) -> Result<Json<Value>, Problem> {
    app.admission.check_open()?;
    Ok(Json(json!({"status": "ready"})))
}

pub(super) async fn info(State(app): State<Arc<App>>) -> Json<Value> {
    let (bundle, plan) = (&app.pipeline.checker.bundle, &app.admission.plan);
    Json(json!({
        "name": env!("CARGO_PKG_NAME"),
        "version": env!("CARGO_PKG_VERSION"),
        "policy": app.policy,
        "model": {
            "id": bundle.id(),
            "sha256": bundle.checksums(),
            "findings": bundle.findings,
        },
        "llm": app.pipeline.rewriter.model.as_ref().map(|model| json!({"device": model.device()})),
        "journal": app.journal.as_ref().map(|journal| {
            json!({"size_bytes": journal.caps.size_bytes, "age_days": journal.caps.age_days})
        }),
        "memory": plan,
        "limits": {
            "request_bytes": plan.study_max_bytes(),
            "images": budget::STUDY_MAX_IMAGES,
            "image_side_px": budget::IMAGE_SIDE_MAX_PX,
            "image_area_px": budget::IMAGE_AREA_MAX_PX,
            "report_bytes": budget::REPORT_MAX_BYTES,
            "report_sentences": budget::REPORT_MAX_SENTENCES,
            "report_claims": budget::REPORT_MAX_CLAIMS,
            "context_bytes": budget::CONTEXT_MAX_BYTES,
        },
    }))
}

pub(super) async fn metrics(State(app): State<Arc<App>>) -> Result<impl IntoResponse, Problem> {
    let text = app
        .metrics
        .text(&app.admission)
        .map_err(Problem::internal)?;
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(CONTENT_TYPE, kind)], text))
}

pub(super) async fn openapi() -> impl IntoResponse {
    let document = include_str!("openapi.json");
    ([(CONTENT_TYPE, "application/json")], document)
}
