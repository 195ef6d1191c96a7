//! The benchmark runs to its end. Its times are not looked at.

use clap::{Args, Command, FromArgMatches};
use sandbox::Bench;

use crate::harness::BINARY;

#[test]
fn the_writes_of_a_first_pass_can_be_replayed() {
    let arguments = ["--shoots=5", "--scenarios=replay", "--controller", BINARY];
    let command = Bench::augment_args(Command::new("bench").no_binary_name(true));
    let bench = Bench::from_arg_matches(&command.get_matches_from(arguments)).unwrap();
    let report = bench.run().unwrap();
    assert!(report.contains("Replay: client CPU"), "{report}");
}
