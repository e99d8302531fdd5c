//! The results as one self-contained HTML page with SVG plots.

use super::results::{Cell, Results, Table, Unit};

const STYLE: &str = include_str!("page.css");

pub fn render(results: &Results) -> String {
    let thresholds = match results.folds {
        Some(folds) => format!("Thresholds are cross-validated by patient, in {folds} folds."),
        None => "The thresholds are the bundle's own, so they must not have been fitted on these patients.".into(),
    };
    let sections = results.tables.iter().map(|table| {
        let plots = match table.name {
            "auc" => String::from_iter(
                results
                    .roc_curves
                    .iter()
                    .map(|(name, points)| roc(name, points)),
            ),
            _ => String::from_iter(table.plotted.iter().map(|column| dots(table, column))),
        };
        format!(
            "<section id={}><h2>{}</h2><p>{}</p><div class=plots>{plots}</div>{}</section>\n",
            table.name,
            table.title,
            table.method,
            grid(table)
        )
    });
    format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8>\
        <meta name=viewport content='width=device-width'>\
        <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\
        <title>Overread evaluation</title><style>{STYLE}</style>\n<h1>Overread evaluation</h1>\
        <p>Model {}, on {} images of {} patients. {thresholds} Under each figure is its 95% \
        interval, from resampling patients, and then the <i>blind</i> figure: the same with the \
        images shuffled. In a plot, a dot is the figure, a line its interval and a cross the blind \
        figure.</p>\n{}</html>\n",
        escape(&results.model),
        results.images,
        results.patients,
        String::from_iter(sections)
    )
}

fn escape(text: &str) -> String {
    (text.replace('&', "&amp;").replace('<', "&lt;")).replace('>', "&gt;")
}

/// A snake-case name as words, fit for the content of an element.
fn label(name: &str) -> String {
    let words = name.split('_').map(|word| match word {
        "auc" | "f1" | "rq" | "bleu" => word.to_uppercase(),
        "iou" => "IoU".into(),
        _ => word.into(),
    });
    escape(&Vec::from_iter(words).join(" "))
}

pub fn number(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Count => format!("{value:.0}"),
        Unit::Share => format!("{:.1}%", 100.0 * value),
        Unit::Gain => format!("{:+.1}%", 100.0 * value),
        Unit::Score => format!("{value:.3}"),
    }
}

fn cell(cell: Option<Cell>) -> String {
    let Some(Cell {
        estimate,
        shuffled,
        unit,
    }) = cell
    else {
        return "<td>".into();
    };
    let [value, low, high] = [estimate.value, estimate.low, estimate.high].map(|v| number(v, unit));
    let blind = shuffled.map(|v| format!("<small>blind {}</small>", number(v, unit)));
    match unit {
        Unit::Count => format!("<td>{value}"),
        _ => format!(
            "<td><b>{value}</b><small>{low} to {high}</small>{}",
            blind.unwrap_or_default()
        ),
    }
}

fn grid(table: &Table) -> String {
    let widest = table
        .rows
        .iter()
        .map(|(_, row)| row)
        .max_by_key(|row| row.0.len());
    let columns = Vec::from_iter(widest.iter().flat_map(|row| &row.0).map(|(name, _)| *name));
    let head = String::from_iter(
        columns
            .iter()
            .map(|c| format!("<th scope=col>{}", label(c))),
    );
    let rows = table.rows.iter().map(|(name, row)| {
        let cells = String::from_iter(columns.iter().map(|column| cell(row.get(column))));
        format!("<tr><th scope=row>{}{cells}\n", label(name))
    });
    format!(
        "<div class=wide><table><tr><td>{head}\n{}</table></div>",
        String::from_iter(rows)
    )
}

fn roc(finding: &str, points: &[[f64; 2]]) -> String {
    let at = |&[x, y]: &[f64; 2]| format!("{:.1},{:.1} ", 22.0 + 120.0 * x, 140.0 - 120.0 * y);
    format!(
        "<svg role=img width=148 height=162><title>ROC curve: {0}</title>\
        <text class=head x=22 y=13>{0}</text><rect x=22 y=20 width=120 height=120 />\
        <path class=rule d='M22 140L142 20' /><polyline points='{1}' />\
        <text x=82 y=154 text-anchor=middle>false positive rate</text>\
        <text transform='translate(15 80) rotate(-90)' text-anchor=middle>sensitivity</text></svg>",
        label(finding),
        String::from_iter(points.iter().map(at))
    )
}

/// One column of a table, as a dot and an interval for each row.
fn dots(table: &Table, column: &str) -> String {
    const LEFT: f64 = 135.0;
    const WIDTH: f64 = 220.0;
    let cells = table
        .rows
        .iter()
        .filter_map(|(name, row)| Some((name, row.get(column)?)));
    let cells = Vec::from_iter(cells);
    let Some(&(_, Cell { unit, .. })) = cells.first() else {
        return String::new();
    };
    let ends = cells
        .iter()
        .flat_map(|(_, c)| [c.estimate.low, c.estimate.high, c.shuffled.unwrap_or(0.0)]);
    let (least, most) = ends.fold((0.0, 0.01), |(a, b), v| (v.min(a), v.max(b)));
    let steps = [0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0].into_iter();
    let step = steps
        .into_iter()
        .find(|step| (most - least) / step <= 4.0)
        .unwrap_or(most - least);
    let (first, last) = ((least / step).floor(), (most / step).ceil());
    let x = |value: f64| LEFT + WIDTH * (value / step - first) / (last - first);
    let bottom = 26 + 18 * cells.len();
    let ticks = (first as i32..=last as i32).map(|tick| {
        let value = f64::from(tick) * step;
        format!(
            "<path class=rule d='M{0:.1} 22V{bottom}' /><text x={0:.1} y={1} text-anchor=middle>{2}</text>",
            x(value),
            bottom + 13,
            number(value, unit)
        )
    });
    let marks = cells.iter().zip(0..).map(|((name, cell), index)| {
        let (y, estimate) = (34 + 18 * index, cell.estimate);
        let blind = (cell.shuffled).map(|v| {
            format!(
                "<path class=blind d='M{:.1} {y}m-3 -3l6 6m0 -6l-6 6' />",
                x(v)
            )
        });
        format!(
            "<text x={} y={} text-anchor=end>{}</text>{}\
            <path class=span d='M{:.1} {y}H{:.1}' /><circle cx={:.1} cy={y} r=3.5 />",
            LEFT - 10.0,
            y + 4,
            label(name),
            blind.unwrap_or_default(),
            x(estimate.low),
            x(estimate.high),
            x(estimate.value)
        )
    });
    format!(
        "<svg role=img width=385 height={}><title>{1}</title><text class=head x={LEFT} y=13>{1}</text>{2}</svg>",
        bottom + 20,
        label(column),
        String::from_iter(ticks.chain(marks))
    )
}
