//! Everything that stops a command, with its exit code and the next step.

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
    #[error("cargo-nextest could not {action}:\n{said}")]
    NextestRefused { action: &'static str, said: String },

    #[error("cannot read the cargo workspace: {0}")]
    Workspace(String),
    #[error("no package matches `{spec}`")]
    NoPackage { spec: String, members: Vec<String> },
    #[error("found no GPU test suite in {place}")]
    NoSuite { place: String },
    #[error(
        "the test target `{target}` holds GPU tests, as at {location}, but would run none of them"
    )]
    NotASuite {
        target: String,
        manifest: PathBuf,
        location: String,
    },
    #[error("cargo did not build {suite}, although its features are on")]
    NotBuilt { suite: String },
    #[error("the build failed")]
    Build { other_wgpu: Option<String> },
    #[error(
        "{suite} speaks protocol {found}, and this cargo-gputest speaks {}",
        protocol::VERSION
    )]
    Protocol { suite: String, found: u32 },
    #[error("cannot list the cases of {suite}: {cause}")]
    Declaration { suite: String, cause: String },
    #[error("cannot use the archive {}: {cause}", path.display())]
    Archive { path: PathBuf, cause: String },

    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("in gputest.toml, `{term}` under {table} matches no case")]
    DeadConfigTerm {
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
    #[error("gputest.lock differs from the code:\n{0}")]
    LockDiffers(String),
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
    #[error("--results and --junit both name {}", .0.display())]
    OutputTwice(PathBuf),
    #[error("no class of device in one file has a counterpart in the other")]
    NothingToCompare { old: Vec<String>, new: Vec<String> },
    #[error("there is no last run to take failures from")]
    NoLastRun,
    #[error("{0} has no failure to run again")]
    NoFailures(String),
    #[error("the entries cannot be appended, for then {0}")]
    CannotAppend(ConfigError),
    #[error("the baseline {} has no timing for any of these cases on these devices", .0.display())]
    BaselineUnrelated(PathBuf),
    #[error("no case that ran has timed work")]
    NothingTimed,
    #[error("no case was sanitized")]
    NothingSanitized,

    #[error("{}{cause}", file.as_ref().map(|file| format!("in {}, ", file.display())).unwrap_or_default())]
    Term {
        file: Option<PathBuf>,
        cause: TermError,
    },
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
    DeadTerms(String),
    #[error("no case is left after {narrowed_by}")]
    EmptySelection {
        narrowed_by: String,
        opt_in: Vec<String>,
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

    #[error("{problem}")]
    Init { problem: String, next: &'static str },
}

impl Error {
    /// For `map_err`, on an operation on `path`.
    pub fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File {
            action,
            path: path.to_owned(),
            cause,
        }
    }

    /// For `map_err`, on an operation with no path worth naming.
    pub fn system(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::System { action, cause }
    }

    pub fn exit(&self) -> Exit {
        match self {
            Self::File { .. }
            | Self::System { .. }
            | Self::NextestMissing
            | Self::NextestTooOld { .. }
            | Self::NextestRefused { .. }
            | Self::Workspace(_)
            | Self::NoPackage { .. }
            | Self::NoSuite { .. }
            | Self::NotASuite { .. }
            | Self::NotBuilt { .. }
            | Self::Protocol { .. }
            | Self::Declaration { .. }
            | Self::Archive { .. }
            | Self::Config(_)
            | Self::DeadConfigTerm { .. }
            | Self::LockBroken { .. }
            | Self::ResultsBroken { .. }
            | Self::ResultsUnbegun(_)
            | Self::OutputIsInput(_)
            | Self::OutputTwice(_)
            | Self::NothingToCompare { .. }
            | Self::NoLastRun
            | Self::CannotAppend(_)
            | Self::BaselineUnrelated(_)
            | Self::NewerFormat { .. }
            | Self::Term { .. }
            | Self::TermFile { .. }
            | Self::NoTerm(_)
            | Self::UnknownCategory { .. }
            | Self::NoFilterset(_)
            | Self::Init { .. } => Exit::Usage,
            Self::DeadTerms(_)
            | Self::EmptySelection { .. }
            | Self::NoFailures(_)
            | Self::NothingTimed
            | Self::NothingSanitized => Exit::NothingRan,
            Self::LockDiffers(_) | Self::LockMissing => Exit::LockDiffers,
            Self::NoDevice { .. } | Self::NoWidth { .. } => Exit::NoDevice,
            Self::Build { .. } => Exit::BuildFailed,
        }
    }

    /// What to do next, a line at a time.
    pub fn help(&self) -> Vec<String> {
        let line = match self {
            Self::System { .. } | Self::NextestRefused { .. } | Self::Declaration { .. } => {
                return Vec::new();
            }
            Self::Build { other_wgpu } => return other_wgpu.iter().cloned().collect(),
            Self::DeadConfigTerm { hints, .. } => {
                return [
                    &hints[..],
                    &["correct the term, in its exact letter case, or remove it".into()],
                ]
                .concat();
            }
            Self::NoDevice { cause, found } => {
                return [&found[..], &[cause.help().into()]].concat();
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
                "the old has [{}], and the new [{}]",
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

            Self::File { cause, .. } | Self::Config(ConfigError::Read { cause, .. }) => {
                match cause.kind() {
                    io::ErrorKind::InvalidData => {
                        "save the file as UTF-8; in PowerShell, write it with `| Out-File -Encoding utf8`, not `>`"
                    }
                    io::ErrorKind::StorageFull => "make room on that disk",
                    _ => "check the path and its permissions",
                }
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
                "another package has a test of the same name whose features are off, and then cargo \
                 builds no target with `test = false`: rename one of the two, or choose a package with -p"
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
            Self::OutputTwice(_) => "give each a file of its own",
            Self::NoLastRun => {
                "give a results file, as in `--failed results.jsonl`; a run from an archive is not remembered"
            }
            Self::NoFailures(_) => "leave out --failed to run the selected cases",
            Self::CannotAppend(_) => "leave out --write, and add the entries by hand",
            Self::BaselineUnrelated(_) => {
                "write one on the same model of device, with `cargo gputest perf --results FILE`"
            }
            Self::NothingSanitized => "the sanitizer sees the kernels that `gpu.kernel` makes",
            Self::NothingTimed => "put a test's dispatches in `gpu.timed(Work::flops(n), || ..)`",
            Self::NewerFormat { .. } => "upgrade cargo-gputest",
            Self::LockDiffers(_) | Self::LockMissing => {
                "if the code is right, run `cargo gputest lock` with the same features, and commit the file"
            }
            Self::Term { .. } => {
                "a term is FAMILY or FAMILY(key=value,...), in quotes so that the shell keeps it whole"
            }
            Self::TermFile { .. } => {
                "it should be text, with terms on its lines and `#` before comments"
            }
            Self::NoTerm(_) => "name some cases, or leave the flag out to select them all",
            Self::DeadTerms(_) => {
                "`cargo gputest list` prints every name; --adhoc runs a complete name that is not among them"
            }
            Self::EmptySelection { .. } => {
                "drop one of the flags; `cargo gputest list` takes the same ones"
            }
            Self::NoFilterset(_) => "`cargo gputest run` has no such limit",
            Self::NoWidth { .. } => {
                "widths 4, 8 and 16 need lavapipe, Mesa's Vulkan driver for the CPU: `cargo gputest devices` lists it as vulkan-sw0 once it is installed"
            }
            Self::Init { next, .. } => next,
        };
        vec![line.to_owned()]
    }
}
