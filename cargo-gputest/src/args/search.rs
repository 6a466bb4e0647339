//! The commands that run names which no test declares.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::{DeviceArgs, RunArgs, SelectArgs, SourceArgs, TermArgs, values};

#[derive(Debug, Args)]
pub struct FuzzArgs {
    #[command(flatten)]
    pub terms: TermArgs,
    /// Put NaN, infinities and subnormals into random data too
    #[arg(long, help_heading = "Searching")]
    pub special_values: bool,
    /// The seed of the search, but not of any case's data: a number, or `random`
    #[arg(long, value_name = "N|random", default_value = "random", value_parser = values::seed, help_heading = "Searching")]
    pub seed: u64,
    /// Cases at a time [default: the number of cores, up to 8]
    #[arg(short, long, value_name = "N", help_heading = "Searching")]
    pub jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub search: SearchArgs,
    #[command(flatten)]
    pub select: SelectArgs,

    /// Write a JSON line for each finding, and for each declared case that ran
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub results: Option<PathBuf>,
    /// Write the same as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub junit: Option<PathBuf>,
    /// Say what was tried for every test
    #[arg(short, long, help_heading = "Output")]
    pub verbose: bool,
}

#[derive(Debug, Args)]
pub struct ShrinkArgs {
    /// The whole name of a case that fails. It need not be declared
    pub name: String,
    /// The seed of random data with which it fails
    #[arg(
        long,
        value_name = "N",
        default_value = "0",
        help_heading = "Searching"
    )]
    pub seed: u64,
    #[command(flatten)]
    pub search: SearchArgs,
}

/// What `fuzz` and `shrink` share.
#[derive(Clone, Debug, Args)]
pub struct SearchArgs {
    /// How long to search, once the suites are built
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = values::timeout, help_heading = "Searching")]
    pub budget: Duration,
    /// Fail cases whose kernels go out of bounds, race, or read what nothing has written
    #[arg(long, help_heading = "Searching")]
    pub sanitize: bool,
    #[command(flatten)]
    pub devices: DeviceArgs,
    #[command(flatten)]
    pub source: SourceArgs,
}

impl SearchArgs {
    /// The flags of a run of what the search finds, with this seed.
    pub fn as_run(&self, select: SelectArgs, seed: u64) -> RunArgs {
        RunArgs {
            select,
            failed: None,
            devices: self.devices.clone(),
            seed,
            repeat: NonZeroU32::MIN,
            jobs: None,
            timeout: None,
            isolate: false,
            sanitize: self.sanitize,
            strict: false,
            watch: false,
            results: None,
            junit: None,
            coverage: None,
            save_buffers: None,
            verbose: false,
            host_clock: false,
            perf_words: Vec::new(),
            source: self.source.clone(),
            nextest: Vec::new(),
        }
    }
}
