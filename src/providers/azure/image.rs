//! The ways to name an image on Azure.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::profile;
use crate::api::Pool;
use crate::delegate::images::{self, Flag, Image};
use crate::delegate::{Error, Input};

const ACCELERATED: Flag = Flag {
    field: "acceleratedNetworking",
    capability: "azure-networking",
    with: "accelerated",
    without: "basic",
};

/// Where a disk's content comes from.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Source {
    pub(super) urn: Option<String>,
    pub(super) id: Option<String>,
    #[serde(rename = "communityGalleryImageID")]
    pub(super) community_gallery: Option<String>,
    #[serde(rename = "sharedGalleryImageID")]
    pub(super) shared_gallery: Option<String>,
}

impl Source {
    /// The one reference that the driver gets, where several are given.
    pub(super) fn first(&self) -> Option<Value> {
        [
            ("urn", &self.urn),
            ("communityGalleryImageID", &self.community_gallery),
            ("sharedGalleryImageID", &self.shared_gallery),
            ("id", &self.id),
        ]
        .into_iter()
        .find_map(|(key, value)| Some(json!({key: value.as_ref()?})))
    }
}

/// An image of the CloudProfile.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reference {
    #[serde(flatten)]
    pub(super) source: Source,
    skip_marketplace_agreement: Option<bool>,
}

/// Selects the pool's image, and says whether it and the type support accelerated networking.
pub(super) fn select(input: &Input, pool: &Pool) -> Result<(Image<Reference>, bool), Error> {
    let (image, capable) = images::select_with_flag(input, pool, ACCELERATED)?;
    Ok((
        image,
        capable && profile::accelerates(input, &pool.machine_type),
    ))
}

/// The providerSpec's `imageReference`.
pub(super) fn reference(image: &Image<Reference>, pool: &Pool) -> Result<Value, Error> {
    let Reference {
        source,
        skip_marketplace_agreement,
    } = &image.reference;
    let mut reference = source.first().ok_or_else(|| {
        let (name, version) = (&pool.machine_image.name, &pool.machine_image.version);
        let problem = format!("the CloudProfile names no image for {name}/{version}");
        Error::field("machineImage", problem)
            .cure("give its entry a urn, communityGalleryImageID, sharedGalleryImageID or id")
    })?;
    if source.urn.is_some() && *skip_marketplace_agreement == Some(true) {
        // Go's spelling. The driver reads keys in any case.
        reference["skipMarketPlaceAgreement"] = true.into();
    }
    Ok(reference)
}
