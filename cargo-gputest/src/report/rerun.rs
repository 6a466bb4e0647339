//! The command that repeats one case as it ran.

use std::collections::BTreeSet;
use std::env;

use gputest_metadata::filter;
use gputest_metadata::label::Label;
use gputest_metadata::record::Record;

use crate::args::{CargoArgs, RunArgs};
use crate::catalog::{Case, package_of};
use crate::results::Header;
use crate::select;

/// Lets a wrapper, such as an xtask, have its own name printed.
const PROGRAM_VARIABLE: &str = "GPUTEST_COMMAND";

const USUAL_PROGRAM: &str = "cargo gputest";

/// Makes the commands that repeat the cases of this run, on this machine.
pub struct Rerun {
    /// The program, and the flags that are the same for every case.
    start: String,
    adhoc: BTreeSet<String>,
}

impl Rerun {
    /// `adhoc` holds the names that are not in the catalog.
    pub fn new(args: &RunArgs, adhoc: BTreeSet<String>) -> Self {
        let mut flags = args.perf_words.clone();
        flags.extend(args.source.cargo.flags("--profile"));
        if let Some(file) = &args.source.archive_file {
            flags.push("--archive-file".to_owned());
            flags.push(file.display().to_string());
        }
        flags.extend(running_flags(args));
        Self {
            start: command_line(program_here(args), &flags),
            adhoc,
        }
    }

    pub fn command(&self, case: Case<'_>, record: &Record) -> String {
        let term = filter::exact_term(case.name, case.signature);
        self.for_term(&term, self.adhoc.contains(case.name), record)
    }

    /// The command for a case that the catalog lacks.
    pub fn adhoc_command(&self, record: &Record) -> String {
        self.for_term(&select::term_for(&record.name), true, record)
    }

    fn for_term(&self, term: &str, is_adhoc: bool, record: &Record) -> String {
        let mut command = format!("{} -b {} --seed {}", self.start, record.device, record.seed);
        if is_adhoc {
            command += " --adhoc";
        }
        format!("{command} -o {}", quote(term))
    }
}

/// How to start the subcommand on this machine.
fn program_here(args: &RunArgs) -> String {
    if let Ok(wrapper) = env::var(PROGRAM_VARIABLE) {
        return wrapper;
    }
    // The runner of an archive may have no cargo, which sets this variable for its subcommands.
    if args.source.archive_file.is_some()
        && env::var_os("CARGO").is_none()
        && let Some(typed) = env::args().next()
    {
        return quote(&typed);
    }
    USUAL_PROGRAM.to_owned()
}

/// The flags for a results file: those that change what a case does, and mean the same on any
/// machine.
pub fn portable_flags(args: &RunArgs) -> Vec<String> {
    let cargo = &args.source.cargo;
    // The other flags of cargo name paths, packages and profiles, which need not hold elsewhere.
    let only_features = CargoArgs {
        features: cargo.features.clone(),
        all_features: cargo.all_features,
        no_default_features: cargo.no_default_features,
        ..CargoArgs::default()
    };
    let mut flags = only_features.flags("--profile");
    flags.extend(running_flags(args));
    flags
}

/// The flags that change what a case does once it is built.
fn running_flags(args: &RunArgs) -> Vec<String> {
    let mut flags = Vec::new();
    if args.isolate {
        flags.push("--isolate".to_owned());
    }
    if args.sanitize {
        flags.push("--sanitize".to_owned());
    }
    if args.strict {
        flags.push("--strict".to_owned());
    }
    if let Some(timeout) = args.timeout {
        flags.push("--timeout".to_owned());
        flags.push(timeout.as_secs_f64().to_string());
    }
    flags
}

/// The command for a record of a results file, in a checkout on any machine.
pub fn anywhere(header: &Header, record: &Record) -> String {
    let mut words: Vec<String> = Vec::new();
    let is_release = header.profile.as_deref() == Some("release");
    if header.perf {
        words.push("perf".to_owned());
        // A profile of the user's own need not exist in another checkout.
        if header.profile.as_deref() == Some("debug") {
            words.extend(["--profile".to_owned(), "test".to_owned()]);
        }
        // Without one the command would pass, and the results do not say where it was.
        if header.baseline {
            words.extend(["--baseline".to_owned(), "YOUR-BASELINE.jsonl".to_owned()]);
        }
    } else if is_release {
        words.push("--release".to_owned());
    }
    words.extend(["-p".to_owned(), package_of(&record.suite).to_owned()]);
    words.extend_from_slice(&header.flags);
    if let Ok(label) = record.device.parse() {
        words.extend(["-b".to_owned(), portable_device(label)]);
    }
    words.extend(["--seed".to_owned(), record.seed.to_string()]);
    if header.selection.adhoc {
        words.push("--adhoc".to_owned());
    }
    words.extend(["-o".to_owned(), select::term_for(&record.name)]);
    let program = env::var(PROGRAM_VARIABLE).unwrap_or_else(|_| USUAL_PROGRAM.to_owned());
    command_line(program, &words)
}

/// The value for `-b` that comes nearest to `label` on another machine.
fn portable_device(label: Label) -> String {
    if label.software {
        // Only its label chooses software where there is a GPU.
        Label { index: 0, ..label }.to_string()
    } else {
        // The label of a GPU means nothing on another machine.
        label.backend.to_string()
    }
}

/// Joins `arguments` to a `program` that is already as a shell needs it.
fn command_line(program: String, arguments: &[String]) -> String {
    let mut line = program;
    for argument in arguments {
        line.push(' ');
        line += &quote(argument);
    }
    line
}

fn quote(word: &str) -> String {
    // Only a NUL cannot be quoted, and no argument holds one.
    let word = word.replace('\0', "");
    shlex::try_quote(&word).unwrap_or_default().into_owned()
}
