//! Debian's NFS-Ganesha, run as the driver's Deployment says, serves a file to libnfs.
//!
//! This stands in for the kubelet. The server gets the container's command, environment, mounts
//! and capabilities, in a network namespace that has only loopback, and with a `/run` of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use sandbox::Process;
use serde_json::{Value, json};

use super::rig::{Rig, items, text};
use crate::harness::eventually;

const ADDRESS: &str = "127.0.0.1";
/// Takes the unpacked packages, the host's folder, its mount point, the working directory, and a
/// command.
const RUNTIME: &str = r#"set -e
mount -t overlay overlay -o "lowerdir=$1/usr:/usr" /usr
mount --bind "$2" "$3"
mount -t tmpfs tmpfs /run
ip link set lo up
# Ganesha honours Bind_Addr only where both families have an address, as they do in a pod.
ip address add 127.0.0.2/8 dev lo
ip address add fe80::1/64 dev lo
cd "$4"
shift 4
exec "$@""#;

struct Pod {
    process: Process,
    packages: PathBuf,
}

fn command(program: &str, packages: &Path) -> Command {
    let multiarch = format!("{}-linux-gnu", std::env::consts::ARCH);
    let root = packages.display();
    let mut command = Command::new(program);
    command.env_clear();
    command.env("PATH", format!("/usr/sbin:/usr/bin:{root}/sbin:{root}/bin"));
    command.env("LD_LIBRARY_PATH", format!("{root}/lib/{multiarch}"));
    command
}

impl Pod {
    fn start(deployment: &Value, folder: &Path, log: &Path) -> Self {
        let packages = std::env::var_os("NFS_GANESHA_ROOT").expect("run `make test-nfs`");
        let packages = PathBuf::from(packages);
        let container = &deployment["spec"]["template"]["spec"]["containers"][0];
        let capabilities = items(&container["securityContext"]["capabilities"]["add"]).iter();
        let capabilities: Vec<String> = capabilities
            .map(|c| format!("+{}", text(c).to_lowercase()))
            .collect();
        let mut command = command("unshare", &packages);
        command.args(["--net", "--mount", "sh", "-c", RUNTIME, "runtime"]);
        command.arg(&packages).arg(folder);
        command.args(
            [
                &container["volumeMounts"][0]["mountPath"],
                &container["workingDir"],
            ]
            .map(text),
        );
        command.args(["setpriv", "--no-new-privs", "--bounding-set"]);
        command.arg(format!("-all,{}", capabilities.join(",")));
        command.args(
            items(&container["command"])
                .iter()
                .chain(items(&container["args"]))
                .map(text),
        );
        for variable in items(&container["env"]) {
            let value = variable["value"].as_str().unwrap_or("$(POD_IP)");
            command.env(text(&variable["name"]), value.replace("$(POD_IP)", ADDRESS));
        }
        let mut process = Process::spawn(&mut command, log).unwrap();
        eventually("Ganesha to start", || {
            assert!(process.exited().unwrap().is_none(), "{}", process.log());
            process.log().contains("NFS SERVER INITIALIZED")
        });
        Self { process, packages }
    }

    /// Runs a program beside the server.
    fn exec(&self, arguments: &[&str]) -> Output {
        let mut command = command("nsenter", &self.packages);
        command.args([
            "--net",
            "--mount",
            "--target",
            &self.process.id().to_string(),
        ]);
        command
            .args(["timeout", "60"])
            .args(arguments)
            .output()
            .unwrap()
    }

    #[track_caller]
    fn succeed(&self, arguments: &[&str]) -> String {
        let output = self.exec(arguments);
        assert!(
            output.status.success(),
            "{output:?}\n{}",
            self.process.log()
        );
        String::from_utf8(output.stdout).unwrap()
    }
}

#[test]
#[ignore = "needs root on Debian: make test-nfs"]
fn serves_a_file_to_a_real_client() {
    let rig = Rig::new("ganesha", 1);
    let _controller = rig.run();
    rig.create(|spec| {
        spec["exports"] = json!([
            {"name": "data", "capacity": "10Gi", "clients": [ADDRESS]},
            {"name": "nodes", "capacity": "1Gi"},
            {"name": "near", "capacity": "1Gi", "clients": ["fd00::/64", "fd00::1", "fd00::2/128", "fd00::/99", "::ffff:10.0.0.1", "10.1.2.3/8", "10.1.2.3/32", "127.0.0.0/8"]},
            {"name": "far", "capacity": "1Gi", "clients": ["192.0.2.0/24", "192.0.2.1"]},
            {"name": "all", "capacity": "1Gi", "clients": ["0.0.0.0/0"]},
        ]);
    });
    let volume = rig.bind("a");
    let host = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let folder = host.path().join("disk");
    fs::create_dir(&folder).unwrap();
    let pod = Pod::start(
        &rig.objects("Deployment")[0],
        &folder,
        &host.path().join("log"),
    );

    let sockets = pod.succeed(&[
        "ss",
        "--no-header",
        "--listening",
        "--numeric",
        "--tcp",
        "--udp",
    ]);
    let sockets: Vec<_> = sockets
        .lines()
        .filter_map(|line| line.split_whitespace().nth(4))
        .collect();
    let port = &rig.objects("Service")[0]["spec"]["ports"][0]["port"];
    let mapped: Vec<_> = sockets
        .iter()
        .map(|s| s.replace("[::ffff:", "").replace(']', ""))
        .collect();
    assert_eq!(mapped, [format!("{ADDRESS}:{port}")]);
    let log = pod.process.log();
    assert!(!log.contains("config_errs_to_log"), "{log}");

    let url = |path: &str, file: &str| format!("nfs://{ADDRESS}{path}/{file}?version=4");
    for export in ["data", "nodes", "near", "far", "all"] {
        fs::write(folder.join(export).join("hello"), export).unwrap();
    }
    let path = text(&volume["spec"]["nfs"]["path"]);
    assert_eq!(pod.succeed(&["nfs-cat", &url(path, "hello")]), "data");
    assert_eq!(pod.succeed(&["nfs-cat", &url("/near", "hello")]), "near");
    assert_eq!(pod.succeed(&["nfs-cat", &url("/all", "hello")]), "all");
    // An export that names no clients admits only the Shoot's node network.
    for export in ["/far", "/nodes"] {
        let refused = pod.exec(&["nfs-cat", &url(export, "hello")]);
        assert!(
            !refused.status.success() && refused.stdout.is_empty(),
            "{refused:?}"
        );
    }

    let source = host.path().join("source");
    fs::write(&source, "from a client").unwrap();
    let target = format!("{}&uid=1234&gid=1234", url(path, "written"));
    pod.succeed(&["nfs-cp", source.to_str().unwrap(), &target]);
    let written = folder.join("data/written");
    assert_eq!(fs::read_to_string(&written).unwrap(), "from a client");
    assert_eq!(
        std::os::unix::fs::MetadataExt::uid(&written.metadata().unwrap()),
        1234
    );
}
