//! JSON Lines in and out, one bounded line at a time.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::input;
use super::parallel::map_ordered;
use crate::budget::LINE_MAX_BYTES;
use crate::memory::Size;

/// The lines of a file that are not blank. An error is the file's, not a line's, and is the last item.
pub struct Lines {
    path: PathBuf,
    reader: Option<BufReader<Box<dyn Read + Send>>>,
    number: u64,
}

pub struct Line {
    /// From 1.
    pub number: u64,
    /// Cut just past the limit, which `parse` then reports.
    bytes: Vec<u8>,
}

/// Opens UTF-8, or UTF-16 with a byte-order mark. `-` is standard input.
pub fn read(path: &Path) -> Result<Lines> {
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .build(input::open(path)?);
    Ok(Lines {
        path: path.to_owned(),
        reader: Some(BufReader::new(Box::new(text))),
        number: 0,
    })
}

impl Lines {
    fn next_line(&mut self) -> io::Result<Option<Line>> {
        while let Some(reader) = &mut self.reader {
            let mut bytes = Vec::new();
            let length = reader
                .take(LINE_MAX_BYTES + 1)
                .read_until(b'\n', &mut bytes)?;
            if length == 0 {
                break;
            }
            self.number += 1;
            if length as u64 > LINE_MAX_BYTES {
                if !bytes.ends_with(b"\n") {
                    reader.skip_until(b'\n')?;
                }
            } else if unmarked(&bytes).trim_ascii().is_empty() {
                continue;
            }
            let number = self.number;
            return Ok(Some(Line { number, bytes }));
        }
        Ok(None)
    }
}

impl Iterator for Lines {
    type Item = Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        let line = self.next_line().inspect_err(|_| self.reader = None);
        line.with_context(|| input::cannot_read(&self.path))
            .transpose()
    }
}

/// Any line can start with a byte-order mark, where files have been joined.
fn unmarked(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}

impl Line {
    /// The error names the line.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        self.object()
            .with_context(|| format!("line {}", self.number))
    }

    fn object<T: DeserializeOwned>(&self) -> Result<T> {
        ensure!(
            self.bytes.len() as u64 <= LINE_MAX_BYTES,
            "longer than {}",
            Size(LINE_MAX_BYTES)
        );
        let Ok(text) = str::from_utf8(unmarked(&self.bytes)) else {
            bail!("not UTF-8; save the file as UTF-8");
        };
        ensure!(
            text.trim_start().starts_with('{'),
            "not a JSON object; JSON Lines has one whole object on each line"
        );
        let text = text.trim_end();
        ensure!(
            !text.contains("}\r{"),
            "lines end in a bare carriage return; save the file with LF or CRLF"
        );
        serde_json::from_str(text)
            .map_err(|error| anyhow!(error.to_string().replace("at line 1 column", "at column")))
    }

    /// The line's `id`, if it is JSON and has one.
    fn id(&self) -> Option<Value> {
        #[derive(serde::Deserialize)]
        struct Named {
            id: Option<Value>,
        }
        serde_json::from_str::<Named>(&String::from_utf8_lossy(unmarked(&self.bytes)))
            .ok()?
            .id
    }
}

/// Writes one JSON line to standard output.
pub fn print(value: &impl Serialize) -> Result<()> {
    Ok(io::stdout().write_all(&encode(value)?)?)
}

fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

/// A bar on standard error, drawn only if that is a terminal.
pub fn progress(total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (
            ProgressBar::new(total),
            "{wide_bar} {pos}/{len}, {eta} left",
        ),
        None => (ProgressBar::new_spinner(), "{spinner} {pos} done"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"))
}

/// Prints one line for each line of a file, in order: what `work` makes of it, with its `id` if it
/// has one, or else `{"id", "error"}`. A bad line fails the command only once all are answered.
pub fn answer_each<T: DeserializeOwned, R: Serialize>(
    path: &Path,
    threads: usize,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<()> {
    #[derive(Serialize)]
    struct Answer<R> {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<Value>,
        #[serde(flatten)]
        result: R,
    }
    let answer = |line: Result<Line>| -> Result<(Vec<u8>, bool)> {
        let line = line?;
        let id = line.id();
        let outcome = line.parse().and_then(|item| {
            catch_unwind(AssertUnwindSafe(|| work(item)))
                .unwrap_or_else(|_| Err(anyhow!("internal fault")))
                .with_context(|| format!("line {}", line.number))
        });
        Ok(match outcome {
            Ok(result) => (encode(&Answer { id, result })?, true),
            Err(error) => {
                let failure = serde_json::json!({"id": id, "error": format!("{error:#}")});
                (encode(&failure)?, false)
            }
        })
    };

    let bar = progress(None);
    let bar = if !bar.is_hidden() && path.is_file() {
        progress(Some(read(path)?.count() as u64))
    } else {
        bar
    };
    // Redrawing around each line costs time, and is needed only where both share a terminal.
    let shared = !bar.is_hidden() && io::IsTerminal::is_terminal(&io::stdout());
    let mut failed = 0u64;
    let outcome = map_ordered(read(path)?, threads, answer, |answer| {
        let (line, good) = answer?;
        failed += u64::from(!good);
        bar.inc(1);
        let write = || io::stdout().write_all(&line);
        Ok(if shared { bar.suspend(write) } else { write() }?)
    });
    bar.finish_and_clear();
    outcome?;
    if bar.position() == 0 {
        tracing::warn!("{} is empty", input::name(path));
    }
    ensure!(
        failed == 0,
        "{failed} of {} lines failed; the output has an `error` for each",
        bar.position()
    );
    Ok(())
}
