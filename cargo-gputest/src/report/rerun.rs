//! The command that repeats one case as it ran.

use std::collections::BTreeSet;

use gputest_metadata::filter;
use gputest_metadata::label::Label;
use gputest_metadata::record::Record;

use crate::args::{CargoArgs, RunArgs};
use crate::catalog::{Case, package_of};
use crate::results::Header;
use crate::select;

/// Lets a wrapper, such as an xtask, have its own name printed.
const PROGRAM_VARIABLE: &str = "GPUTEST_COMMAND";

pub struct Rerun {
    /// The program, and the flags that are the same for every case.
    start: String,
    adhoc: BTreeSet<String>,
}

impl Rerun {
    /// `adhoc` holds the names that are not in the catalog.
    pub fn new(args: &RunArgs, adhoc: BTreeSet<String>) -> Self {
        let mut flags = args.source.cargo.flags("--profile");
        let mut program = "cargo gputest".to_owned();
        if let Some(file) = &args.source.archive_file {
            flags.extend(["--archive-file".to_owned(), file.display().to_string()]);
            if let Some(typed) = std::env::args()
                .next()
                .filter(|_| std::env::var_os("CARGO").is_none())
            {
                program = quote(&typed);
            }
        }
        flags.extend(running_flags(args));
        let program = std::env::var(PROGRAM_VARIABLE).unwrap_or(program);
        Self {
            start: flags
                .iter()
                .fold(program, |command, flag| command + " " + &quote(flag)),
            adhoc,
        }
    }

    pub fn command(&self, case: Case<'_>, record: &Record) -> String {
        let adhoc = if self.adhoc.contains(case.name) {
            " --adhoc"
        } else {
            ""
        };
        let term = quote(&filter::exact_term(case.name, case.signature));
        format!(
            "{} -b {} --seed {}{adhoc} -o {term}",
            self.start, record.device, record.seed
        )
    }
}

/// For a results file: the flags that change what a case does, and mean the same on any machine.
pub fn portable_flags(args: &RunArgs) -> Vec<String> {
    let CargoArgs {
        features,
        all_features,
        no_default_features,
        ..
    } = args.source.cargo.clone();
    let cargo = CargoArgs {
        features,
        all_features,
        no_default_features,
        ..CargoArgs::default()
    };
    [cargo.flags("--profile"), running_flags(args)].concat()
}

fn running_flags(args: &RunArgs) -> Vec<String> {
    let mut flags = Vec::new();
    flags.extend(args.isolate.then(|| "--isolate".to_owned()));
    flags.extend(args.sanitize.then(|| "--sanitize".to_owned()));
    flags.extend(args.strict.then(|| "--strict".to_owned()));
    if let Some(timeout) = args.timeout {
        flags.extend(["--timeout".to_owned(), timeout.as_secs_f64().to_string()]);
    }
    flags
}

/// The command for a record of a results file, in a checkout on any machine.
pub fn anywhere(header: &Header, record: &Record) -> String {
    let mut words = vec!["-p".to_owned(), package_of(&record.suite).to_owned()];
    words.extend(header.flags.iter().cloned());
    // The label of a GPU means nothing on another machine.
    let device = record
        .device
        .parse::<Label>()
        .map(|label| match label.software {
            true => Label { index: 0, ..label }.to_string(),
            false => label.backend.to_string(),
        });
    words.extend(
        device
            .into_iter()
            .flat_map(|device| ["-b".to_owned(), device]),
    );
    words.extend(["--seed".to_owned(), record.seed.to_string()]);
    words.extend(header.selection.adhoc.then(|| "--adhoc".to_owned()));
    words.extend(["-o".to_owned(), select::term_for(&record.name)]);
    let program = std::env::var(PROGRAM_VARIABLE).unwrap_or("cargo gputest".to_owned());
    words
        .iter()
        .fold(program, |command, word| command + " " + &quote(word))
}

/// Only a NUL cannot be quoted, and no argument holds one.
fn quote(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', ""))
        .map(Into::into)
        .unwrap_or_default()
}
