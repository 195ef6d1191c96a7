//! Compares edited Shoots with those of a garden cluster.

use super::planner::{Planned, Planner};
use super::targets::PlanTarget;
use crate::gardener::{ProfileRef, Profiles};
use crate::manifests::{Manifest, Unplaced};
use crate::ops::garden::{Applied, Garden};
use crate::ops::{Error, shoots};
use crate::preview::{Existing, WorkerReport};

impl Planner<'_> {
    /// Plans what applying `files` would do. `namespace` is for objects that name none.
    pub(crate) async fn against_garden(
        self,
        garden: &Garden,
        files: Unplaced,
        namespace: Option<&str>,
    ) -> Result<Vec<Planned>, Error> {
        let files = files.place(namespace.or(Some(garden.client.default_namespace())));
        let targets = PlanTarget::all(&files);
        if targets.is_empty() {
            return Err(PlanTarget::none_in(&files));
        }
        let edited = files.profiles()?;
        let (mut profiles, mut all) = (edited.clone(), Vec::new());
        for target in targets {
            let result = if let PlanTarget::Shoot(manifest) = target {
                let applied =
                    Box::pin(garden.apply(manifest, &mut profiles, &edited, self.now)).await;
                applied.and_then(|applied| self.applied(manifest, applied, &profiles))
            } else {
                let problem = "a garden has only Shoots; plan this one without --garden-kubeconfig";
                Err(target.manifest().error("kind", &problem).into())
            };
            if let Err(error @ Error::Client(_)) = result {
                return Err(error);
            }
            all.push(Planned::of(&target, result));
        }
        Ok(all)
    }

    fn applied(
        self,
        manifest: &Manifest,
        Applied {
            former,
            shoot,
            notes,
        }: Applied,
        profiles: &Profiles,
    ) -> Result<WorkerReport, Error> {
        let profile = shoots::profile(profiles, ProfileRef::of(&shoot.stored).as_ref()).ok();
        let profile = shoots::at(profile.as_deref(), self.now);
        let (former, existing) = (former.as_ref(), Existing::default());
        let report = shoot.plan(former, existing, profile, self.registry, self.settings);
        let mut report = report.map_err(|error| manifest.locate_all(error))?;
        report.notes.extend(notes);
        Ok(report)
    }
}
