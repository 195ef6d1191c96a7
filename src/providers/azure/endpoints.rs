//! The addresses of Azure's clouds. Only the operator can name others: a shoot's owner chooses
//! among these three at most.

use super::profile;
use crate::delegate::{Error, Input};

/// One of the clouds that Microsoft runs apart from each other.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Cloud {
    pub(super) name: &'static str,
    /// How the names of its regions begin.
    regions: &'static [&'static str],
    authority: &'static str,
    manager: &'static str,
    /// What a token for the resource manager is asked for.
    pub(super) scope: &'static str,
}

const PUBLIC: Cloud = Cloud {
    name: "AzurePublic",
    regions: &[],
    authority: "https://login.microsoftonline.com",
    manager: "https://management.azure.com",
    scope: "https://management.core.windows.net//.default",
};

const CLOUDS: [&Cloud; 3] = [
    &PUBLIC,
    &Cloud {
        name: "AzureChina",
        regions: &["china"],
        authority: "https://login.chinacloudapi.cn",
        manager: "https://management.chinacloudapi.cn",
        scope: "https://management.core.chinacloudapi.cn//.default",
    },
    &Cloud {
        name: "AzureGovernment",
        regions: &["usgov", "usdod", "ussec"],
        authority: "https://login.microsoftonline.us",
        manager: "https://management.usgovcloudapi.net",
        scope: "https://management.core.usgovcloudapi.net//.default",
    },
];

impl Cloud {
    /// The cloud that classes name. Go looks only at the region for that.
    pub(super) fn of_region(region: &str) -> &'static Self {
        let region = region.to_lowercase();
        let has = |cloud: &&Self| cloud.regions.iter().any(|start| region.starts_with(start));
        CLOUDS.into_iter().find(has).unwrap_or(&PUBLIC)
    }

    /// The cloud that the hooks call.
    pub(super) fn of_profile(input: &Input) -> Result<&'static Self, Error> {
        let Some(name) = profile::cloud_name(input) else {
            return Ok(Self::of_region(&input.worker.spec.region));
        };
        let named = |cloud: &&Self| cloud.name.eq_ignore_ascii_case(name);
        CLOUDS.into_iter().find(named).ok_or_else(|| {
            let known = CLOUDS.map(|cloud| cloud.name).join(" or ");
            Error::field(
                "the CloudProfile's providerConfig.cloudConfiguration.name",
                format!("{name:?} is not a cloud"),
            )
            .cure(format!("write {known}"))
        })
    }
}

/// Addresses that replace those of every cloud.
#[derive(Default)]
pub(super) struct Overrides {
    authority: Option<String>,
    manager: Option<String>,
}

impl Overrides {
    pub(super) fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let address = |name| {
            let text = variable(name)?;
            Some(text.trim().trim_end_matches('/').to_owned()).filter(|text| !text.is_empty())
        };
        Self {
            authority: address("AZURE_AUTHORITY_HOST"),
            manager: address("AZURE_RESOURCE_MANAGER_ENDPOINT"),
        }
    }

    /// Where to sign in.
    pub(super) fn authority(&self, cloud: &Cloud) -> &str {
        self.authority.as_deref().unwrap_or(cloud.authority)
    }

    /// Where the resource manager is.
    pub(super) fn manager(&self, cloud: &Cloud) -> &str {
        self.manager.as_deref().unwrap_or(cloud.manager)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_selects_its_cloud_unless_the_operator_names_addresses() {
        let blank = Overrides::read(|_| Some(String::new()));
        let own = Overrides::read(|name| Some(format!("https://{name}.example/")));
        for (region, authority, manager) in [
            ("westeurope", "microsoftonline.com", "azure.com"),
            ("ChinaEast2", "chinacloudapi.cn", "chinacloudapi.cn"),
            ("usgovtexas", "microsoftonline.us", "usgovcloudapi.net"),
            ("usdodeast", "microsoftonline.us", "usgovcloudapi.net"),
        ] {
            let cloud = Cloud::of_region(region);
            assert_eq!(blank.authority(cloud), format!("https://login.{authority}"));
            assert_eq!(
                blank.manager(cloud),
                format!("https://management.{manager}")
            );
            assert_eq!(own.authority(cloud), "https://AZURE_AUTHORITY_HOST.example");
        }
    }
}
