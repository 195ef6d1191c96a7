//! Which proxy leads to an API server, by kubectl's rules.

use http::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

use crate::net::is_loopback;

/// The proxy for `server`. A kubeconfig's `proxy-url` always counts. The variables, which `variable`
/// reads, count unless `NO_PROXY` covers the server or that is on this machine.
///
/// The error never quotes the URL, which may hold a password.
pub(super) fn choose(
    server: &Uri,
    proxy_url: Option<&str>,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Intercept>, String> {
    let read = |name: &str| {
        let spellings = [name.to_owned(), name.to_lowercase()].into_iter();
        spellings
            .filter_map(|name| variable(&name))
            .find(|value| !value.is_empty())
    };
    let secure = server.scheme_str() != Some("http");
    let name = if secure { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let (source, url) = match (proxy_url.filter(|url| !url.is_empty()), read(name)) {
        (Some(url), _) => ("proxy-url", url.to_owned()),
        (None, Some(url)) if !is_exempt(server, &read("NO_PROXY").unwrap_or_default()) => {
            (name, url)
        }
        _ => return Ok(None),
    };
    let proxy = Matcher::builder().all(url).build().intercept(server);
    let known = |proxy: &Intercept| {
        matches!(
            proxy.uri().scheme_str(),
            Some("http" | "https" | "socks5" | "socks5h")
        )
    };
    let problem = || format!("{source} is not the URL of an http, https or socks5 proxy");
    proxy.filter(known).map(Some).ok_or_else(problem)
}

fn is_exempt(server: &Uri, no_proxy: &str) -> bool {
    let default = if server.scheme_str() == Some("http") {
        80
    } else {
        443
    };
    let port = format!(":{}", server.port_u16().unwrap_or(default));
    // Go also knows `*.example.com` and `host:port`.
    let entries = no_proxy.split(',').map(str::trim).map(|entry| {
        let host = entry
            .strip_suffix(&port)
            .map_or(entry, |host| host.trim_matches(['[', ']']));
        host.strip_prefix('*')
            .filter(|rest| !rest.is_empty())
            .unwrap_or(host)
    });
    let entries: Vec<&str> = entries.collect();
    let matcher = Matcher::builder()
        .all("http://proxy")
        .no(entries.join(","))
        .build();
    is_loopback(server.host().unwrap_or_default())
        || entries.contains(&"*")
        || matcher.intercept(server).is_none()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_proxy_is_the_one_that_kubectl_takes() {
        let (env, own) = (Ok(Some("env")), Ok(Some("own")));
        for (server, proxy_url, no_proxy, expected) in [
            ("https://api.example.com", "", "", env),
            ("http://api.example.com", "", "", Ok(None)),
            ("https://127.0.0.1:6443", "", "", Ok(None)),
            ("https://127.0.0.1:6443", "socks5://own:1", "*", own),
            (
                "https://api.example.com",
                "",
                "other, example.com",
                Ok(None),
            ),
            ("https://api.example.com", "", "*.example.com", Ok(None)),
            (
                "https://api.example.com",
                "",
                "api.example.com:443",
                Ok(None),
            ),
            (
                "https://api.example.com",
                "",
                "api.example.com:8443,ample.com",
                env,
            ),
            ("https://10.1.2.3", "", "not a host,10.0.0.0/8", Ok(None)),
            ("https://10.1.2.3", "", "*", Ok(None)),
            (
                "https://api.example.com",
                "ftp://me:secret@own",
                "",
                Err(()),
            ),
        ] {
            let variable = |name: &str| match name {
                "https_proxy" => Some("me:secret@env:3128".into()),
                "NO_PROXY" => Some(no_proxy.into()),
                _ => None,
            };
            let found = super::choose(&server.parse().unwrap(), Some(proxy_url), variable);
            let found = found
                .as_ref()
                .map_err(|error| assert!(!error.contains("secret")));
            let host = found.map(|proxy| proxy.as_ref().and_then(|proxy| proxy.uri().host()));
            assert_eq!(host, expected, "{server} {proxy_url} {no_proxy}");
        }
    }
}
