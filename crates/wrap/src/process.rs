//! Running the client as if the shell had started it.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::Command;

use crate::environment::Environment;
use crate::{Client, Error};

/// Runs the client on this terminal, and gives its exit status as a shell would.
pub(crate) async fn run(
    client: Client,
    arguments: &[OsString],
    env: &Environment,
) -> Result<i32, Error> {
    let command = |suffix: &str| {
        let mut command = Command::new(format!("{}{suffix}", client.program()));
        command.args(arguments).envs(no_proxy(env));
        command
    };
    let status = match supervise(command("")).await {
        // On Windows npm installs a script.
        Err(cause) if cfg!(windows) && cause.kind() == ErrorKind::NotFound => {
            supervise(command(".cmd")).await
        }
        status => status,
    };
    status.map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => Error::NotInstalled {
            program: client.program(),
            package: client.package(),
        },
        _ => cause.into(),
    })
}

/// A company's HTTP proxy cannot reach this machine's loopback.
fn no_proxy(env: &Environment) -> Vec<(&'static str, String)> {
    let get = |name: &str| env.get(name).or(env.get(&name.to_uppercase()));
    if ["http_proxy", "https_proxy", "all_proxy"].map(get) == [None; 3] {
        return Vec::new();
    }
    let hosts = match get("no_proxy") {
        Some("*") => return Vec::new(),
        Some(hosts) => format!("{hosts},127.0.0.1"),
        None => "127.0.0.1".into(),
    };
    vec![("no_proxy", hosts.clone()), ("NO_PROXY", hosts)]
}

#[cfg(unix)]
async fn supervise(mut command: Command) -> io::Result<i32> {
    use nix::errno::Errno;
    use nix::sys::signal::{Signal, kill, raise};
    use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
    use nix::unistd::{Pid, getpgrp, tcgetpgrp};
    use tokio::signal::unix::{SignalKind, signal};

    let listen = |which: Signal| signal(SignalKind::from_raw(which as i32));
    let (mut interrupt, mut quit) = (listen(Signal::SIGINT)?, listen(Signal::SIGQUIT)?);
    let (mut terminate, mut hang_up) = (listen(Signal::SIGTERM)?, listen(Signal::SIGHUP)?);
    // The client decides whether Ctrl-Z suspends it, and this process follows.
    let _suspend = listen(Signal::SIGTSTP)?;
    let child = Pid::from_raw(command.spawn()?.id().cast_signed());
    let mut ended = tokio::task::spawn_blocking(move || {
        loop {
            match waitpid(child, Some(WaitPidFlag::WUNTRACED)) {
                Ok(WaitStatus::Exited(_, status)) => return Ok(status),
                Ok(WaitStatus::Signaled(_, signal, _)) => return Ok(128 + signal as i32),
                Ok(WaitStatus::Stopped(..)) => {
                    _ = raise(Signal::SIGSTOP);
                    _ = kill(child, Signal::SIGCONT);
                }
                Ok(_) | Err(Errno::EINTR) => {}
                Err(cause) => return Err(io::Error::from(cause)),
            }
        }
    });
    // The terminal sends its keys' signals to the client too, and a second Ctrl-C would end it.
    let has_terminal = || {
        let terminal = std::fs::File::open("/dev/tty");
        terminal.is_ok_and(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()))
    };
    loop {
        let received = tokio::select! {
            status = &mut ended => return status?,
            _ = interrupt.recv() => Signal::SIGINT,
            _ = quit.recv() => Signal::SIGQUIT,
            _ = terminate.recv() => Signal::SIGTERM,
            _ = hang_up.recv() => Signal::SIGHUP,
        };
        if !matches!(received, Signal::SIGINT | Signal::SIGQUIT) || !has_terminal() {
            _ = kill(child, received);
        }
    }
}

#[cfg(not(unix))]
async fn supervise(command: Command) -> io::Result<i32> {
    let mut child = tokio::process::Command::from(command).spawn()?;
    loop {
        tokio::select! {
            status = child.wait() => return Ok(status?.code().unwrap_or(1)),
            // The console sends it to the client too.
            _ = tokio::signal::ctrl_c() => {}
        }
    }
}
