//! What passes between `cargo gputest` and a suite's binary during a run.
//!
//! A suite may come from an archive or from another release of the runtime, so a marker in the
//! binary says which [`VERSION`] of these messages, and of [`crate::query`], it speaks.

pub mod unrun;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::device::Device;
use crate::record::Record;
use crate::shader_map::Reached;

/// Changes whenever an older reader would misread a message.
pub const VERSION: u32 = 1;

/// The bytes that mark a binary as a suite. [`VERSION`] and a `;` follow them.
pub const MARKER_PREFIX: &str = "\u{7f}gputest suite, protocol ";

/// Follows that `;` in a suite that answers [`Query::Survey`](crate::query::Query::Survey).
pub const SURVEY_MARK: &str = "survey;";

/// Follows [`SURVEY_MARK`] in a suite that serves [trials](crate::trial), measures coverage and can keep
/// the output of a pass.
pub const TRIALS_MARK: &str = "trials;";

/// The bytes that a binary holds if a host test is linked into it. They only tell whether the search
/// for adapters can begin before the cases are known.
pub const HOST_MARK: &str = "\u{7f}gputest host test;";

/// A test that fails, which a suite has under plain cargo and nextest when it has no device.
pub const NO_DEVICE_TEST: &str = "no_usable_gpu";

/// A regex for the name of each `#[test]` that a `#[gputest]` makes among a crate's unit tests.
pub const UNIT_TEST_PATTERN: &str = "__gputest(_[0-9]+_[0-9]+)?$";

/// Names the [`RunDir`] to the suites that nextest starts.
pub const RUN_DIR_VARIABLE: &str = "GPUTEST_RUN_DIR";

/// The variable that names the directory in which a suite saves the text of a shader for a report.
pub const SHADER_DIR_VARIABLE: &str = "GPUTEST_SHADER_DIR";

/// The longest path of a directory in which run directories are made. A socket's whole path must fit
/// in about 100 bytes.
const LONGEST_PARENT_PATH: usize = 40;

/// What holds for every case of a run.
///
/// A suite refuses a field that it does not know, here or in `config`, rather than pass without
/// doing what it asks. So that older suites go on working, a new field is not serialized while it
/// has its default, nor ever if only the subcommand reads it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The adapters that the run uses. The host is not among them, since older suites know of none.
    pub devices: Vec<Device>,
    /// The workspace's `gputest.toml`.
    pub config: Config,
    /// The seed of the first repetition. Each further one adds 1.
    pub seed: u64,
    /// Whether every case gets a process and a device of its own.
    pub isolate: bool,
    /// Where cases save their buffers.
    pub save_buffers: Option<PathBuf>,
    /// Whether the cases that pass are then timed.
    pub perf: bool,
    /// Whether that is done with the host's clock, even where a device has its own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub host_clock: bool,
    /// Whether shaders are instrumented to find out-of-bounds accesses and races.
    pub sanitize: bool,
    /// Whether shaders are instrumented to tell which of their lines run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub coverage: bool,
    /// Whether the cases are trials of `fuzz` or `shrink`, whose loops are bounded.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub trials: bool,
    /// Whether the record of a pass has the case's output too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keeps_output: bool,
    /// Whether requests may bring [edits](crate::trial::Edit) of shaders.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub watch: bool,
}

/// One line of the journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    /// The end of one attempt at one case.
    Attempt {
        /// How it went.
        record: Box<Record>,
        /// Whether nextest will run the case again.
        will_retry: bool,
    },
    /// A long case's name, and how far it says it has got.
    Progress(String),
    /// Under `--coverage`, what one case has run.
    Reached(Reached),
}

/// The private directory through which a run's processes meet.
#[derive(Clone, Debug)]
pub struct RunDir(pub PathBuf);

impl RunDir {
    /// The [`Settings`], as JSON.
    pub fn settings(&self) -> PathBuf {
        self.0.join("settings.json")
    }

    /// What a suite prints when nextest lists it.
    pub fn listing(&self, suite: &str) -> PathBuf {
        self.file_for(suite, "list")
    }

    /// The [`ShaderMap`](crate::shader_map::ShaderMap) with this key, as JSON.
    pub fn shader_map(&self, key: &str) -> PathBuf {
        self.file_for(key, "shader")
    }

    /// The [`Entry`]s so far, as JSON Lines.
    pub fn journal(&self) -> PathBuf {
        self.0.join("journal.jsonl")
    }

    /// The lines that the suites' processes have [traced](crate::trace), for the subcommand to show.
    pub fn traces(&self) -> PathBuf {
        self.0.join("traces.log")
    }

    /// The socket of the supervisor for `key`. A connection that closes without a request makes
    /// the supervisor exit.
    pub fn socket(&self, key: &str) -> PathBuf {
        self.file_for(key, "sock")
    }

    fn file_for(&self, key: &str, extension: &str) -> PathBuf {
        // A hash is short, and has no character that a file's name cannot have.
        let hash = xxhash_rust::xxh3::xxh3_64(key.as_bytes());
        self.0.join(format!("{hash:016x}.{extension}"))
    }

    /// Whether a file in the directory is a supervisor's socket.
    pub fn is_socket(path: &Path) -> bool {
        path.extension()
            .is_some_and(|extension| extension == "sock")
    }

    /// Where run directories are made.
    pub fn parent() -> PathBuf {
        let temp = std::env::temp_dir();
        // A relative path would mean another place in each package's directory.
        let fits = temp.is_absolute() && temp.as_os_str().len() <= LONGEST_PARENT_PATH;
        if fits || cfg!(not(unix)) {
            temp
        } else {
            PathBuf::from("/tmp")
        }
    }
}
