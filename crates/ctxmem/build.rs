//! Finds the commit that the binary is built from, for run records.

use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Some(commit) = of_package().or_else(of_checkout) {
        println!("cargo::rustc-env=CTXMEM_COMMIT={commit}");
    }
}

fn of_package() -> Option<String> {
    let info = std::fs::read_to_string(".cargo_vcs_info.json").ok()?;
    let commit = info
        .split('"')
        .skip_while(|field| *field != "sha1")
        .nth(2)?;
    commit.get(..12).map(String::from)
}

fn of_checkout() -> Option<String> {
    // Sources that were unpacked inside another repository have none of its commits.
    git("ls-files --error-unmatch build.rs")?;
    let moves = git("rev-parse --git-path logs/HEAD").filter(|log| Path::new(log).exists());
    for watched in moves.iter().map(String::as_str).chain([".."]) {
        println!("cargo::rerun-if-changed={watched}");
    }
    let changes = git("--no-optional-locks status --porcelain -- .. ../../Cargo.lock")?;
    let mark = if changes.is_empty() { "" } else { "-dirty" };
    Some(git("rev-parse --short=12 HEAD")? + mark)
}

fn git(arguments: &str) -> Option<String> {
    let output = Command::new("git")
        .args(arguments.split(' '))
        .output()
        .ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| text.trim().to_owned())
}
