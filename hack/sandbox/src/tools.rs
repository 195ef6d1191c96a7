//! Finding or installing the programs that tests run.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use crate::{Error, Result, checkout};

/// Each program with its conda-forge package.
const PACKAGES: [(&str, &str); 8] = [
    ("actionlint", "actionlint=1.7.12"),
    ("etcd", "etcd=3.4.16"),
    ("helm", "kubernetes-helm=4.2.0"),
    ("kube-apiserver", "kubernetes-server=1.34.3"),
    ("kube-controller-manager", "kubernetes-server=1.34.3"),
    ("kubectl", "kubernetes-client=1.34.3"),
    ("moto_server", "moto=5.1.22"),
    ("shellcheck", "shellcheck=0.11.0"),
];

/// The path of `actionlint`, `etcd`, `helm`, `kube-apiserver`, `kube-controller-manager`,
/// `kubectl`, `moto_server` or `shellcheck`.
///
/// Looks in `$KUBEBUILDER_ASSETS` and on the `PATH`, and else installs a pinned version into
/// `.tools/` from conda-forge, which needs micromamba or conda.
pub fn tool(name: &str) -> Result<PathBuf> {
    let failure = |reason: String| Error::Tool {
        name: name.to_owned(),
        reason,
    };
    let Some((_, package)) = PACKAGES.iter().find(|(program, _)| *program == name) else {
        let known = PACKAGES.map(|(program, _)| program).join(", ");
        return Err(failure(format!("the known programs are {known}")));
    };
    let assets = env::var_os("KUBEBUILDER_ASSETS").filter(|dir| !dir.is_empty());
    if let Some(found) = assets
        .and_then(|dir| executable(Path::new(&dir), name))
        .or_else(|| on_path(name))
    {
        return Ok(found);
    }
    let conda = on_path("micromamba")
        .or_else(|| on_path("conda"))
        .ok_or_else(|| failure("put it on the PATH, or install micromamba or conda".to_owned()))?;
    let prefix = checkout().join(".tools").join(package.replace('=', "-"));
    install_once(&prefix, || install_package(&conda, package, &prefix))
        .map_err(|error| failure(format!("{error}; or put it on the PATH yourself")))?;
    let bin = prefix.join("bin");
    executable(&bin, name).ok_or_else(|| {
        failure(format!(
            "it is not in {}; delete .tools and try again",
            bin.display()
        ))
    })
}

/// Builds `hack/mcm`, which wraps the real machine-controller-manager. Go skips what is current.
pub(crate) fn build_mcm() -> Result<PathBuf> {
    let tools = checkout().join(".tools");
    let binary = tools.join("mcm");
    let mut go = Command::new("go");
    go.args(["build", "-buildvcs=false", "-o"])
        .arg(&binary)
        .current_dir(checkout().join("hack/mcm"));
    let built = lock_installs(&tools).and_then(|_lock| output_of(&mut go));
    built.map(|_| binary).map_err(|error| Error::Tool {
        name: "machine-controller-manager".to_owned(),
        reason: error.to_string(),
    })
}

fn on_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).find_map(|dir| executable(&dir, name))
}

fn executable(dir: &Path, name: &str) -> Option<PathBuf> {
    let path = path::absolute(dir.join(name)).ok()?;
    let metadata = path.metadata().ok()?;
    (metadata.is_file() && metadata.permissions().mode() & 0o111 != 0).then_some(path)
}

/// Keeps every other thread and process from installing until the file is dropped.
fn lock_installs(tools: &Path) -> io::Result<File> {
    fs::create_dir_all(tools)?;
    let lock = File::create(tools.join(".lock"))?;
    lock.lock()?;
    Ok(lock)
}

/// Runs `install` unless `prefix` is complete. An install that was interrupted starts again.
fn install_once(prefix: &Path, install: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let complete = prefix.join(".complete");
    if complete.exists() {
        return Ok(());
    }
    let _lock = lock_installs(prefix.parent().unwrap_or(prefix))?;
    if complete.exists() {
        return Ok(());
    }
    if prefix.exists() {
        fs::remove_dir_all(prefix)?;
    }
    eprintln!("Installing {}", prefix.display());
    install()?;
    fs::write(complete, "")
}

fn install_package(conda: &Path, package: &str, prefix: &Path) -> io::Result<()> {
    let mut command = Command::new(conda);
    command.args([
        "create",
        "--yes",
        "--quiet",
        "--override-channels",
        "--channel",
        "conda-forge",
    ]);
    output_of(command.arg("--prefix").arg(prefix).arg(package)).map(drop)
}

fn output_of(command: &mut Command) -> io::Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output();
    let output =
        output.map_err(|error| io::Error::other(format!("cannot run {program}: {error}")))?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(io::Error::other(format!(
            "{program} failed: {}",
            message.trim()
        )));
    }
    Ok(output.stdout)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn concurrent_callers_install_once() {
        let tools = tempfile::tempdir().unwrap();
        let prefix = tools.path().join("program");
        let installs = AtomicUsize::new(0);
        let install = || {
            installs.fetch_add(1, Ordering::SeqCst);
            fs::create_dir(&prefix)
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| install_once(&prefix, install).unwrap());
            }
        });
        assert_eq!(installs.into_inner(), 1);
    }

    #[test]
    fn an_interrupted_install_is_redone_from_scratch() {
        let tools = tempfile::tempdir().unwrap();
        let prefix = tools.path().join("program");
        let interrupted =
            || fs::create_dir_all(prefix.join("half")).and(Err(io::Error::other("cut")));
        install_once(&prefix, interrupted).unwrap_err();
        install_once(&prefix, || fs::create_dir_all(prefix.join("whole"))).unwrap();
        assert!(prefix.join("whole").exists() && !prefix.join("half").exists());
    }

    #[test]
    fn an_unknown_program_is_answered_with_the_known_ones() {
        assert!(
            tool("kubelet")
                .unwrap_err()
                .to_string()
                .contains("etcd, helm")
        );
    }
}
