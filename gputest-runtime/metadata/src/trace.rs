//! Traces of what the subcommand, the supervisors and the workers do, for those who debug them.

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Switches tracing on. Its value is a filter, such as `debug` or `gputest_runtime=trace`.
pub const VARIABLE: &str = "GPUTEST_LOG";

/// Prints this process's traces from now on, if [`VARIABLE`] asks for that.
pub fn start() {
    let Ok(filter) = std::env::var(VARIABLE) else {
        return;
    };
    let Ok(targets) = filter.parse::<Targets>() else {
        return;
    };
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(lines)
        .with(targets)
        .try_init()
        .ok();
}
