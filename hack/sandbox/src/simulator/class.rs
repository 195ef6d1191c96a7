//! MachineClasses and their Secrets: each is held while something needs it.

use std::collections::HashSet;

use serde_json::Value;

use super::cache::Kind;
use super::pass::{FINALIZER, Pass};
use crate::Result;
use crate::manifest::Json;

const SECRET_FINALIZER: &str = "machine.sapcloud.io/machine-controller";

/// A class is held by its Machines, not by sets or deployments. A Secret is held by any class.
pub(super) async fn sync(pass: &mut Pass<'_>) -> Result<()> {
    let machines = pass.all(Kind::Machine);
    let used: HashSet<_> = machines.iter().map(|machine| class_of(machine)).collect();
    for class in pass.all(Kind::MachineClass) {
        if used.contains(class.name()) {
            pass.hold(Kind::MachineClass, &class, FINALIZER).await?;
        } else {
            pass.release(Kind::MachineClass, &class, FINALIZER).await?;
        }
    }

    let classes = pass.all(Kind::MachineClass);
    let used: HashSet<_> = classes
        .iter()
        .flat_map(|class| secrets_of(class))
        .map(|secret| secret["name"].text())
        .collect();
    for secret in pass.all(Kind::Secret) {
        if used.contains(secret.name()) {
            pass.hold(Kind::Secret, &secret, SECRET_FINALIZER).await?;
        } else if secret.has_finalizer(SECRET_FINALIZER)
            && !pass.knobs.hold_secrets
            && pass.has_waited(&secret, "release", pass.knobs.secret_release_delay)
        {
            pass.release(Kind::Secret, &secret, SECRET_FINALIZER)
                .await?;
        }
    }
    Ok(())
}

/// Why MCM can neither create nor delete the VM of this Machine.
pub(super) fn obstacle(pass: &Pass<'_>, machine: &Value) -> Option<String> {
    let name = class_of(machine);
    let Some(class) = pass.get(Kind::MachineClass, name) else {
        return Some(format!("MachineClass {name} does not exist"));
    };
    // MCM sees only the Secrets of its own namespace.
    let exists = |secret: &Value| {
        secret["namespace"] == pass.namespace()
            && pass.get(Kind::Secret, secret["name"].text()).is_some()
    };
    if let Some(secret) = secrets_of(&class).find(|secret| !exists(secret)) {
        return Some(format!(
            "the Secret {secret} of MachineClass {name} does not exist"
        ));
    }
    if !class.has_finalizer(FINALIZER) {
        return Some(format!("MachineClass {name} has no finalizer"));
    }
    let node = class.get("nodeTemplate")?;
    let no_capacity = ["cpu", "gpu", "memory"]
        .into_iter()
        .find(|field| node["capacity"][field].is_null());
    let no_place = ["instanceType", "region", "zone"]
        .into_iter()
        .find(|field| node[field].text().is_empty());
    no_capacity
        .or(no_place)
        .map(|field| format!("the nodeTemplate of MachineClass {name} lacks {field}"))
}

fn class_of(machine: &Value) -> &str {
    machine["spec"]["class"]["name"].text()
}

fn secrets_of(class: &Value) -> impl Iterator<Item = &Value> {
    ["secretRef", "credentialsSecretRef"]
        .into_iter()
        .filter_map(|field| class.get(field))
}
