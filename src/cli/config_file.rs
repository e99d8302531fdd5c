//! The configuration file. Its values become the flags' defaults, so that one parser checks all
//! three sources, and a flag beats a variable, which beats the file.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clap::{Arg, ArgAction, Command, Parser, ValueHint};

use super::input;
use crate::budget::SETTINGS_FILE_MAX_BYTES;

/// Values by the long name of their flag.
type Defaults = BTreeMap<String, Vec<OsString>>;

/// Parses the process's arguments; a usage error ends it.
pub fn parse<P: Parser>() -> Result<P> {
    let mut command = P::command();
    let first_look = command.clone().ignore_errors(true).get_matches();
    if let Some(path) = first_look.get_one::<PathBuf>("config") {
        let text = input::text(path, SETTINGS_FILE_MAX_BYTES)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let defaults = read(&text, folder, &command).with_context(|| path.display().to_string())?;
        command = with_defaults(command, &defaults);
    }
    Ok(P::from_arg_matches(&command.get_matches())?)
}

/// The flags that have a variable, of every subcommand, by key.
fn settings(command: &Command) -> BTreeMap<String, &Arg> {
    let own = command.get_arguments().filter_map(|arg| {
        let long = arg.get_env().and(arg.get_long())?;
        (long != "config").then(|| (long.replace('-', "_"), arg))
    });
    own.chain(command.get_subcommands().flat_map(settings))
        .collect()
}

fn read(text: &str, folder: &Path, command: &Command) -> Result<Defaults> {
    let settings = settings(command);
    let mut defaults = Defaults::new();
    for (key, value) in toml::from_str::<toml::Table>(text)? {
        let name = key.replace('-', "_");
        let Some(arg) = settings.get(&name) else {
            let known: Vec<&str> = settings.keys().map(String::as_str).collect();
            bail!("`{key}` is no setting; those are {}", known.join(", "));
        };
        let values = match value {
            toml::Value::Array(list) if matches!(arg.get_action(), ArgAction::Append) => list,
            one => vec![one],
        };
        let values = values.into_iter().map(|value| checked(arg, value, folder));
        let values = values.collect::<Result<_>>().context(format!("`{key}`"))?;
        if defaults.insert(name.replace('_', "-"), values).is_some() {
            bail!("`{name}` is set twice");
        }
    }
    Ok(defaults)
}

/// A value as it would be typed after its flag. A path is relative to the file.
fn checked(arg: &Arg, value: toml::Value, folder: &Path) -> Result<OsString> {
    let text = match value {
        toml::Value::String(text) => text,
        toml::Value::Integer(_) | toml::Value::Boolean(_) => value.to_string(),
        other => bail!("expected text or a whole number, not {}", other.type_str()),
    };
    let probe = Arg::new("value")
        .value_parser(arg.get_value_parser().clone())
        .ignore_case(arg.is_ignore_case_set());
    Command::new("")
        .arg(probe)
        .try_get_matches_from(["", "--", &text])
        .map_err(|error| {
            let choices = arg.get_possible_values();
            let choices: Vec<&str> = choices.iter().map(|c| c.get_name()).collect();
            match std::error::Error::source(&error) {
                Some(cause) => anyhow!("{text:?} is not valid: {cause}"),
                None if choices.is_empty() => anyhow!("{text:?} is not valid"),
                None => anyhow!("{text:?} is not one of {}", choices.join(", ")),
            }
        })?;
    Ok(match arg.get_value_hint() {
        ValueHint::AnyPath => folder.join(text).into(),
        _ => text.into(),
    })
}

fn with_defaults(command: Command, defaults: &Defaults) -> Command {
    command
        .mut_args(|arg| {
            let long = arg.get_env().and(arg.get_long());
            match long.and_then(|long| defaults.get(long)) {
                // clap keeps defaults for the life of the process.
                Some(values) => {
                    (arg.required(false)).default_values(values.iter().map(|v| &*v.clone().leak()))
                }
                None => arg,
            }
        })
        .mut_subcommands(|subcommand| with_defaults(subcommand, defaults))
}
