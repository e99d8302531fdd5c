//! The page's files, embedded. They hold no patient data, so they load without the token.

use axum::Router;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::routing::{MethodRouter, get};

/// Only the page's own files run or load, and the browser refuses to parse any string as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! page {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("page/", $name)))),*]
    };
}

const PAGE: &[(&str, &[u8])] = page![
    "api.js",
    "app.js",
    "dom.js",
    "film.js",
    "icon.svg",
    "intake.js",
    "items.js",
    "monitoring.js",
    "study.js",
    "style.css",
    "text.js",
    "worklist.js"
];

const SAMPLE: &[(&str, &[u8])] = &[
    (
        "sample.png",
        include_bytes!("../../../models/sample/chest.png"),
    ),
    (
        "sample.txt",
        include_bytes!("../../../models/sample/draft.txt"),
    ),
];

pub fn assets<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let index = Router::new().route("/", file("index.html", include_bytes!("page/index.html")));
    (PAGE.iter().chain(SAMPLE)).fold(index, |router, (name, bytes)| {
        router.route(&format!("/assets/{name}"), file(name, bytes))
    })
}

fn file<S: Clone + Send + Sync + 'static>(name: &str, bytes: &'static [u8]) -> MethodRouter<S> {
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        _ => "text/plain; charset=utf-8",
    };
    get(async move || {
        (
            [(CONTENT_TYPE, kind), (CONTENT_SECURITY_POLICY, POLICY)],
            bytes,
        )
    })
}
