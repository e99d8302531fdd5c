//! The model bundle: two networks, the findings that they cover, and their calibration.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::ModelError;
use crate::budget::BUNDLE_FILE_MAX_BYTES;
use crate::domain::{Calibration, Finding};

const FORMAT: u32 = 1;
const MANIFEST: &str = "bundle.json";
const NETWORKS: [&str; 2] = ["anatomy.onnx", "findings.onnx"];

type File = Cow<'static, [u8]>;

fn embedded(name: &str) -> &'static [u8] {
    match name {
        "anatomy.onnx" => include_bytes!("../../models/anatomy.onnx"),
        "findings.onnx" => include_bytes!("../../models/findings.onnx"),
        _ => include_bytes!("../../models/bundle.json"),
    }
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    name: String,
    findings: Vec<Finding>,
    sha256: BTreeMap<String, String>,
    #[serde(default)]
    calibration: Calibration,
}

/// A model's files, with their checksums verified.
#[derive(Clone)]
pub struct Bundle {
    pub name: String,
    /// In the order of the network's outputs.
    pub findings: Vec<Finding>,
    pub calibration: Calibration,
    /// In the order of `NETWORKS`.
    pub(super) networks: [File; 2],
    /// Of the files as they were read.
    checksums: BTreeMap<String, String>,
}

impl Bundle {
    /// The bundle in `dir`, or else the one in the binary.
    pub fn open(dir: Option<&Path>) -> Result<Self, ModelError> {
        Self::read(|name| match dir {
            Some(dir) => read_bounded(&dir.join(name)).map(Cow::Owned),
            None => Ok(Cow::Borrowed(embedded(name))),
        })
    }

    /// A bundle from any source of files by name.
    pub fn read(file: impl Fn(&str) -> Result<File, ModelError>) -> Result<Self, ModelError> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let text = file(MANIFEST)?;
        let unreadable = |error| ModelError(format!("{MANIFEST}: {error}"));
        let Version { format } = serde_json::from_slice(&text).map_err(unreadable)?;
        if format != FORMAT {
            return Err(ModelError(format!(
                "it has format {format}, and this version reads format {FORMAT}"
            )));
        }
        let manifest: Manifest = serde_json::from_slice(&text).map_err(unreadable)?;
        let mut checksums = BTreeMap::from([(MANIFEST.to_owned(), sha256(&text))]);
        let [anatomy, findings] = NETWORKS.map(|name| {
            let bytes = file(name)?;
            let checksum = sha256(&bytes);
            if manifest.sha256.get(name) != Some(&checksum) {
                return Err(ModelError(format!(
                    "{name} does not match its checksum in {MANIFEST}"
                )));
            }
            checksums.insert(name.to_owned(), checksum);
            Ok(bytes)
        });
        let Manifest {
            name,
            findings: covered,
            calibration,
            ..
        } = manifest;
        Ok(Self {
            name,
            findings: covered,
            calibration,
            networks: [anatomy?, findings?],
            checksums,
        })
    }

    /// Writes the bundle into `dir`, the manifest last.
    pub fn save(&self, dir: &Path) -> Result<(), ModelError> {
        let manifest = Manifest {
            format: FORMAT,
            name: self.name.clone(),
            findings: self.findings.clone(),
            sha256: NETWORKS
                .map(|name| (name.to_owned(), self.checksums[name].clone()))
                .into(),
            calibration: self.calibration.clone(),
        };
        let write = || {
            std::fs::create_dir_all(dir)?;
            for (name, bytes) in NETWORKS.iter().zip(&self.networks) {
                std::fs::write(dir.join(name), bytes)?;
            }
            std::fs::write(
                dir.join(MANIFEST),
                serde_json::to_string_pretty(&manifest)? + "\n",
            )
        };
        write().map_err(|error| ModelError(format!("cannot write {}: {error}", dir.display())))
    }

    /// SHA-256 in hex, by file name.
    pub fn checksums(&self) -> BTreeMap<String, String> {
        self.checksums.clone()
    }

    /// The name and the start of the manifest's checksum, which covers networks and calibration.
    pub fn id(&self) -> String {
        format!("{}@{}", self.name, &self.checksums[MANIFEST][..12])
    }
}

fn read_bounded(path: &Path) -> Result<Vec<u8>, ModelError> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(BUNDLE_FILE_MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| ModelError(format!("cannot read {}: {error}", path.display())))?;
    if bytes.len() as u64 > BUNDLE_FILE_MAX_BYTES {
        return Err(ModelError(format!(
            "{} is larger than {BUNDLE_FILE_MAX_BYTES} bytes",
            path.display()
        )));
    }
    bytes.shrink_to_fit();
    Ok(bytes)
}

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
