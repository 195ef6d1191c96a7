//! Spreading a pool over its zones.

use super::{Error, HashExtras, Input, PoolHash, join};
use crate::api::{IntOrString, Labels, Pool};

/// What is particular to one MachineDeployment of a pool. The rest is taken from the pool.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Deployment {
    /// The MachineDeployment's name. Changing it replaces all its machines.
    pub name: String,
    /// The name of its class and of that class's Secret.
    pub class_name: String,
    /// Its zone.
    pub zone: String,
    /// The fewest machines.
    pub minimum: i32,
    /// The most machines.
    pub maximum: i32,
    /// How many machines may be added during an update.
    pub max_surge: IntOrString,
    /// How many machines may be missing during an update.
    pub max_unavailable: IntOrString,
    /// Labels for its nodes, which win over the pool's.
    pub node_labels: Labels,
    /// This zone's share of the pool's `autoPreserveFailedMachineMax`.
    pub(crate) preserve_failed: i32,
    pub(crate) hash: PoolHash,
}

impl Input {
    /// One deployment for each of `zones`, which are usually the pool's, with Gardener's names
    /// and its shares of the minimum, the maximum and the update limits.
    pub fn spread(
        &self,
        pool: &Pool,
        zones: &[String],
        hash: &PoolHash,
    ) -> Result<Vec<Deployment>, Error> {
        let count = i32::try_from(zones.len()).ok().filter(|count| *count > 0);
        let count = count.ok_or_else(|| {
            Error::field("zones", "is empty")
                .cure("list at least one zone, or remove the pool to delete its machines")
        });
        let (count, surge, unavailable) = join((
            count,
            Limit::parse("maxSurge", &pool.max_surge),
            Limit::parse("maxUnavailable", &pool.max_unavailable),
        ))?;
        let settings = pool.machine_controller_manager.as_ref();
        let preserve = settings.and_then(|s| s.auto_preserve_failed_machine_max);
        let deployments = (0..count).zip(zones).map(|(index, zone)| {
            let name = format!("{}-{}-z{}", self.technical_id(), pool.name, index + 1);
            Deployment {
                class_name: format!("{name}-{hash}"),
                name,
                zone: zone.clone(),
                minimum: share(pool.minimum, index, count),
                maximum: share(pool.maximum, index, count),
                max_surge: surge.share(pool.maximum, index, count),
                max_unavailable: unavailable.share(pool.minimum, index, count),
                node_labels: Labels::new(),

                preserve_failed: share(preserve.unwrap_or(0), index, count),
                hash: hash.clone(),
            }
        });
        Ok(deployments.collect())
    }

    /// The usual deployments of a cloud: the pool's hash with these `extras`, spread over its zones.
    /// Nodes get their zone in each of the `zone_labels`.
    pub fn zonal_deployments(
        &self,
        pool: &Pool,
        extras: HashExtras,
        zone_labels: &[&str],
    ) -> Result<Vec<Deployment>, Error> {
        let mut deployments = self.spread(pool, &pool.zones, &self.pool_hash(pool, extras)?)?;
        for deployment in &mut deployments {
            let label = |key: &&str| (key.to_string(), deployment.zone.clone());
            deployment.node_labels = zone_labels.iter().map(label).collect();
        }
        Ok(deployments)
    }

    /// Like [`spread`](Self::spread), with a hash that belongs to no class. The result serves only
    /// to ask a provider what else is wrong with an invalid pool.
    pub(crate) fn placeholder_deployments(
        &self,
        pool: &Pool,
        zones: &[String],
    ) -> Result<Vec<Deployment>, Error> {
        self.spread(pool, zones, &PoolHash::placeholder())
    }
}

/// Returns one zone's share of `total`. The first zones take the remainder:
/// 11 over three zones is 4, 4 and 3.
fn share(total: i32, index: i32, zones: i32) -> i32 {
    total / zones + i32::from(index < total % zones)
}

/// A `maxSurge` or `maxUnavailable`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    Machines(i32),
    Percent(i32),
}

impl Limit {
    pub(crate) fn parse(field: &str, value: &IntOrString) -> Result<Self, Error> {
        let (limit, shown) = match value {
            IntOrString::Int(machines) => (Some(Self::Machines(*machines)), machines.to_string()),
            IntOrString::String(text) => {
                let percent = text
                    .strip_suffix('%')
                    .and_then(|number| number.parse().ok());
                (percent.map(Self::Percent), format!("{text:?}"))
            }
        };
        match limit {
            Some(limit @ (Self::Machines(0..) | Self::Percent(0..))) => Ok(limit),
            _ => Err(Error::field(field, format!("{shown} is not allowed")).cure(
                "write a number without quotes, such as 1, or a percentage, such as \"25%\"",
            )),
        }
    }

    /// The machines that this allows out of `replicas`. MCM rounds a surge up, and the other down.
    pub(crate) fn of(self, replicas: i32, round_up: bool) -> i32 {
        match self {
            Self::Machines(machines) => machines,
            Self::Percent(percent) => {
                let hundredths = i64::from(percent) * i64::from(replicas);
                i32::try_from((hundredths + if round_up { 99 } else { 0 }) / 100)
                    .unwrap_or(i32::MAX)
            }
        }
    }

    /// The same for a limit of a live deployment. One that is unset or malformed allows none.
    pub(crate) fn resolve(limit: Option<&IntOrString>, replicas: i32, round_up: bool) -> i32 {
        let limit = limit.and_then(|limit| Self::parse("", limit).ok());
        limit.map_or(0, |limit| limit.of(replicas, round_up))
    }

    /// Returns one zone's share of this limit.
    ///
    /// A percentage is weighted by the zone's part of `total`: 25% of 11 machines over three zones
    /// is 28% in the zones of 4 and 21% in the zone of 3.
    fn share(self, total: i32, index: i32, zones: i32) -> IntOrString {
        match self {
            Self::Machines(machines) => IntOrString::Int(share(machines, index, zones)),
            Self::Percent(percent) if total % zones == 0 => {
                IntOrString::String(format!("{percent}%"))
            }
            Self::Percent(percent) => {
                // Gardener's order of operations; another would round differently.
                let ratio = 100.0 / (f64::from(total) / f64::from(zones))
                    * f64::from(share(total, index, zones));
                IntOrString::String(format!("{}%", (ratio * f64::from(percent) / 100.0).ceil()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_add_up_and_differ_by_one_at_most() {
        for (total, zones) in (0..40).flat_map(|total| (1..7).map(move |zones| (total, zones))) {
            let shares: Vec<i32> = (0..zones).map(|index| share(total, index, zones)).collect();
            assert_eq!(shares.iter().sum::<i32>(), total);
            assert!(
                shares.is_sorted_by(|a, b| a >= b) && shares[0] - shares[shares.len() - 1] <= 1
            );
        }
    }

    #[test]
    fn percentages_are_weighted() {
        for (percent, total, expected) in [
            (25, 11, ["28%", "28%", "21%"]),
            (25, 12, ["25%", "25%", "25%"]),
            (50, 1, ["150%", "0%", "0%"]),
            (10, 0, ["10%", "10%", "10%"]),
        ] {
            let shares = [0, 1, 2].map(|index| Limit::Percent(percent).share(total, index, 3));
            assert_eq!(
                shares,
                expected.map(|text| IntOrString::String(text.into()))
            );
        }
    }

    #[test]
    fn refuses_limits_that_are_neither_number_nor_percentage() {
        for text in ["abc", "1", "", "%", "-5%", "1.5%", "é"] {
            assert!(
                Limit::parse("maxSurge", &IntOrString::String(text.into())).is_err(),
                "{text}"
            );
        }
        assert!(Limit::parse("maxSurge", &IntOrString::Int(-1)).is_err());
    }
}
