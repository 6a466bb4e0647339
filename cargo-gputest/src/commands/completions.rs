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
    terminal::print_lines(String::from_utf8_lossy(&script).lines())?;
    Ok(Exit::Success)
}
