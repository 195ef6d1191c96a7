//! The container image, run as the chart's Deployment says. `hack/test-image.sh` builds it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::fixtures::LOCAL;
use crate::harness::{Controller, Shoot, private_sandbox};
use crate::install::helm_install;

const NAME: &str = "gardener-extension-worker";

/// Makes the image's files read-only, and runs the rest of the arguments in them as user `$2`.
const ENTER: &str = r#"
    root=$1 user=$2; shift 2
    mount --bind "$root" "$root"
    mount -o remount,bind,ro "$root"
    mount -t proc -o ro proc "$root/proc"
    exec chroot --userspec="$user" "$root" "$@"
"#;

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item.as_str().unwrap())
}

#[test]
#[ignore = "needs root and Buildah: make test-image"]
fn it_reconciles_a_worker_read_only_and_as_the_deployments_user() {
    let variable = |name| PathBuf::from(std::env::var_os(name).expect(name));
    let root = variable("IMAGE_ROOT");
    let image: Value =
        serde_json::from_slice(&fs::read(variable("IMAGE_CONFIG")).unwrap()).unwrap();
    let image = &image["OCIv1"]["config"];
    let certificates = fs::read_to_string(root.join("etc/ssl/certs/ca-certificates.crt")).unwrap();
    assert!(certificates.contains("BEGIN CERTIFICATE") && !root.join("lib").exists());

    let sandbox = private_sandbox();
    helm_install(&sandbox, NAME, &json!({}));
    let deployment = sandbox
        .client()
        .get("Deployment", NAME, NAME)
        .unwrap()
        .unwrap();
    let pod = &deployment["spec"]["template"]["spec"];
    let (container, context) = (&pod["containers"][0], &pod["securityContext"]);
    let user = format!("{}:{}", context["runAsUser"], context["runAsGroup"]);
    assert_eq!(image["User"], user);

    // What a kubelet mounts into every pod.
    let kubeconfig = sandbox.kubeconfig_for_service_account(NAME, NAME).unwrap();
    let kubeconfig: Value = serde_json::from_slice(&fs::read(kubeconfig).unwrap()).unwrap();
    let account = root.join("var/run/secrets/kubernetes.io/serviceaccount");
    fs::create_dir_all(&account).unwrap();
    fs::create_dir(root.join("proc")).unwrap();
    let token = kubeconfig["users"][0]["user"]["token"].as_str().unwrap();
    fs::write(account.join("token"), token).unwrap();
    fs::write(account.join("namespace"), NAME).unwrap();
    let authority = fs::read(sandbox.dir().join("apiserver.crt")).unwrap();
    fs::write(account.join("ca.crt"), authority).unwrap();
    fs::write(root.join("etc/hosts"), "127.0.0.1 kubernetes.default.svc\n").unwrap();

    let server = kubeconfig["clusters"][0]["cluster"]["server"]
        .as_str()
        .unwrap();
    let mut command = Command::new("unshare");
    command
        .args(["--mount", "sh", "-ec", ENTER, "sh"])
        .arg(&root)
        .arg(&user);
    command.args(texts(&image["Entrypoint"]));
    command.args(
        texts(&container["args"]).map(|argument| match argument.split_once('=') {
            Some((flag, _)) if flag.ends_with("-bind-address") => format!("{flag}=127.0.0.1:0"),
            _ => argument.to_owned(),
        }),
    );
    command
        .env_clear()
        .env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin");
    // A name, to show that the static binary can resolve one.
    command.env("KUBERNETES_SERVICE_HOST", "kubernetes.default.svc");
    command.env(
        "KUBERNETES_SERVICE_PORT",
        server.rsplit(':').next().unwrap(),
    );
    for variable in container["env"].as_array().unwrap() {
        command.env(
            variable["name"].as_str().unwrap(),
            variable["value"].as_str().unwrap(),
        );
    }
    let mut controller = Controller::spawn(&sandbox, command);

    let shoot = Shoot::on(&sandbox);
    shoot.load(LOCAL);
    shoot.await_success();
    assert_eq!(
        (shoot.list("Node").len(), controller.fetch("/readyz").0),
        (4, 200)
    );
    assert!(controller.terminate().success());
}
