//! `lanesmith completions`: a script that teaches a shell the command's flags.

use clap::CommandFactory;
use clap_complete::{Generator, Shell};

use super::{Cli, output};
use crate::Result;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanesmith completions bash > ~/.local/share/bash-completion/completions/lanesmith
  lanesmith completions fish > ~/.config/fish/completions/lanesmith.fish
  source <(lanesmith completions zsh)")]
pub struct Args {
    /// The shell to write for
    shell: Shell,
}

pub fn run(args: &Args) -> Result<()> {
    let mut command = Cli::command();
    command.build();
    output::stdout(|out| args.shell.try_generate(&command, out))
}
