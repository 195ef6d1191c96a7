//! The envtest release of kubernetes-sigs/controller-tools, for machines without conda.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use flate2::read::GzDecoder;
use sha2::{Digest, Sha512};

use super::output_of;

pub(super) const VERSION: &str = "v1.34.1";
pub(super) const PROGRAMS: [&str; 3] = ["etcd", "kube-apiserver", "kubectl"];

const RELEASES: &str = "https://github.com/kubernetes-sigs/controller-tools/releases/download";

/// The SHA-512 of each archive, from `envtest-releases.yaml` in that repository.
const CHECKSUMS: [(&str, &str); 4] = [
    (
        "darwin-amd64",
        "d9e0464dc1708c36ab41147b5e364c8b8e201eafc14c299dcbe58ebeaa82c651b8e834647167a951ded8c6d08c616aadbae1673a54743f9c8fa15a278c78c0c0",
    ),
    (
        "darwin-arm64",
        "43d7c10b74100d20044df7c73be03e26f8243a9cb7c1d3035e581ee7bb0c7ffcaf759b9e182186b5bb2f47d1608835414ca443181a02d9ecb6c9cf04b43e3809",
    ),
    (
        "linux-amd64",
        "c5e7c237ae18a8c65d0df1214b864ecd19aa9ff4f1383dbd477c202546d778c0f74efe15750ec38f57d8de26ba17cd62f404446cdd3c975399a5d4589de35cdd",
    ),
    (
        "linux-arm64",
        "bf13d2456183e66d084e28e1c9eed6a408fb77a06d8d1fd0461a7d9bc0c90b63d29ea67870b28f80d1f992acb026007d6f43987753c859c81d6a78bc1ca2c903",
    ),
];

pub(super) fn install(prefix: &Path) -> io::Result<()> {
    let os = env::consts::OS.replace("macos", "darwin");
    let arch = env::consts::ARCH
        .replace("x86_64", "amd64")
        .replace("aarch64", "arm64");
    let platform = format!("{os}-{arch}");
    let Some((_, checksum)) = CHECKSUMS.iter().find(|(known, _)| *known == platform) else {
        return Err(io::Error::other(format!(
            "no envtest release is pinned for {platform}"
        )));
    };
    let url = format!("{RELEASES}/envtest-{VERSION}/envtest-{VERSION}-{platform}.tar.gz");
    install_from(&url, checksum, prefix)
}

fn install_from(url: &str, expected: &str, prefix: &Path) -> io::Result<()> {
    let archive = download(url)?;
    let actual = hex::encode(Sha512::digest(&archive));
    if actual != expected {
        return Err(io::Error::other(format!(
            "{url} has the checksum {actual}, not {expected}"
        )));
    }
    unpack(&archive, prefix)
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

    fn serve_archive() -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream)
                .lines()
                .find(|line| line.as_ref().unwrap().is_empty());
            let body = archive();
            write!(
                stream,
                "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n",
                body.len()
            )
            .unwrap();
            stream.write_all(&body).unwrap();
        });
        url
    }

    #[test]
    fn installs_the_programs_of_a_sound_archive() {
        let prefix = tempfile::tempdir().unwrap();
        let checksum = hex::encode(Sha512::digest(archive()));
        install_from(&serve_archive(), &checksum, prefix.path()).unwrap();
        for program in PROGRAMS {
            let path = super::super::executable(prefix.path(), program).unwrap();
            assert_eq!(fs::read_to_string(path).unwrap(), program);
        }
    }

    #[test]
    fn unpacks_nothing_if_the_checksum_differs() {
        let prefix = tempfile::tempdir().unwrap();
        let error = install_from(&serve_archive(), "abc", prefix.path()).unwrap_err();
        assert!(error.to_string().ends_with("not abc"), "{error}");
        assert_eq!(fs::read_dir(prefix.path()).unwrap().count(), 0);
    }
}
