//! Durations in Go's notation.

use std::time::Duration;

/// Reads `1h30m` or `1.5s` as Go's `time.ParseDuration` does, but nothing negative.
pub(crate) fn parse(text: &str) -> Option<Duration> {
    let parsed: kube::core::Duration = text.parse().ok()?;
    // kube also takes an empty text, and more than Go's 292 years.
    let fits = parsed <= Duration::from_nanos(i64::MAX.unsigned_abs());
    let has_unit = text.ends_with(char::is_alphabetic) || matches!(text, "0" | "+0");
    (fits && has_unit && !parsed.is_negative()).then(|| parsed.into())
}

/// Writes a duration as Go does: ten minutes are `10m0s`. kube would write `600s`, and our
/// objects would then differ from those of a Go extension.
pub(crate) fn format(duration: Duration) -> String {
    let decimal = |nanos: u128, digits: usize, unit: u128| {
        let text = format!("{}.{:0digits$}", nanos / unit, nanos % unit);
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    };
    let nanos = duration.as_nanos();
    let seconds = decimal(nanos % 60_000_000_000, 9, 1_000_000_000);
    let minutes = duration.as_secs() / 60;
    match nanos {
        0 => "0s".into(),
        1..1_000 => format!("{nanos}ns"),
        1_000..1_000_000 => format!("{}µs", decimal(nanos, 3, 1_000)),
        1_000_000..1_000_000_000 => format!("{}ms", decimal(nanos, 6, 1_000_000)),
        _ if minutes == 0 => format!("{seconds}s"),
        _ if minutes < 60 => format!("{minutes}m{seconds}s"),
        _ => format!("{}h{}m{seconds}s", minutes / 60, minutes % 60),
    }
}

/// Cuts a time to whole seconds, which is how Kubernetes stores one.
pub(crate) fn whole_seconds(time: jiff::Timestamp) -> jiff::Timestamp {
    jiff::Timestamp::from_second(time.as_second()).unwrap_or(time)
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_and_writes_as_go() {
        for (given, written) in [
            ("10m", Some("10m0s")),
            ("2h", Some("2h0m0s")),
            ("90s", Some("1m30s")),
            ("1.5h10s", Some("1h30m10s")),
            ("1500ms", Some("1.5s")),
            (".25s", Some("250ms")),
            ("1200ns", Some("1.2µs")),
            ("0", Some("0s")),
            ("", None),
            ("10", None),
            ("1h0", None),
            ("1d", None),
            ("-1s", None),
            ("1..2s", None),
            ("9999999h", None),
        ] {
            assert_eq!(
                super::parse(given).map(super::format).as_deref(),
                written,
                "{given}"
            );
        }
    }
}
