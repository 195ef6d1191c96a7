//! Runs `plan` on two sets of objects.

use std::process::{Command, Output};

use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_gardener-worker");

/// The objects of one side.
#[derive(Clone)]
pub struct Side(pub Vec<Value>);

impl Side {
    pub fn aws() -> Self {
        Self(sandbox::parse_yaml(include_str!("../../manifests/examples/aws.yaml")).unwrap())
    }

    pub fn shoot() -> Self {
        Self(sandbox::parse_yaml(include_str!("../../manifests/examples/shoot.yaml")).unwrap())
    }

    /// The Shoot with a CloudProfile in which nothing expires, and which has more to choose from.
    pub fn offered() -> Self {
        let profile = sandbox::parse_yaml(include_str!("fixtures/cloudprofile.yaml")).unwrap();
        Self([Self::shoot().0, profile].concat())
    }

    /// Sets the field at a path such as `Worker/spec/pools/0/minimum`; null removes it. A path that
    /// starts with `pool` is within the first pool, and one with `shoot` within the Shoot.
    pub fn with(&self, path: &str, value: Value) -> Self {
        let has_shoot = self.0.iter().any(|object| object["kind"] == "Shoot");
        let path = match (path.split_once('/').unwrap(), has_shoot) {
            (("pool", rest), true) => format!("Shoot/spec/provider/workers/0/{rest}"),
            (("pool", rest), false) => format!("Worker/spec/pools/0/{rest}"),
            (("shoot", rest), true) => format!("Shoot/{rest}"),
            (("shoot", rest), false) => format!("Cluster/spec/shoot/{rest}"),
            _ => path.into(),
        };
        let mut keys: Vec<&str> = path.split('/').collect();
        let (mut objects, last) = (self.0.clone(), keys.pop().unwrap());
        let object = objects.iter_mut().rfind(|o| o["kind"] == keys[0]).unwrap();
        let parent = keys[1..]
            .iter()
            .fold(object, |value, key| match key.parse::<usize>() {
                Ok(index) => &mut value[index],
                Err(_) => &mut value[*key],
            });
        match (parent, value) {
            (Value::Object(fields), Value::Null) => drop(fields.remove(last)),
            (parent, value) => parent[last] = value,
        }
        Self(objects)
    }

    pub fn only(&self, kinds: &[&str]) -> Self {
        let wanted = |object: &&Value| kinds.iter().any(|kind| object["kind"] == *kind);
        Self(self.0.iter().filter(wanted).cloned().collect())
    }

    pub fn text(&self) -> String {
        format!(
            "{:#}",
            json!({"apiVersion": "v1", "kind": "List", "items": self.0})
        )
    }
}

/// Runs the program in a folder that has `old.json` and `new.json`, and no kubeconfig.
pub fn run(old: &Side, new: &Side, arguments: &[&str]) -> Output {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("old.json"), old.text()).unwrap();
    std::fs::write(dir.path().join("new.json"), new.text()).unwrap();
    program()
        .current_dir(dir.path())
        .args(arguments)
        .output()
        .unwrap()
}

pub fn program() -> Command {
    let mut command = Command::new(BINARY);
    command
        .env_clear()
        .env("KUBECONFIG", "/nonexistent/kubeconfig");
    command
}

pub fn compare(old: &Side, new: &Side, more: &[&str]) -> Output {
    run(
        old,
        new,
        &[&["plan", "--from", "old.json", "-f", "new.json"], more].concat(),
    )
}

pub fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

/// The report on the only Worker or Shoot, with `rolls` added. The exit status must agree with it.
#[track_caller]
pub fn plan(old: &Side, new: &Side) -> Value {
    let output = compare(old, new, &["-o", "json", "--fail-on", "roll"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let expected = if report["rolls"] == true { 3 } else { 0 };
    assert_eq!(
        output.status.code(),
        Some(expected),
        "{}",
        text(&output.stderr)
    );
    let mut worker = report["workers"][0].clone();
    worker["rolls"] = report["rolls"].clone();
    worker
}

/// The value of `key` in each item of a list.
pub fn each(list: &Value, key: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].clone())
        .collect()
}
