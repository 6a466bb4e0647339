//! The command line.

mod groups;
mod results;
mod search;
mod usage_error;
mod values;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ColorChoice, CommandFactory, Parser, Subcommand, ValueEnum};

pub use groups::{CargoArgs, DeviceArgs, SelectArgs, SourceArgs, TermArgs};
pub use results::{DiffArgs, ExpectArgs, MergeArgs, ReportArgs};
pub use search::{FuzzArgs, ShrinkArgs};
pub use usage_error::UsageError;

const EXAMPLES: &str = "\
Examples:
  cargo gputest init                                add a first test to this crate
  cargo gputest                                     run every case on every usable GPU
  cargo gputest --ops ADD,ROPE                      run two families
  cargo gputest -o 'MUL_MAT(type_a=f16,k=2*)'       run the cases with these values
  cargo gputest -o 'relu(n=1000003)' --adhoc        run a shape that no test declares
  cargo gputest --category smoke --partition hash:1/2 --results shard1.jsonl
  cargo gputest merge shard*.jsonl --junit junit.xml
  cargo gputest --failed                            run the last failures again
  cargo gputest --watch -o relu                     run again after each edit
  cargo gputest fuzz relu --budget 20               seek failures that no case declares
  cargo gputest list --category smoke
  cargo gputest perf -o MUL_MAT --baseline old.jsonl
  cargo nextest run -E \"$(cargo gputest filterset --ops ADD,ROPE)\"

Exit codes:
  0 as expected    2 bad arguments or files    4 nothing to run    10 lockfile differs
  11 no device     12 results incomplete       100 a case failed   101 build failed
  130 interrupted";

/// Run parameterized GPU kernel tests on wgpu, through cargo-nextest
#[derive(Debug, Parser)]
#[command(name = "cargo-gputest", bin_name = "cargo gputest", version, after_help = EXAMPLES)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", env = "CARGO_TERM_COLOR")]
    #[arg(default_value = "auto", hide_env = true)]
    pub color: ColorChoice,
    #[command(flatten)]
    pub run: RunArgs,
}

impl Cli {
    /// Parses this process's arguments. Exits if they ask for help or the version.
    pub fn from_process_args() -> Result<Self, Box<UsageError>> {
        let mut args: Vec<_> = std::env::args_os().collect();
        // cargo passes the subcommand's name, and a runner without cargo need not.
        if args.get(1).is_some_and(|first| first == "gputest") {
            args.remove(1);
        }
        match Self::try_parse_from(&args) {
            Ok(cli) => Ok(cli),
            // clap returns the help and the version as errors that belong on stdout.
            Err(error) if !error.use_stderr() => error.exit(),
            Err(error) => Err(Box::new(UsageError::new(
                error,
                &Self::command(),
                &args[1..],
            ))),
        }
    }
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run the selected cases (the default)
    #[command(after_help = EXAMPLES)]
    Run {
        #[command(flatten)]
        terms: TermArgs,
        #[command(flatten)]
        run: RunArgs,
    },
    /// Check, then time, the selected cases, in a release build
    Perf(PerfArgs),
    /// Seek failures at other sizes, on other data and in other orders of workgroups
    Fuzz(FuzzArgs),
    /// Print the smallest name that fails as this one does
    Shrink(ShrinkArgs),
    /// Print the names of the cases that `run` would select, without a GPU
    List(ListArgs),
    /// Print a nextest filterset for the selected cases
    Filterset(FiltersetArgs),
    /// Write gputest.lock, or check it against the code
    Lock(LockArgs),
    /// List the adapters, and say why one is unusable
    Devices(DevicesArgs),
    /// Show which cases each device would run or skip, and why
    Support(SupportArgs),
    /// Check the whole set-up
    Doctor(SourceArgs),
    /// Add a working first test to a crate
    Init(InitArgs),
    /// Pack the suites for a runner with no Rust toolchain and no checkout
    Archive(ArchiveArgs),
    /// Run the ordinary tests that `archive --ordinary-tests` has packed
    Ordinary(OrdinaryArgs),
    /// Account for every case across shards and devices, and give one verdict
    Merge(MergeArgs),
    /// Show regressions, fixes, and new and vanished cases between two results files
    Diff(DiffArgs),
    /// Write one self-contained HTML page from a results file
    Report(ReportArgs),
    /// Propose expectations for the failures in a results file
    Expect(ExpectArgs),
    /// Print a script that completes `cargo-gputest` in a shell
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

#[derive(Clone, Debug, Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub select: SelectArgs,
    /// Run only the last run's failures, or those in this results file, with their seeds
    #[arg(long, value_name = "FILE", help_heading = "Selecting cases")]
    #[arg(conflicts_with_all = ["seed", "repeat"])]
    pub failed: Option<Option<PathBuf>>,
    #[command(flatten)]
    pub devices: DeviceArgs,

    /// The seed of random data: a number, or `random`
    #[arg(long, value_name = "N|random", default_value = "0", value_parser = values::seed, help_heading = "Running")]
    pub seed: u64,
    /// Run every case N times, each time with the next seed
    #[arg(long, value_name = "N", default_value = "1", help_heading = "Running")]
    pub repeat: NonZeroU32,
    /// Cases at a time on each physical device [default: the number of cores, up to 16]
    #[arg(short, long, value_name = "N", help_heading = "Running")]
    pub jobs: Option<NonZeroUsize>,
    /// Stop a case after this long [default: 120, and no limit for opt-in cases]
    #[arg(long, value_name = "SECONDS", value_parser = values::timeout, help_heading = "Running")]
    pub timeout: Option<Duration>,
    /// Give every case a process and a device of its own
    #[arg(long, help_heading = "Running")]
    pub isolate: bool,
    /// Fail cases whose kernels go out of bounds, race, or read what nothing has written
    #[arg(long, help_heading = "Running")]
    pub sanitize: bool,
    /// Fail on every warning, and under --sanitize on a dispatch that was not sanitized
    #[arg(long, help_heading = "Running")]
    pub strict: bool,
    /// Run again whenever a source file changes, failures first
    #[arg(long, help_heading = "Running")]
    #[arg(conflicts_with_all = ["archive_file", "coverage", "failed", "nextest", "repeat"])]
    pub watch: bool,

    /// Write a JSON line for each case as it ends
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub results: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub junit: Option<PathBuf>,
    /// Write which lines and branches of shaders have run, as LCOV
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub coverage: Option<PathBuf>,
    /// Save every case's inputs, expected and found values as .npy files
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    pub save_buffers: Option<PathBuf>,
    /// Print every case with its output, and every failure in full
    #[arg(short, long, help_heading = "Output")]
    pub verbose: bool,
    /// The flag of that name, which only `perf` has.
    #[arg(skip)]
    pub host_clock: bool,
    /// Under `perf`, that word and the flags which only it has, for the command that repeats a case.
    #[arg(skip)]
    pub perf_words: Vec<String>,

    #[command(flatten)]
    pub source: SourceArgs,
    /// Passed to `cargo nextest run`
    #[arg(last = true, value_name = "NEXTEST_ARGS")]
    pub nextest: Vec<String>,
}

#[derive(Debug, Args)]
// `perf` takes the flags of `run`, but these would spoil a timing.
#[command(mut_arg("jobs", |jobs| jobs.hide(true).default_value("1").value_parser(values::perf_jobs)))]
#[command(mut_arg("sanitize", |sanitize| sanitize.hide(true).value_parser(values::perf_sanitize)))]
#[command(mut_arg("coverage", |coverage| coverage.hide(true).value_parser(values::perf_coverage)))]
#[command(mut_arg("watch", |watch| watch.hide(true).value_parser(values::perf_watch)))]
#[command(mut_arg("strict", |strict| strict.help("Fail on every warning")))]
pub struct PerfArgs {
    #[command(flatten)]
    pub terms: TermArgs,
    /// How to print the timings
    #[arg(long, default_value = "text")]
    pub format: TableFormat,
    /// Fail if a case is slower than in this file, which `perf --results` wrote
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// How much slower it may be, beyond the spread of both timings
    #[arg(long, value_name = "PERCENT", default_value = "5", value_parser = values::percentage, requires = "baseline")]
    pub threshold: f64,
    /// Only warn of a timing that is too noisy to judge, as on a shared runner
    #[arg(long, requires = "baseline")]
    pub allow_noisy: bool,
    /// Time with the host's clock even on a device that has its own, to compare with a host case
    #[arg(long)]
    pub host_clock: bool,
    #[command(flatten)]
    pub run: RunArgs,
}

impl PerfArgs {
    /// The subcommand, with the flags that decide whether a timing passes.
    pub fn words(&self) -> Vec<String> {
        let mut words = vec!["perf".to_owned()];
        if let Some(baseline) = &self.baseline {
            words.extend(["--baseline".to_owned(), baseline.display().to_string()]);
            // It is held as a share, of which a hundred times may not be the number that was typed.
            let percent = (self.threshold * 100.0) as f32;
            words.extend(["--threshold".to_owned(), percent.to_string()]);
        }
        if self.allow_noisy {
            words.push("--allow-noisy".to_owned());
        }
        if self.host_clock {
            words.push("--host-clock".to_owned());
        }
        words
    }
}

#[derive(Debug, Args)]
pub struct ListArgs {
    #[command(flatten)]
    pub terms: TermArgs,
    /// Print the families of the selected cases
    #[arg(long, conflicts_with = "categories")]
    pub families: bool,
    /// Print the categories of the selected cases, opt-in ones included
    #[arg(long)]
    pub categories: bool,
    /// How to print
    #[arg(long, default_value = "text")]
    pub format: Format,
    #[command(flatten)]
    pub select: SelectArgs,
    #[command(flatten)]
    pub source: SourceArgs,
}

#[derive(Debug, Args)]
pub struct FiltersetArgs {
    #[command(flatten)]
    pub terms: TermArgs,
    #[command(flatten)]
    pub select: SelectArgs,
    #[command(flatten)]
    pub source: SourceArgs,
}

#[derive(Debug, Args)]
pub struct LockArgs {
    /// Write nothing: show what changed, and exit 10 if anything did
    #[arg(long)]
    pub check: bool,
    #[command(flatten)]
    pub cargo: CargoArgs,
}

#[derive(Debug, Args)]
pub struct DevicesArgs {
    /// How to print
    #[arg(long, default_value = "text")]
    pub format: Format,
    #[command(flatten)]
    pub source: SourceArgs,
}

#[derive(Debug, Args)]
pub struct SupportArgs {
    #[command(flatten)]
    pub terms: TermArgs,
    /// How to print
    #[arg(long, default_value = "text")]
    pub format: Format,
    #[command(flatten)]
    pub select: SelectArgs,
    #[command(flatten)]
    pub devices: DeviceArgs,
    #[command(flatten)]
    pub source: SourceArgs,
}

#[derive(Debug, Args)]
pub struct InitArgs {
    /// The package to add the test to
    #[arg(short, long, value_name = "SPEC")]
    pub package: Option<String>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Where gputest-runtime comes from [default: where this program came from]
    #[arg(long, value_name = "DIR|GIT-URL")]
    pub runtime: Option<String>,
    /// Also add gputest-kernels, from where the runtime comes from. If the test exists, add only that
    #[arg(long)]
    pub kernels: bool,
}

#[derive(Debug, Args)]
pub struct ArchiveArgs {
    /// The file to write; its name ends in .tar.zst
    #[arg(long, value_name = "FILE")]
    pub archive_file: PathBuf,
    /// Pack the packages' other tests too, for `cargo gputest ordinary`
    #[arg(long)]
    pub ordinary_tests: bool,
    #[command(flatten)]
    pub cargo: CargoArgs,
}

#[derive(Debug, Args)]
pub struct OrdinaryArgs {
    /// What `archive --ordinary-tests` wrote
    #[arg(long, value_name = "FILE")]
    pub archive_file: PathBuf,
    /// Only these packages
    #[arg(short, long, value_name = "SPEC")]
    pub package: Vec<String>,
    /// Passed to `cargo nextest run`
    #[arg(last = true, value_name = "NEXTEST_ARGS")]
    pub nextest: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum TableFormat {
    Text,
    Csv,
    Json,
}
