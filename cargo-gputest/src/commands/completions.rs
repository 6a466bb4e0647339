//! `cargo gputest completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::args::Cli;
use crate::error::{Error, Exit};
use crate::terminal;

pub fn completions(shell: Shell) -> Result<Exit, Error> {
    let mut script = Vec::new();
    // For the executable's own name, since a script for `cargo` would displace cargo's.
    clap_complete::generate(shell, &mut Cli::command(), "cargo-gputest", &mut script);
    // clap_complete 4.6 spells the hyphen in two ways for bash, which then completes no subcommand.
    let script =
        String::from_utf8_lossy(&script).replace("cargo__subcmd__gputest", "cargo__gputest");
    terminal::print_lines(script.lines())?;
    Ok(Exit::Success)
}
