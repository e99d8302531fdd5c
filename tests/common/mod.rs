//! Running the real binary, as a command and as a service.

// Each test crate uses its own part of this.
#![allow(dead_code)]

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::JoinHandle;
use std::time::Duration;

use serde_json::Value;

pub const BOUNDARY: &str = "overread-test-boundary";

/// A path in the repository.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in the folder of public data beside the repository.
pub fn shared(path: &str) -> PathBuf {
    repo("../shared").join(path)
}

/// The binary, without the settings of whoever runs the tests.
pub fn overread(args: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_overread"));
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"OVERREAD_") {
            command.env_remove(name);
        }
    }
    command.args(args);
    command
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs the binary to its end with `stdin` as its input.
pub fn run(args: &[impl AsRef<OsStr>], stdin: impl AsRef<[u8]>) -> Run {
    finish(&mut overread(args), stdin)
}

pub fn finish(command: &mut Command, stdin: impl AsRef<[u8]>) -> Run {
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let (mut pipe, stdin) = (child.stdin.take().unwrap(), stdin.as_ref());
    let output = std::thread::scope(|scope| {
        scope.spawn(move || pipe.write_all(stdin));
        child.wait_with_output().unwrap()
    });
    Run {
        code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

impl Run {
    /// Asserts success.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    /// Asserts a clean failure whose message holds `words`.
    #[track_caller]
    pub fn fails_with(self, words: &str) -> Self {
        assert!(matches!(self.code, Some(1 | 2)), "{self:#?}");
        assert!(self.stderr.contains(words), "{words:?} in {self:#?}");
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn lines(&self) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap();
        self.stdout.lines().map(parse).collect()
    }
}

/// A PNG that decodes and is no chest.
pub fn picture(width: u32, height: u32) -> Vec<u8> {
    let shade = |x, y| image::Luma([((x * 7 + y * 13) % 251) as u8]);
    let mut png = Cursor::new(Vec::new());
    let picture = image::GrayImage::from_fn(width, height, shade);
    picture.write_to(&mut png, image::ImageFormat::Png).unwrap();
    png.into_inner()
}

/// Text as Windows saves "Unicode": UTF-16 with a byte-order mark.
pub fn utf16(text: &str) -> Vec<u8> {
    let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
    units.flat_map(u16::to_le_bytes).collect()
}

pub fn multipart(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut body = Vec::new();
    for (name, bytes) in parts {
        let head =
            format!("--{BOUNDARY}\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n");
        body.extend([head.as_bytes(), bytes, b"\r\n"].concat());
    }
    body.extend(format!("--{BOUNDARY}--\r\n").bytes());
    body
}

/// `overread serve` on a free loopback port, killed when dropped.
pub struct Server {
    pub child: Child,
    /// Such as `http://127.0.0.1:40123`.
    pub url: String,
    /// Sent with every request, if set.
    pub token: Option<String>,
    log: Option<JoinHandle<String>>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub body: Vec<u8>,
}

impl Server {
    /// Returns once it is listening.
    pub fn start(args: &[&str]) -> Self {
        Self::spawn(overread(&["serve", "--listen", "127.0.0.1:0"]).args(args))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let command = command.stdin(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let mut log = String::new();
        let url = lines.by_ref().map_while(Result::ok).find_map(|line| {
            log += &format!("{line}\n");
            let event: Value = serde_json::from_str(&line).ok()?;
            event["url"].as_str().map(String::from)
        });
        let url = url.unwrap_or_else(|| panic!("the service did not start:\n{log}"));
        let rest = move || (lines.map_while(Result::ok)).fold(log, |log, l| log + &l + "\n");
        Self {
            child,
            url,
            token: None,
            log: Some(std::thread::spawn(rest)),
        }
    }

    /// Such as `127.0.0.1:40123`.
    pub fn address(&self) -> &str {
        self.url.split_once("://").unwrap().1
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        let mut request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url));
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .timeout_global(Some(Duration::from_secs(300)))
            .build()
            .new_agent();
        let response = match method {
            "GET" => agent.run(request.body(()).unwrap()),
            _ => agent.run(request.body(body).unwrap()),
        };
        let (head, mut body) = response.unwrap().into_parts();
        Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            body: body.with_config().read_to_vec().unwrap(),
        }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &[], b"")
    }

    /// Posts a multipart form.
    pub fn post(&self, path: &str, parts: &[(&str, &[u8])]) -> Reply {
        let kind = format!("multipart/form-data; boundary={BOUNDARY}");
        self.send("POST", path, &[("Content-Type", &kind)], &multipart(parts))
    }

    pub fn correct(&self, image: &[u8], report: &str) -> Reply {
        let parts = [("image", image), ("report", report.as_bytes())];
        self.post("/v1/correct", &parts)
    }

    pub fn terminate(&self) {
        // SAFETY: the process is this value's own child, and has not been waited for.
        assert_eq!(
            unsafe { libc::kill(self.child.id() as i32, libc::SIGTERM) },
            0
        );
    }

    /// Sends SIGTERM, and returns how it ended and all that it logged.
    pub fn stop(mut self) -> (ExitStatus, String) {
        self.terminate();
        let status = self.child.wait().unwrap();
        (status, self.log.take().unwrap().join().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Reply {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|e| panic!("{e}: {}", self.text()))
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |v| v.to_str().unwrap())
    }

    /// Asserts 200, and returns the JSON.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text());
        self.json()
    }

    /// Asserts a problem document with this status, whose detail holds `words`.
    #[track_caller]
    pub fn refused(&self, status: u16, words: &str) {
        assert_eq!(self.status, status, "{}", self.text());
        assert_eq!(self.header("content-type"), "application/problem+json");
        let problem = self.json();
        assert_eq!(problem["status"], status);
        let detail = problem["detail"].as_str().unwrap();
        assert!(detail.contains(words), "{words:?} in {detail:?}");
    }
}
