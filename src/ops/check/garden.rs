//! Checks the Shoots that a garden cluster has.

use jiff::Timestamp;

use super::finding::{Checked, Finding, Topic};
use super::shoot::shoot;
use crate::delegate::Registry;
use crate::gardener::{Profiles, Shoot};
use crate::ops::garden::Garden;
use crate::ops::{Error, shoots};

/// Checks the Shoots of one namespace, or of all.
pub(crate) async fn garden(
    registry: &Registry,
    garden: &Garden,
    namespace: Option<&str>,
) -> Result<Checked, Error> {
    let (all, mut profiles) = (garden.shoots(namespace).await?, Profiles::default());
    let wanted = all.iter().filter_map(|packed| packed.profile.clone());
    garden.add_profiles(&mut profiles, wanted).await?;
    let (mut checked, now) = (Checked::default(), Timestamp::now());
    for packed in &all {
        let found = shoots::profile(&profiles, packed.profile.as_ref()).and_then(|profile| {
            let read = Shoot::validated(packed.unpack(), None, shoots::at(Some(&profile), now));
            let mut read = read.map_err(|error| error.to_string())?;
            // Its operations were accepted when they were asked for.
            read.rejections
                .retain(|rejection| rejection.change().is_none());
            Ok(shoot(registry, read, true, Some(&profile), now))
        });
        let unread = |problem| vec![Finding::error(Topic::Spec, problem, "correct the Shoot")];
        for mut finding in found.unwrap_or_else(unread) {
            finding.shoot = Some(format!("{}/{}", packed.namespace, packed.name));
            checked.findings.push(finding);
        }
    }
    checked.shoots = all.len();
    if let Some(namespace) = namespace.filter(|_| all.is_empty()) {
        let problem = format!("no Shoot was found in namespace {namespace}");
        let cure = "name a project's namespace with -n, or use -A";
        checked
            .findings
            .push(Finding::warning(Topic::Spec, problem, cure));
    }
    Ok(checked)
}
