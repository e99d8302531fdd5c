//! The shipped networks through the binary: what they refuse, what they measure, and their bundle.

#[path = "../common/mod.rs"]
mod common;

use std::path::{Path, PathBuf};

use common::{repo, run, shared};
use image::{GrayImage, Luma, imageops};
use serde_json::{Value, json};

const DRAFT: &str = "There is a left pleural effusion. No pneumothorax.";
/// The least change to an input rounds the 8-bit activations afresh, which moves a probability.
const NOISE: f64 = 0.05;

fn sample() -> GrayImage {
    open(&repo("models/sample/chest.png"))
}

fn open(path: &Path) -> GrayImage {
    image::open(path).unwrap().into_luma8()
}

fn read_files(files: &[PathBuf]) -> Vec<Value> {
    let lines: String = files
        .iter()
        .map(|file| format!("{}\n", json!({"id": file, "image": file, "report": DRAFT})))
        .collect();
    run(&["batch", "-"], lines).ok().lines()
}

fn read(pictures: impl IntoIterator<Item = GrayImage>) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let save = |(at, picture): (usize, GrayImage)| {
        let path = folder.path().join(format!("{at}.png"));
        picture.save(&path).unwrap();
        path
    };
    read_files(
        &pictures
            .into_iter()
            .enumerate()
            .map(save)
            .collect::<Vec<_>>(),
    )
}

fn files(folder: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> = std::fs::read_dir(shared(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    files
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn share_checked(results: &[Value]) -> f64 {
    let checked = results
        .iter()
        .filter(|r| r["image"]["checked"] == true)
        .count();
    println!("{checked} of {} checked", results.len());
    checked as f64 / results.len() as f64
}

fn largest_gap(a: &Value, b: &Value) -> f64 {
    gaps(a, b).into_iter().reduce(f64::max).unwrap()
}

fn gaps(a: &Value, b: &Value) -> Vec<f64> {
    let gap = |(name, finding): (&String, &Value)| {
        (number(&finding["probability"]) - number(&b["image"]["findings"][name]["probability"]))
            .abs()
    };
    a["image"]["findings"]
        .as_object()
        .unwrap()
        .iter()
        .map(gap)
        .collect()
}

/// The film mirrored, turned three ways, and inverted.
fn spoiled(film: &GrayImage) -> [GrayImage; 5] {
    let mut inverted = film.clone();
    imageops::invert(&mut inverted);
    [
        imageops::flip_horizontal(film),
        imageops::rotate90(film),
        imageops::rotate180(film),
        imageops::rotate270(film),
        inverted,
    ]
}

#[test]
fn a_wrong_picture_leaves_the_report_alone_and_says_why() {
    let blank = GrayImage::from_pixel(300, 300, Luma([90]));
    let rings = GrayImage::from_fn(400, 300, |x, y| Luma([((x * x + y * y) / 150) as u8]));
    let results = read(
        spoiled(&sample())
            .into_iter()
            .chain([blank, rings, GrayImage::new(1, 1)]),
    );
    for (result, words) in results.iter().zip([
        "mirrored", "rotated", "rotated", "rotated", "inverted", "blank", "", "blank",
    ]) {
        assert_eq!(result["image"]["checked"], false, "{words}");
        assert!(
            result["image"]["reason"].as_str().unwrap().contains(words),
            "{result}"
        );
        assert_eq!(result["corrected"], DRAFT);
    }
}

#[test]
fn bars_around_a_film_move_its_boxes_and_nothing_else() {
    let film = sample();
    let mut padded = GrayImage::new(film.width() * 2, film.height());
    imageops::replace(&mut padded, &film, film.width().into(), 0);
    let results = read([film, padded]);
    assert!(largest_gap(&results[0], &results[1]) < NOISE);
    let heart = |at: usize, part: usize| {
        number(&results[at]["image"]["findings"]["cardiomegaly"]["box"][part])
    };
    assert!((0.5 + heart(0, 0) / 2.0 - heart(1, 0)).abs() < 0.01);
    assert!((heart(0, 2) / 2.0 - heart(1, 2)).abs() < 0.01);
}

#[test]
fn the_patients_left_is_on_the_right_of_the_picture() {
    let result = &read([sample()])[0];
    assert!(
        number(&result["findings"][0]["indicated_box"][0]) > 0.45,
        "{result}"
    );
    assert!((0.35..0.5).contains(&number(&result["image"]["cardiothoracic_ratio"])));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn older_cpus_kernels_give_the_same_answer() {
    let usual = &read([sample()])[0];
    let image = repo("models/sample/chest.png");
    let report = repo("models/sample/draft.txt");
    for without in ["-avx512f,-avx512vnni", "-avx512f,-avx512vnni,-avxvnni"] {
        let output = common::overread(&["correct", "--json"])
            .args([Path::new("--image"), &image, Path::new("--report"), &report])
            .env("TRACT_CPU_ISA", without)
            .output()
            .unwrap();
        let older = serde_json::from_slice(&output.stdout).unwrap();
        assert!(largest_gap(usual, &older) < NOISE, "{without}");
    }
}

#[test]
fn a_damaged_bundle_is_refused_by_its_fault() {
    let with = |name: &str, change: fn(Vec<u8>) -> Vec<u8>, words: &str| {
        let folder = tempfile::tempdir().unwrap();
        for file in ["bundle.json", "anatomy.onnx", "findings.onnx"] {
            let bytes = std::fs::read(repo("models").join(file)).unwrap();
            std::fs::write(
                folder.path().join(file),
                if file == name { change(bytes) } else { bytes },
            )
            .unwrap();
        }
        run(
            &["batch", "-", "--model", folder.path().to_str().unwrap()],
            "",
        )
        .fails_with(words);
    };
    fn edited(bytes: &[u8], key: &str, value: Value) -> Vec<u8> {
        let mut manifest: Value = serde_json::from_slice(bytes).unwrap();
        manifest[key] = value;
        manifest.to_string().into_bytes()
    }
    with(
        "findings.onnx",
        |bytes| bytes[..1000].to_vec(),
        "findings.onnx does not match its checksum",
    );
    with(
        "bundle.json",
        |bytes| edited(&bytes, "format", json!(2)),
        "format 2",
    );
    with(
        "bundle.json",
        |bytes| edited(&bytes, "findings", json!(["edema"])),
        "outputs of 1 findings",
    );
}

#[test]
fn prepare_writes_a_frame_and_a_canvas_for_each_path() {
    let folder = tempfile::tempdir().unwrap();
    let list = folder.path().join("list");
    std::fs::write(
        &list,
        format!("{}\n", repo("models/sample/chest.png").display()).repeat(2),
    )
    .unwrap();
    let output = common::overread(&["prepare"])
        .stdin(std::fs::File::open(list).unwrap())
        .output()
        .unwrap();
    let (first, second) = output.stdout.split_at(16 + 320 * 320);
    assert_eq!(first, second);
    assert!(f32::from_le_bytes(first[8..12].try_into().unwrap()) > 0.9);
    assert!(first[16..].contains(&0) && first[16..].contains(&255));
}

#[test]
#[ignore = "needs ../shared"]
fn originals_score_like_their_small_copies() {
    let originals = files("data/xray/originals");
    let copy = |path: &PathBuf| {
        shared("data/xray/images").join(path.with_extension("jpg").file_name().unwrap())
    };
    let copies = read_files(&originals.iter().map(copy).collect::<Vec<_>>());
    let results = read_files(&originals);
    let gaps = Vec::from_iter(results.iter().zip(&copies).flat_map(|(a, b)| gaps(a, b)));
    let mean = gaps.iter().sum::<f64>() / gaps.len() as f64;
    println!(
        "mean gap {mean:.4}, widest {:.3}",
        gaps.into_iter().fold(0.0, f64::max)
    );
    assert!(mean < 0.015);
}

#[test]
#[ignore = "needs ../shared"]
fn other_hospitals_films_are_checked_and_their_hearts_measured() {
    let mut index = csv::Reader::from_path(shared("data/anatomy/index.csv")).unwrap();
    let rows: Vec<_> = index
        .records()
        .map(Result::unwrap)
        .filter(|row| &row[2] == "test")
        .collect();
    let paths: Vec<_> = rows
        .iter()
        .map(|row| shared(&format!("data/anatomy/images/{}.jpg", &row[0])))
        .collect();
    let results = read_files(&paths);
    assert!(share_checked(&results) >= 0.97);
    let error = |(row, result): (&csv::StringRecord, &Value)| {
        Some(
            (row[5].parse::<f64>().ok()? - result["image"]["cardiothoracic_ratio"].as_f64()?).abs(),
        )
    };
    let errors: Vec<f64> = rows.iter().zip(&results).filter_map(error).collect();
    let mean = errors.iter().sum::<f64>() / errors.len() as f64;
    println!("heart ratio: mean error {mean:.4} on {}", errors.len());
    assert!(errors.len() >= 20 && mean <= 0.025);
}

#[test]
#[ignore = "needs ../shared"]
fn wrong_images_are_left_alone() {
    let studies = std::fs::read_to_string(shared("data/openi/studies.jsonl")).unwrap();
    let view = |view: &str| -> Vec<PathBuf> {
        let studies = studies
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        studies
            .filter(|s| s["view"] == view)
            .map(|s| shared("data/openi").join(s["image"].as_str().unwrap()))
            .collect()
    };
    assert!(share_checked(&read_files(&view("frontal"))) >= 0.92);
    assert!(
        share_checked(&read_files(
            &[view("lateral"), files("data/not-chest")].concat()
        )) <= 0.07
    );
    let films = [view("frontal"), files("data/xray/originals")].concat();
    let results = read(
        films
            .iter()
            .flat_map(|path| spoiled(&imageops::thumbnail(&open(path), 320, 320))),
    );
    assert!(share_checked(&results) <= 0.02);
}
