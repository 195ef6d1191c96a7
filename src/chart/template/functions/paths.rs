//! Paths. They work on text alone and never touch a file.

use super::Table;

pub(super) const TABLE: Table = &[
    ("base osBase", 1, 1, |a| Ok(base_name(a.text(0)?).into())),
    ("dir osDir", 1, 1, |a| Ok(folder(a.text(0)?).into())),
    ("clean osClean", 1, 1, |a| Ok(clean(a.text(0)?).into())),
    ("ext osExt", 1, 1, |a| Ok(extension(a.text(0)?).into())),
    ("isAbs osIsAbs", 1, 1, |a| {
        Ok(a.text(0)?.starts_with('/').into())
    }),
];

pub(in crate::chart::template) fn base_name(path: &str) -> &str {
    let fallback = if path.is_empty() { "." } else { "/" };
    path.rsplit('/')
        .find(|part| !part.is_empty())
        .unwrap_or(fallback)
}

fn folder(path: &str) -> String {
    clean(path.trim_end_matches(|c| c != '/'))
}

fn extension(path: &str) -> &str {
    let start = path.rfind(['.', '/']).and_then(|start| path.get(start..));
    start
        .filter(|rest| rest.starts_with('.'))
        .unwrap_or_default()
}

fn clean(path: &str) -> String {
    let rooted = path.starts_with('/');
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if rooted || parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    match (rooted, parts.join("/")) {
        (true, path) => format!("/{path}"),
        (false, path) if path.is_empty() => ".".to_owned(),
        (false, path) => path,
    }
}
