//! The Python process in which the peers run and time themselves.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::texts::BUDGET;

const FOLDER: &str = "xtask/peers";

pub(super) fn succeed(command: &mut Command) -> Result<()> {
    let name = command.get_program().display().to_string();
    let status = command.status();
    let status = status.with_context(|| format!("cannot run {name}"))?;
    ensure!(status.success(), "{name} failed");
    Ok(())
}

/// `CTXMEM_PYTHON`, or an environment under `target` that gets the peers installed.
pub(super) fn python(root: &Path, target: &Path) -> Result<PathBuf> {
    if let Some(given) = std::env::var_os("CTXMEM_PYTHON") {
        return Ok(given.into());
    }
    let environment = target.join("python");
    let python = environment.join(if cfg!(windows) {
        "Scripts/python.exe"
    } else {
        "bin/python"
    });
    if !python.exists() {
        succeed(
            Command::new("python3")
                .args(["-m", "venv"])
                .arg(environment),
        )?;
    }
    let install = ["-m", "pip", "install", "--quiet", "--requirement"];
    let wanted = root.join(FOLDER).join("requirements.txt");
    succeed(Command::new(&python).args(install).arg(wanted))?;
    Ok(python)
}

pub(super) fn script(root: &Path, python: &Path, name: &str) -> Command {
    let mut command = Command::new(python);
    command.arg(root.join(FOLDER).join(name));
    command
}

#[derive(Deserialize)]
pub(super) struct Timed {
    pub result: usize,
    pub seconds: f64,
}

pub(super) struct Peer {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Peer {
    pub(super) fn start(root: &Path, python: &Path) -> Result<Self> {
        let mut command = script(root, python, "rivals.py");
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().context("cannot run Python")?;
        let answers = BufReader::new(child.stdout.take().context("Python has no output")?);
        Ok(Self { child, answers })
    }

    /// Hands over the messages that later work is done on.
    pub(super) fn hold(&mut self, messages: Value) -> Result<()> {
        self.send(&json!({"messages": messages, "budget": BUDGET}))
    }

    pub(super) fn time(&mut self, work: &str) -> Result<Timed> {
        self.send(&work.into())?;
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        serde_json::from_str(&line).with_context(|| format!("Python could not time `{work}`"))
    }

    pub(super) fn send(&mut self, order: &Value) -> Result<()> {
        let input = self.child.stdin.as_mut().context("Python has no input")?;
        let line = format!("{order}\n");
        input.write_all(line.as_bytes()).context("Python has ended")
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.child.wait();
    }
}
