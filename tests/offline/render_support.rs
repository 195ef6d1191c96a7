//! Runs `render` on files in a scratch folder.

use std::path::Path;
use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use tempfile::TempDir;

use crate::chart_support::{output, write};

pub const LOCAL: &str = include_str!("../../manifests/examples/local.yaml");

pub fn scratch<T: AsRef<[u8]>>(files: &[(&str, T)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (path, content) in files {
        write(folder.path(), path, content);
    }
    folder
}

/// Runs the program in `folder`, with `words` for arguments. Gives the objects, or the error.
pub fn objects(folder: &Path, words: &str) -> Result<Vec<Value>, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gardener-worker"));
    command.current_dir(folder).args(words.split(' '));
    let list = output(command.args(["-o", "json", "--show-secrets"]))?;
    let list: Value = serde_json::from_str(&list).unwrap();
    Ok(list["items"].as_array().unwrap().clone())
}

/// Renders the file `in.yaml` with this content.
pub fn render(content: impl AsRef<[u8]>) -> Result<Vec<Value>, String> {
    objects(scratch(&[("in.yaml", content)]).path(), "render -f in.yaml")
}

pub fn of_kind<'a>(objects: &'a [Value], kind: &str) -> Vec<&'a Value> {
    objects.iter().filter(|o| o["kind"] == kind).collect()
}

pub fn decoded(value: &Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(value.as_str().unwrap()).unwrap()).unwrap()
}

#[track_caller]
pub fn edited(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "{from:?} is not in the text");
    text.replacen(from, to, 1)
}

/// The number of the first line that has `needle`.
#[track_caller]
pub fn line_of(text: &str, needle: &str) -> usize {
    1 + text.lines().position(|line| line.contains(needle)).unwrap()
}

pub fn utf16(text: &str) -> Vec<u8> {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[track_caller]
pub fn assert_refused(result: Result<Vec<Value>, String>, parts: &[&str]) {
    let Err(error) = result else {
        panic!("accepted, where {parts:?} was due");
    };
    let complete = parts.iter().all(|part| error.contains(part));
    assert!(complete, "{parts:?} is not in: {error}");
}
