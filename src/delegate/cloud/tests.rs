use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use sandbox::Oddity::{Expired, OtherName, OwnAuthority, P521};
use sandbox::clouds::{Answer, Server};
use sandbox::{Authority, Identity};
use serde_json::{Value, json};

use super::*;

fn client() -> Client {
    Client::new(Trust::System).unwrap()
}

#[tokio::test]
async fn a_form_arrives_as_it_was_written() {
    let server = Server::start(|asked| Answer::json(200, &json!(asked.form()))).unwrap();
    let request = Request::post("sign in", server.url()).form(&[("secret", "a&b=c+ ü%")]);
    let reply = client().send(request).await.unwrap();
    assert_eq!(reply.json(), Ok(json!({"secret": "a&b=c+ ü%"})));
}

#[tokio::test]
async fn throttling_is_a_wait_within_bounds() {
    for (status, asked, seconds) in [(429, "7", 7), (429, "0", 1), (503, "99999999", 900)] {
        let answer = move |_: &_| Answer::empty(status).header("retry-after", asked);
        let server = Server::start(answer).unwrap();
        let stop = client().send(Request::get("list", server.url())).await;
        let wait = "127.0.0.1, which limits our requests";
        assert_eq!(
            stop.err().unwrap().outcome(),
            Ok(Outcome::throttled(
                wait.into(),
                Duration::from_secs(seconds)
            ))
        );
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let other = Server::start(|_| Answer::empty(200)).unwrap();
    let target = other.url();
    let server = Server::start(move |_| Answer::empty(307).header("location", &target)).unwrap();
    let reply = client().send(Request::get("list", server.url())).await;
    assert_eq!((reply.unwrap().status(), other.requests().len()), (307, 0));
}

#[tokio::test]
async fn errors_repeat_no_secret_in_any_spelling() {
    let server = Server::start(|asked| Answer::json(400, &asked.body.clone().into())).unwrap();
    let (client, secret) = (client(), "pass \"wörd\"&1");
    client.conceal(secret);
    let post = || Request::post("sign in", server.url());
    for request in [post().form(&[("p", secret)]), post().json(&json!([secret]))] {
        let reply = client.send(request).await.unwrap();
        let text = reply.error(&reply.json::<String>().unwrap()).to_string();
        assert!(text.starts_with("cannot sign in: 400 Bad Request: "));
        assert!(
            text.contains("(hidden)") && !text.contains("pass"),
            "{text}"
        );
    }
    for request in [
        Request::get("list", "user:pass@nowhere"),
        Request::get("list", format!("{}/pass/{}", server.url(), escape(".."))),
        Request::get("list", server.url()).header("x-token", "pass\n"),
    ] {
        let text = client.send(request).await.err().unwrap().to_string();
        assert!(text.starts_with("cannot list: ") && !text.contains("pass"));
    }
}

#[tokio::test]
async fn only_a_trusted_certificate_is_accepted() {
    let serve = || Server::start_tls(|_| Answer::json(200, &Value::Null)).unwrap();
    let (server, other) = (serve(), serve());
    for (trust, accepted) in [
        (Trust::System, false),
        (Trust::Authorities(other.authority().as_bytes()), false),
        (Trust::Authorities(server.authority().as_bytes()), true),
        (Trust::Anyone, true),
    ] {
        let client = Client::new(trust).unwrap();
        match client.send(Request::get("list", server.url())).await {
            Ok(_) => assert!(accepted, "{trust:?}"),
            Err(stop) => assert!(!accepted && stop.to_string().contains("certificate")),
        }
    }
    assert!(Client::new(Trust::Authorities(b"no PEM")).is_err());
}

#[tokio::test]
async fn what_go_accepts_is_accepted_and_neither_name_nor_dates_are_waived() {
    let accepts = async |identity: &Identity, trust| {
        let server = Server::start_as(identity, |_| Answer::empty(204)).unwrap();
        let request = Request::get("list", server.url());
        Client::new(trust).unwrap().send(request).await.is_ok()
    };
    let authority = Authority::new().unwrap();
    let all = [
        (&[][..], true),
        (&[OwnAuthority], true),
        (&[P521], true),
        (&[Expired], false),
        (&[OtherName], false),
        (&[OwnAuthority, Expired], false),
        (&[OwnAuthority, OtherName], false),
    ];
    let all = all.map(|(oddities, good)| (authority.server(oddities).unwrap(), oddities, good));
    for (identity, oddities, good) in &all {
        for trusted in [&identity.authority, &identity.certificate] {
            let accepted = accepts(identity, Trust::Authorities(trusted.as_bytes())).await;
            assert_eq!(accepted, *good, "{oddities:?}");
        }
    }
    // Trusting one server's certificate trusts no other.
    for (other, ..) in &all[1..3] {
        assert!(!accepts(other, Trust::Authorities(all[0].0.certificate.as_bytes())).await);
    }
    assert!(accepts(&Identity::version_1(), Trust::Anyone).await);
    assert!(accepts(&all[2].0, Trust::Anyone).await);
}

#[tokio::test]
async fn a_reply_is_bounded() {
    let server = Server::start(|_| Answer::json(200, &"x".repeat(MAX_REPLY_BYTES).into())).unwrap();
    let stop = client().send(Request::get("list", server.url())).await;
    let text = stop.err().unwrap().to_string();
    assert!(text.contains("length limit exceeded"), "{text}");
}

/// A client whose proxy is `listener`, with a password.
fn client_behind(scheme: &str, listener: &TcpListener) -> Client {
    let url = format!("{scheme}://me:hunter2@{}", listener.local_addr().unwrap());
    let proxy = reqwest::Proxy::all(url).unwrap();
    Client {
        proxied: build(trust::builder(Trust::System).unwrap().proxy(proxy)).unwrap(),
        ..client()
    }
}

/// `me:hunter2` in base 64.
const LOGIN: &str = "bWU6aHVudGVyMg==";

#[tokio::test]
async fn a_proxy_is_used_but_not_for_loopback_and_errors_hide_its_password() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = client_behind("http", &listener);
    let proxy = std::thread::spawn(move || {
        ["204 No Content", "407 Proxy Authentication Required"].map(|status| {
            let (socket, _) = listener.accept().unwrap();
            let lines = BufReader::new(&socket).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let reply = format!("HTTP/1.1 {status}\r\nconnection: close\r\n\r\n");
            (&socket).write_all(reply.as_bytes()).unwrap();
            assert!(head.iter().any(|line| line.ends_with(LOGIN)), "{head:?}");
            head[0].clone()
        })
    });
    let local = Server::start(|_| Answer::empty(202)).unwrap();
    for (url, status) in [(local.url(), 202), ("http://cloud.invalid/x".into(), 204)] {
        let reply = client.send(Request::get("list", url)).await;
        assert_eq!(reply.unwrap().status(), status);
    }
    let request = Request::get("list", "https://me:hunter2@cloud.invalid/?token=hunter2");
    let text = client.send(request).await.err().unwrap().to_string();
    assert!(text.contains("proxy authorization required"), "{text}");
    assert!(!text.contains("hunter2") && !text.contains(LOGIN), "{text}");
    assert_eq!(
        proxy.join().unwrap(),
        [
            "GET http://cloud.invalid/x HTTP/1.1",
            "CONNECT cloud.invalid:443 HTTP/1.1"
        ]
    );
}

#[tokio::test]
async fn an_https_proxy_gets_a_tls_handshake_before_its_password() {
    const TLS_HANDSHAKE: [u8; 2] = [0x16, 0x03];
    for url in ["https://cloud.invalid", "http://cloud.invalid"] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let client = client_behind("https", &listener);
        let proxy = std::thread::spawn(move || {
            let mut first = [0; 2];
            listener.accept().unwrap().0.read_exact(&mut first).unwrap();
            first
        });
        let stop = client.send(Request::get("list", url)).await;
        assert!(!stop.err().unwrap().to_string().contains("hunter2"));
        assert_eq!(proxy.join().unwrap(), TLS_HANDSHAKE);
    }
}
