//! The bridge, between a real Orthanc and the service.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use dicom_dictionary_std::{tags, uids};
use serde_json::json;

use crate::admission::eventually;
use crate::common::{Server, finish, repo};
use crate::dicom::Dicom;
use crate::{Folder, film, sample};

const TOKEN: &str = "0123456789abcdef";
/// `reader:secret`.
const LOGIN: &str = "Basic cmVhZGVyOnNlY3JldA==";

/// Orthanc with its files in a folder, killed when dropped.
struct Orthanc {
    child: Child,
    url: String,
}

impl Orthanc {
    fn start(folder: &Folder) -> Self {
        let free = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let settings = json!({
            "HttpPort": free.port(),
            "DicomServerEnabled": false,
            "AuthenticationEnabled": true,
            "RegisteredUsers": {"reader": "secret"},
        });
        let child = Command::new("/usr/sbin/Orthanc")
            .arg(format!("--logfile={}", folder.path("log")))
            .arg(folder.file("orthanc.json", settings.to_string()))
            .stdout(Stdio::null())
            .spawn();
        let orthanc = Self {
            child: child.unwrap(),
            url: format!("http://{free}"),
        };
        let log = || std::fs::read_to_string(folder.path("log")).unwrap_or_default();
        eventually(|| log().contains("Orthanc has started"));
        orthanc
    }

    fn store(&self, instance: Dicom, uid: &str) {
        let file = (instance.text(tags::SOP_INSTANCE_UID, "UI", uid))
            .text(tags::SERIES_INSTANCE_UID, "UI", "2.25.20")
            .text(tags::STUDY_INSTANCE_UID, "UI", "2.25.10")
            .text(tags::ACCESSION_NUMBER, "SH", "A1")
            .text(tags::PATIENT_ID, "LO", "P1")
            .file();
        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .build()
            .new_agent();
        let request = agent.post(format!("{}/instances", self.url));
        request.header("Authorization", LOGIN).send(file).unwrap();
    }
}

impl Drop for Orthanc {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
#[ignore = "needs Debian's orthanc"]
fn the_bridge_corrects_a_study_by_its_accession_number() {
    let folder = Folder::new();
    let orthanc = Orthanc::start(&folder);
    let chest = film(512);
    for (uid, time, view) in [
        ("2.25.1", "0900", "PA"),
        ("2.25.2", "0905", "AP"),
        ("2.25.3", "0910", "LL"),
    ] {
        let image = chest.clone().text(tags::CONTENT_TIME, "TM", time);
        orthanc.store(image.text(tags::VIEW_POSITION, "CS", view), uid);
    }
    let dose = uids::X_RAY_RADIATION_DOSE_SR_STORAGE;
    orthanc.store(
        Dicom::default().text(tags::SOP_CLASS_UID, "UI", dose),
        "2.25.4",
    );

    let token = folder.file("token", TOKEN);
    let login = folder.file("login", "reader:secret\r\n");
    let server = Server::start(&["--token-file", &token]);
    let bridge = |args: &[&str]| {
        let mut command = Command::new(repo("board/from_orthanc.py"));
        command.args(["--orthanc", &orthanc.url, "--orthanc-login", &login]);
        command.args(["--overread", &server.url, "--token-file", &token]);
        finish(command.args(args), sample().1)
    };

    let result = bridge(&["A1", "-"]).ok().json();
    assert_eq!(result["accession"], "A1");
    assert_eq!(result["image"]["checked"], true);
    assert_eq!(result["image"]["view"], "AP", "the latest frontal film");

    for accession in ["A2", "A*", ""] {
        bridge(&[accession, "-"]).fails_with("0 studies");
    }
    let other = folder.file("context.json", r#"{"patient_id": "P2"}"#);
    bridge(&["A1", "-", "--context", &other]).fails_with("patient_mismatch");
    bridge(&["A1", "-", "--orthanc-login", &token]).fails_with("Orthanc answered 401");
}
