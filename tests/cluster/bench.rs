//! The benchmark runs to its end. Its times are not looked at.

use clap::{Args, Command, FromArgMatches};
use sandbox::Bench;

use crate::harness::BINARY;

#[test]
fn the_requests_of_both_passes_can_be_replayed() {
    let arguments = [
        "--shoots=5",
        "--scenarios=replay,full-replay",
        "--controller",
        BINARY,
    ];
    let command = Bench::augment_args(Command::new("bench").no_binary_name(true));
    let bench = Bench::from_arg_matches(&command.get_matches_from(arguments)).unwrap();
    let report = bench.run().unwrap();
    for replay in [
        "Replay",
        "the first pass",
        "the no-change pass",
        "its writes",
    ] {
        assert!(
            report.contains(&format!("{replay}: client CPU")),
            "{report}"
        );
    }
}
