//! The `lanesmith` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    lanesmith::cli::main(std::env::args_os().collect()).into()
}
