//! `POST /v1/correct`.

use std::sync::Arc;
use std::time::Instant;

use axum::Json;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use clap::ValueEnum;

use super::{App, Form, Problem};
use crate::budget::FILM_STORED_SIDE_PX;
use crate::domain::{Context, Correction, Policy};
use crate::journal::Entry;
use crate::pipeline::Study;
use crate::radiograph::Picture;

#[derive(serde::Serialize)]
struct Answer {
    #[serde(flatten)]
    correction: Correction,
    #[serde(skip_serializing_if = "Option::is_none")]
    journal_id: Option<u64>,
}

pub(super) async fn correct(
    State(app): State<Arc<App>>,
    request: Request,
) -> Result<Response, Problem> {
    let start = Instant::now();
    let form = app.admission.receive(request).await?;
    let received = Instant::now();
    let report = form.text("report")?;
    let report = report.ok_or_else(|| Problem::bad_request("the request has no `report`"))?;
    if form.images().is_empty() {
        return Err(Problem::bad_request("the request has no `image`"));
    }
    let context = context(&form)?;
    let policy = policy(&form, app.policy)?;

    let shared = Arc::clone(&app);
    let work = move |form: &Form| {
        let (app, queued) = (shared, received.elapsed());
        let study = Study {
            images: &form.images(),
            report: &report,
            context: &context,
        };
        let film = |picture: &Picture| match app.journal {
            Some(_) => picture.jpeg(FILM_STORED_SIDE_PX),
            None => Vec::new(),
        };
        let (correction, timings, film) = app.pipeline.correct_keeping(study, policy, film)?;
        let mut journal_id = None;
        if let Some(journal) = &app.journal {
            let storing = Instant::now();
            journal_id = Some(journal.record(&Entry {
                draft: &report,
                context: &context,
                correction: &correction,
                film: &film,
            })?);
            app.metrics.stage("journal", storing.elapsed());
        }
        app.metrics.study(&correction);
        for (stage, time) in [
            ("upload", received - start),
            ("queue", queued),
            ("decode", timings.decode),
            ("check", timings.check),
            ("text", timings.text),
            ("total", start.elapsed()),
        ] {
            app.metrics.stage(stage, time);
        }
        let answer = Answer {
            correction,
            journal_id,
        };
        Ok(Json(answer).into_response())
    };
    app.admission.compute(form, work).await
}

/// A form's empty field is one that was left out.
fn optional(form: &Form, name: &str) -> Result<Option<String>, Problem> {
    Ok(form.text(name)?.filter(|text| !text.trim().is_empty()))
}

fn context(form: &Form) -> Result<Context, Problem> {
    let Some(json) = optional(form, "context")? else {
        return Ok(Context::default());
    };
    serde_json::from_str(&json).map_err(|error| {
        Problem::unprocessable("bad_context", format!("`context` is not valid: {error}"))
    })
}

/// A caller may ask for more caution than the site has set, but not for less.
fn policy(form: &Form, site: Policy) -> Result<Policy, Problem> {
    let boldness = |policy| match policy {
        Policy::Advise => 0,
        Policy::Safe => 1,
        Policy::Balanced => 2,
    };
    let refuse = |detail| Err(Problem::unprocessable("bad_policy", detail));
    match optional(form, "policy")?.map(|name| Policy::from_str(name.trim(), true)) {
        None => Ok(site),
        Some(Ok(asked)) if boldness(asked) <= boldness(site) => Ok(asked),
        Some(Ok(_)) => refuse("`policy` may not edit more than the service's own policy does"),
        Some(Err(_)) => refuse("`policy` is not safe, balanced or advise"),
    }
}
