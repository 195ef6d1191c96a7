//! The rules for pools that need neither a CloudProfile nor a former Shoot.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{PoolCheck, Rejection};
use crate::api::json::items;
use crate::gardener::version::{is_lower, minors_ahead};
use crate::gardener::worker::{Worker, shoot_version, string};
use crate::net::is_dns_label;

/// The longest name of a pool or of a volume.
const MAX_NAME: usize = 15;
/// How many minor versions kubelet may be behind the API server.
pub(crate) const MAX_SKEW: u64 = 3;

pub(super) fn check(shoot: &Value) -> Vec<Rejection> {
    let mut found = system_components(shoot);
    for worker in Worker::all(shoot) {
        let mut check = PoolCheck::new(worker);
        check.name("name", worker.name());
        check.limits();
        check.skew(shoot_version(shoot));
        check.volumes();
        check.choices();
        check.repetitions();
        found.append(&mut check.found);
    }
    found
}

/// Some pool must have room for the shoot's system components, in each of its zones.
fn system_components(shoot: &Value) -> Vec<Rejection> {
    let hosts = || {
        let allows = |worker: &Worker| worker.value["systemComponents"]["allow"] != false;
        Worker::all(shoot).filter(move |worker| allows(worker) && worker.maximum() != 0)
    };
    if hosts().next().is_none() && Worker::all(shoot).next().is_some() {
        let problem = "no pool has room for the shoot's system components";
        let cure = "give one a maximum above 0, without `systemComponents.allow: false`";
        return vec![Rejection::invalid(
            None,
            "spec.provider.workers",
            problem,
            cure,
        )];
    }
    let fits = |w: &Worker| usize::try_from(w.maximum()).is_ok_and(|most| most >= w.zones().len());
    let same_zones =
        |a: Worker, b: Worker| BTreeSet::from_iter(a.zones()) == BTreeSet::from_iter(b.zones());
    let cramped = hosts().filter(|w| !fits(w) && !hosts().any(|o| fits(&o) && same_zones(o, *w)));
    let reject = |worker: Worker| {
        let zones = worker.zones().len();
        let problem = format!("{} is below the number of its zones", worker.maximum());
        let cure = format!("write {zones} or more, so that system components can run in each");
        Rejection::invalid(Some(worker.name()), "maximum", problem, cure)
    };
    cramped.map(reject).collect()
}

/// A number of machines, or of per cent.
fn amount(limit: &Value) -> Option<i64> {
    let percent = || limit.as_str()?.strip_suffix('%')?.parse().ok();
    limit.as_i64().or_else(percent)
}

impl PoolCheck<'_> {
    fn name(&mut self, field: &str, name: &str) {
        if !is_dns_label(name, MAX_NAME) {
            let cure = format!("use at most {MAX_NAME} lower-case letters, digits and '-'");
            self.invalid(field, format!("Gardener does not take {name:?}"), cure);
        }
    }

    fn limits(&mut self) {
        let value = self.worker.value;
        let (surge, unavailable) = (&value["maxSurge"], &value["maxUnavailable"]);
        if self.worker.strategy() == "ManualInPlaceUpdate" {
            for field in ["maxSurge", "maxUnavailable"] {
                if !value[field].is_null() {
                    self.invalid(field, "may not be set for ManualInPlaceUpdate", "remove it");
                }
            }
        } else if (amount(surge), amount(unavailable)) == (Some(0), Some(0)) {
            let problem = "may not be 0 while maxSurge is 0";
            self.invalid("maxUnavailable", problem, "raise one of them");
        } else if unavailable.is_string() && amount(unavailable) > Some(100) {
            self.invalid("maxUnavailable", "is above 100%", "lower it");
        }
        let settings = &value["machineControllerManager"];
        for key in ["inPlaceUpdateTimeout", "disableHealthTimeout"] {
            let is_set = !matches!(settings[key], Value::Null | Value::Bool(false));
            if is_set && !self.worker.updates_in_place() {
                let field = format!("machineControllerManager.{key}");
                self.invalid(&field, "is only for updates in place", "remove it");
            }
        }
        if value["priority"].as_i64().is_some_and(|p| p < -1) {
            self.invalid("priority", "is below -1", "raise it");
        }
    }

    fn skew(&mut self, server: &str) {
        let Some(own) = self.worker.pinned_version() else {
            return;
        };
        let field = "kubernetes.version";
        if is_lower(server, own) {
            let problem = format!("{own} is newer than the control plane's {server}");
            self.invalid(field, problem, "update spec.kubernetes.version too");
        } else if minors_ahead(server, own) > MAX_SKEW {
            let problem = format!(
                "{own} is more than {MAX_SKEW} minor versions behind the control plane's {server}"
            );
            self.invalid(field, problem, "update the pool first");
        }
    }

    fn volumes(&mut self) {
        let value = self.worker.value;
        let (root, data) = (&value["volume"], || items(&value["dataVolumes"]));
        let paths = (0..).map(|index| format!("dataVolumes[{index}]"));
        let own = (!root.is_null()).then(|| ("volume".to_owned(), root));
        for (path, volume) in own.into_iter().chain(paths.zip(data())) {
            let size = string(&volume["size"]);
            let digits = size.strip_suffix("Gi").filter(|digits| !digits.is_empty());
            if !digits.is_some_and(|digits| digits.bytes().all(|b| b.is_ascii_digit())) {
                let problem = format!("Gardener does not take {size:?}");
                self.invalid(
                    &format!("{path}.size"),
                    problem,
                    "write whole Gi, such as 50Gi",
                );
            }
            if let Some(name) = volume["name"].as_str() {
                self.name(&format!("{path}.name"), name);
            }
        }
        if root.is_null() && data().next().is_some() {
            self.invalid(
                "volume",
                "is missing",
                "add it, because the pool has dataVolumes",
            );
        }
        let kubelet = &value["kubeletDataVolumeName"];
        if !kubelet.is_null() && data().all(|volume| volume["name"] != *kubelet) {
            let problem = format!("{kubelet} is none of its dataVolumes");
            self.invalid("kubeletDataVolumeName", problem, "name one, or remove it");
        }
    }

    /// The fields that have a few possible values.
    fn choices(&mut self) {
        let worker = self.worker;
        let mut one_of = |field: &str, value: &Value, known: &[&str]| {
            if value.as_str().is_some_and(|text| !known.contains(&text)) {
                let cure = format!("write {}", known.join(" or "));
                self.invalid(field, format!("Gardener does not know {value}"), cure);
            }
        };
        let architecture = &worker.value["machine"]["architecture"];
        one_of("machine.architecture", architecture, &["amd64", "arm64"]);
        one_of("cri.name", &worker.value["cri"]["name"], &["containerd"]);
        let policy = &worker.inherited("kubelet")["cpuManagerPolicy"];
        one_of(
            "kubernetes.kubelet.cpuManagerPolicy",
            policy,
            &["none", "static"],
        );
        for (index, taint) in items(&worker.value["taints"]).enumerate() {
            let effects = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
            one_of(
                &format!("taints[{index}].effect"),
                &taint["effect"],
                &effects,
            );
        }
    }

    /// The lists in which no item may stand twice, each with what makes two items the same.
    fn repetitions(&mut self) {
        type Key = fn(&Value) -> (&str, &str);
        let value = self.worker.value;
        let lists: [(&str, Key); 3] = [
            ("zones", |zone| (string(zone), "")),
            ("dataVolumes", |volume| (string(&volume["name"]), "")),
            ("taints", |t| (string(&t["key"]), string(&t["effect"]))),
        ];
        for (field, key) in lists {
            let mut seen = BTreeSet::new();
            for (index, key) in items(&value[field]).map(key).enumerate() {
                if !seen.insert(key) {
                    let problem = format!("{:?} is listed twice", key.0);
                    self.invalid(&format!("{field}[{index}]"), problem, "remove one");
                }
            }
        }
    }
}
