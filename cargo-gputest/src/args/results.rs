//! The commands that read results files.

use std::path::PathBuf;

use clap::Args;

use super::{CargoArgs, Format, values};

#[derive(Debug, Args)]
pub struct MergeArgs {
    /// What each shard's --results wrote
    #[arg(value_name = "FILES", required = true)]
    pub files: Vec<PathBuf>,
    /// Write the merged results
    #[arg(long, value_name = "FILE")]
    pub results: Option<PathBuf>,
    /// Write them as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write the sum of the shards' --coverage, as LCOV
    #[arg(long, value_name = "FILE")]
    pub coverage: Option<PathBuf>,
    /// Fail on every warning, as a strict run would have
    #[arg(long)]
    pub strict: bool,
}

#[derive(Debug, Args)]
pub struct DiffArgs {
    /// The results to compare against
    pub old: PathBuf,
    /// The results to judge
    pub new: PathBuf,
    /// How to print
    #[arg(long, default_value = "text")]
    pub format: Format,
}

#[derive(Debug, Args)]
pub struct ReportArgs {
    /// What `run`, `perf`, `fuzz` or `merge` wrote with --results
    pub file: PathBuf,
    /// The page to write
    #[arg(long, value_name = "FILE")]
    pub html: PathBuf,
}

#[derive(Debug, Args)]
pub struct ExpectArgs {
    /// What `run` or `merge` wrote with --results
    pub file: PathBuf,
    /// Why these results are expected, for each entry
    #[arg(long, value_name = "TEXT", value_parser = values::reason)]
    pub reason: Option<String>,
    /// Add the entries to the end of gputest.toml, rather than print them
    #[arg(long, requires = "reason")]
    pub write: bool,
    #[command(flatten)]
    pub cargo: CargoArgs,
}
