//! `completions`: the script with which a shell completes our commands and flags.

use std::io::Write;

use clap_complete::Shell;

use super::Error;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  source <(gardener-worker completions bash)
  gardener-worker completions zsh > \"${fpath[1]}/_gardener-worker\"
  gardener-worker completions fish | source")]
pub(super) struct Args {
    /// The shell
    shell: Shell,
}

pub(super) fn run(
    args: &Args,
    mut command: clap::Command,
    out: &mut dyn Write,
) -> Result<(), Error> {
    // A provider's own program has the same commands under another name.
    let program = std::env::args_os().next().map(std::path::PathBuf::from);
    let program = program
        .as_deref()
        .and_then(|path| path.file_name()?.to_str());
    let name = program.unwrap_or(command.get_name()).to_owned();
    // The generator panics if it cannot write, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, name, &mut script);
    Ok(out.write_all(&script)?)
}
