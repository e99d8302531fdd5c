//! The time of each stage of one study, as a Markdown table.
//!
//! `cargo bench --bench stages -- [--image FILE] [--model DIR]`. With `--networks THREADS` it
//! prints only the milliseconds a study of both networks, which `benches/networks.py` reads.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Parser;
use overread::checker::{Bundle, Checker};
use overread::domain::{Context, Policy};
use overread::pipeline::{Pipeline, Timings};
use overread::radiograph::{Canvas, Radiograph};
use overread::report::Report;
use overread::rewrite::Rewriter;

const DRAFT: &str = include_str!("../models/sample/draft.txt");
const WINDOW: Duration = Duration::from_secs(3);

#[derive(Parser)]
struct Args {
    #[arg(long, default_value = "models/sample/chest.png")]
    image: PathBuf,
    #[arg(long)]
    model: Option<PathBuf>,
    #[arg(long, value_name = "THREADS")]
    networks: Option<u32>,
    /// Cargo passes this.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn median_ms<T>(work: impl Fn() -> T) -> f64 {
    let mut times = Vec::new();
    let opened = Instant::now();
    while opened.elapsed() < WINDOW {
        let start = Instant::now();
        black_box(work());
        times.push(start.elapsed());
    }
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

fn main() -> Result<()> {
    let args = Args::parse();
    let load = || Checker::new(Bundle::open(args.model.as_deref())?);
    let pipeline = Pipeline {
        checker: load()?,
        rewriter: Rewriter::default(),
    };
    let bytes = std::fs::read(&args.image)?;
    let picture = Radiograph::read_for_canvas(&bytes)?.picture;
    let canvas = Canvas::new(&picture);

    if let Some(threads) = args.networks {
        // Untrained heads would refuse the picture, and `check` would skip the larger network.
        let Checker {
            anatomy, findings, ..
        } = &pipeline.checker;
        let pixels = Vec::from_iter(canvas.pixels.iter().map(|&level| f32::from(level) / 255.0));
        let both = || {
            let [_, _, _, crop, ratio, _] = anatomy.run(&[&pixels]).unwrap();
            findings.run::<3>(&[&pixels, &crop, &ratio]).unwrap()
        };
        let per_ms: f64 = std::thread::scope(|scope| {
            let workers = Vec::from_iter((0..threads).map(|_| scope.spawn(|| median_ms(both))));
            workers.into_iter().map(|w| 1.0 / w.join().unwrap()).sum()
        });
        println!("{}", 1.0 / per_ms);
        return Ok(());
    }

    let check = || pipeline.checker.check(&canvas);
    check()?.map_err(anyhow::Error::msg)?;
    let (context, report) = (Context::default(), Report::read(DRAFT)?);
    let examination = pipeline.examine(&[&bytes], &context, &mut Timings::default())?;
    let calibration = &pipeline.checker.bundle.calibration;
    let judge = || pipeline.judge(&report, &examination, &context, calibration, Policy::Safe);
    let correction = judge();
    let stages = [
        ("Load the model, once", median_ms(load)),
        ("Decode", median_ms(|| Radiograph::read_for_canvas(&bytes))),
        ("Trim and resize", median_ms(|| Canvas::new(&picture))),
        ("Both networks, and the regions", median_ms(check)),
        ("Read the report", median_ms(|| Report::read(DRAFT))),
        ("Decide, rewrite and verify", median_ms(judge)),
        ("JSON", median_ms(|| serde_json::to_vec(&correction))),
    ];
    println!("| Stage | Median, ms |\n|---|---|");
    for (stage, ms) in stages {
        println!("| {stage} | {ms:.2} |");
    }
    Ok(())
}
