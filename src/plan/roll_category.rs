//! Sorts the causes of a roll into a few categories, as the label of a metric must be.

use super::difference::Difference;

/// Each category with what its fields' paths contain, in lower case. The first match wins.
const CATEGORIES: [(&str, &[&str]); 8] = [
    ("kubernetesVersion", &["kubernetesversion"]),
    ("machineImage", &["image", "providerspec.ami"]),
    ("machineType", &["machinetype", "vmsize", "flavorname"]),
    ("volume", &["volume", "disk", "blockdevices"]),
    ("credentialsRotation", &["rotation"]),
    ("kubeletConfig", &["kubeletconfig"]),
    ("providerConfig", &["providerconfig"]),
    ("nodeAgentSecretName", &["nodeagentsecretname"]),
];
const OTHER: &str = "other";

pub(crate) fn all() -> impl Iterator<Item = &'static str> {
    CATEGORIES.into_iter().map(|(name, _)| name).chain([OTHER])
}

pub(super) fn of(causes: &[Difference]) -> &'static str {
    let fields: Vec<_> = causes
        .iter()
        .map(|cause| cause.field.to_lowercase())
        .collect();
    let occurs = |part: &&str| fields.iter().any(|field| field.contains(part));
    let found = CATEGORIES
        .into_iter()
        .find(|(_, parts)| parts.iter().any(occurs));
    found.map_or(OTHER, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_telling_cause_names_the_roll() {
        for (fields, category) in [
            (
                &["providerSpec.ami", "nodeAgentSecretName"][..],
                "machineImage",
            ),
            (&["machineImage", "kubernetesVersion"], "kubernetesVersion"),
            (
                &["providerConfig.iamInstanceProfile.name"],
                "providerConfig",
            ),
            (&["shoot.rotation.serviceAccountKey"], "credentialsRotation"),
            (&["nodeAgentSecretName"], "nodeAgentSecretName"),
            (&["class"], "other"),
        ] {
            let cause = |field: &&str| Difference {
                field: (*field).into(),
                old: 1.into(),
                new: 2.into(),
            };
            assert_eq!(of(&fields.iter().map(cause).collect::<Vec<_>>()), category);
        }
    }
}
