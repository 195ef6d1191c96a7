//! EC2's lists, each read to its last page.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::session::Session;
use crate::delegate::cloud::Stop;
use crate::delegate::{Error, LeftoverKind};

/// The most pages to read, in case their tokens lead in a circle.
const MAX_PAGES: usize = 500;

#[derive(Deserialize)]
pub(super) struct Set<T> {
    #[serde(default = "Vec::new")]
    item: Vec<T>,
}

impl<T> Default for Set<T> {
    fn default() -> Self {
        Self { item: Vec::new() }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<T> {
    /// Without it the reply is a proxy's, and must not pass for an empty list.
    #[serde(
        alias = "reservationSet",
        alias = "volumeSet",
        alias = "networkInterfaceSet"
    )]
    #[serde(alias = "subnetSet", alias = "imagesSet", alias = "instanceTypeSet")]
    #[serde(alias = "instanceTypeOfferingSet")]
    set: Set<T>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Tag {
    key: String,
    #[serde(default)]
    value: String,
}

impl Set<Tag> {
    pub(super) fn has_all(&self, keys: &[String]) -> bool {
        (keys.iter()).all(|key| self.item.iter().any(|tag| tag.key == *key))
    }

    pub(super) fn name(&self) -> String {
        let name = self.item.iter().find(|tag| tag.key == "Name");
        name.map_or_else(String::new, |tag| tag.value.clone())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::struct_field_names, reason = "they are EC2's")]
pub(super) struct Instance {
    pub(super) instance_id: String,
    pub(super) instance_type: String,
    pub(super) instance_state: State,
    /// `spot`, or another way to pay than on demand.
    pub(super) instance_lifecycle: Option<String>,
    pub(super) launch_time: Option<Timestamp>,
    #[serde(default)]
    pub(super) tag_set: Set<Tag>,
}

#[derive(Deserialize)]
pub(super) struct State {
    pub(super) name: String,
}

impl Instance {
    pub(super) fn is_running(&self) -> bool {
        matches!(&*self.instance_state.name, "pending" | "running")
    }
}

/// A volume or a network interface.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Part {
    #[serde(alias = "volumeId", alias = "networkInterfaceId")]
    pub(super) id: String,
    #[serde(default)]
    pub(super) tag_set: Set<Tag>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Subnet {
    #[serde(rename = "subnetId")]
    pub(super) id: String,
    pub(super) availability_zone: String,
    pub(super) available_ip_address_count: u32,
    #[serde(default)]
    pub(super) ipv6_native: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Offering {
    pub(super) instance_type: String,
    pub(super) location: String,
}

/// The instances that have not been terminated: those with the `tag`, or all of the region.
pub(super) async fn instances(
    session: &Session<'_>,
    tag: Option<&str>,
) -> Result<Vec<Instance>, Stop> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Reservation {
        instances_set: Set<Instance>,
    }
    let states = ["pending", "running", "stopping", "stopped"];
    let mut filters = vec![("instance-state-name", &states[..])];
    filters.extend(
        tag.as_ref()
            .map(|tag| ("tag-key", std::slice::from_ref(tag))),
    );
    let all: Vec<Reservation> = list(session, "DescribeInstances", &filters, &[]).await?;
    Ok(all.into_iter().flat_map(|r| r.instances_set.item).collect())
}

pub(super) async fn unattached(
    session: &Session<'_>,
    kind: LeftoverKind,
    tag: &str,
) -> Result<Vec<Part>, Stop> {
    let action = match kind {
        LeftoverKind::Disk => "DescribeVolumes",
        LeftoverKind::Interface => "DescribeNetworkInterfaces",
    };
    list(
        session,
        action,
        &[("status", &["available"]), ("tag-key", &[tag])],
        &[],
    )
    .await
}

pub(super) async fn subnets(session: &Session<'_>, ids: &[&str]) -> Result<Vec<Subnet>, Stop> {
    list(session, "DescribeSubnets", &[("subnet-id", ids)], &[]).await
}

pub(super) async fn offerings(
    session: &Session<'_>,
    types: &[&str],
) -> Result<Vec<Offering>, Stop> {
    let by_zone = [("LocationType", "availability-zone")];
    list(
        session,
        "DescribeInstanceTypeOfferings",
        &[("instance-type", types)],
        &by_zone,
    )
    .await
}

/// The vCPUs of those of `types` that the region has.
pub(super) async fn vcpus(
    session: &Session<'_>,
    types: &[&str],
) -> Result<Vec<(String, u32)>, Stop> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Type {
        instance_type: String,
        v_cpu_info: Cpus,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Cpus {
        default_v_cpus: u32,
    }
    let mut all: Vec<Type> = Vec::new();
    // A request takes at most 200 values in its filters.
    for some in types.chunks(100) {
        all.extend(
            list(
                session,
                "DescribeInstanceTypes",
                &[("instance-type", some)],
                &[],
            )
            .await?,
        );
    }
    let entry = |found: Type| (found.instance_type, found.v_cpu_info.default_v_cpus);
    Ok(all.into_iter().map(entry).collect())
}

/// The state of an image. `None` if the account sees no such image.
pub(super) async fn image_state(session: &Session<'_>, id: &str) -> Result<Option<String>, Stop> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Image {
        image_state: String,
    }
    let fields = [("ImageId.1", id)];
    let page = session.ec2::<Page<Image>>("DescribeImages", &fields, Some("InvalidAMIID"));
    let image = page
        .await?
        .and_then(|page| page.set.item.into_iter().next());
    Ok(image.map(|image| image.image_state))
}

async fn list<T: DeserializeOwned>(
    session: &Session<'_>,
    action: &str,
    filters: &[(&str, &[&str])],
    others: &[(&str, &str)],
) -> Result<Vec<T>, Stop> {
    let mut numbered: Vec<(String, &str)> = Vec::new();
    for (n, (name, values)) in (1..).zip(filters) {
        numbered.push((format!("Filter.{n}.Name"), name));
        numbered.extend(
            (1..)
                .zip(*values)
                .map(|(m, v)| (format!("Filter.{n}.Value.{m}"), *v)),
        );
    }
    let (mut all, mut token) = (Vec::new(), None::<String>);
    for _ in 0..MAX_PAGES {
        let mut fields: Vec<(&str, &str)> = numbered.iter().map(|(k, v)| (&**k, *v)).collect();
        // The most that every one of these lists takes.
        fields.extend([("MaxResults", "100")].iter().chain(others));
        fields.extend(token.as_deref().map(|token| ("NextToken", token)));
        let page: Option<Page<T>> = session.ec2(action, &fields, None).await?;
        let (set, next) = page
            .map(|page| (page.set, page.next_token))
            .unwrap_or_default();
        all.extend(set.item);
        token = next.filter(|token| !token.is_empty());
        if token.is_none() {
            return Ok(all);
        }
    }
    Err(Error::new(format!("ec2:{action} has more than {MAX_PAGES} pages")).into())
}
