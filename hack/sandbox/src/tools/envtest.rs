//! The envtest release of kubernetes-sigs/controller-tools, for machines without conda.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use flate2::read::GzDecoder;
use serde_json::Value;
use sha2::{Digest, Sha512};

use super::output_of;

pub(super) const VERSION: &str = "v1.34.1";
pub(super) const PROGRAMS: [&str; 3] = ["etcd", "kube-apiserver", "kubectl"];

/// Upstream's list of archives, with the address and SHA-512 of each.
const INDEX: &str =
    "https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml";

pub(super) fn install(prefix: &Path) -> io::Result<()> {
    install_from(INDEX, prefix)
}

fn install_from(index: &str, prefix: &Path) -> io::Result<()> {
    let listing = download(index)?;
    let listing: Value = serde_saphyr::from_str(&String::from_utf8_lossy(&listing))
        .map_err(|error| io::Error::other(format!("{index}: {error}")))?;
    let name = archive_name();
    let entry = &listing["releases"][VERSION][&name];
    let (Some(url), Some(expected)) = (entry["selfLink"].as_str(), entry["hash"].as_str()) else {
        return Err(io::Error::other(format!("{index} does not list {name}")));
    };
    let archive = download(url)?;
    let actual = hex::encode(Sha512::digest(&archive));
    if actual != expected {
        return Err(io::Error::other(format!(
            "{url} has the checksum {actual}, not {expected}"
        )));
    }
    unpack(&archive, prefix)
}

fn archive_name() -> String {
    let os = env::consts::OS.replace("macos", "darwin");
    let arch = env::consts::ARCH
        .replace("x86_64", "amd64")
        .replace("aarch64", "arm64");
    format!("envtest-{VERSION}-{os}-{arch}.tar.gz")
}

fn download(url: &str) -> io::Result<Vec<u8>> {
    let mut curl = Command::new("curl");
    curl.args([
        "--fail",
        "--silent",
        "--show-error",
        "--location",
        "--connect-timeout",
        "30",
    ]);
    output_of(curl.args(["--noproxy", "127.0.0.1", "--url", url]))
}

fn unpack(archive: &[u8], prefix: &Path) -> io::Result<()> {
    fs::create_dir_all(prefix)?;
    for entry in tar::Archive::new(GzDecoder::new(archive)).entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        if let Some(program) = PROGRAMS.iter().find(|program| path.ends_with(program)) {
            entry.unpack(prefix.join(program))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use flate2::{Compression, write::GzEncoder};

    use super::*;

    fn archive() -> Vec<u8> {
        let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for program in PROGRAMS {
            let mut header = tar::Header::new_gnu();
            header.set_size(program.len() as u64);
            header.set_mode(0o755);
            let path = format!("controller-tools/envtest/{program}");
            tar.append_data(&mut header, path, program.as_bytes())
                .unwrap();
        }
        tar.into_inner().unwrap().finish().unwrap()
    }

    /// Serves an index that claims `hash`, then the archive.
    fn serve(hash: &str) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let name = archive_name();
        let index = format!(
            "releases:\n  {VERSION}:\n    {name}:\n      hash: {hash}\n      selfLink: {url}\n"
        );
        std::thread::spawn(move || {
            for body in [index.into_bytes(), archive()] {
                let (mut stream, _) = listener.accept().unwrap();
                BufReader::new(&stream)
                    .lines()
                    .find(|line| line.as_ref().unwrap().is_empty());
                write!(
                    stream,
                    "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n",
                    body.len()
                )
                .unwrap();
                stream.write_all(&body).unwrap();
            }
        });
        url
    }

    #[test]
    fn installs_the_programs_of_a_sound_archive() {
        let prefix = tempfile::tempdir().unwrap();
        install_from(
            &serve(&hex::encode(Sha512::digest(archive()))),
            prefix.path(),
        )
        .unwrap();
        for program in PROGRAMS {
            let path = super::super::executable(prefix.path(), program).unwrap();
            assert_eq!(fs::read_to_string(path).unwrap(), program);
        }
    }

    #[test]
    fn unpacks_nothing_if_the_checksum_differs() {
        let prefix = tempfile::tempdir().unwrap();
        let error = install_from(&serve("abc"), prefix.path()).unwrap_err();
        assert!(error.to_string().ends_with("not abc"), "{error}");
        assert_eq!(fs::read_dir(prefix.path()).unwrap().count(), 0);
    }
}
