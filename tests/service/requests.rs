//! What the service answers, refuses, counts and logs.

use serde_json::Value;

use crate::DRAFT;
use crate::common::{BOUNDARY, Server, multipart, picture, run, utf16};

#[test]
fn bad_studies_are_refused_with_their_cause() {
    let server = Server::start(&[]);
    let png = picture(64, 48);
    let (image, report) = (("image", &png[..]), ("report", DRAFT.as_bytes()));
    let post = |parts: &[(&str, &[u8])]| server.post("/v1/correct", parts);

    post(&[report]).refused(400, "no `image`");
    post(&[image]).refused(400, "no `report`");
    post(&[image, report, report]).refused(400, "twice");
    post(&[("image", b"GIF89a"), report]).refused(415, "not PNG");
    post(&[("image", &png[..60]), report]).refused(422, "damaged");
    post(&[image, ("report", b"\xe9panchement")]).refused(422, "UTF-8");
    post(&[image, ("report", &[b'a'; 200_000])]).refused(413, "the report");
    post(&[image, report, ("context", b"{")]).refused(422, "`context`");
    post(&[image, report, ("policy", b"balanced")]).refused(422, "may not edit more");
    post(&[image; 9]).refused(413, "more than 8 images");

    let cautious = post(&[image, ("report", &utf16(DRAFT)), ("policy", b"advise")]).ok();
    assert_eq!(cautious["policy"], "advise");
    assert_eq!(cautious["corrected"], DRAFT);
}

#[test]
fn bad_requests_are_problem_documents() {
    let server = Server::start(&[]);
    let post =
        |kind, body: &[u8]| server.send("POST", "/v1/correct", &[("Content-Type", kind)], body);
    let body = multipart(&[("image", &vec![7; 3 << 20])]);
    let kind = format!("multipart/form-data; boundary={BOUNDARY}");

    post("application/json", b"{}").refused(415, "multipart/form-data");
    post("multipart/form-data", &body).refused(400, "boundary");
    post("multipart/form-data; boundary=another", &body).refused(400, "boundary");
    post(&kind, &body[..1000]).refused(400, "not whole");
    server.get("/v1/nothing").refused(404, "openapi.json");
    let wrong_method = server.get("/v1/correct");
    wrong_method.refused(405, "method");
    assert_eq!(wrong_method.header("allow"), "POST");
}

#[test]
fn metrics_and_logs_count_studies_and_hold_no_patient_data() {
    let server = Server::start(&["--log-level", "debug"]);
    let png = picture(64, 48);
    for (context, status) in [
        (r#"{"patient_id": "Zebedee"}"#, 200),
        (r#"{"age": "Zebedee"}"#, 422),
    ] {
        let parts = [
            ("image", &png[..]),
            ("report", b"Zebedee has an effusion."),
            ("context", context.as_bytes()),
        ];
        assert_eq!(server.post("/v1/correct?Zebedee", &parts).status, status);
    }
    assert_eq!(server.get("/Zebedee").status, 404);

    let metrics = server.get("/metrics").text();
    for sample in [
        r#"overread_requests_total{route="/v1/correct",status="200"} 1"#,
        r#"overread_requests_total{route="/v1/correct",status="422"} 1"#,
        r#"overread_stage_seconds_count{stage="check"} 1"#,
        "overread_places_taken 0",
        "overread_memory_reserved_bytes 0",
    ] {
        assert!(
            metrics.lines().any(|l| l == sample),
            "{sample} in {metrics}"
        );
    }
    let (status, log) = server.stop();
    assert!(status.success());
    assert!(!(metrics + &log).contains("Zebedee"));
    let mut events = log
        .lines()
        .map(|l| serde_json::from_str::<Value>(l).unwrap());
    assert!(events.any(|event| event["code"] == "bad_context"), "{log}");
}

#[test]
fn a_port_in_use_is_named() {
    let server = Server::start(&[]);
    run(&["serve", "--listen", server.address()], "").fails_with("cannot listen on");
}
