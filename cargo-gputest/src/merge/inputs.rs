//! What the headers alone say: which files belong to one run, and the header of the merged file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gputest_metadata::config::MergeRules;

use super::agreement;
use super::devices::{self, Required};
use super::source::Source;
use crate::error::Error;
use crate::results::{self, Header, Problem, Reader};

/// The files of a merge, before any record has been read.
pub struct Inputs {
    /// The files that have a header, in order of their start.
    pub sources: Vec<Source>,
    /// The header of the merged file, without its counts of cases.
    pub header: Header,
    pub problems: Vec<Problem>,
    /// The error of each file that ends before its header does, and so names no shard.
    pub without_header: Vec<Error>,
    /// The entries of `[merge] require` that some device meets.
    pub required: Vec<Required>,
}

impl Inputs {
    pub fn read(paths: &[PathBuf], rules: MergeRules, strict: bool) -> Result<Self, Error> {
        let mut sources = Vec::new();
        let mut without_header = Vec::new();
        let mut seen = BTreeSet::new();
        for path in paths {
            // A file that is named twice must not pass for two tries.
            let canonical = path.canonicalize().map_err(Error::file("read", path))?;
            if !seen.insert(canonical) {
                continue;
            }
            match Reader::open(path) {
                Ok(reader) => sources.push(Source {
                    path: path.clone(),
                    header: reader.header,
                    agrees: true,
                    merged_names: Vec::new(),
                }),
                Err(error @ Error::ResultsUnbegun(_)) => without_header.push(error),
                Err(error) => return Err(error),
            }
        }
        // The sort is stable, so the command line orders the files that started together.
        sources.sort_by_key(|source| source.header.started_ms);

        let mut problems = agreement::check(&mut sources);
        let mut header = merged_header(&sources, paths, rules, strict);
        header.devices = devices::relabel(&mut sources, &header.merge);
        header.choose_format();
        problems.extend(devices::check_fallbacks(&sources));
        let required = devices::find_required(&sources, &header, &mut problems);
        Ok(Self {
            sources,
            header,
            problems,
            without_header,
            required,
        })
    }
}

/// Makes the merged file's header, with no devices yet, from the latest one that belongs to the run.
fn merged_header(sources: &[Source], paths: &[PathBuf], rules: MergeRules, strict: bool) -> Header {
    let mut header = match sources.iter().rfind(|source| source.agrees) {
        Some(latest) => latest.header.clone(),
        None => Header::default(),
    };
    header.devices = Vec::new();
    header.shard = None;
    header.planned = BTreeMap::new();
    header.fell_back = sources.iter().any(|source| source.header.fell_back);
    header.require_hardware = sources.iter().any(|source| source.header.require_hardware);
    header.merged_from = paths
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    if !rules.is_empty() {
        header.merge = rules;
    }

    let strict = strict || sources.iter().any(|source| source.header.is_strict());
    // The command that is printed for a failure needs the flag, or it would pass.
    if strict && !header.is_strict() {
        header.flags.push("--strict".to_owned());
    }
    header.strict = strict;

    // Every shard finds the same warnings about the workspace.
    let distinct: BTreeSet<_> = sources
        .iter()
        .flat_map(|source| &source.header.warnings)
        .collect();
    header.warnings = distinct.into_iter().cloned().collect();
    results::bound_warnings(&mut header.warnings);
    header
}
