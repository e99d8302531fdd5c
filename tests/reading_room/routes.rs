//! The routes behind the review page.

use std::fs;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::common::{Reply, Server, picture, run};
use crate::studies::*;

pub const TOKEN: &str = "a-token-for-tests-only";

fn post_review(server: &Server, id: u64, review: &Value) -> Reply {
    let path = format!("/v1/studies/{id}/reviews");
    let kind = [("Content-Type", "application/json")];
    server.send("POST", &path, &kind, review.to_string().as_bytes())
}

fn size(jpeg: &Reply) -> (u32, u32) {
    assert_eq!(jpeg.header("content-type"), "image/jpeg");
    let image = image::load_from_memory(&jpeg.body).unwrap();
    (image.width(), image.height())
}

#[test]
fn an_answered_study_can_be_listed_opened_and_exported_while_the_service_runs() {
    let dir = tempdir().unwrap();
    let data_dir = dir.path().to_str().unwrap();
    let server = Server::start(&["--data-dir", data_dir]);
    let draft = "There is a new right pneumothorax.";
    let parts: [(&str, &[u8]); 3] = [
        ("image", &picture(1200, 600)),
        ("report", draft.as_bytes()),
        ("context", br#"{"accession": "X 1&2"}"#),
    ];
    let mut answer = server.post("/v1/correct", &parts).ok();
    assert_eq!(
        answer.as_object_mut().unwrap().remove("journal_id"),
        Some(json!(1))
    );

    let worklist = server.get("/v1/studies?accession=x+1%26").ok();
    assert_eq!(worklist["studies"][0]["accession"], "X 1&2");
    assert_eq!(
        worklist["counts"],
        json!({"urgent": 1, "routine": 0, "read": 0})
    );
    assert_eq!(size(&server.get("/v1/studies/1/film")), (1024, 512));
    let review = json!({"reader": "Reader 1", "final_text": draft, "decisions": []});
    assert_eq!(post_review(&server, 1, &review).status, 204);
    assert_eq!(
        server.get("/v1/monitoring?days=2").ok()["totals"]["read"],
        1
    );

    let study = server.get("/v1/studies/1").ok();
    assert_eq!(
        (&study["draft"], &study["result"]),
        (&json!(draft), &answer)
    );
    let exported = run(&["journal", "export", "--data-dir", data_dir], "");
    assert_eq!(exported.ok().lines(), [study]);
    let (_, log) = server.stop();
    assert!(
        !["X 1", "x+1", "Reader 1", "new right"]
            .iter()
            .any(|t| log.contains(t)),
        "{log}"
    );
}

#[test]
fn a_faulty_review_is_refused_with_its_cause() {
    let dir = tempdir().unwrap();
    let id = store(&open(dir.path()), "A", false);
    let server = Server::start(&["--data-dir", dir.path().to_str().unwrap()]);
    for (pointer, value, cause) in [
        ("/reader", json!(" "), "reader's name"),
        ("/final_text", json!(""), "empty"),
        ("/final_text", json!("a".repeat(70_000)), "longer than"),
        ("/decisions", json!(["accepted"]), "one entry for each edit"),
        ("/decisions", json!(["yes", "no"]), "unknown variant"),
        ("/dismissed", json!([0]), "not flagged"),
        ("/dismissed", json!([99]), "not flagged"),
        ("/rating/accuracy", json!(5), "1 to 4"),
        ("/rating/accuracy", json!(4), "only with"),
        ("/rating/reasons", json!([]), "at least one reason"),
        ("/rating/text_quality", json!(0), "1 to 3"),
    ] {
        let mut review = review_json();
        *review.pointer_mut(pointer).unwrap() = value;
        post_review(&server, id, &review).refused(422, cause);
    }
    post_review(&server, id + 1, &review_json()).refused(404, "no such study");
    assert_eq!(server.get("/v1/studies/1").ok()["reviews"], json!([]));
    server.get("/v1/studies?queue=later").refused(400, "queue");
    server.get("/v1/monitoring?days=0").refused(400, "days");
    server.get(&format!("/v1/studies?offset={}", u64::MAX)).ok();
    server
        .get(&format!("/v1/monitoring?days={}", u32::MAX))
        .ok();
}

#[test]
fn the_page_loads_without_the_token_and_nothing_else_does() {
    let dir = tempdir().unwrap();
    let token_file = dir.path().join("token");
    fs::write(&token_file, TOKEN).unwrap();
    let mut server = Server::start(&["--token-file", token_file.to_str().unwrap()]);
    let page = server.get("/");
    let policy = page.header("content-security-policy");
    assert!(policy.contains("default-src 'none'") && !policy.contains("unsafe"));
    for file in fs::read_dir(crate::common::repo("src/http/review/page")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        assert!(name == "index.html" || server.get(&format!("/assets/{name}")).status == 200);
    }
    let journal = [
        "/v1/studies",
        "/v1/studies/1",
        "/v1/studies/1/film",
        "/v1/monitoring",
    ];
    for path in journal {
        server.get(path).refused(401, "token");
    }
    post_review(&server, 1, &review_json()).refused(401, "token");
    let preview = |server: &Server, image: &[u8]| server.post("/v1/preview", &[("image", image)]);
    preview(&server, b"").refused(401, "token");

    server.token = Some(TOKEN.into());
    for path in journal {
        server.get(path).refused(404, "--data-dir");
    }
    assert_eq!(size(&preview(&server, &picture(300, 200))), (300, 200));
    assert_eq!(size(&preview(&server, &picture(1, 1))), (1, 1));
    assert_eq!(size(&preview(&server, &picture(4096, 1))), (2048, 1));
    preview(&server, b"no image").refused(415, "not PNG");
}
