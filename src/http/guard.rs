//! Who may call: the `Host` and `Origin` checks, and the bearer token.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::{App, Problem, Tls};

const TOKEN_MIN_CHARS: usize = 16;

#[derive(Debug, thiserror::Error)]
#[error(
    "a token is one line of at least {TOKEN_MIN_CHARS} ASCII characters and no spaces; make one with `openssl rand -hex 32`"
)]
pub struct WeakToken;

/// Kept as a hash, so that comparing takes the same time whatever the lengths.
pub struct Token([u8; 32]);

impl Token {
    pub fn new(text: &str) -> Result<Self, WeakToken> {
        let text = text.trim();
        if text.len() < TOKEN_MIN_CHARS || !text.bytes().all(|b| b.is_ascii_graphic()) {
            return Err(WeakToken);
        }
        Ok(Self(Sha256::digest(text).into()))
    }

    fn opens(&self, headers: &HeaderMap) -> bool {
        let given = text(headers, header::AUTHORIZATION).and_then(|v| v.split_once(' '));
        given.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer")
                && bool::from(Sha256::digest(token.trim())[..].ct_eq(&self.0))
        })
    }
}

pub struct Access {
    pub token: Option<Token>,
    pub tls: Option<Tls>,
    /// Whether the listener is on a loopback address.
    pub loopback: bool,
    /// Names that the service answers to, besides `localhost` and those of its certificate.
    pub hosts: Vec<String>,
}

impl Access {
    /// A page can point its own name at this machine (DNS rebinding), but not a bare address.
    fn answers_to(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else {
            return false;
        };
        let name = authority.host().trim_end_matches('.');
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        let mut names = self.hosts.iter().map(String::as_str).chain(["localhost"]);
        address.is_ok_and(|a| !self.loopback || a.is_loopback() || a.is_unspecified())
            || names.any(|known| known.eq_ignore_ascii_case(name))
            || self.tls.as_ref().is_some_and(|tls| tls.covers(name))
    }

    /// Refuses what a browser sends on behalf of another site's page.
    pub(super) fn check_site(&self, request: &Request) -> Result<(), Problem> {
        let headers = request.headers();
        let forbidden = |code, detail| Err(Problem::new(StatusCode::FORBIDDEN, code, detail));
        // Every browser sends a Host; some load balancers' health checks do not.
        let host = text(headers, header::HOST);
        if host.is_some_and(|host| !self.answers_to(host)) {
            let detail = "the service does not answer to this Host; add it with --allowed-host";
            return forbidden("unknown_host", detail);
        }
        let own_origin = text(headers, header::ORIGIN).is_none_or(|origin| {
            let site = (origin.strip_prefix("https://")).or(origin.strip_prefix("http://"));
            site.zip(host)
                .is_some_and(|(site, host)| site.eq_ignore_ascii_case(host))
        });
        let foreign = matches!(
            text(headers, "sec-fetch-site"),
            Some("cross-site" | "same-site")
        );
        let link = request.method() == Method::GET && request.uri().path() == "/";
        if !own_origin || (foreign && !link) {
            return forbidden(
                "cross_origin",
                "another site's page may not call this service",
            );
        }
        Ok(())
    }
}

/// A header that is not ASCII reads as empty, and so matches nothing.
fn text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|v| v.to_str().unwrap_or_default())
}

pub(super) async fn require_token(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    match &app.access.token {
        Some(token) if !token.opens(request.headers()) => Err(Problem::new(
            StatusCode::UNAUTHORIZED,
            "unauthorized",
            "send the service's token as `Authorization: Bearer TOKEN`",
        )),
        _ => Ok(next.run(request).await),
    }
}
