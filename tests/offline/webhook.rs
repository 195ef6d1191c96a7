//! `webhook` as a process on loopback. `hack/gardener` puts it behind gardener-apiserver.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use sandbox::{Authority, Process};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::plan_support::{Side, program, text};

const PATIENCE: Duration = Duration::from_mins(1);
const RANGES: &str = "how many nodes run now is not known here; the numbers go from each pool's minimum to its maximum";
const FILES: [&str; 5] = [
    "webhook",
    "--tls-cert-file",
    "tls.crt",
    "--tls-private-key-file",
    "tls.key",
];

struct Webhook {
    process: Process,
    folder: TempDir,
    address: String,
    authority: Authority,
}

fn write_certificate(folder: &TempDir, authority: &Authority) {
    let identity = authority.server(&[]).unwrap();
    std::fs::write(folder.path().join("tls.crt"), identity.certificate).unwrap();
    std::fs::write(folder.path().join("tls.key"), identity.key).unwrap();
}

impl Webhook {
    fn start() -> Self {
        let (folder, authority) = (TempDir::new().unwrap(), Authority::new().unwrap());
        write_certificate(&folder, &authority);
        let mut command = program();
        command
            .current_dir(&folder)
            .args(FILES)
            .arg("--bind-address=127.0.0.1:0");
        let process = Process::spawn(&mut command, &folder.path().join("log")).unwrap();
        let deadline = Instant::now() + PATIENCE;
        while !process.log().ends_with('\n') {
            assert!(Instant::now() < deadline, "the webhook does not start");
            std::thread::sleep(Duration::from_millis(20));
        }
        let started: Value = serde_json::from_str(&process.log()).unwrap();
        let address = started["address"].as_str().unwrap().into();
        Self {
            process,
            folder,
            address,
            authority,
        }
    }

    fn connect(&self) -> StreamOwned<ClientConnection, TcpStream> {
        let mut roots = RootCertStore::empty();
        roots
            .add(CertificateDer::from_pem_slice(self.authority.pem().as_bytes()).unwrap())
            .unwrap();
        let config = ClientConfig::builder_with_provider(
            rustls::crypto::aws_lc_rs::default_provider().into(),
        );
        let config = config
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots);
        let client = ClientConnection::new(
            Arc::new(config.with_no_client_auth()),
            "127.0.0.1".try_into().unwrap(),
        );
        let socket = TcpStream::connect(&self.address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        StreamOwned::new(client.unwrap(), socket)
    }

    /// Returns the status and the body. `head` is the method, the path and further headers.
    fn send(&self, (target, header): (&str, &str), body: &str) -> io::Result<(u16, String)> {
        let mut stream = self.connect();
        write!(
            stream,
            "{target} HTTP/1.1\r\nConnection: close\r\n{header}\r\n\r\n{body}"
        )?;
        let mut reply = Vec::new();
        // A server that refuses a body may close without a word, after its reply.
        let ended = stream.read_to_end(&mut reply);
        let Some((head, body)) = text(&reply).split_once("\r\n\r\n") else {
            return Err(ended.unwrap_err());
        };
        Ok((head[9..12].parse().unwrap(), body.into()))
    }

    fn post(&self, body: &str) -> (u16, String) {
        let length = format!("Content-Length: {}", body.len());
        self.send(("POST /webhooks/shoots", &length), body).unwrap()
    }

    fn is_ready(&self) -> bool {
        self.send(("GET /readyz", "Host: test"), "")
            .is_ok_and(|(status, _)| status == 200)
    }

    /// The warnings about a request, which must be allowed.
    #[track_caller]
    fn warnings(&self, request: &Value) -> Vec<String> {
        let (status, reply) = self.post(&json!({"request": request}).to_string());
        let reply: Value = serde_json::from_str(&reply).unwrap();
        let found = json!([
            status,
            reply["kind"],
            reply["response"]["uid"],
            reply["response"]["allowed"]
        ]);
        assert_eq!(found, json!([200, "AdmissionReview", "42", true]));
        serde_json::from_value(reply["response"]["warnings"].clone()).unwrap_or_default()
    }
}

fn update(old: &Side, new: &Side) -> Value {
    json!({
        "uid": "42", "operation": "UPDATE", "oldObject": old.0[0], "object": new.0[0],
        "kind": {"group": "core.gardener.cloud", "version": "v1beta1", "kind": "Shoot"},
    })
}

#[test]
fn it_says_which_nodes_go_and_is_silent_otherwise() {
    let webhook = Webhook::start();
    let rolling = Side::shoot();
    let in_place = rolling
        .with("pool/updateStrategy", json!("AutoInPlaceUpdate"))
        .with("pool/maxSurge", json!(0));
    let asleep = rolling.with("shoot/spec/hibernation/enabled", json!(true));
    let foreign = rolling.with("shoot/spec/provider/type", json!("other"));
    let newer = rolling.with("pool/providerConfig", json!({"fromALaterRelease": 1}));
    let short = rolling.with("pool/machine/image/version", json!("22.04"));
    let later = json!({"maintenance.gardener.cloud/operation": "rollout-workers=cpu"});
    let asked = rolling.with("shoot/metadata/annotations", later.clone());
    let (kind, larger) = ("pool/machine/type", || json!("m6i.xlarge"));
    let replaced =
        "pool cpu: 4 to 10 nodes will be replaced (machine.type: m6i.large -> m6i.xlarge)";
    let cases: [(&Side, &str, Value, &[&str]); 15] = [
        (&rolling, kind, larger(), &[replaced]),
        (&foreign, kind, larger(), &[replaced]),
        (&newer, kind, larger(), &[replaced]),
        (
            &foreign,
            "pool/providerConfig/a",
            json!(1),
            &["pool cpu: 4 to 10 nodes will probably be replaced (providerConfig.a: (unset) -> 1)"],
        ),
        (
            &short,
            "pool/machine/image/version",
            json!("24.04"),
            &[
                "pool cpu: 4 to 10 nodes will be replaced (machine.image: gardenlinux 22.04 -> gardenlinux 24.04)",
            ],
        ),
        (
            &in_place,
            "pool/machine/image/version",
            json!("1877.8.0"),
            &[
                "pool cpu: 4 to 10 nodes will be updated in place (machine.image.version: 1877.7.0 -> 1877.8.0)",
            ],
        ),
        (
            &rolling,
            "pool/maximum",
            json!(6),
            &["pool cpu: up to 4 nodes will be removed (maximum: 10 -> 6)"],
        ),
        (
            &rolling,
            "shoot/spec/hibernation/enabled",
            json!(true),
            &[
                "pool cpu: 4 to 10 nodes will be removed (hibernation.enabled: false -> true)",
                "pool storage: 1 to 2 nodes will be removed (hibernation.enabled: false -> true)",
            ],
        ),
        (
            &rolling,
            "shoot/metadata/annotations",
            later,
            &[
                "pool cpu: 4 to 10 nodes will be replaced in the next maintenance window \
            (shoot.annotations.maintenance.gardener.cloud/operation: (unset) -> rollout-workers=cpu)",
            ],
        ),
        (&asked, "pool/labels/a", json!("b"), &[]),
        (&rolling, "pool/minimum", json!(6), &[]),
        (
            &rolling,
            "shoot/spec/kubernetes/version",
            json!("1.34.3"),
            &[],
        ),
        (&rolling, "shoot/metadata/labels/a", json!("b"), &[]),
        (&asleep, kind, larger(), &[]),
        (&asleep, "shoot/spec/hibernation/enabled", json!(false), &[]),
    ];
    for (old, path, value, expected) in cases {
        let mut expected = expected.to_vec();
        expected.extend((!expected.is_empty()).then_some(RANGES));
        assert_eq!(
            webhook.warnings(&update(old, &old.with(path, value))),
            expected,
            "{path}"
        );
    }

    let edit = update(&rolling, &rolling.with(kind, larger()));
    for (field, value) in [
        ("subResource", json!("status")),
        ("operation", json!("CREATE")),
        ("oldObject", Value::Null),
        ("kind", json!({"kind": "Seed"})),
    ] {
        let mut request = edit.clone();
        request[field] = value;
        assert_eq!(webhook.warnings(&request), [""; 0], "{field}");
    }
}

#[test]
fn a_pause_that_names_no_pool_gets_a_warning() {
    let paused = json!({"gardener-worker.extensions.gardener.cloud/paused": "cpus"});
    let old = Side::offered();
    let new = old.with("shoot/metadata/annotations", paused);
    let warnings = Webhook::start().warnings(&update(&old, &new));
    assert!(
        warnings.len() == 1 && warnings[0].contains("no such pool"),
        "{warnings:?}"
    );
}

#[test]
fn warnings_stay_within_what_the_api_server_passes_on() {
    let with_pools = |count: usize, machine_type: &str| {
        let side = Side::shoot().with("pool/machine/type", json!(machine_type));
        let named = |n| {
            side.with("pool/name", json!(format!("p{n}"))).0[0]["spec"]["provider"]["workers"][0]
                .clone()
        };
        side.with(
            "shoot/spec/provider/workers",
            (0..count).map(named).collect(),
        )
    };
    let webhook = Webhook::start();
    let warnings = webhook.warnings(&update(
        &with_pools(40, &"ä".repeat(200)),
        &with_pools(40, &"b\n".repeat(200)),
    ));
    let lengths = warnings.iter().map(|warning| warning.chars().count());
    assert!(lengths.clone().max() <= Some(256) && lengths.sum::<usize>() <= 4096);
    assert!(!warnings.concat().contains(char::is_control));
    let more = format!("nodes of {} more pools", 42 - warnings.len());
    assert!(
        warnings[warnings.len() - 2].starts_with(&more),
        "{warnings:?}"
    );

    let (old, bulky) = (Side::shoot(), json!("x".repeat(2 << 20)));
    for new in [
        with_pools(501, "b"),
        old.with("pool/caBundle", bulky),
        old.with("pool/minimum", json!("many")),
        Side(vec![json!([])]),
    ] {
        assert!(webhook.warnings(&update(&old, &new))[0].contains("could not be worked out"));
    }
}

#[test]
fn what_is_no_review_is_refused_and_harms_nothing() {
    let mut webhook = Webhook::start();
    let idle = webhook.connect();
    for body in [
        "",
        "{}",
        "[",
        r#"{"request": {"uid": 1}}"#,
        &"[".repeat(100_000),
    ] {
        assert_eq!(webhook.post(body).0, 400);
    }
    let target = "POST /webhooks/shoots";
    assert_eq!(
        webhook
            .send((target, "Content-Length: 5000000"), "")
            .unwrap()
            .0,
        413
    );
    assert_eq!(
        webhook.send((target, "Content-Length: 10"), "{").unwrap().0,
        408
    );
    assert_eq!(
        webhook
            .send(("GET /webhooks/shoots", "Host: test"), "")
            .unwrap()
            .0,
        405
    );
    assert_eq!(webhook.send(("POST /", "Host: test"), "").unwrap().0, 404);
    assert!(webhook.process.log().contains("the path is unknown"));
    assert!(webhook.is_ready());
    drop(idle);
    webhook.process.signal("TERM").unwrap();
    assert!(webhook.process.wait(PATIENCE).unwrap().unwrap().success());
}

#[test]
fn a_new_certificate_is_served_and_a_broken_one_is_not() {
    let mut webhook = Webhook::start();
    let next = Authority::new().unwrap();
    let (key, foreign) = (
        webhook.folder.path().join("tls.key"),
        next.server(&[]).unwrap().key,
    );
    std::fs::write(&key, &foreign).unwrap();
    assert!(webhook.is_ready());
    assert!(
        webhook
            .process
            .log()
            .contains("keeping the former certificate")
    );
    let output = program()
        .current_dir(&webhook.folder)
        .args(FILES)
        .output()
        .unwrap();
    assert!(text(&output.stderr).contains("does not serve the certificate"));
    assert_eq!(output.status.code(), Some(1));

    write_certificate(&webhook.folder, &next);
    assert!(!webhook.is_ready());
    webhook.authority = next;
    assert!(webhook.is_ready());
    assert!(
        !webhook
            .process
            .log()
            .contains(foreign.lines().nth(1).unwrap())
    );
}

#[test]
fn its_chart_refuses_values_that_would_end_the_warnings_silently() {
    let chart = sandbox::checkout().join("charts/gardener-extension-admission-worker-application");
    for (value, is_valid) in [
        ("webhook.timeoutSeconds=3", true),
        ("webhook.timeoutSeconds=2s", false),
        ("webhook.cabundle=x", false),
        ("webhook.url=https://example.com", false),
    ] {
        let mut command = program();
        let output = command
            .arg("chart")
            .arg(&chart)
            .args(["--set", value])
            .output();
        assert_eq!(output.unwrap().status.success(), is_valid, "{value}");
    }
}
