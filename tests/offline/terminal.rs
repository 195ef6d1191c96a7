//! Colour and width of the text output.

use crate::chart_support::output;
use crate::check::command;

fn providers(variables: &[(&str, &str)]) -> String {
    output(command("providers -f manifests/examples/aws.yaml").envs(variables.iter().copied()))
        .unwrap()
}

#[test]
fn a_pipe_gets_colour_only_on_request() {
    for (variables, colour) in [
        (&[("TERM", "xterm")][..], false),
        (&[("CLICOLOR_FORCE", "1")], true),
        (&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "")], true),
        (&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")], false),
        (&[("CLICOLOR_FORCE", "0")], false),
    ] {
        assert_eq!(
            providers(variables).contains('\x1b'),
            colour,
            "{variables:?}"
        );
    }
}

#[test]
fn the_width_is_80_or_that_of_columns_but_at_least_40() {
    let at = |columns| providers(&[("COLUMNS", columns)]);
    assert_eq!(providers(&[]), at("80"));
    assert_eq!(at("x"), at("80"));
    assert_eq!(at("0"), at("40"));
    assert_ne!(at("40"), at("80"));
}
