//! `overread serve`: the HTTP service.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{Config, input};
use crate::budget::{
    JOURNAL_AGE_DEFAULT_DAYS, JOURNAL_SIZE_DEFAULT_BYTES, SETTINGS_FILE_MAX_BYTES,
};
use crate::http::{self, Access, Admission, App, Metrics, Tls, Token};
use crate::journal::{Caps, Journal};
use crate::memory::{self, Size};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The address and port. Any but a loopback address needs a token and TLS
    #[arg(long, env = "OVERREAD_LISTEN", value_name = "ADDR")]
    #[arg(default_value = "127.0.0.1:8787", value_parser = address)]
    pub listen: SocketAddr,

    /// A file that holds the bearer token which callers must send
    #[arg(long, env = "OVERREAD_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,

    /// The server's certificate and its issuers, as PEM
    #[arg(long, env = "OVERREAD_TLS_CERT", value_name = "FILE")]
    tls_cert: Option<PathBuf>,

    /// The certificate's private key, as PEM
    #[arg(long, env = "OVERREAD_TLS_KEY", value_name = "FILE")]
    tls_key: Option<PathBuf>,

    /// A name to answer to besides localhost and the certificate's, such as a load balancer's
    #[arg(long, env = "OVERREAD_ALLOWED_HOST", value_name = "NAME")]
    #[arg(value_delimiter = ',', value_parser = host)]
    allowed_host: Vec<String>,

    /// Keep a journal of studies in this folder. Without it, nothing is written
    #[arg(long, env = "OVERREAD_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,

    /// The journal's size; past it, the oldest studies go
    #[arg(long, env = "OVERREAD_JOURNAL_SIZE", value_name = "SIZE")]
    #[arg(default_value_t = Size(JOURNAL_SIZE_DEFAULT_BYTES))]
    journal_size: Size,

    /// How long the journal keeps a study
    #[arg(long, env = "OVERREAD_JOURNAL_DAYS", value_name = "DAYS")]
    #[arg(default_value_t = JOURNAL_AGE_DEFAULT_DAYS)]
    journal_days: u32,
}

/// Names are not looked up, since the service never reaches out to a network.
fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let local = (text.strip_prefix("localhost:")).and_then(|port| port.parse().ok());
    (local.map(|port| (Ipv4Addr::LOCALHOST, port).into()))
        .or(text.parse().ok())
        .ok_or("write an IP address and a port, such as 127.0.0.1:8787")
}

fn host(text: &str) -> Result<String, &'static str> {
    let name = text.trim().trim_end_matches('.');
    let plain = |c: char| c.is_ascii_alphanumeric() || "-._,".contains(c);
    (name.chars().all(plain).then(|| name.to_owned()))
        .ok_or("write a bare name, such as overread.example.org, with no scheme or port")
}

impl Args {
    /// Reads the token and the certificate, and refuses to face a network without both.
    pub fn access(&self) -> Result<Access> {
        let loopback = self.listen.ip().to_canonical().is_loopback();
        ensure!(
            loopback || (self.token_file.is_some() && self.tls_cert.is_some()),
            "{} is not a loopback address, so it needs --token-file, --tls-cert and --tls-key",
            self.listen
        );
        let text = |path: &Path| input::text(path, SETTINGS_FILE_MAX_BYTES);
        let token = |path| Token::new(&text(path)?).with_context(|| input::name(path));
        Ok(Access {
            token: self.token_file.as_deref().map(token).transpose()?,
            tls: match (&self.tls_cert, &self.tls_key) {
                (Some(chain), Some(key)) => Some(Tls::new(&text(chain)?, &text(key)?)?),
                (None, None) => None,
                _ => bail!("--tls-cert and --tls-key go together"),
            },
            loopback,
            hosts: self.allowed_host.clone(),
        })
    }
}

pub fn run(args: Args, config: &Config) -> Result<()> {
    let access = args.access()?;
    let listener =
        http::bind(args.listen).with_context(|| format!("cannot listen on {}", args.listen))?;
    let pipeline = config.pipeline()?;
    let plan = config.plan(&pipeline)?;
    if let Err(error) = memory::check_machine(&plan) {
        tracing::warn!("{error}");
    }
    let caps = Caps {
        size_bytes: args.journal_size.0,
        age_days: args.journal_days,
    };
    let open = |dir: &Path| Journal::open(dir, caps).with_context(|| input::name(dir));
    let app = App {
        admission: Admission::new(plan)?,
        journal: args.data_dir.as_deref().map(open).transpose()?,
        pipeline,
        policy: config.policy,
        access,
        metrics: Metrics::default(),
    };
    Ok(http::serve(listener, app)?)
}
