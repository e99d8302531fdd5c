//! The HTTP service: a thin face on the pipeline, held to the memory budget.

mod admission;
mod correct;
mod envelope;
mod form;
mod guard;
mod metrics;
mod problem;
mod review;
mod server;
mod status;
mod tls;

use std::sync::Arc;

use axum::Router;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::{get, post};

pub use admission::Admission;
pub use form::Form;
pub use guard::{Access, Token};
pub use metrics::Metrics;
pub use problem::Problem;
pub use server::{bind, serve};
pub use tls::Tls;

use crate::domain::Policy;
use crate::journal::Journal;
use crate::pipeline::Pipeline;

/// What every route shares.
pub struct App {
    pub pipeline: Pipeline,
    pub policy: Policy,
    pub access: Access,
    pub admission: Admission,
    pub metrics: Metrics,
    /// Its calls block, so they run on a worker or in `spawn_blocking`.
    pub journal: Option<Journal>,
}

fn router(app: &Arc<App>) -> Router {
    // These hold no patient data, and are asked for by those who have no token yet.
    let open = Router::new()
        .route("/health/live", get(status::live))
        .route("/health/ready", get(status::ready))
        .route("/openapi.json", get(status::openapi))
        .merge(review::assets());
    let guarded = Router::new()
        .route("/v1/info", get(status::info))
        .route("/metrics", get(status::metrics))
        .merge(review::routes())
        .route_layer(from_fn(envelope::small_body));
    // These read their own bodies, through `Admission::receive`.
    let uploads = Router::new()
        .route("/v1/correct", post(correct::correct))
        .route("/v1/preview", post(review::preview));
    guarded
        .merge(uploads)
        .route_layer(from_fn_with_state(Arc::clone(app), guard::require_token))
        .merge(open)
        .layer(from_fn_with_state(Arc::clone(app), envelope::wrap))
        .with_state(Arc::clone(app))
}
