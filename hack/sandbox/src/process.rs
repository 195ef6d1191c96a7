//! Child processes that cannot outlive us.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use crate::runtime::{PATIENCE, poll};
use crate::{Error, Result};

/// A shell that acts when its standard input closes, which the kernel sees to however we end.
/// Destructors do not run for a static, after a signal or on abort.
#[derive(Debug)]
pub(crate) struct Watchdog(Child);

impl Watchdog {
    pub(crate) fn spawn(script: &str, argument: &Path) -> Result<Self> {
        Command::new("sh")
            .args(["-c", script, "sandbox-watchdog"])
            .arg(argument)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Ctrl-C goes to our whole process group, and must spare the watchdog.
            .process_group(0)
            .spawn()
            .map(Self)
            .map_err(Error::io("run sh"))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A program that is killed when this value is dropped or our process ends, even by SIGKILL.
#[derive(Debug)]
pub struct Process {
    child: Child,
    /// Gone once the child is reaped, since its ID may then be given to another process.
    watchdog: Option<Watchdog>,
    log: PathBuf,
}

impl Process {
    /// Starts the command, appending its standard output and error to the file `log`.
    pub fn spawn(command: &mut Command, log: &Path) -> Result<Self> {
        let open = || {
            let file = File::options().create(true).append(true).open(log);
            file.map_err(Error::io(format!("open {}", log.display())))
        };
        // The log's path only tells a reader of `ps` what is being watched.
        let watchdog =
            Watchdog::spawn(r#"read -r pid || exit; read -r _; kill -KILL "$pid""#, log)?;
        let action = format!("run {}", command.get_program().display());
        let child = command
            .stdin(Stdio::null())
            .stdout(open()?)
            .stderr(open()?)
            .process_group(0)
            .spawn()
            .map_err(Error::io(action))?;
        let process = Self {
            child,
            watchdog: Some(watchdog),
            log: log.to_owned(),
        };
        if let Some(Watchdog(Child {
            stdin: Some(pipe), ..
        })) = &process.watchdog
        {
            writeln!(&*pipe, "{}", process.id()).map_err(Error::io("arm the watchdog"))?;
        }
        Ok(process)
    }

    /// The process ID.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Sends a signal such as `TERM` or `STOP`, unless the process has ended.
    pub fn signal(&mut self, name: &str) -> Result<()> {
        if self.exited()?.is_some() {
            return Ok(());
        }
        let status = Command::new("sh")
            .args(["-c", r#"kill -s "$0" "$1""#, name, &self.id().to_string()])
            .status()
            .map_err(Error::io("run sh"))?;
        status
            .success()
            .then_some(())
            .ok_or_else(|| Error::invalid(format!("cannot send SIG{name}")))
    }

    /// Sends SIGKILL and waits for the end.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        self.watchdog = None;
        let _ = self.child.wait();
    }

    /// How the process ended, if it has.
    pub fn exited(&mut self) -> Result<Option<ExitStatus>> {
        let status = self
            .child
            .try_wait()
            .map_err(Error::io("wait for a process"))?;
        if status.is_some() {
            self.watchdog = None;
        }
        Ok(status)
    }

    /// Waits for the end, and gives `None` if it does not come in time.
    pub fn wait(&mut self, patience: Duration) -> Result<Option<ExitStatus>> {
        poll(patience, || self.exited())
    }

    /// All that the process has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    /// Waits until the program, which errors call `what`, has printed `text`.
    pub(crate) fn await_log(&mut self, what: &str, text: &str) -> Result<()> {
        let printed = poll(PATIENCE, || {
            let ended = self.exited()?.map(|_| false);
            Ok(self.log().contains(text).then_some(true).or(ended))
        })?;
        if printed == Some(true) {
            return Ok(());
        }
        Err(Error::Start {
            what: what.into(),
            log: self.log_tail(),
        })
    }

    pub(crate) fn log_tail(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(15)..].join("\n")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A free loopback port. It lies below the range that outgoing connections draw from, so it stays
/// free while its server restarts.
pub fn free_port() -> Result<u16> {
    let random = RandomState::new();
    (0..1000)
        .filter_map(|attempt| u16::try_from(20_000 + random.hash_one(attempt) % 12_000).ok())
        .find(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok())
        .ok_or_else(|| Error::invalid("no loopback port is free"))
}
