//! The `process_*` series of Prometheus' Go client. CPU time and memory are for Linux only.

use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::gauge::ConstGauge;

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
        #[cfg(target_os = "linux")]
        if let Ok(stat) = procfs::process::Process::myself().and_then(|process| process.stat()) {
            use prometheus_client::metrics::counter::ConstCounter;
            #[expect(clippy::cast_precision_loss, reason = "ticks stay far below 2^53")]
            let seconds = (stat.utime + stat.stime) as f64 / procfs::ticks_per_second() as f64;
            let cpu = ConstCounter::new(seconds);
            write("process_cpu_seconds", "User and system CPU time.", &cpu)?;
            let memory = ConstGauge::new(stat.rss * procfs::page_size());
            write("process_resident_memory_bytes", "Resident memory.", &memory)?;
        }
        let start = ConstGauge::new(self.started);
        write(
            "process_start_time_seconds",
            "Unix time of the start.",
            &start,
        )
    }
}
