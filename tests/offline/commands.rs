//! Runs each folder of `fixtures/commands`. Its `case.yaml` has the arguments and what must come of them.

use std::path::Path;

use serde::Deserialize;

use crate::plan_support::{program, text};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    what: String,
    args: Vec<String>,
    exit: i32,
    #[serde(default)]
    contains: Vec<String>,
    #[serde(default)]
    lacks: Vec<String>,
}

#[test]
fn every_command_ends_as_its_case_says() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/offline/fixtures/commands");
    let folders: Vec<_> = root
        .read_dir()
        .unwrap()
        .map(|e| e.unwrap().path())
        .collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let case = std::fs::read_to_string(folder.join("case.yaml")).unwrap();
        let case = Case::deserialize(&sandbox::parse_yaml(&case).unwrap()[0]).unwrap();
        let output = program()
            .current_dir(&folder)
            .args(&case.args)
            .output()
            .unwrap();
        let printed = [text(&output.stdout), text(&output.stderr)].concat();
        assert!(
            output.status.code() == Some(case.exit)
                && case.contains.iter().all(|word| printed.contains(word))
                && !case.lacks.iter().any(|word| printed.contains(word)),
            "{}: {}\n{}\n{printed}",
            folder.display(),
            case.what,
            output.status,
        );
    }
}
