//! The token, TLS, and the checks that keep other sites' pages out.

use std::process::Command;

use crate::common::{Server, finish, picture, run};
use crate::{DRAFT, Folder};

const TOKEN: &str = "0123456789abcdef0123";

#[test]
fn another_sites_page_cannot_reach_the_service() {
    let server = Server::start(&["--allowed-host", "reader.example"]);
    let get = |headers: &[(&str, &str)]| server.send("GET", "/v1/info", headers, b"");
    for host in ["localhost:1", "LOCALHOST", "[::1]:8787", "reader.example."] {
        get(&[("Host", host)]).ok();
    }
    for host in [
        "site.example",
        "localhost.site.example",
        "127.0.0.1.example",
        "192.0.2.1",
    ] {
        get(&[("Host", host)]).refused(403, "Host");
    }
    get(&[("Origin", &server.url), ("Sec-Fetch-Site", "same-origin")]).ok();
    for origin in ["https://site.example", "null", "http://127.0.0.1:1"] {
        get(&[("Origin", origin)]).refused(403, "another site");
    }
    get(&[("Sec-Fetch-Site", "cross-site")]).refused(403, "another site");
}

#[test]
fn the_token_guards_all_but_health() {
    let folder = Folder::new();
    let file = folder.file("token", format!("\u{feff}{TOKEN}\r\n"));
    let mut server = Server::start(&["--token-file", &file]);
    server.get("/health/live").ok();
    server.get("/health/ready").ok();
    for wrong in [
        None,
        Some(""),
        Some(&TOKEN[1..]),
        Some(&format!("{TOKEN}4")),
    ] {
        server.token = wrong.map(String::from);
        let reply = server.correct(&picture(64, 48), DRAFT);
        reply.refused(401, "token");
        assert!(reply.header("www-authenticate").starts_with("Bearer"));
    }
    server.token = Some(TOKEN.into());
    server.correct(&picture(64, 48), DRAFT).ok();
    assert!(!server.stop().1.contains(TOKEN));
}

/// No service can start in this budget, so a guard that failed would expose nothing.
#[test]
fn an_unsafe_start_is_refused() {
    let folder = Folder::new();
    let token = folder.file("token", TOKEN);
    let serve = |listen, more: &[&str]| {
        run(
            &[&["serve", "--memory", "1M", "--listen", listen], more].concat(),
            "",
        )
    };
    for more in [
        &[][..],
        &["--token-file", &token],
        &["--tls-cert", &token, "--tls-key", &token],
    ] {
        serve("0.0.0.0:0", more).fails_with("not a loopback address");
    }
    let local = |more: &[&str]| serve("127.0.0.1:0", more);
    local(&["--token-file", &folder.file("short", "secret\n")]).fails_with("at least 16");
    local(&["--tls-cert", &token]).fails_with("go together");
    local(&["--tls-cert", &token, "--tls-key", &token]).fails_with("no PEM certificate");
}

#[test]
#[ignore = "needs curl and openssl"]
fn curl_corrects_a_study_over_tls_and_sees_refusals() {
    let folder = Folder::new();
    let certify = |name: &str| {
        let [cert, key] = ["crt", "key"].map(|kind| folder.path(&format!("{name}.{kind}")));
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=box \
            -addext subjectAltName=DNS:box.example,IP:127.0.0.1";
        let mut openssl = Command::new("openssl");
        openssl.args(request.split(' '));
        finish(openssl.args(["-out", &cert, "-keyout", &key]), "").ok();
        (cert, key)
    };
    let ((cert, key), (_, other_key)) = (certify("box"), certify("other"));
    let token = folder.file("token", TOKEN);
    let tls = ["--token-file", &token, "--tls-cert", &cert, "--tls-key"];
    let mismatched = [
        &["serve", "--listen", "127.0.0.1:0"],
        &tls[..],
        &[&other_key],
    ];
    run(&mismatched.concat(), "").fails_with("cannot be used together");

    let server = Server::start(&[&tls[..], &[&key]].concat());
    let curl = |image: &[u8], headers: &[&str]| {
        let mut curl = Command::new("curl");
        curl.args(["-sS", "--noproxy", "*", "--cacert", &cert, "-F", "image=@-"]);
        curl.args(["-F", &format!("report={DRAFT}")]);
        curl.args(headers.iter().flat_map(|header| ["-H", header]));
        let url = format!("https://{}/v1/correct", server.address());
        finish(curl.arg(url), image).ok().json()
    };
    let (png, bearer) = (picture(64, 48), format!("Authorization: Bearer {TOKEN}"));
    assert_eq!(curl(&png, &[&bearer])["corrected"], DRAFT);
    assert_eq!(
        curl(&png, &[&bearer, "Host: box.example"])["corrected"],
        DRAFT
    );
    assert_eq!(
        curl(&png, &[&bearer, "Transfer-Encoding: chunked"])["corrected"],
        DRAFT
    );
    assert_eq!(curl(&png, &[&bearer, "Host: site.example"])["status"], 403);
    assert_eq!(curl(&vec![0; 20 << 20], &["Expect:"])["status"], 401);
}
