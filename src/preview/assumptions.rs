//! What a Shoot's manifest leaves open, and which causes of a roll are therefore assumed.

use serde_json::Value;

use super::causes::SECRET_NAME;
use super::hash_only::ASSUMED_FIELDS;
use super::report::WorkerReport;
use crate::gardener::{Defaults, FROM_PROFILE, LATEST_MINOR, Shoot, Subject, operations};
use crate::plan::Difference;

impl Shoot {
    pub(super) fn is_guess(
        &self,
        former: Option<&Self>,
        unknown_provider: bool,
        pool: &str,
        cause: &Difference,
    ) -> bool {
        let is = |field: &str| cause.field.starts_with(field);
        let open_version =
            self.leaves_version_open() || former.is_some_and(Self::leaves_version_open);
        // The version that runs was picked when the old Shoot was applied, and may be another.
        let picked = |pool, subject| former.is_some_and(|f| f.pick(pool, subject).is_some());
        let minor_picked = former.and_then(|f| f.pick(None, Subject::Kubernetes));
        let open_version = open_version || minor_picked.is_some_and(|p| !p.written.contains('.'));
        (unknown_provider && ASSUMED_FIELDS.into_iter().any(is))
            || (is("machine.image") && self.image_caveat(former, pool).is_some())
            || (is("machine.image") && picked(Some(pool), Subject::Image))
            || (is("kubernetes.version") && open_version)
            || is(SECRET_NAME)
    }

    fn leaves_version_open(&self) -> bool {
        let version = &self.input.cluster.shoot().spec.kubernetes.version;
        version.starts_with(LATEST_MINOR)
    }

    /// Why the pool's image may be another than the files say.
    fn image_caveat(&self, former: Option<&Self>, pool: &str) -> Option<String> {
        let image = |shoot: &Self| {
            let mut pools = shoot.input.worker.spec.pools.iter();
            Some(pools.find(|p| p.name == pool)?.machine_image.clone())
        };
        let (old, new) = (image(former?)?, image(self)?);
        let partial = |version: &str| version != FROM_PROFILE && version.split('.').count() < 3;
        if old.version == FROM_PROFILE && new.version != FROM_PROFILE {
            Some(format!(
                "pool {pool}: the old Shoot leaves the image to Gardener, so it stays only if it \
                 already runs {} {}",
                new.name, new.version
            ))
        } else if self.defaults == Defaults::Assumed && partial(&new.version) {
            Some(format!(
                "pool {pool}: unless the CloudProfile has exactly version {0}, Gardener picks the \
                 latest {0}.x whenever this is applied, and the pool rolls if that is new",
                new.version
            ))
        } else {
            None
        }
    }

    pub(super) fn notes(
        &self,
        former: Option<&Self>,
        why_guessed: Option<String>,
        report: &WorkerReport,
    ) -> Vec<String> {
        let spec = &self.stored["spec"];
        let mut notes: Vec<String> = operations::notes(&self.stored).collect();
        for pool in &report.pools {
            notes.extend(self.image_caveat(former, &pool.name));
        }
        for (shoot, whose) in former
            .map(|f| (f, "the old Shoot"))
            .into_iter()
            .chain([(self, "the Shoot")])
        {
            notes.extend(shoot.picks.iter().map(|pick| {
                let pool = pick.pool.as_ref().map(|pool| format!("pool {pool}: "));
                let written = match &*pick.written {
                    "" => "no version".into(),
                    prefix => format!("only {prefix}"),
                };
                let (pool, picked) = (pool.unwrap_or_default(), &pick.picked);
                format!("{pool}{whose} names {written}, for which Gardener now picks {picked}")
            }));
        }
        let infrastructure = |spec: &Value| spec["provider"]["infrastructureConfig"].clone();
        let mut causes = report.pools.iter().flat_map(|pool| &pool.causes);
        let mut note = |text: &str| notes.push(text.into());
        if self.leaves_version_open() {
            note(
                "the Shoot names no Kubernetes version, so Gardener may pick the latest when it is \
                 applied, and the pools roll if that is a new minor version",
            );
        } else if former.is_some_and(Self::leaves_version_open) {
            note(
                "the old Shoot leaves the Kubernetes version to Gardener, so the pools stay only if \
                 they already run the new minor version",
            );
        }
        if let Some(why_guessed) = why_guessed {
            note(&format!(
                "{why_guessed}, so its own rules are unknown. It is assumed to spread pools over zones \
                 as most do, and to roll for any change of {}",
                ASSUMED_FIELDS.join(", ")
            ));
        }
        if former.is_some_and(|f| infrastructure(&f.stored["spec"]) != infrastructure(spec)) {
            note(
                "what the changed infrastructureConfig does to machines cannot be known before the \
                 Infrastructure is reconciled",
            );
        }
        if self.defaults != Defaults::Garden && causes.any(|c| c.field.contains("kubeReserved")) {
            note(
                "kubeReserved is taken to default to 80m, 1Gi and 20k for the shoot, and to nothing \
                 in a worker's own kubelet; some landscapes derive it from the machine type",
            );
        }
        if report.changes() && spec["maintenance"]["confineSpecUpdateRollout"] == true {
            note("confineSpecUpdateRollout holds the edit until the next maintenance window");
        }
        match (self.defaults, former.map(|former| former.defaults)) {
            _ if report.counted => {}
            (Defaults::Assumed, _) => note(
                "two Shoots do not show what the CloudProfile offers, nor whether maintenance has \
                 raised a version since the old one was written; add the CloudProfile with -f, or \
                 compare with the live Shoot by --garden-kubeconfig",
            ),
            (_, Some(Defaults::Assumed | Defaults::Profile)) => note(
                "the files do not show whether maintenance has raised a version since the old \
                 Shoot was written",
            ),
            _ => {}
        }
        notes
    }
}
