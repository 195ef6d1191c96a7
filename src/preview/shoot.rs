//! Plans an edit of a Shoot, without an infrastructure.

use std::fmt::Display;

use serde_json::json;

use super::action::Action;
use super::baseline::{Existing, Side};
use super::causes::SECRET_NAME;
use super::comparison::{Comparison, Edit};
use super::hash_only::HashOnlyProvider;
use super::report::{PoolReport, WorkerReport};
use crate::delegate::{Error, Registry};
use crate::gardener::{LATEST_MINOR, ProfileAt, Shoot, operations, shoot_field};
use crate::plan::{Difference, Settings, differences};

const NODE_LOCAL_DNS: &str = "shoot.systemComponents.nodeLocalDNS";

impl Shoot {
    /// The deployments of this Shoot, after an operation on the pools that `rolls` names.
    pub(super) fn side(
        &self,
        provider: &HashOnlyProvider,
        settings: Settings,
        rolls: impl Fn(&str) -> bool,
    ) -> Result<Side, Error> {
        let mut input = self.input.clone();
        for pool in &mut input.worker.spec.pools {
            // A rotation changes the name by a time that is not known yet, so simulate any change.
            if let Some(name) = pool
                .node_agent_secret_name
                .as_mut()
                .filter(|_| rolls(&pool.name))
            {
                name.push('+');
            }
        }
        Side::new(provider, input, settings)
    }

    /// Gives the classes of `side` something to compare.
    fn with_settings(&self, mut side: Side) -> Side {
        for zone in &mut side.desired.zones {
            zone.class.provider_spec = self.machine_settings(&zone.pool);
        }
        side
    }

    /// Plans the edit from `former`. With its `profile`, the plan also looks ahead to maintenance.
    pub(crate) fn plan(
        &self,
        former: Option<&Self>,
        existing: Existing,
        profile: Option<ProfileAt>,
        registry: &Registry,
        settings: Settings,
    ) -> Result<WorkerReport, Error> {
        let mut report = self.compare(former, existing, registry, settings, Edit::Shoot)?;
        self.add_refusals(&mut report);
        report.warnings.extend(
            former
                .into_iter()
                .flat_map(|former| self.lowered_images(former)),
        );
        let valid = self.rejections.is_empty() && report.pools.iter().all(|p| p.error.is_none());
        if let Some(profile) = profile.filter(|_| valid) {
            report
                .warnings
                .extend(self.maintenance_warnings(profile, registry, settings)?);
        }
        Ok(report)
    }

    pub(crate) fn plan_deletion(
        &self,
        existing: Existing,
        registry: &Registry,
        settings: Settings,
    ) -> Result<WorkerReport, Error> {
        (self.emptied()).compare(Some(self), existing, registry, settings, Edit::Deletion)
    }

    fn compare(
        &self,
        former: Option<&Self>,
        mut existing: Existing,
        registry: &Registry,
        settings: Settings,
        edit: Edit,
    ) -> Result<WorkerReport, Error> {
        for pointer in ["/spec/region", "/spec/provider/type"] {
            let old = former.and_then(|former| former.stored.pointer(pointer));
            let both = old.zip(self.stored.pointer(pointer));
            if both.is_some_and(|(old, new)| old != new) {
                let field = pointer.trim_start_matches('/').replace('/', ".");
                let error = Error::field(field, "Gardener refuses to change it");
                return Err(error.cure("restore it, or create another shoot"));
            }
        }
        self.require_valid_as_a_whole()?;
        let (provider, why_guessed) = match self.provider(former, registry) {
            Ok(provider) => (provider, None),
            Err(why) => (HashOnlyProvider(None), Some(why)),
        };
        let before = former
            .map(|former| {
                Ok::<_, Error>(former.with_settings(former.side(&provider, settings, |_| false)?))
            })
            .transpose()?;
        let rolls = |pool: &str| !operations::rolling(&self.stored, pool).is_empty();
        let mut after = self.with_settings(self.side(&provider, settings, rolls)?);
        self.invalidate(&mut after);
        existing.model(before.as_ref());
        let comparison = Comparison {
            factory: &provider,
            before: before.as_ref(),
            after: &after,
            existing: &existing,
            edit,
            rejections: &self.rejections,
        };
        let mut report = comparison.report();
        report.kind = "Shoot";
        report.namespace = self.stored["metadata"]["namespace"]
            .as_str()
            .unwrap_or_default()
            .into();
        for pool in &mut report.pools {
            self.translate(former, pool);
            let guessed = |cause| self.is_guess(former, why_guessed.is_some(), &pool.name, cause);
            pool.certain = pool.causes.is_empty() || !pool.causes.iter().all(guessed);
        }
        if edit != Edit::Deletion {
            let notes = self.notes(former, why_guessed, &report);
            report.notes.extend(notes);
        }
        Ok(report)
    }

    /// Returns the provider to plan with, or why its rules have to be guessed.
    fn provider<'a>(
        &self,
        former: Option<&Self>,
        registry: &'a Registry,
    ) -> Result<HashOnlyProvider<'a>, String> {
        let name = &self.input.worker.spec.provider_type;
        let factory = registry.factory(name);
        let factory = factory.map_err(|_| format!("this program has no provider {name}"))?;
        let provider = HashOnlyProvider(Some(factory));
        // The old Shoot is valid. If it yields no zones, the provider needs more than a Shoot.
        let needs_more =
            |why: &dyn Display| format!("provider {name} cannot read the Shoot alone ({why})");
        if let Some(former) = former.filter(|former| !former.input.worker.spec.pools.is_empty()) {
            let side = former.side(&provider, Settings::default(), |_| false);
            let desired = side.map_err(|error| needs_more(&error))?.desired;
            if let ([], [error, ..]) = (&desired.zones[..], &desired.invalid[..]) {
                return Err(needs_more(error));
            }
        }
        Ok(provider)
    }

    /// Puts the causes of an `action` into the words of a Shoot, and adds the `operations`.
    pub(super) fn reword(
        &self,
        former: Option<&Self>,
        causes: &mut Vec<Difference>,
        action: Action,
        operations: &[Difference],
    ) {
        // The name is a cause of its own only where the live Worker lags behind its Cluster.
        let explained = |cause: &Difference| {
            cause.field != SECRET_NAME && !cause.field.starts_with("providerSpec")
        };
        if !operations.is_empty() || causes.iter().any(explained) {
            causes.retain(|cause| cause.field != SECRET_NAME);
        }
        for cause in causes.iter_mut() {
            cause.field = shoot_field(&cause.field);
            name_latest(cause);
        }
        if !action.changes_machines() {
            return;
        }
        causes.retain(|cause| !cause.field.starts_with("providerSpec"));
        let dns = causes
            .iter()
            .position(|cause| cause.field == NODE_LOCAL_DNS);
        if let Some((index, former)) = dns.zip(former) {
            causes.splice(index..=index, self.dns_edits(former));
        }
        causes.extend_from_slice(operations);
    }

    /// The edits that have brought node-local DNS into the hash, or out of it: its own switch, or
    /// else that of IPVS.
    fn dns_edits(&self, former: &Self) -> Vec<Difference> {
        let [old, new] = [former, self].map(|shoot| &shoot.input.cluster.shoot().spec);
        let [was, is] = [old, new].map(|spec| json!(spec.system_components.node_local_dns.is_on()));
        if was != is {
            return differences(NODE_LOCAL_DNS, &was, &is);
        }
        let [old, new] = [old, new].map(|spec| &spec.kubernetes.kube_proxy);
        let [old, new] =
            [old, new].map(|proxy| json!({"enabled": proxy.enabled, "mode": proxy.mode}));
        differences("shoot.kubernetes.kubeProxy", &old, &new)
    }

    /// Puts a pool's report into the words of a Shoot.
    fn translate(&self, former: Option<&Self>, pool: &mut PoolReport) {
        let operations = operations::rolling(&self.stored, &pool.name);
        let reword = |causes: &mut _, action| self.reword(former, causes, action, &operations);
        reword(&mut pool.causes, pool.action);
        for zone in &mut pool.zones {
            reword(&mut zone.causes, zone.action);
            // The names depend on a status that a manifest need not have.
            (zone.old_class, zone.new_class) = (None, None);
            for change in &mut zone.changes {
                change.field = change.field.trim_start_matches("providerSpec.").into();
                name_latest(change);
            }
            zone.changes
                .retain(|change| !zone.causes.iter().any(|cause| overlap(change, cause)));
            if zone.action == Action::Refused {
                zone.action_now = Action::Unchanged;
            }
        }
        if pool.action == Action::Refused {
            pool.action_now = Action::Unchanged;
        }
        pool.error = pool.error.take().map(|e| e.rename_fields(shoot_field));
    }
}

/// Whether a change only repeats a cause. A cause names a data volume, and a change numbers it.
fn overlap(change: &Difference, cause: &Difference) -> bool {
    let stem = |d: &Difference| d.field.split('[').next().unwrap_or_default().to_owned();
    let (change, cause) = (stem(change), stem(cause));
    change.starts_with(&cause) || cause.starts_with(&change)
}

/// Says in words what [`LATEST_MINOR`] stands for.
fn name_latest(difference: &mut Difference) {
    for value in [&mut difference.old, &mut difference.new] {
        if value
            .as_str()
            .is_some_and(|text| text.starts_with(LATEST_MINOR))
        {
            *value = "(latest)".into();
        }
    }
}
