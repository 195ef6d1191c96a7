//! The committed CRDs are those of the types. `UPDATE_MANIFESTS=1` rewrites them.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

#[test]
fn committed_crds_are_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("manifests/crds");
    let generated: BTreeMap<_, _> = gardener_worker::api::custom_resource_definitions()
        .iter()
        .map(|crd| {
            let name = crd["metadata"]["name"].as_str().unwrap();
            (folder.join(format!("{name}.yaml")), generated(crd))
        })
        .collect();
    if env::var_os("UPDATE_MANIFESTS").is_some() {
        for (path, text) in &generated {
            fs::write(path, text).unwrap();
        }
    }
    let committed: BTreeMap<_, _> = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect();
    assert!(
        committed == generated,
        "manifests/crds is out of date; run `make manifests`"
    );
}

#[test]
fn the_charts_crds_are_current() {
    use gardener_worker::api::{rollout_policy_definition, storage_cluster_definition};
    for crd in [rollout_policy_definition(), storage_cluster_definition()] {
        let plural = crd["spec"]["names"]["plural"].as_str().unwrap();
        let file = format!("charts/gardener-extension-worker/files/{plural}.yaml");
        let (path, text) = (sandbox::checkout().join(file), generated(&crd));
        if env::var_os("UPDATE_MANIFESTS").is_some() {
            fs::write(&path, &text).unwrap();
        }
        assert!(
            fs::read_to_string(path).unwrap() == text,
            "the chart's CRD is out of date; run `make manifests`"
        );
    }
}

fn generated(crd: &serde_json::Value) -> String {
    let yaml = serde_saphyr::to_string(crd).unwrap();
    format!("# Generated from src/api by `make manifests`.\n{yaml}")
}
