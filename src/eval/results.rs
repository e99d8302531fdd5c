//! What `eval` found: named tables of estimates, which the JSON and the page both show.

use std::collections::BTreeMap;

use serde::Serialize;

use super::stats::Estimate;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Count,
    Share,
    /// A relative change.
    Gain,
    Score,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Cell {
    #[serde(flatten)]
    pub estimate: Estimate,
    /// The same figure with each report checked against another patient's image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shuffled: Option<f64>,
    pub unit: Unit,
}

/// Cells by column.
#[derive(Debug, Clone, Default)]
pub struct Row(pub Vec<(&'static str, Option<Cell>)>);

impl Row {
    pub fn with(mut self, column: &'static str, unit: Unit, estimate: Option<Estimate>) -> Self {
        let cell = estimate.map(|estimate| Cell {
            estimate,
            shuffled: None,
            unit,
        });
        self.0.push((column, cell));
        self
    }

    pub fn count(self, column: &'static str, count: usize) -> Self {
        let [value, low, high] = [count as f64; 3];
        self.with(column, Unit::Count, Some(Estimate { value, low, high }))
    }

    pub fn get(&self, column: &str) -> Option<Cell> {
        self.0.iter().find(|(name, _)| *name == column)?.1
    }
}

/// Names of tables, rows and columns are snake case, and read as words on the page.
#[derive(Debug, Clone)]
pub struct Table {
    pub name: &'static str,
    pub title: &'static str,
    pub method: &'static str,
    /// The columns that the page plots.
    pub plotted: &'static [&'static str],
    pub rows: Vec<(String, Row)>,
}

impl Table {
    pub fn new(name: &'static str, title: &'static str, method: &'static str) -> Self {
        Self {
            name,
            title,
            method,
            plotted: &[],
            rows: Vec::new(),
        }
    }

    pub fn plotting(self, plotted: &'static [&'static str]) -> Self {
        Self { plotted, ..self }
    }

    /// Adds a row, unless nothing in it could be measured.
    pub fn add(&mut self, name: impl Into<String>, row: Row) {
        let mut cells = row.0.iter().filter_map(|(_, cell)| *cell);
        if cells.any(|cell| cell.unit != Unit::Count) {
            self.rows.push((name.into(), row));
        }
    }

    pub fn get(&self, row: &str, column: &str) -> Option<Cell> {
        self.rows
            .iter()
            .find(|(name, _)| name == row)?
            .1
            .get(column)
    }

    pub fn set_control(&mut self, control: &Self) {
        for (name, row) in &mut self.rows {
            for (column, cell) in &mut row.0 {
                if let Some(cell) = cell.as_mut().filter(|cell| cell.unit != Unit::Count) {
                    cell.shuffled = control.get(name, column).map(|c| c.estimate.value);
                }
            }
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Results {
    pub version: u32,
    pub model: String,
    pub images: usize,
    pub patients: usize,
    /// Left out, since they are no fair sample.
    pub selected_images: usize,
    /// None where the bundle's own thresholds were used.
    pub folds: Option<usize>,
    pub seed: u64,
    #[serde(serialize_with = "by_name")]
    pub tables: Vec<Table>,
    /// By finding: false and true positive rates.
    pub roc_curves: BTreeMap<&'static str, Vec<[f64; 2]>>,
}

/// `{table: {row: {column: cell}}}`, so that a script can name any figure.
fn by_name<S: serde::Serializer>(tables: &[Table], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(tables.iter().map(|table| {
        let rows = table.rows.iter();
        let rows = rows.map(|(name, row)| (name, BTreeMap::from_iter(row.0.iter().copied())));
        (table.name, BTreeMap::from_iter(rows))
    }))
}
