//! How `gardener-extension-provider-azure` records images if the CloudProfile has no capabilities.

use serde_json::Value;

/// Go gives the last pool's image capabilities, and drops both flags from the others.
pub fn keep_what_go_keeps(image: &mut Value) {
    let fields = image.as_object_mut().unwrap();
    if let Some(capabilities) = fields.remove("capabilities") {
        fields.insert(
            "architecture".into(),
            capabilities["architecture"][0].clone(),
        );
    }
    fields.remove("acceleratedNetworking");
    fields.remove("skipMarketplaceAgreement");
}
