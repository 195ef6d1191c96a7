//! Whatever kubectl reaches, we reach: through proxies, with odd certificates, with a plugin.

use std::fs;
use std::process::Command;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sandbox::clouds::{Answer, Server};
use sandbox::{Authority, ForwardProxy, Oddity};
use serde_json::{Value, json};

use crate::fixtures::pool;
use crate::harness::{BINARY, Controller, Shoot};

fn kubeconfig(shoot: &Shoot) -> Value {
    serde_json::from_slice(&fs::read(shoot.sandbox.kubeconfig()).unwrap()).unwrap()
}

/// Whether kubectl and we can list the shoot's Workers, and what we print.
fn reach(shoot: &Shoot, config: &Value, variables: &[(&str, &str)]) -> ([bool; 2], String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, config.to_string()).unwrap();
    let run = |command: &mut Command| {
        let command = command
            .env_clear()
            .env("KUBECONFIG", file.path())
            .envs(variables.iter().copied());
        command.current_dir(shoot.sandbox.dir()).output().unwrap()
    };
    let theirs =
        run(Command::new(sandbox::tool("kubectl").unwrap()).args(["get", "--raw", "/version"]));
    let ours = run(Command::new(BINARY).args(["status", "-n", &shoot.namespace]));
    let printed = String::from_utf8([ours.stdout, ours.stderr].concat()).unwrap();
    assert!(!printed.contains("hunter"), "{printed}");
    let answered = ours.status.success() || printed.contains("has no Worker");
    ([theirs.status.success(), answered], printed)
}

#[test]
fn http_https_and_socks_proxies_are_used_and_their_password_is_never_shown() {
    let shoot = Shoot::new();
    let identity = Authority::new().unwrap().server(&[]).unwrap();
    let own = fs::read_to_string(shoot.sandbox.dir().join("apiserver.crt")).unwrap();
    let trusted = BASE64_STANDARD.encode(own + &identity.authority);
    let server = format!("https://127.0.0.1:{}", shoot.sandbox.port());
    for scheme in ["http", "https", "socks5"] {
        let proxy = ForwardProxy::start(Some(&identity).filter(|_| scheme == "https")).unwrap();
        let (url, mut config) = (proxy.url(scheme), kubeconfig(&shoot));
        let mut with = |cluster: Value, variables: &[(&str, &str)]| {
            config["clusters"][0]["cluster"] = cluster;
            config["clusters"][0]["cluster"]["certificate-authority-data"] = trusted.clone().into();
            reach(&shoot, &config, variables)
        };
        // Loopback is never reached through the proxy of a variable.
        assert_eq!(
            with(json!({"server": server}), &[("HTTPS_PROXY", &url)]).0,
            [true; 2]
        );
        assert_eq!(proxy.targets(), [""; 0]);

        let (reached, printed) = with(
            json!({"server": server, "proxy-url": url}),
            &[("NO_PROXY", "*")],
        );
        assert_eq!(reached, [true; 2], "{scheme}: {printed}");
        let wrong = url.replace("%402", "3");
        assert_eq!(
            with(json!({"server": server, "proxy-url": wrong}), &[]).0,
            [false; 2]
        );

        // Only the proxy knows this name.
        let named = json!({"server": server.replace("127.0.0.1", "seed.invalid"), "tls-server-name": "127.0.0.1"});
        assert_eq!(
            with(named, &[("https_proxy", &url)]).0,
            [true; 2],
            "{scheme}"
        );
        assert!(proxy.targets().last().unwrap().starts_with("seed.invalid:"));
    }
}

#[test]
fn a_server_that_is_its_own_authority_is_trusted_and_another_is_named() {
    let shoot = Shoot::new();
    let [own, other] = [(); 2].map(|()| {
        Authority::new()
            .unwrap()
            .server(&[Oddity::OwnAuthority])
            .unwrap()
    });
    let server = Server::start_as(&own, |_| {
        Answer::json(200, &json!({"metadata": {}, "items": []}))
    })
    .unwrap();
    for (trusted, good) in [(&own, true), (&other, false)] {
        let mut config = kubeconfig(&shoot);
        let authority = BASE64_STANDARD.encode(&trusted.authority);
        config["clusters"][0]["cluster"] =
            json!({"server": server.url(), "certificate-authority-data": authority});
        let (reached, printed) = reach(&shoot, &config, &[]);
        assert_eq!(reached, [good; 2], "{printed}");
        assert_eq!(
            printed.contains("check the kubeconfig's certificate-authority"),
            !good
        );
    }
}

#[test]
fn a_wrong_context_is_answered_with_those_that_exist() {
    let shoot = Shoot::new();
    let output = shoot.cli(&["status", "-A", "--context", "nope"]);
    let text = String::from_utf8(output.stderr).unwrap();
    let known = kubeconfig(&shoot)["contexts"][0]["name"].take();
    let expected = format!(
        "no context \"nope\"; --context may be {}",
        known.as_str().unwrap()
    );
    assert!(text.contains(&expected), "{text}");
}

#[test]
fn a_plugins_client_certificate_is_renewed() {
    // With and without an end in the plugin's answer.
    for announced in [true, false] {
        let shoot = Shoot::new();
        let file = |name| {
            shoot
                .sandbox
                .dir()
                .join(format!("{}-{name}", shoot.namespace))
        };
        let issue = |seconds| {
            let end = SystemTime::now() + Duration::from_secs(seconds);
            let identity = shoot.sandbox.administrator(end).unwrap();
            let announced = announced.then(|| jiff::Timestamp::try_from(end).unwrap());
            let answer = json!({
                "apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
                "status": {"clientCertificateData": identity.certificate, "clientKeyData": identity.key, "expirationTimestamp": announced},
            });
            fs::write(file("next"), answer.to_string()).unwrap();
            fs::rename(file("next"), file("answer")).unwrap();
            end
        };
        let mut config = kubeconfig(&shoot);
        let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "cat", "args": [file("answer")], "interactiveMode": "Never"});
        config["users"][0]["user"] = json!({"exec": exec});
        fs::write(file("kubeconfig"), config.to_string()).unwrap();

        let end = issue(4);
        let arguments = ["--namespace", &shoot.namespace, "--mcm=external"];
        let controller = Controller::start(&shoot.sandbox, &file("kubeconfig"), &arguments);
        controller.await_log("starting the controller");
        issue(3600);
        shoot.eventually("the first certificate to end", || {
            SystemTime::now() > end + Duration::from_secs(1)
        });
        shoot.load_pools(&[pool("cpu", 1, 1, &["a"])]);
        shoot.await_success();
    }
}
