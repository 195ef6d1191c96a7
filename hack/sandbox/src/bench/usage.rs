//! What Linux says of a process and of the machine.

use crate::{Error, Process, Result};

/// `/proc` counts CPU time in these, whatever the kernel's own tick is.
const TICKS_A_SECOND: f64 = 100.0;

fn read(path: &str) -> Result<String> {
    std::fs::read_to_string(path).map_err(Error::io(format!("read {path}, which needs Linux")))
}

/// The seconds that a process has run so far, in user and in kernel mode.
pub(super) fn cpu(id: u32) -> Result<f64> {
    cpu_in(&format!("/proc/{id}/stat"))
}

/// The same for the calling thread.
pub(super) fn own_thread_cpu() -> Result<f64> {
    cpu_in("/proc/thread-self/stat")
}

fn cpu_in(path: &str) -> Result<f64> {
    ticks(&read(path)?)
        .map(|ticks| ticks / TICKS_A_SECOND)
        .ok_or_else(|| Error::invalid(format!("{path} shows no CPU time")))
}

fn ticks(stat: &str) -> Option<f64> {
    // The program's name comes before, in brackets, and may contain anything.
    let mut times = stat.rsplit_once(')')?.1.split_whitespace().skip(11);
    Some(times.next()?.parse::<f64>().ok()? + times.next()?.parse::<f64>().ok()?)
}

/// The most resident memory so far, in MiB.
pub(super) fn peak(process: &Process) -> Result<f64> {
    memory(process, "VmHWM")
}

/// The resident memory, in MiB.
pub(super) fn resident(process: &Process) -> Result<f64> {
    memory(process, "VmRSS")
}

fn memory(process: &Process, key: &str) -> Result<f64> {
    mebibytes(&read(&format!("/proc/{}/status", process.id()))?, key)
        .ok_or_else(|| Error::invalid(format!("the controller has ended:\n{}", process.log_tail())))
}

fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    Some(fields.find(|(name, _)| name.trim() == key)?.1.trim())
}

fn mebibytes(text: &str, key: &str) -> Option<f64> {
    let kibibytes: f64 = field(text, key)?.strip_suffix(" kB")?.parse().ok()?;
    Some(kibibytes / 1024.0)
}

/// The hardware, in words.
pub(super) fn machine() -> String {
    let (cpus, memory) = (read("/proc/cpuinfo"), read("/proc/meminfo"));
    format!(
        "{} cores of {}, {:.0} GiB",
        std::thread::available_parallelism().map_or(1, usize::from),
        field(&cpus.unwrap_or_default(), "model name").unwrap_or(std::env::consts::ARCH),
        mebibytes(&memory.unwrap_or_default(), "MemTotal").unwrap_or_default() / 1024.0,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_proc_writes() {
        let stat = "7 (a) b) S 1 7 7 0 -1 4194304 90 0 0 0 120 35 8 9 20 0 3 0";
        assert_eq!(ticks(stat), Some(155.0));
        let status = "Name:\tx\nVmHWM:\t   30720 kB\nVmRSS:\t    1024 kB\n";
        assert_eq!(mebibytes(status, "VmHWM"), Some(30.0));
        assert_eq!(mebibytes("State:\tZ (zombie)\n", "VmHWM"), None);
    }
}
