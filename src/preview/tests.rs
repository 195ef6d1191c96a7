//! The preview against the writes that the controller plans, over random edits.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use super::baseline::Side;
use super::*;
use crate::api::{Kind, decode};
use crate::delegate::{DelegateFactory, Input};
use crate::gardener::assume_user_data;
use crate::machines::Observed;
use crate::plan::{self, Change, Consents, Intent, Reconcile, Settings, Situation, Verb};
use crate::{providers, yaml};

/// A path in a pool, or in the Shoot if it starts with `shoot/`, and the values that it may get.
fn choices() -> Vec<(&'static str, Value)> {
    let config = |field: &str, value: Value| json!({"apiVersion": "aws.provider.extensions.gardener.cloud/v1alpha1", "kind": "WorkerConfig", field: value});
    let (a, b) = ("eu-west-1a", "eu-west-1b");
    vec![
        ("name", json!(["cpu", "storage", "other"])),
        ("machineType", json!(["m6i.large", "m6i.xlarge"])),
        ("machineImage/version", json!(["1877.7.0", "1877.8.0"])),
        ("kubernetesVersion", json!(["1.33.1", "1.34.2", "1.34.3"])),
        ("nodeAgentSecretName", json!([null, "one", "two"])),
        (
            "updateStrategy",
            json!([null, "AutoInPlaceUpdate", "ManualInPlaceUpdate"]),
        ),
        ("minimum", json!([0, 1, 2, 5])),
        ("maximum", json!([2, 6, 9])),
        ("maxSurge", json!([0, 1, "50%"])),
        ("zones", json!([[a], [a, b], [b, a]])),
        ("labels", json!([{}, {"a": "b"}])),
        (
            "taints",
            json!([[], [{"key": "a", "effect": "NoSchedule"}]]),
        ),
        ("volume/size", json!(["50Gi", "80Gi"])),
        ("volume/encrypted", json!([null, true, false])),
        (
            "dataVolumes",
            json!([[], [{"name": "data", "type": "gp3", "size": "9Gi"}]]),
        ),
        (
            "kubeletConfig",
            json!([null, {"maxPods": 64}, {"kubeReserved": {"cpu": "1"}}]),
        ),
        (
            "machineControllerManager",
            json!([null, {"machineDrainTimeout": "1h"}]),
        ),
        (
            "providerConfig",
            json!([
                null,
                config("volume", json!({"iops": 4000})),
                config("nodeTemplate", json!({"virtualCapacity": {"a/b": "1"}})),
            ]),
        ),
        ("shoot/spec/hibernation/enabled", json!([false, true])),
        (
            "shoot/spec/systemComponents/nodeLocalDNS/enabled",
            json!([false, true]),
        ),
        (
            "shoot/status/credentials/rotation/serviceAccountKey/lastInitiationTime",
            json!([null, "2026-01-01T00:00:00Z"]),
        ),
    ]
}

/// A pool, one of the choices, and one of its values.
type Edit = (usize, usize, usize);

fn edited(edits: &[Edit]) -> Input {
    static EXAMPLE: LazyLock<Vec<Value>> = LazyLock::new(|| {
        let text = include_bytes!("../../manifests/examples/aws.yaml");
        let documents = yaml::read("aws.yaml", text).unwrap();
        documents.into_iter().map(|d| d.value).collect()
    });
    let of = |kind: &str| EXAMPLE.iter().find(|o| o["kind"] == kind).unwrap().clone();
    let (mut worker, mut cluster, choices) = (of("Worker"), of("Cluster"), choices());
    for (pool, choice, value) in edits {
        let (path, values) = &choices[choice % choices.len()];
        let values = values.as_array().unwrap();
        let root = if path.starts_with("shoot/") {
            &mut cluster["spec"]
        } else {
            &mut worker["spec"]["pools"][pool]
        };
        *path.split('/').fold(root, |value, key| &mut value[key]) =
            values[value % values.len()].clone();
    }
    let mut input = Input::new(decode(&worker).unwrap(), decode(&cluster).unwrap());
    assume_user_data(&mut input);
    input
}

/// The controller's writes for `input`.
fn writes(factory: &dyn DelegateFactory, input: &Input, observed: &Observed) -> Vec<Change> {
    let side = Side::new(factory, input.clone(), Settings::default()).unwrap();
    let decision = plan::decide(&Situation {
        intent: Intent::Reconcile(Reconcile::new(&side.desired, observed)),
        consents: Consents::of_worker(&input.worker.metadata),
        volumes: &[],
        controls: None,
    });
    decision.plan.stages().flatten().cloned().collect()
}

/// What the controller creates in an empty namespace.
fn created(factory: &dyn DelegateFactory, input: &Input) -> Observed {
    fn all<T: serde::de::DeserializeOwned>(writes: &[Change], kind: &Kind) -> Vec<T> {
        let of_kind = writes.iter().filter(|change| change.kind == *kind);
        let objects = of_kind.map(|change| match &change.verb {
            Verb::Create(object) => decode(json!(object)).unwrap(),
            Verb::CreateSecret(secret) => decode(json!(secret)).unwrap(),
            other => panic!("{other:?} in an empty namespace"),
        });
        objects.collect()
    }
    let writes = writes(factory, input, &Observed::default());
    let (classes, secrets) = (
        all(&writes, &Kind::MACHINE_CLASS),
        all(&writes, &Kind::SECRET),
    );
    Observed::new(
        all(&writes, &Kind::MACHINE_DEPLOYMENT),
        Vec::new(),
        Vec::new(),
        classes,
        secrets,
    )
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    prop::collection::vec((0..2usize, 0..choices().len(), 0..12usize), 0..6)
}

/// Checks the plans for one edit, and says whether it rolls anything.
fn check(before: &Input, after: &Input) -> Result<bool, TestCaseError> {
    let registry = providers::built_in().unwrap();
    let factory = registry.factory("aws").unwrap();
    let observed = created(factory, before);
    let writes = writes(factory, after, &observed);
    // MCM ignores the node template and the timeouts when it compares templates.
    let identity = ["/spec/template/spec/class/name", "/spec/template/metadata"];
    let retemplates = |change: &&Change| match &change.verb {
        Verb::Patch(patch) => identity.iter().any(|path| patch.pointer(path).is_some()),
        _ => false,
    };
    let expected: BTreeSet<&str> = writes
        .iter()
        .filter(retemplates)
        .map(|c| &*c.name)
        .collect();

    let seed = Existing {
        origin: Origin::Seed,
        observed,
        ..Existing::default()
    };
    let [live, offline] = [seed, Existing::default()].map(|existing| {
        let before = Some(before.clone());
        worker(
            factory,
            Settings::default(),
            before,
            existing,
            after.clone(),
        )
        .unwrap()
    });
    prop_assert_eq!(&rolled(&live), &expected);
    // Files cannot show that a zone is empty, so they refuse moves that the seed lets pass.
    if offline
        .pools
        .iter()
        .all(|pool| pool.action != Action::Refused)
    {
        prop_assert_eq!(&rolled(&offline), &expected);
    }
    for zone in live.zones().filter(|zone| zone.action.changes_machines()) {
        prop_assert!(!zone.causes.is_empty(), "{zone:#?}");
    }
    prop_assert!(live.changes() || writes.is_empty(), "{writes:#?}");
    Ok(!expected.is_empty())
}

fn rolled(report: &WorkerReport) -> BTreeSet<&str> {
    let rolled = report
        .zones()
        .filter(|zone| zone.action_now.changes_machines());
    rolled.map(|zone| &*zone.deployment).collect()
}

#[test]
fn a_zone_rolls_exactly_when_the_controller_changes_its_template() {
    let config = Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    };
    let rolls = Cell::new(0);
    let result = TestRunner::new(config).run(&(edits(), edits()), |(start, edit)| {
        let rolled = check(&edited(&start), &edited(&[start, edit].concat()))?;
        rolls.set(rolls.get() + u32::from(rolled));
        Ok(())
    });
    result.unwrap();
    assert!(
        (40..260).contains(&rolls.get()),
        "{rolls:?} of the edits roll"
    );
}
