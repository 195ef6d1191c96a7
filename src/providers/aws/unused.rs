//! The fields of a pool that have no effect on AWS.

use super::config::{DataVolume, WorkerConfig};
use crate::api::Pool;
use crate::delegate::{ConfigFindings, Error, unmatched_data_volumes};

pub(super) fn fields(pool: &Pool, config: &WorkerConfig) -> Vec<Error> {
    let names = config.data_volumes.iter().map(|volume| &*volume.name);
    let mut found = ConfigFindings(unmatched_data_volumes(pool, names));
    for (index, volume) in config.data_volumes.iter().enumerate() {
        let same = |other: &DataVolume| other.name == volume.name;
        if config.data_volumes.iter().take(index).any(same) {
            let why = "an earlier entry has the same name";
            found.no_effect(format!("dataVolumes[{index}]"), why);
        }
    }
    if (config.iam_instance_profile.iter()).any(|p| p.name.is_some() && p.arn.is_some()) {
        found.no_effect("iamInstanceProfile.arn", "name is set too");
    }
    match (config.cpu_options.as_ref()).map(|cpu| (cpu.core_count, cpu.threads_per_core)) {
        Some((Some(_), None)) => {
            found.no_effect("cpuOptions.coreCount", "threadsPerCore is not set");
        }
        Some((None, Some(_))) => {
            found.no_effect("cpuOptions.threadsPerCore", "coreCount is not set");
        }
        _ => {}
    }
    for (index, interface) in config.network_interfaces.iter().enumerate() {
        if interface.network_card_index.is_some() && interface.network_card_index_range.is_some() {
            let field = format!("networkInterfaces[{index}].networkCardIndex");
            found.no_effect(field, "networkCardIndexRange is set too");
        }
    }
    found.0
}
