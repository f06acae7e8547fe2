//! The Python process that hosts an adapter.

use std::ffi::{OsStr, OsString};
use std::process::Stdio;
use std::time::{Duration, Instant};

use ctxmem_text::one_line;
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::adapter::Adapter;
use super::wire::{Report, Versions};

const VARIABLE: &str = "CTXMEM_PYTHON";
const MAX_LINE_BYTES: u64 = 256 << 20;
const STDERR_TAIL: usize = 1_000;
const STDERR_WAIT: Duration = Duration::from_secs(2);
/// All that the child inherits, so that it sees no key and no setting that turns tracing on.
const INHERITED: &[&str] = &[
    "APPDATA",
    "CONDA_PREFIX",
    "DYLD_LIBRARY_PATH",
    "HOME",
    "LANG",
    "LC_ALL",
    "LD_LIBRARY_PATH",
    "PATH",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "PYTHONHOME",
    "PYTHONPATH",
    "PYTHONUSERBASE",
    "SYSTEMROOT",
    "TEMP",
    "TMPDIR",
    "USERPROFILE",
    "VIRTUAL_ENV",
];
const SET: [(&str, &str); 4] = [
    ("DO_NOT_TRACK", "1"),
    ("LANGSMITH_TRACING", "false"),
    ("PYTHONHASHSEED", "0"),
    ("PYTHONUTF8", "1"),
];

/// The interpreter.
pub(super) struct Python {
    /// With none, `python3`.
    pub chosen: Option<OsString>,
    /// How long it may take to start, and to build one context, not counting the model's time.
    pub time_limit: Duration,
}

impl Python {
    pub(super) fn from_environment() -> Self {
        Self {
            chosen: std::env::var_os(VARIABLE).filter(|path| !path.is_empty()),
            time_limit: Duration::from_secs(300),
        }
    }

    /// As a shell takes it, and with no path, since it goes into records.
    fn shown(&self) -> String {
        match self.chosen {
            Some(_) => format!("\"${VARIABLE}\""),
            None => "python3".into(),
        }
    }

    /// Returns once the packages are imported. An error says how to fix it.
    pub(super) async fn start(&self, adapter: &Adapter) -> Result<(Process, Versions), String> {
        let shown = self.shown();
        let install = adapter
            .requirements()
            .map(|packages| format!("; run `{shown} -m pip install {packages}`"))
            .unwrap_or_default();
        let mut command = Command::new(self.chosen.as_deref().unwrap_or(OsStr::new("python3")));
        let unpacked = tempfile::tempdir()
            .and_then(|folder| adapter.unpack(folder.path(), &mut command).map(|()| folder));
        let _folder = unpacked.map_err(|error| format!("cannot copy the adapter: {error}"))?;
        let mut process = Process::spawn(command, self.time_limit).map_err(|error| {
            format!("cannot run {shown}: {error}; set {VARIABLE} to Python 3.10 or later{install}")
        })?;
        let versions = process.greeting().await;
        Ok((process, versions.map_err(|why| why + &install)?))
    }
}

/// Killed when dropped. After an error it is of no further use.
pub(super) struct Process {
    child: Child,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
    stderr: JoinHandle<String>,
    time_limit: Duration,
    waited: Duration,
}

impl Process {
    fn spawn(mut command: Command, time_limit: Duration) -> std::io::Result<Self> {
        let inherited = INHERITED
            .iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut child = command
            .env_clear()
            .envs(inherited)
            .envs(SET)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(std::io::ErrorKind::BrokenPipe.into());
        };
        Ok(Self {
            child,
            stdin,
            stdout: BufReader::new(stdout),
            stderr: tokio::spawn(tail(stderr)),
            time_limit,
            waited: Duration::ZERO,
        })
    }

    /// A wrapper around the interpreter may print before the host can prevent it.
    async fn greeting(&mut self) -> Result<Versions, String> {
        loop {
            match serde_json::from_slice(&self.line().await?) {
                Ok(Report::Ready(versions)) => return Ok(versions),
                Ok(Report::Failed(why)) => return Err(why),
                _ => {}
            }
        }
    }

    /// Starts the clock anew, for the next context.
    pub(super) fn reset_clock(&mut self) {
        self.waited = Duration::ZERO;
    }

    pub(super) async fn send(&mut self, value: impl Serialize) -> Result<(), String> {
        let mut line = serde_json::to_vec(&value).map_err(|error| error.to_string())?;
        line.push(b'\n');
        match timeout(self.time_limit, self.stdin.write_all(&line)).await {
            Ok(Ok(())) => Ok(()),
            _ => Err(self.end("Python has stopped reading").await),
        }
    }

    pub(super) async fn receive(&mut self) -> Result<Report, String> {
        serde_json::from_slice(&self.line().await?)
            .map_err(|error| format!("the adapter sent a bad line: {error}"))
    }

    async fn line(&mut self) -> Result<Vec<u8>, String> {
        let (mut line, started) = (Vec::new(), Instant::now());
        let mut limited = (&mut self.stdout).take(MAX_LINE_BYTES);
        let left = self.time_limit.saturating_sub(self.waited);
        let read = timeout(left, limited.read_until(b'\n', &mut line)).await;
        self.waited += started.elapsed();
        let why = if read.is_err() || self.waited > self.time_limit {
            format!("no answer in {} seconds", self.time_limit.as_secs_f64())
        } else if line.ends_with(b"\n") {
            return Ok(line);
        } else if line.len() as u64 == MAX_LINE_BYTES {
            format!("a line is over the limit of {} MiB", MAX_LINE_BYTES >> 20)
        } else {
            "Python has ended".into()
        };
        Err(self.end(&why).await)
    }

    /// Ends the process, and adds the last that it printed to `why`.
    async fn end(&mut self, why: &str) -> String {
        // It may have ended already.
        self.child.start_kill().ok();
        match timeout(STDERR_WAIT, &mut self.stderr).await {
            Ok(Ok(tail)) if !tail.is_empty() => format!("{why}, after printing: {tail}"),
            _ => why.into(),
        }
    }
}

/// Reads to the end, since a full pipe would stop the child.
async fn tail(mut stderr: ChildStderr) -> String {
    let (mut tail, mut chunk) = (Vec::new(), [0; 4_096]);
    while let Ok(read @ 1..) = stderr.read(&mut chunk).await {
        tail.extend_from_slice(&chunk[..read]);
        tail.drain(..tail.len().saturating_sub(STDERR_TAIL));
    }
    one_line(&String::from_utf8_lossy(&tail))
}
