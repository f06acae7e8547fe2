//! Builds what a release holds for this platform.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use crate::child;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };
const DOCUMENTS: [&str; 4] = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT"];

/// Built together, the command and the Node module share their dependencies.
const RELEASE_BUILD: &str = "--release --package ctxmem --package ctxmem-node";
/// With an example, cargo picks the features of `cargo test --workspace`, and reuses that build.
const DEBUG_BUILD: &str = "--workspace --lib --bin ctxmem --example minimal";

#[derive(Args)]
pub(crate) struct Dist {
    /// What to build [default: all three]
    artifacts: Vec<Artifact>,
    /// Build without optimisation, to test the packaging
    #[arg(long)]
    debug: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Artifact {
    /// The command, as a .tar.gz
    Archive,
    /// The Python package, which needs maturin
    Wheel,
    /// The Node package, which needs npm
    Npm,
}

impl Artifact {
    /// The program that packs it, and where to get that.
    fn tool(self) -> (&'static str, &'static str) {
        match self {
            Self::Archive => ("tar", "install tar"),
            Self::Wheel => ("maturin", "run `pip install maturin`"),
            Self::Npm => (NPM, "install Node.js"),
        }
    }
}

impl Dist {
    pub(crate) fn run(&self, root: &Path, target: &Path) -> Result<()> {
        let artifacts = match self.artifacts.as_slice() {
            [] => Artifact::value_variants(),
            chosen => chosen,
        };
        // A missing tool should not come to light after a long build.
        for artifact in artifacts {
            let (tool, remedy) = artifact.tool();
            let found = Command::new(tool).arg("--version").output();
            found.with_context(|| format!("cannot run {tool}: {remedy}"))?;
        }
        let out = target.join("dist");
        fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
        for artifact in artifacts {
            match artifact {
                Artifact::Archive => self.archive(root, target, &out)?,
                Artifact::Wheel => self.wheel(root, &out)?,
                Artifact::Npm => self.npm(root, &out)?,
            }
        }
        println!("{}", out.display());
        Ok(())
    }

    /// The profile's folder, and the flags of `cargo build`.
    fn build(&self) -> (&'static str, &'static str) {
        if self.debug {
            ("debug", DEBUG_BUILD)
        } else {
            ("release", RELEASE_BUILD)
        }
    }

    fn archive(&self, root: &Path, target: &Path, out: &Path) -> Result<()> {
        let (profile, flags) = self.build();
        run(child::command("cargo")
            .args(["build", "--locked"])
            .args(flags.split(' '))
            .current_dir(root))?;

        let name = format!("ctxmem-{VERSION}-{OS}-{ARCH}");
        let folder = out.join(&name);
        fs::create_dir_all(&folder)?;
        let copy = |from: &Path, file: &str| {
            fs::copy(from.join(file), folder.join(file))
                .with_context(|| format!("cannot copy {file} from {}", from.display()))
        };
        copy(&target.join(profile), &format!("ctxmem{EXE_SUFFIX}"))?;
        for document in DOCUMENTS {
            copy(root, document)?;
        }
        // The paths are relative, since GNU tar takes `C:` for a host.
        run(Command::new("tar")
            .args(["-czf", &format!("{name}.tar.gz"), &name])
            .current_dir(out))?;
        Ok(fs::remove_dir_all(&folder)?)
    }

    fn wheel(&self, root: &Path, out: &Path) -> Result<()> {
        let profile = if self.debug { "dev" } else { "release" };
        run(child::command("maturin")
            .args([
                "build",
                "--locked",
                "--strip",
                "--profile",
                profile,
                "--out",
            ])
            .arg(out)
            .current_dir(root.join("crates/python")))
    }

    fn npm(&self, root: &Path, out: &Path) -> Result<()> {
        run(child::command(NPM)
            .args(["pack", "--loglevel", "warn", "--pack-destination"])
            .arg(out)
            .env("CTXMEM_CARGO_FLAGS", self.build().1)
            .current_dir(root))?;
        let packed = format!("ctxmem-rs-{VERSION}");
        let named = format!("{packed}-{OS}-{ARCH}.tgz");
        fs::rename(out.join(format!("{packed}.tgz")), out.join(named))
            .with_context(|| format!("npm wrote no {packed}.tgz: is package.json at {VERSION}?"))
    }
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status();
    let status = status.with_context(|| format!("cannot run {program}"))?;
    ensure!(status.success(), "{program} failed");
    Ok(())
}
