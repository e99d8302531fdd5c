//! A folder of images and CSV tables, read as a manifest.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow, bail, ensure};

use super::manifest::{Case, DrawnBox, Labels, read_text};
use crate::domain::{Finding, View};

/// What the labels are for, which settles it where expert sources disagree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The most carefully made label of each image.
    Training,
    /// One standard for every finding, so that all are scored on the same images.
    Scoring,
}

impl Purpose {
    /// Lower is preferred. A site's own sources come first.
    fn rank(self, source: &str) -> usize {
        let order = match self {
            Self::Training => ["majkowska2020", "nabulsi2021", "rsna2018", "siim2019"],
            Self::Scoring => ["nabulsi2021", "majkowska2020", "rsna2018", "siim2019"],
        };
        order.iter().position(|s| *s == source).map_or(0, |i| i + 1)
    }

    /// The other public sets label pneumothorax far more strictly than the panel that read all 14
    /// findings, so mixing them in would change the standard from image to image.
    fn is_weak(self, source: &str, finding: Finding) -> bool {
        self == Self::Scoring && finding == Finding::PNEUMOTHORAX && self.rank(source) > 1
    }
}

/// Labels in the public tables that name no single finding.
const NOT_FINDINGS: [&str; 2] = ["normal", "nodule_or_mass"];

pub fn read(folder: &Path, purpose: Purpose) -> Result<Vec<Case>> {
    let mut cases = images(folder)?;
    let index: HashMap<String, usize> = (cases.iter().enumerate())
        .map(|(i, case)| (case.id.clone(), i))
        .collect();
    let place = |row: &Row| {
        let file = row.required("file")?;
        (index.get(file).copied()).ok_or_else(|| anyhow!("`{file}` is not in images.csv"))
    };

    each_row(folder, "labels-mined.csv", |row| {
        cases[place(row)?].weak_labels = row.labels(&["file"])?;
        Ok(())
    })?;
    let mut expert = Vec::new();
    each_row(folder, "labels-expert.csv", |row| {
        let name = row.required("finding")?;
        if let Some(present) = row.get("present").filter(|_| !NOT_FINDINGS.contains(&name)) {
            let (source, finding) = (row.get("source").unwrap_or_default(), finding(name)?);
            let weak = purpose.is_weak(source, finding);
            let label = (place(row)?, finding, truth(present)?, weak);
            expert.push((purpose.rank(source), label));
        }
        Ok(())
    })?;
    expert.sort_by_key(|&(rank, _)| std::cmp::Reverse(rank));
    for (_, (case, finding, present, weak)) in expert {
        match weak {
            true => cases[case].weak_labels.insert(finding, present),
            false => cases[case].labels.insert(finding, present),
        };
    }
    each_row(folder, "boxes.csv", |row| {
        let [x, y, w, h] = ["x", "y", "w", "h"].map(|c| row.required(c).and_then(number));
        cases[place(row)?].boxes.push(DrawnBox {
            finding: finding(row.required("finding")?)?,
            location: [x?, y?, w?, h?].into(),
            source: row.get("source").unwrap_or("site").into(),
        });
        Ok(())
    })?;
    each_row(folder, "readers.csv", |row| {
        let (reader, read) = (row.required("reader")?, row.labels(&["file", "reader"])?);
        cases[place(row)?].reads.insert(reader.into(), read);
        Ok(())
    })?;
    Ok(cases)
}

/// The rows of `images.csv`, or of the `index.csv` of a folder of outlined anatomy.
fn images(folder: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    let mut add = |row: &Row, file: String| {
        cases.push(Case {
            image: folder.join("images").join(&file),
            id: file,
            patient: row.get("patient").map(Into::into),
            split: row.get("split").map(Into::into),
            view: row.get("view").map(view).transpose()?,
            age: row.get("age").map(number).transpose()?,
            sex: row.get("sex").map(Into::into),
            cardiothoracic_ratio: row.get("cardiothoracic_ratio").map(number).transpose()?,
            ..Case::default()
        });
        Ok(())
    };
    if folder.join("images.csv").exists() {
        each_row(folder, "images.csv", |row| {
            add(row, row.required("file")?.into())
        })?;
    } else {
        ensure!(folder.join("index.csv").exists(), "it has no images.csv");
        each_row(folder, "index.csv", |row| {
            add(row, format!("{}.jpg", row.required("name")?))
        })?;
    }
    Ok(cases)
}

struct Row<'a> {
    header: &'a csv::StringRecord,
    cells: &'a csv::StringRecord,
}

impl Row<'_> {
    fn filled(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.header.iter().zip(self.cells)).filter(|(_, cell)| !cell.is_empty())
    }

    fn get(&self, column: &str) -> Option<&str> {
        let mut cells = self.filled();
        cells.find_map(|(name, cell)| name.eq_ignore_ascii_case(column).then_some(cell))
    }

    fn required(&self, column: &str) -> Result<&str> {
        self.get(column).with_context(|| {
            format!("`{column}` is missing; the first line must name the columns, between commas")
        })
    }

    /// Every column but `others`, as a finding's label.
    fn labels(&self, others: &[&str]) -> Result<Labels> {
        self.filled()
            .filter(|(name, _)| !others.iter().any(|o| o.eq_ignore_ascii_case(name)))
            .map(|(name, cell)| Ok((finding(name)?, truth(cell)?)))
            .collect()
    }
}

/// Visits the rows of a table, if the folder has it.
fn each_row(folder: &Path, name: &str, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
    let path = folder.join(name);
    if !path.exists() {
        return Ok(());
    }
    let text = read_text(&path).context(name.to_owned())?;
    let mut reader = (csv::ReaderBuilder::new().trim(csv::Trim::All)).from_reader(text.as_bytes());
    let header = &reader.headers().context(name.to_owned())?.clone();
    for cells in reader.records() {
        let cells = &cells.context(name.to_owned())?;
        let row = Row { header, cells };
        if row.filled().next().is_some() {
            let line = cells.position().map_or(0, csv::Position::line);
            visit(&row).with_context(|| format!("{name}, line {line}"))?;
        }
    }
    Ok(())
}

fn finding(name: &str) -> Result<Finding> {
    Finding::from_name(&name.to_lowercase().replace(' ', "_"))
        .with_context(|| format!("unknown finding `{name}`"))
}

fn truth(cell: &str) -> Result<bool> {
    match cell.to_lowercase().as_str() {
        "1" | "1.0" | "true" | "yes" => Ok(true),
        "0" | "0.0" | "false" | "no" => Ok(false),
        _ => bail!("a label must be 1, 0 or empty, not `{cell}`"),
    }
}

fn view(cell: &str) -> Result<View> {
    match cell.to_uppercase().as_str() {
        "PA" => Ok(View::Pa),
        "AP" => Ok(View::Ap),
        _ => bail!("a view must be PA, AP or empty, not `{cell}`"),
    }
}

fn number(cell: &str) -> Result<f32> {
    let value = cell.parse().ok().filter(|v: &f32| v.is_finite());
    value.with_context(|| format!("`{cell}` is not a number"))
}
