//! The `process_*` series of Prometheus' Go client, where there is a `/proc`.

use std::{fmt, fs};

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;

/// Linux reports CPU time in these, whatever the kernel's own tick.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Debug)]
pub(super) struct Process {
    started: i64,
}

impl Process {
    pub(super) fn new() -> Self {
        Self {
            started: jiff::Timestamp::now().as_second(),
        }
    }
}

impl Collector for Process {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let mut write = |name, help, metric: &dyn EncodeMetric| {
            metric.encode(encoder.encode_descriptor(name, help, None, metric.metric_type())?)
        };
        let read = |file| fs::read_to_string(file).unwrap_or_default();
        write(
            "process_start_time_seconds",
            "Unix time of the start.",
            &ConstGauge::new(self.started),
        )?;
        if let Some(seconds) = cpu_seconds(&read("/proc/self/stat")) {
            write(
                "process_cpu_seconds",
                "User and system CPU time.",
                &ConstCounter::new(seconds),
            )?;
        }
        if let Some(bytes) = resident_bytes(&read("/proc/self/status")) {
            write(
                "process_resident_memory_bytes",
                "Resident memory.",
                &ConstGauge::new(bytes),
            )?;
        }
        Ok(())
    }
}

/// Fields 14 and 15. The second is the program's name in parentheses, and may hold anything.
fn cpu_seconds(stat: &str) -> Option<f64> {
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace().skip(11);
    let mut ticks = || fields.next()?.parse::<f64>().ok();
    Some((ticks()? + ticks()?) / TICKS_PER_SECOND)
}

fn resident_bytes(status: &str) -> Option<i64> {
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))?;
    line.split_whitespace()
        .next()?
        .parse::<i64>()
        .ok()?
        .checked_mul(1024)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proc_files_are_read() {
        let stat = "7 (a) b) S 1 7 7 0 -1 4194304 90 0 0 0 150 25 3 4 20 0 1 0 5";
        assert_eq!(cpu_seconds(stat), Some(1.75));
        assert_eq!(
            resident_bytes("VmHWM:\t 9 kB\nVmRSS:\t  2 kB\n"),
            Some(2048)
        );
        assert_eq!((cpu_seconds(""), resident_bytes("")), (None, None));
    }
}
