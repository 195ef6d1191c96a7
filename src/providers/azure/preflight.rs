//! What `check` refuses of a pool that the controller accepts. Go writes these classes too, and the
//! driver or Azure then creates no VM.

use super::config::WorkerConfig;
use super::image;
use crate::api::Pool;
use crate::delegate::{ConfigFindings, Error, Input};

/// Azure's limit on custom data, before base64.
pub(super) const MAX_USER_DATA: usize = 65_535;
const URN_CURE: &str = "write a urn as publisher:offer:sku:version";

pub(super) fn errors(input: &Input, pool: &Pool) -> Vec<Error> {
    let mut found = ConfigFindings::default();
    for (index, volume) in pool.data_volumes.iter().enumerate() {
        if volume.type_.as_deref().is_none_or(str::is_empty) {
            let field = format!("dataVolumes[{index}].type");
            let error = Error::field(field, "is missing, so the driver creates no VM");
            found
                .0
                .push(error.cure("write a type such as StandardSSD_LRS"));
        }
    }
    if let Ok((image, _)) = image::select(input, pool)
        && let Some(urn) = malformed_urn(&image.reference.source)
    {
        let problem = format!("has the malformed urn {urn:?} in the CloudProfile");
        found
            .0
            .push(Error::field("machineImage", problem).cure(URN_CURE));
    }
    let config = WorkerConfig::of(pool).unwrap_or_default();
    for (index, volume) in config.data_volumes.iter().enumerate() {
        if let Some(urn) = volume.image_ref.as_ref().and_then(malformed_urn) {
            let field = format!("dataVolumes[{index}].imageRef.urn");
            found.add(field, format!("{urn:?} is malformed"), URN_CURE);
        }
    }
    if let Some(id) = config.reservation_group()
        && !id.is_empty()
        && !is_reservation_group(id)
    {
        found.add(
            "capacityReservation.capacityReservationGroupID",
            format!("{id:?} is not the ID of a capacity reservation group"),
            "write the whole ID, from /subscriptions/ to /capacityReservationGroups/NAME",
        );
    }
    found.0
}

fn malformed_urn(source: &image::Source) -> Option<&str> {
    let urn = source.urn.as_deref()?;
    let parts: Vec<&str> = urn.split(':').map(str::trim).collect();
    (parts.len() != 4 || parts.contains(&"")).then_some(urn)
}

fn is_reservation_group(id: &str) -> bool {
    let kind = id.trim_end_matches('/').rsplit('/').nth(1);
    id.starts_with('/')
        && kind.is_some_and(|kind| kind.eq_ignore_ascii_case("capacityReservationGroups"))
}
