//! The controllers that are measured.

use std::path::Path;
use std::process::Command;

use super::workload::UserData;
use crate::{Error, GoPeer, Process, Result, Sandbox};

#[derive(Clone, Copy)]
pub(super) struct Contender<'a> {
    pub program: Program<'a>,
    pub user_data: UserData,
}

#[derive(Clone, Copy)]
pub(super) enum Program<'a> {
    Ours {
        binary: &'a Path,
        arguments: &'a [String],
    },
    Go {
        binary: &'a Path,
        settings: GoPeer,
    },
}

impl Contender<'_> {
    /// Its name in the audit log.
    pub(super) fn user(self) -> &'static str {
        match self.program {
            Program::Ours { .. } => "gardener-worker",
            Program::Go { .. } => GoPeer::USER,
        }
    }

    /// Returns once it watches Workers.
    pub(super) fn start(self, sandbox: &Sandbox) -> Result<Process> {
        self.start_with(sandbox, &sandbox.kubeconfig_for(self.user())?, &[])
    }

    /// As `start`. The `kubeconfig` and the `flags` are for our controller alone.
    pub(super) fn start_with(
        self,
        sandbox: &Sandbox,
        kubeconfig: &Path,
        flags: &[&str],
    ) -> Result<Process> {
        let (binary, arguments) = match self.program {
            Program::Ours { binary, arguments } => (binary, arguments),
            Program::Go { binary, settings } => return settings.start(binary, sandbox),
        };
        let log = sandbox.dir().join("controller.log");
        std::fs::write(&log, "").map_err(Error::io("empty the controller's log"))?;
        let mut command = Command::new(binary);
        command
            .args(["run", "--mcm=external", "--kubeconfig"])
            .arg(kubeconfig)
            .args(["--metrics-bind-address=0", "--health-bind-address=0"])
            .args(flags)
            .args(arguments);
        let mut process = Process::spawn(&mut command, &log)?;
        process.await_log("the controller", "watching Workers")?;
        Ok(process)
    }
}
