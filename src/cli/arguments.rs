//! Lets kubectl's connection flags stand before the command, as they may with kubectl.

use std::ffi::OsString;

const MOVABLE: [&str; 4] = ["--kubeconfig", "--context", "--namespace", "-n"];

/// Moves those flags behind the command, which is the one that knows them.
pub(super) fn reordered(arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut rest = arguments.into_iter().peekable();
    let mut front: Vec<OsString> = rest.next().into_iter().collect();
    let mut moved = Vec::new();
    while let Some(argument) = rest.next() {
        let text = argument.to_string_lossy().into_owned();
        let (flag, attached) = text
            .split_once('=')
            .map_or((&*text, false), |(flag, _)| (flag, true));
        let movable = MOVABLE.contains(&flag);
        let value = rest.next_if(|_| !attached && (movable || flag == "--provider-dir"));
        let target = if movable { &mut moved } else { &mut front };
        target.push(argument);
        target.extend(value);
        if !flag.starts_with('-') {
            break;
        }
    }
    // A command's own subcommand has to stay next to it.
    front.extend(rest.next_if(|next| next == "access"));
    front.into_iter().chain(moved).chain(rest).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn connection_flags_move_behind_the_command() {
        for (typed, meant) in [
            ("gw status -n a", "gw status -n a"),
            (
                "gw -n a --context=b machines list",
                "gw machines -n a --context=b list",
            ),
            (
                "gw --provider-dir p --kubeconfig k run",
                "gw --provider-dir p run --kubeconfig k",
            ),
            (
                "gw --kubeconfig k check access",
                "gw check access --kubeconfig k",
            ),
            ("gw --help", "gw --help"),
            ("gw", "gw"),
        ] {
            let arguments = super::reordered(typed.split(' ').map(Into::into));
            assert_eq!(arguments, meant.split(' ').collect::<Vec<_>>());
        }
    }
}
