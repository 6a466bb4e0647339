//! Everything that stops a command, with its exit code and the next step.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use gputest_metadata::choice::ChoiceError;
use gputest_metadata::config::ConfigError;
use gputest_metadata::filter::TermError;
use gputest_metadata::protocol;

/// The exit codes. Scripts rely on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Usage = 2,
    NothingRan = 4,
    LockDiffers = 10,
    NoDevice = 11,
    Incomplete = 12,
    CaseFailed = 100,
    BuildFailed = 101,
    Interrupted = 130,
}

/// What stops a command. Its `Display` gives the cause, and [`Error::help`] the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    File {
        action: &'static str,
        path: PathBuf,
        cause: io::Error,
    },
    #[error("cannot {action}: {cause}")]
    System {
        action: &'static str,
        cause: io::Error,
    },

    #[error("cargo-nextest is not installed")]
    NextestMissing,
    #[error("cargo-nextest {found} is too old: {needed} or later is needed")]
    NextestTooOld { found: String, needed: String },
    #[error("cargo-nextest could not {action}:\n{output}")]
    NextestFailed {
        action: &'static str,
        output: String,
    },
    #[error("cannot read the JSON that cargo-nextest wrote: {0}")]
    NextestJson(serde_json::Error),

    #[error("cannot read the cargo workspace: {0}")]
    Workspace(String),
    #[error("no package matches `{spec}`")]
    NoPackage { spec: String, members: Vec<String> },
    #[error("found no GPU test suite in {place}")]
    NoSuite { place: String },
    #[error(
        "the test target `{target}` holds GPU tests (one is at {location}), but it is not a suite, so none of them would run"
    )]
    NotASuite {
        target: String,
        manifest: PathBuf,
        location: String,
    },
    #[error("cargo did not build {suite}, although its features are on")]
    NotBuilt { suite: String },
    #[error("the build failed")]
    Build { diagnosis: Option<String> },
    #[error(
        "{suite} speaks protocol {found}, and this cargo-gputest speaks {}",
        protocol::VERSION
    )]
    Protocol { suite: String, found: u32 },
    #[error("cannot list the cases of {suite}: {cause}")]
    Declaration { suite: String, cause: String },
    #[error("cannot use the archive {}: {cause}", path.display())]
    Archive { path: PathBuf, cause: String },
    #[error("these packages are on different majors of wgpu, and an archive holds only one")]
    ArchiveOfSeveralMajors {
        packages_by_major: Vec<(u64, Vec<String>)>,
    },

    #[error("the archive {} holds no ordinary tests", .0.display())]
    NoOrdinaryTests(PathBuf),

    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("in gputest.toml, `{term}` under {table} matches no case")]
    UnmatchedConfigTerm {
        table: String,
        term: String,
        hints: Vec<String>,
    },
    #[error("{}:{line}: {problem}", path.display())]
    LockBroken {
        path: PathBuf,
        line: usize,
        problem: String,
    },
    #[error("{} has format {found}, and this cargo-gputest reads formats up to {known}", path.display())]
    NewerFormat {
        path: PathBuf,
        found: u32,
        known: u32,
    },
    #[error("gputest.lock differs from the code:\n  {}", lines.join("\n  "))]
    LockDiffers { lines: Vec<String> },
    #[error("there is no gputest.lock")]
    LockMissing,
    #[error("{}:{line}: not a results file: {problem}", path.display())]
    ResultsBroken {
        path: PathBuf,
        line: usize,
        problem: String,
    },
    #[error("{} ends before its first line does: its run was killed as it began", .0.display())]
    ResultsUnbegun(PathBuf),
    #[error("{} is both read and written", .0.display())]
    OutputIsInput(PathBuf),
    #[error("{} and {} both name {}", flags[0], flags[1], path.display())]
    OutputTwice {
        flags: [&'static str; 2],
        path: PathBuf,
    },
    #[error("cannot write {}: it is a results file, so give {flag} another name", path.display())]
    ReportOverResults { flag: &'static str, path: PathBuf },
    #[error("the two files have no class of device in common, so nothing can be compared")]
    NothingToCompare { old: Vec<String>, new: Vec<String> },
    #[error("there is no last run to take failures from")]
    NoLastRun,
    #[error("{0} has no failure to run again")]
    NoFailures(String),
    #[error("the entries cannot be appended, because gputest.toml would become invalid: {0}")]
    CannotAppend(ConfigError),
    #[error("the baseline {} has no timing for any of these cases on these devices", .0.display())]
    BaselineUnrelated(PathBuf),
    #[error("no case that ran has timed work")]
    NothingTimed,
    #[error("no case was sanitized")]
    NothingSanitized,
    #[error("no line of any shader was seen to run")]
    NothingCovered,
    #[error("{} is not from a run with --coverage", .0.display())]
    NoCoverage(PathBuf),
    #[error("every selected case is skipped, so there is nothing to start from")]
    NothingToSearch,
    #[error("no name beyond the declared cases was judged")]
    NothingVaried,
    #[error("the time ran out before the case had ended once")]
    BudgetTooShort,
    #[error("`{term}` selects {cases}, and only one can be shrunk")]
    ShrinkOfSeveral { term: String, cases: String },
    #[error("{suite} was built with a gputest-runtime that is too old for {feature}")]
    SuiteTooOld {
        suite: String,
        feature: &'static str,
    },
    #[error("the range in `{term}` {problem}")]
    Range { term: String, problem: &'static str },

    #[error(transparent)]
    Term(#[from] TermError),
    #[error("in {}, {cause}", file.display())]
    TermInFile { file: PathBuf, cause: TermError },
    #[error("the file of terms {} {problem}", path.display())]
    TermFile {
        path: PathBuf,
        problem: &'static str,
    },
    #[error("`{0}` holds no term")]
    NoTerm(String),
    #[error("there is no category `{name}`")]
    UnknownCategory { name: String, known: Vec<String> },
    #[error("{0}")]
    UnmatchedTerms(UnmatchedTerms),
    #[error("the suites declare no case")]
    NoCases,
    #[error("no case is left after {}", narrowed_by.join(" and "))]
    EmptySelection {
        narrowed_by: Vec<&'static str>,
        /// The opt-in categories of the cases that would otherwise be left.
        opt_in: Vec<String>,
    },
    #[error("none of the selected cases can run on these devices")]
    NoCaseForDevices {
        /// Which cases the flags have left out, and how to have them.
        left_out: Option<String>,
    },
    #[error("no exact filterset can be printed: {0}")]
    NoFilterset(&'static str),

    #[error("{cause}")]
    NoDevice {
        cause: ChoiceError,
        found: Vec<String>,
    },
    #[error("lavapipe cannot run at subgroup width {width}: {cause}")]
    NoWidth { width: u32, cause: String },

    #[error("this workspace has several packages")]
    SeveralPackages,
    #[error("{package} already has a test called `{target}`, so nothing was changed")]
    TargetExists {
        package: String,
        target: &'static str,
    },
    #[error(
        "gputest-runtime is not among the package's plain dependencies, so nothing was changed"
    )]
    NoEntryForRuntime,
    #[error(
        "{package} uses wgpu {found}, and gputest-runtime works only with wgpu {supported}, so nothing was changed"
    )]
    UnsupportedWgpu {
        package: String,
        found: String,
        supported: String,
        /// Whether it is newer than all that are supported.
        is_newer: bool,
    },
}

/// The terms of a command line that match no case.
#[derive(Debug)]
pub struct UnmatchedTerms {
    /// The first few of them.
    pub explained: Vec<UnmatchedTerm>,
    /// How many more there are.
    pub others: usize,
}

#[derive(Debug)]
pub struct UnmatchedTerm {
    pub text: String,
    /// Why it matches nothing, and what may have been meant.
    pub hints: Vec<String>,
}

impl fmt::Display for UnmatchedTerms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, term) in self.explained.iter().enumerate() {
            if index > 0 {
                writeln!(f)?;
            }
            write!(f, "`{}` matches no case", term.text)?;
            for hint in &term.hints {
                write!(f, "\n  {hint}")?;
            }
        }
        if self.others > 0 {
            write!(f, "\nand {} more terms match no case", self.others)?;
        }
        Ok(())
    }
}

impl Error {
    /// Makes the function for `map_err` on an operation on `path`.
    pub fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File {
            action,
            path: path.to_owned(),
            cause,
        }
    }

    /// Makes the function for `map_err` on an operation with no path worth naming.
    pub fn system(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::System { action, cause }
    }

    /// The exit code of a command that this error stops.
    pub fn exit(&self) -> Exit {
        // No wildcard arm, here or in `help`, so that a new error cannot go without either.
        match self {
            Self::File { .. }
            | Self::System { .. }
            | Self::NextestMissing
            | Self::NextestTooOld { .. }
            | Self::NextestFailed { .. }
            | Self::NextestJson(_)
            | Self::Workspace(_)
            | Self::NoPackage { .. }
            | Self::NoSuite { .. }
            | Self::NotASuite { .. }
            | Self::NotBuilt { .. }
            | Self::Protocol { .. }
            | Self::Declaration { .. }
            | Self::Archive { .. }
            | Self::ArchiveOfSeveralMajors { .. }
            | Self::Config(_)
            | Self::UnmatchedConfigTerm { .. }
            | Self::LockBroken { .. }
            | Self::ResultsBroken { .. }
            | Self::ResultsUnbegun(_)
            | Self::OutputIsInput(_)
            | Self::OutputTwice { .. }
            | Self::ReportOverResults { .. }
            | Self::NothingToCompare { .. }
            | Self::NoLastRun
            | Self::NoOrdinaryTests(_)
            | Self::CannotAppend(_)
            | Self::BaselineUnrelated(_)
            | Self::NewerFormat { .. }
            | Self::Term(_)
            | Self::TermInFile { .. }
            | Self::TermFile { .. }
            | Self::NoTerm(_)
            | Self::NoCoverage(_)
            | Self::BudgetTooShort
            | Self::ShrinkOfSeveral { .. }
            | Self::SuiteTooOld { .. }
            | Self::Range { .. }
            | Self::UnknownCategory { .. }
            | Self::NoFilterset(_)
            | Self::SeveralPackages
            | Self::UnsupportedWgpu { .. }
            | Self::NoEntryForRuntime
            | Self::TargetExists { .. } => Exit::Usage,
            Self::UnmatchedTerms(_)
            | Self::NoCases
            | Self::EmptySelection { .. }
            | Self::NoCaseForDevices { .. }
            | Self::NoFailures(_)
            | Self::NothingTimed
            | Self::NothingCovered
            | Self::NothingToSearch
            | Self::NothingVaried
            | Self::NothingSanitized => Exit::NothingRan,
            Self::LockDiffers { .. } | Self::LockMissing => Exit::LockDiffers,
            Self::NoDevice { .. } | Self::NoWidth { .. } => Exit::NoDevice,
            Self::Build { .. } => Exit::BuildFailed,
        }
    }

    /// What to do next, a line at a time.
    pub fn help(&self) -> Vec<String> {
        let line = match self {
            // These quote the system, nextest or a suite, which know more of the cause than we do.
            Self::System { .. } | Self::NextestFailed { .. } | Self::Declaration { .. } => {
                return Vec::new();
            }
            Self::Build { diagnosis } => return diagnosis.iter().cloned().collect(),
            Self::UnmatchedConfigTerm { hints, .. } => {
                let mut lines = hints.clone();
                lines.push("correct the term, in its exact letter case, or remove it".into());
                return lines;
            }
            Self::ArchiveOfSeveralMajors { packages_by_major } => {
                let mut lines = Vec::new();
                for (major, packages) in packages_by_major {
                    let flags = packages.join(" -p ");
                    lines.push(format!(
                        "write one archive for wgpu {major}, with `-p {flags}`"
                    ));
                }
                return lines;
            }
            Self::NoDevice { cause, found } => {
                let mut lines = found.clone();
                lines.push(cause.help().into());
                return lines;
            }

            Self::NoPackage { members, .. } => &format!("the packages are {}", members.join(", ")),
            Self::NotASuite {
                target, manifest, ..
            } => &format!(
                "end its root file with `gputest_runtime::main!();`, and in {} give it a [[test]] table with \
                 `name = \"{target}\"` and `harness = false`",
                manifest.display()
            ),
            Self::NothingToCompare { old, new } => &format!(
                "the old file has [{}], and the new file has [{}]",
                old.join("; "),
                new.join("; ")
            ),
            Self::UnknownCategory { known, .. } => {
                &format!("the categories are {}", known.join(", "))
            }
            Self::EmptySelection { opt_in, .. } if !opt_in.is_empty() => &format!(
                "the cases that match are opt-in: pass --category {}, or --all",
                opt_in.join(",")
            ),
            Self::NoCaseForDevices { left_out } => left_out.as_deref().unwrap_or(
                "a host case runs only on `host`, and any other only on an adapter: check the labels on the terms",
            ),

            Self::File { cause, .. } | Self::Config(ConfigError::Read { cause, .. }) => {
                file_help(cause)
            }
            Self::NextestJson(_) => {
                "upgrade cargo-gputest, since this cargo-nextest may be newer than it"
            }
            Self::NextestMissing | Self::NextestTooOld { .. } => {
                "run `cargo install cargo-nextest --locked`, or see https://nexte.st for ready-made binaries"
            }
            Self::Workspace(_) => {
                "run this inside a cargo workspace, or pass --manifest-path or --archive-file"
            }
            Self::NoSuite { .. } => {
                "`cargo gputest init` adds one: a [[test]] target with `harness = false` that calls \
                 `gputest_runtime::main!()`. In a workspace, try --workspace"
            }
            Self::NotBuilt { .. } => {
                "this happens to a suite with `test = false` when another package has a test of the same \
                 name whose features are off: rename one of the two, or choose a package with -p"
            }
            Self::Protocol { .. } => "use the same release of cargo-gputest and gputest-runtime",
            Self::Archive { .. } => {
                "make it with `cargo gputest archive --archive-file FILE.tar.zst`"
            }
            Self::Config(_) => "correct the file; docs/configuration.md lists its keys",
            Self::LockBroken { .. } => {
                "`cargo gputest lock --workspace` writes the file anew from the code"
            }
            Self::ResultsBroken { .. } | Self::ResultsUnbegun(_) => {
                "give a file that `--results` wrote"
            }
            Self::OutputIsInput(_) => {
                "write to another path, outside the glob that names the inputs"
            }
            Self::OutputTwice { .. } => "give the two flags different files",
            Self::ReportOverResults { .. } => "write the flag with a name of its own, and then the files to merge",
            Self::NoLastRun => {
                "give a results file, as in `--failed results.jsonl`; a run from an archive is not remembered"
            }
            Self::NoOrdinaryTests(_) => "make it with `cargo gputest archive --ordinary-tests`",
            Self::NoFailures(_) => "leave out --failed to run the selected cases",
            Self::CannotAppend(_) => "leave out --write, and add the entries by hand",
            Self::BaselineUnrelated(_) => {
                "write one on the same model of device, with `cargo gputest perf --results FILE`"
            }
            Self::NothingSanitized => "the sanitizer sees the kernels that `gpu.kernel` makes",
            Self::NothingCovered => "coverage is of the WGSL that compute passes dispatch",
            Self::NoCoverage(_) => "give --coverage to every shard, beside --results",
            Self::NothingToSearch => "`cargo gputest support` shows what each device can run",
            Self::NothingVaried => {
                "raise --budget, or select fewer tests; `domain(n = 1..=4096)` in an attribute says what a key may be"
            }
            Self::BudgetTooShort => "raise --budget",
            Self::ShrinkOfSeveral { .. } => "give a whole name, as a failure's `rerun:` line has it",
            Self::SuiteTooOld { .. } => {
                "give gputest-runtime the version of cargo-gputest in Cargo.toml, and make any archive anew"
            }
            Self::Range { .. } => "write `60..70`, which leaves 70 out, or `60..=70`",
            Self::NothingTimed => "put a test's dispatches in `gpu.timed(Work::flops(n), || ..)`",
            Self::NewerFormat { .. } => "upgrade cargo-gputest",
            Self::LockDiffers { .. } | Self::LockMissing => {
                "if the code is right, run `cargo gputest lock` with the same features, and commit the file"
            }
            Self::Term(_) | Self::TermInFile { .. } => {
                "a term is FAMILY or FAMILY(key=value,...), in quotes so that the shell keeps it whole"
            }
            Self::TermFile { .. } => {
                "it should be text, with terms on its lines and `#` before comments"
            }
            Self::NoTerm(_) => "name some cases, or leave the flag out to select them all",
            Self::NoCases => {
                "add a `#[gputest]` function to a suite, or turn on the features that its tests need"
            }
            Self::UnmatchedTerms(_) => {
                "`cargo gputest list` prints every name; with --adhoc, a term that gives every key need not be among them"
            }
            Self::EmptySelection { .. } => {
                "drop one of the flags; `cargo gputest list` takes the same ones"
            }
            Self::NoFilterset(_) => "`cargo gputest run` has no such limit",
            Self::NoWidth { .. } => {
                "widths 4, 8 and 16 need lavapipe, Mesa's Vulkan driver for the CPU: `cargo gputest devices` lists it as vulkan-sw0 once it is installed"
            }
            Self::SeveralPackages => "say which one gets the test, with -p NAME",
            Self::UnsupportedWgpu { is_newer: true, .. } => {
                "upgrade cargo-gputest, or test the WGSL from a new crate that does not depend on this one"
            }
            Self::UnsupportedWgpu { .. } => {
                "move the crate to one of those, or test its WGSL from a new crate that does not depend on it"
            }
            Self::NoEntryForRuntime => "add gputest-kernels yourself, from the same source as the runtime",
            Self::TargetExists { .. } => "run `cargo gputest`, or rename that test first",
        };
        vec![line.to_owned()]
    }
}

fn file_help(cause: &io::Error) -> &'static str {
    match cause.kind() {
        // Windows PowerShell's `>` writes UTF-16.
        io::ErrorKind::InvalidData => {
            "save the file as UTF-8; in PowerShell, write it with `| Out-File -Encoding utf8`, not `>`"
        }
        io::ErrorKind::StorageFull => "make room on that disk",
        _ => "check the path and its permissions",
    }
}
