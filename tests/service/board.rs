//! The offline pack, installed under a folder of its own with a stand-in for `systemctl`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::Folder;
use crate::common::{Run, finish, repo};

/// Fails one restart for each time that the file `refuse` is made.
const SYSTEMCTL: &str = r#"#!/bin/sh
cd "$(dirname "$0")"
echo "$*" >> calls
[ "$1" != restart ] || ! rm refuse 2>/dev/null
"#;

fn shell(folder: &Folder, script: &str) -> Run {
    let path = format!("{}:{}", folder.path("bin"), std::env::var("PATH").unwrap());
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(folder.path(""));
    command.env("PATH", path).env("PACK", repo("board/pack"));
    finish(command.env("BINARY", env!("CARGO_BIN_EXE_overread")), "")
}

#[test]
fn a_pack_installs_upgrades_and_rolls_back() {
    let folder = Folder::new();
    let systemctl = folder.file("bin/systemctl", SYSTEMCTL);
    fs::set_permissions(systemctl, fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir_all(folder.path("box/run/systemd/system")).unwrap();
    let sh = |script: &str| shell(&folder, script);
    let text = |name: &str| fs::read_to_string(folder.path(name)).unwrap_or_default();
    let limit = || text("box/etc/systemd/system/overread.service.d/10-release.conf");
    let edition = || text("box/opt/overread/current/edition");
    let revise = |n: u32| {
        let sums =
            "grep -v edition SHA256SUMS > ../sums; sha256sum edition | cat ../sums - > SHA256SUMS";
        sh(&format!("cd pack; echo {n} > edition; {sums}")).ok();
    };

    sh(r#""$PACK" --binary "$BINARY" --out .; sha256sum --check *.sha256"#).ok();
    sh("mkdir pack; tar xf *.tar.gz -C pack --strip-components 1").ok();
    sh("pack/install --root box rollback").fails_with("no earlier release");
    sh("pack/install --root box").ok();
    let correct = "cd box/opt/overread/current/sample; \
        \"$OLDPWD/box/usr/local/bin/overread\" correct --json --image chest.png --report draft.txt";
    assert_eq!(
        sh(correct).ok().json()["edits"]
            .as_array()
            .map(Vec::is_empty),
        Some(false)
    );
    assert!(text("bin/calls").ends_with("restart overread\n"));
    assert!(limit().contains(&format!("MemoryMax={}\n", 448 << 20)));

    // An upgrade keeps the settings, and fits the limit to them.
    folder.file("box/etc/overread/overread.toml", "memory = '300MiB'");
    revise(2);
    sh("pack/install --root box").ok();
    assert_eq!(edition(), "2\n");
    assert!(limit().contains(&format!("MemoryMax={}\n", 364 << 20)));

    // A damaged pack, bad settings and a release that does not start all leave it running.
    sh("echo 3 > pack/edition; pack/install --root box").fails_with("not a whole pack");
    revise(3);
    folder.file("box/etc/overread/overread.toml", "memory = '30MiB'");
    sh("pack/install --root box").fails_with("too small");
    folder.file("box/etc/overread/overread.toml", "");
    sh("touch bin/refuse; pack/install --root box").fails_with("the one before is back");
    assert_eq!(edition(), "2\n");

    sh("box/opt/overread/current/install --root box rollback").ok();
    assert_eq!(edition(), "");
    assert_eq!(sh("ls box/opt/overread/releases").stdout.lines().count(), 2);
}
