//! Flags, variables and the configuration file.

use crate::Folder;
use crate::common::{Server, overread, run, utf16};

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let folder = Folder::new();
    let toml = "listen = 'localhost:0'\r\npolicy = 'Advise'\r\nmemory = '1 GiB'\r\nthreads = 1\r\n";
    let file = folder.file("overread.toml", utf16(toml));
    let info = |args: &[&str], variables: &[(&str, &str)]| {
        let mut command = overread(args);
        let server = Server::spawn(command.envs(variables.iter().copied()));
        server.get("/v1/info").ok()
    };

    let from_file = info(&["--config", &file, "serve"], &[]);
    assert_eq!(from_file["policy"], "advise");
    assert_eq!(from_file["memory"]["total_bytes"], 1 << 30);
    assert_eq!(from_file["memory"]["workers"], 1);

    let variables = [("OVERREAD_CONFIG", &*file), ("OVERREAD_POLICY", "balanced")];
    assert_eq!(info(&["serve"], &variables)["policy"], "balanced");
    for args in [["serve", "--policy", "safe"], ["--policy", "safe", "serve"]] {
        let info = info(&args, &variables);
        assert_eq!(info["policy"], "safe");
        assert_eq!(info["memory"]["workers"], 1);
    }
}

#[test]
fn a_path_in_the_file_is_relative_to_the_file() {
    let folder = Folder::new();
    folder.file("etc/token", "0123456789abcdef\n");
    let toml = "token-file = 'token'\nallowed_host = ['a.example', 'b.example']";
    let server = Server::start(&["--config", &folder.file("etc/overread.toml", toml)]);
    let reply = server.send("GET", "/v1/info", &[("Host", "b.example")], b"");
    reply.refused(401, "token");
}

#[test]
fn a_bad_file_is_refused_with_its_key() {
    let folder = Folder::new();
    for (toml, cause) in [
        ("polcy = 'advise'", "`polcy` is no setting"),
        ("[serve]\npolicy = 'advise'", "`serve` is no setting"),
        ("policy = 'bold'", "not one of safe, balanced, advise"),
        ("policy = advise", "line 1"),
        ("policy = ['advise']", "not array"),
        ("memory = 384", "its unit"),
        ("threads = 0", "`threads`"),
        ("listen = 8787", "IP address and a port"),
        ("tls_key = 'a'\ntls-key = 'b'", "twice"),
    ] {
        let file = folder.file("bad.toml", toml);
        let out = run(&["batch", "-", "--config", &file], "");
        out.fails_with("bad.toml").fails_with(cause);
    }
}

#[test]
fn a_budget_that_cannot_hold_the_models_is_refused_with_the_sums() {
    let out = run(&["serve", "--listen", "127.0.0.1:0", "--memory", "64M"], "");
    out.fails_with("64 MiB is too small")
        .fails_with(" + the image model ");
}
