//! The command that repeats one case as it ran.

use std::collections::BTreeSet;

use gputest_metadata::filter;
use gputest_metadata::record::Record;

use crate::args::RunArgs;
use crate::catalog::Case;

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
            if let Some(typed) =
                std::env::args().next().filter(|_| std::env::var_os("CARGO").is_none())
            {
                program = quote(&typed);
            }
        }
        flags.extend(args.isolate.then(|| "--isolate".to_owned()));
        if let Some(timeout) = args.timeout {
            flags.extend(["--timeout".to_owned(), timeout.as_secs_f64().to_string()]);
        }
        let program = std::env::var(PROGRAM_VARIABLE).unwrap_or(program);
        Self {
            start: flags.iter().fold(program, |command, flag| command + " " + &quote(flag)),
            adhoc,
        }
    }

    pub fn command(&self, case: Case<'_>, record: &Record) -> String {
        let adhoc = if self.adhoc.contains(case.name) { " --adhoc" } else { "" };
        let term = quote(&filter::exact_term(case.name, case.signature));
        format!("{} -b {} --seed {}{adhoc} -o {term}", self.start, record.device, record.seed)
    }
}

/// Only a NUL cannot be quoted, and no argument holds one.
fn quote(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into)
}
