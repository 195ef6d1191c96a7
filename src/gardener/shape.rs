//! The fields of a Shoot: the typos that would hide an edit, and the parts that do not matter here.

use serde_json::Value;

use super::apply::LAST_APPLIED;
use super::maintenance::Settings;
use crate::api::DecodeError;
use crate::delegate::closest;

/// The fields of each object that we read. With `…`, it has more that do not matter here.
const FIELDS: [(&str, &str); 22] = [
    ("", "apiVersion kind metadata spec status"),
    ("metadata", "name namespace labels annotations …"),
    (
        "spec",
        "accessRestrictions addons cloudProfile cloudProfileName controlPlane \
         credentialsBindingName dns exposureClassName extensions hibernation kubernetes \
         maintenance monitoring networking provider purpose region resources schedulerName \
         secretBindingName seedName seedSelector systemComponents tolerations",
    ),
    ("spec.cloudProfile", "kind name"),
    (
        "spec.maintenance",
        "autoRotation autoUpdate confineSpecUpdateRollout timeWindow",
    ),
    (
        "spec.maintenance.autoUpdate",
        "kubernetesVersion machineImageVersion",
    ),
    ("spec.maintenance.timeWindow", "begin end"),
    ("spec.hibernation", "enabled schedules"),
    (
        "spec.kubernetes",
        "allowPrivilegedContainers clusterAutoscaler enableStaticTokenKubeconfig etcd \
         kubeAPIServer kubeControllerManager kubeProxy kubeScheduler kubelet version \
         verticalPodAutoscaler",
    ),
    ("spec.kubernetes.kubeProxy", "enabled featureGates mode"),
    ("spec.systemComponents", "coreDNS nodeLocalDNS"),
    ("spec.systemComponents.nodeLocalDNS", "enabled …"),
    (
        "spec.provider",
        "controlPlaneConfig infrastructureConfig type workers workersSettings",
    ),
    (
        "workers[]",
        "annotations caBundle clusterAutoscaler controlPlane cri dataVolumes \
         kubeletDataVolumeName kubernetes labels machine machineControllerManager maxSurge \
         maxUnavailable maximum minimum name priority providerConfig sysctls systemComponents \
         taints updateStrategy volume zones",
    ),
    ("workers[].machine", "architecture image type"),
    ("workers[].machine.image", "name providerConfig version"),
    ("workers[].volume", "encrypted name size type"),
    ("workers[].dataVolumes[]", "encrypted name size type"),
    ("workers[].kubernetes", "kubelet version"),
    ("kubelet", "cpuManagerPolicy evictionHard kubeReserved …"),
    ("kubelet.kubeReserved", "cpu ephemeralStorage memory pid"),
    (
        "kubelet.evictionHard",
        "imageFSAvailable imageFSInodesFree memoryAvailable nodeFSAvailable nodeFSInodesFree",
    ),
];

/// Drops the nulls that the API server would drop, and returns the paths of unknown fields. One
/// that resembles a known field is an error; any other may be from a newer Gardener.
pub(crate) fn check_shape(shoot: &mut Value) -> Result<Vec<String>, DecodeError> {
    let mut unknown = Vec::new();
    walk(shoot, "", "", &mut unknown)?;
    Settings::of(shoot)?;
    Ok(unknown)
}

/// Drops the bulk of a stored Shoot: the parts that have no bearing on its machines.
pub(crate) fn trim(shoot: &mut Value) {
    const BULK: [(&str, &str); 5] = [
        ("/metadata", "managedFields"),
        ("/metadata/annotations", LAST_APPLIED),
        (
            "/spec",
            "addons dns extensions monitoring resources tolerations",
        ),
        (
            "/spec/kubernetes",
            "clusterAutoscaler etcd kubeAPIServer kubeScheduler verticalPodAutoscaler",
        ),
        (
            "/status",
            "advertisedAddresses conditions constraints gardener lastErrors",
        ),
    ];
    for (pointer, keys) in BULK {
        if let Some(Value::Object(fields)) = shoot.pointer_mut(pointer) {
            keys.split(' ').for_each(|key| drop(fields.remove(key)));
        }
    }
}

pub(super) fn flaw(path: impl Into<String>, problem: impl Into<String>) -> DecodeError {
    DecodeError {
        path: path.into(),
        problem: problem.into(),
    }
}

fn fields_of(place: &str) -> Option<&'static str> {
    let found = FIELDS.iter().find(|(known, _)| *known == place);
    found.map(|(_, fields)| *fields)
}

fn walk(
    value: &mut Value,
    place: &str,
    path: &str,
    unknown: &mut Vec<String>,
) -> Result<(), DecodeError> {
    let item_place = format!("{place}[]");
    if fields_of(&item_place).is_some() {
        let items = value.as_array_mut();
        let items = items.ok_or_else(|| flaw(path, "is not a list; start each entry with `- `"))?;
        for (index, item) in items.iter_mut().enumerate() {
            walk(item, &item_place, &format!("{path}[{index}]"), unknown)?;
        }
        return Ok(());
    }
    let Some(known) = fields_of(place) else {
        if let Some(entries) = value.as_object_mut().filter(|_| !place.ends_with("Config")) {
            entries.retain(|_, entry| !entry.is_null());
        }
        return Ok(());
    };
    let fields = value.as_object_mut();
    let fields = fields.ok_or_else(|| flaw(path, "is not a map; write its fields below it"))?;
    fields.retain(|_, field| !field.is_null());
    for (key, field) in fields {
        let below = |parent: &str| format!("{parent}.{key}").trim_start_matches('.').to_owned();
        if known.split(' ').any(|name| name == key) {
            let inner = match key.as_str() {
                "workers" | "kubelet" => key.clone(),
                _ => below(place),
            };
            walk(field, &inner, &below(path), unknown)?;
        } else if let Some(meant) = closest(key, known.split(' ').filter(|name| *name != "…")) {
            return Err(flaw(
                below(path),
                format!("unknown field; did you mean {meant}?"),
            ));
        } else if !known.ends_with('…') {
            unknown.push(below(path));
        }
    }
    Ok(())
}
