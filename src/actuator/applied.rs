//! Applies what charts render, and prunes what they no longer do.
//!
//! The Worker carries the list of what was applied for it. An object enters the list before it is
//! created and leaves it after it is deleted, so that no crash can leak one. Anyone
//! may edit or copy that list, so an object outside the Worker's namespace is deleted only if it
//! names that namespace itself.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Actuator;
use super::error::Error;
use super::state::OperationState;
use crate::api::{Kind, ManagedResource, Meta, ObjectMeta, names};
use crate::client::{self, Stored, drift};
use crate::plan::Wait;

/// The prefix of the names of our ManagedResources and their Secrets.
const RESOURCE_PREFIX: &str = "extension-worker-";

/// An entry of the list, stored as `[apiVersion, kind, namespace, name]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Reference(String, String, String, String);

impl Reference {
    fn of(object: &Value, namespace: &str) -> Result<Self, Error> {
        let text = |value: &Value, field| {
            value
                .as_str()
                .map(str::to_owned)
                .ok_or(Error::Manifest(field))
        };
        let metadata = &object["metadata"];
        Ok(Self(
            text(&object["apiVersion"], "apiVersion")?,
            text(&object["kind"], "kind")?,
            metadata["namespace"]
                .as_str()
                .filter(|own| !own.is_empty())
                .unwrap_or(namespace)
                .into(),
            text(&metadata["name"], "metadata.name")?,
        ))
    }

    /// The reference without its API version, which a chart may change for the same object.
    fn identity(&self) -> (&str, &str, &str, &str) {
        let Self(api_version, kind, namespace, name) = self;
        (
            api_version.split_once('/').map_or("", |(group, _)| group),
            kind,
            namespace,
            name,
        )
    }

    /// Whether gardenlet never uses this name. Its MCM objects have the same names as our chart's.
    fn is_ours_alone(&self) -> bool {
        self.3.starts_with(RESOURCE_PREFIX)
    }

    fn is_addon(&self) -> bool {
        self.3.starts_with(names::ADDON_PREFIX)
    }
}

/// The part of the list that one sync replaces.
#[derive(Clone, Copy)]
pub(super) enum Scope<'a> {
    /// Where MCM is not `managed`, its objects are forgotten and not deleted.
    Mcm { managed: bool },
    /// The add-on whose objects have this name.
    Addon(&'a str),
    /// Every add-on but those whose objects have these names.
    AddonsBut(&'a [String]),
}

impl Scope<'_> {
    fn covers(self, reference: &Reference) -> bool {
        match self {
            Self::Mcm { .. } => !reference.is_addon(),
            Self::Addon(name) => reference.3 == name,
            Self::AddonsBut(names) => reference.is_addon() && !names.contains(&reference.3),
        }
    }
}

impl Actuator {
    /// Applies `objects`, and prunes the rest of `scope`. Returns whether any was applied.
    pub(super) async fn sync_applied(
        &self,
        op: &mut OperationState,
        objects: Vec<Value>,
        scope: Scope<'_>,
    ) -> Result<bool, Error> {
        let namespace = op.worker.metadata.namespace().to_owned();
        let mut references = Vec::new();
        for object in &objects {
            let mut reference = Reference::of(object, &namespace)?;
            let kind = self
                .discovery
                .kind(&self.seed, &reference.0, &reference.1)
                .await?;
            if !kind.namespaced {
                // The API server ignores this namespace, so it must not make another object.
                reference.2.clone_from(&namespace);
            }
            references.push((kind, reference));
        }
        let wanted: BTreeSet<Reference> = references.iter().map(|(_, r)| r.clone()).collect();

        // Reads go together. Writes keep Helm's order: a binding is refused before its role exists.
        let outdated = references
            .iter()
            .zip(objects)
            .map(|((kind, reference), object)| self.outdated(kind, reference, object, &namespace));
        let outdated: Vec<_> = try_join_all(outdated)
            .await?
            .into_iter()
            .flatten()
            .collect();
        // List them only after the reads: an object that we may not read could never be pruned.
        let listed = listed(&op.worker.metadata);
        self.store_applied_list(op, &listed.union(&wanted).collect())
            .await?;
        for (kind, Reference(_, _, namespace, name), object) in &outdated {
            self.seed.apply(kind, namespace, name, object).await?;
            tracing::info!(kind = %kind.name, name, "apply");
        }
        let kept: BTreeSet<_> = wanted.iter().map(Reference::identity).collect();
        let managed = matches!(scope, Scope::Mcm { managed: true });
        let (covered, others): (Vec<_>, Vec<_>) = listed.iter().partition(|r| scope.covers(r));
        for reference in covered
            .into_iter()
            .filter(|r| !kept.contains(&r.identity()) && (managed || r.is_ours_alone()))
        {
            self.delete_applied(reference, &namespace).await?;
        }
        self.store_applied_list(op, &wanted.iter().chain(others).collect())
            .await?;
        Ok(!outdated.is_empty())
    }

    /// Removes all that was applied. The ManagedResources go first, and are waited for.
    ///
    /// With `keep_objects`, what they have put into the shoot stays there.
    pub(super) async fn remove_applied(
        &self,
        op: &mut OperationState,
        managed: bool,
        keep_objects: bool,
    ) -> Result<Option<Wait>, Error> {
        let home = op.worker.metadata.namespace();
        let mut listed = listed(&op.worker.metadata);
        if managed && listed.iter().all(Reference::is_addon) {
            listed.extend(unlisted_mcm(op));
        }
        listed.retain(|reference| managed || reference.is_ours_alone());
        let (resources, others): (Vec<_>, Vec<_>) = listed
            .iter()
            .partition(|r| r.1 == Kind::MANAGED_RESOURCE.name && r.2 == home);
        for reference @ Reference(_, _, namespace, name) in resources {
            let kind = Kind::MANAGED_RESOURCE;
            let mut live: Option<ManagedResource> = self.seed.get(&kind, namespace, name).await?;
            if live
                .as_ref()
                .is_some_and(|live| keep_objects && !live.spec.keep_objects)
            {
                live = self
                    .seed
                    .patch(
                        &kind,
                        namespace,
                        name,
                        &json!({"spec": {"keepObjects": true}}),
                    )
                    .await?;
            }
            if live
                .as_ref()
                .is_some_and(|live| !live.metadata.is_deleting())
            {
                self.delete_applied(reference, home).await?;
                live = self.seed.get(&kind, namespace, name).await?;
            }
            if let Some(live) = live {
                return Ok(Some(Wait::for_removal(kind, &live.metadata, 98)));
            }
        }
        try_join_all(
            others
                .into_iter()
                .map(|reference| self.delete_applied(reference, home)),
        )
        .await?;
        Ok(None)
    }

    async fn store_applied_list(
        &self,
        op: &mut OperationState,
        references: &BTreeSet<&Reference>,
    ) -> Result<(), Error> {
        let text = (!references.is_empty()).then(|| json!(references).to_string());
        Ok(op
            .worker
            .edit(&self.seed, |metadata| {
                metadata.annotate(names::APPLIED, text);
            })
            .await?)
    }

    /// Returns the object to apply, or `None` if the live one is up to date.
    async fn outdated<'a>(
        &self,
        kind: &'a Kind,
        reference: &'a Reference,
        mut object: Value,
        home: &str,
    ) -> Result<Option<(&'a Kind, &'a Reference, Value)>, Error> {
        let Reference(_, _, namespace, name) = reference;
        drift::normalize(&mut object);
        // The digest shows a field that is no longer rendered; the comparison, an edit by hand.
        let digest = hex::encode(
            Sha256::digest(object.to_string())
                .get(..8)
                .unwrap_or_default(),
        );
        let annotations = &mut object["metadata"]["annotations"];
        if !annotations.is_object() {
            *annotations = json!({});
        }
        annotations[names::DIGEST] = digest.into();
        if !kind.namespaced || namespace != home {
            annotations[names::APPLIED_FOR] = home.into();
        }
        let live: Option<Value> = self.seed.get(kind, namespace, name).await?;
        // An add-on that is re-added during its deletion would look up to date, and then vanish.
        let leaving = |live: &Value| !live["metadata"]["deletionTimestamp"].is_null();
        if reference.is_addon() && live.as_ref().is_some_and(leaving) {
            let (kind, name) = (kind.name.to_string(), name.clone());
            return Err(Error::Terminating { kind, name });
        }
        Ok(live
            .is_none_or(|live| !drift::contains(&live, &object))
            .then_some((kind, reference, object)))
    }

    async fn kind_if_served(&self, reference: &Reference) -> Result<Option<Kind>, Error> {
        match self
            .discovery
            .kind(&self.seed, &reference.0, &reference.1)
            .await
        {
            Err(client::Error::UnknownKind { .. }) => Ok(None),
            kind => Ok(Some(kind?)),
        }
    }

    async fn delete_applied(&self, reference: &Reference, home: &str) -> Result<(), Error> {
        let Reference(_, _, namespace, name) = reference;
        let Some(kind) = self.kind_if_served(reference).await? else {
            return Ok(());
        };
        let inside = kind.namespaced && namespace == home;
        let ours = |live: &Stored| {
            inside
                || live.metadata.annotation(names::APPLIED_FOR) == Some(home)
                || live.metadata.owner("Namespace") == Some(home)
        };
        let live: Option<Stored> = self.seed.get(&kind, namespace, name).await?;
        if let Some(Stored { metadata }) = live.filter(ours) {
            self.seed
                .delete(&kind, namespace, name, metadata.uid.as_deref())
                .await?;
            tracing::info!(kind = %kind.name, name, "delete");
        }
        Ok(())
    }
}

fn listed(worker: &ObjectMeta) -> BTreeSet<Reference> {
    worker
        .annotation(names::APPLIED)
        .and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or_default()
}

/// The objects that the Go extensions deploy for MCM, of which they keep no list.
fn unlisted_mcm(op: &OperationState) -> BTreeSet<Reference> {
    let namespace = op.worker.metadata.namespace();
    let mcm = names::MCM;
    let global = format!(
        "extensions.gardener.cloud:provider-{}:{namespace}:{mcm}",
        op.provider_type
    );
    let objects = [
        ("apps/v1", "Deployment", mcm.into()),
        (
            "autoscaling.k8s.io/v1",
            "VerticalPodAutoscaler",
            format!("{mcm}-vpa"),
        ),
        ("policy/v1", "PodDisruptionBudget", mcm.into()),
        (
            "rbac.authorization.k8s.io/v1",
            "ClusterRole",
            global.clone(),
        ),
        ("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", global),
        (
            "resources.gardener.cloud/v1alpha1",
            "ManagedResource",
            names::MCM_SHOOT_RESOURCE.into(),
        ),
        ("v1", "ConfigMap", format!("{mcm}-monitoring-config")),
        ("v1", "Secret", names::MCM_SHOOT_RESOURCE.into()),
        ("v1", "Secret", format!("shoot-access-{mcm}")),
        ("v1", "Service", mcm.into()),
        ("v1", "ServiceAccount", mcm.into()),
    ];
    objects
        .into_iter()
        .map(|(version, kind, name)| Reference(version.into(), kind.into(), namespace.into(), name))
        .collect()
}
