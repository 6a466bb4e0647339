//! Which files belong to one run, of one build.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::source::Source;
use crate::results::{Header, Problem};

/// One thing that files should have in common, with the value that a file has for it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Setting {
    Catalog(String),
    Selection { cases: usize, hash: String },
    HostCases(usize),
    Seeds { first: u64, repeat: u32 },
    Sanitized(bool),
    Perf(bool),
    Config(Option<String>),
    Archive(Option<String>),
    Features(BTreeSet<String>),
}

/// Marks each file that disagrees with most of the others, and says how it does.
pub fn check(sources: &mut [Source]) -> Vec<Problem> {
    let mut problems = mark_minority(sources.iter_mut().collect(), run_settings);

    // Each platform needs a build of its own, so builds are compared only within one.
    let mut platforms: BTreeMap<_, Vec<&mut Source>> = BTreeMap::new();
    for source in sources.iter_mut().filter(|source| source.agrees) {
        let Header { devices, arch, .. } = &source.header;
        let systems: BTreeSet<_> = devices.iter().map(|device| device.os.clone()).collect();
        let platform = (systems, arch.clone());
        platforms.entry(platform).or_default().push(source);
    }
    for sources in platforms.into_values() {
        problems.extend(mark_minority(sources, build_settings));
    }
    problems
}

/// Marks the files whose `settings` are not the most common ones.
fn mark_minority(sources: Vec<&mut Source>, settings: fn(&Header) -> Vec<Setting>) -> Vec<Problem> {
    let Some(usual) = most_common(sources.iter().map(|source| settings(&source.header))) else {
        return Vec::new();
    };
    let mut problems = Vec::new();
    for source in sources {
        let own = settings(&source.header);
        // Another catalog makes another selection, so only the first difference is news.
        let difference = std::iter::zip(&own, &usual).find(|(own, usual)| own != usual);
        let Some((own, usual)) = difference else {
            continue;
        };
        source.agrees = false;
        let path = source.path.display();
        let what = own.name();
        let message =
            format!("{path} has a different {what}: {own}, where the others have {usual}");
        let help = format!("run that shard again with the same {what} as the others");
        problems.push(Problem::incomplete(message).with_help(help));
    }
    problems
}

fn run_settings(header: &Header) -> Vec<Setting> {
    vec![
        Setting::Catalog(header.catalog.clone()),
        Setting::Selection {
            cases: header.selection.cases,
            hash: header.selection.hash.clone(),
        },
        // A test that moves to the host keeps its names, and so changes no hash.
        Setting::HostCases(header.selection.host_cases),
        Setting::Seeds {
            first: header.seed,
            repeat: header.repeat.max(1),
        },
        Setting::Sanitized(header.is_sanitized()),
        Setting::Perf(header.perf),
        Setting::Config(header.config.clone()),
    ]
}

fn build_settings(header: &Header) -> Vec<Setting> {
    vec![
        Setting::Archive(header.archive.clone()),
        Setting::Features(features(&header.flags)),
    ]
}

/// The cargo features that `flags` ask for, which are the same for any order and spelling of them.
fn features(flags: &[String]) -> BTreeSet<String> {
    let mut features = BTreeSet::new();
    for pair in flags.windows(2) {
        if pair[0] == "--features" {
            let names = pair[1].split([',', ' ']).filter(|name| !name.is_empty());
            features.extend(names.map(str::to_owned));
        }
    }
    for flag in flags {
        if flag == "--all-features" || flag == "--no-default-features" {
            features.insert(flag.clone());
        }
    }
    features
}

/// The value that most items have. Among equals it is the one that comes last, so that a later run
/// wins a tie.
pub fn most_common<T: Ord>(items: impl IntoIterator<Item = T>) -> Option<T> {
    #[derive(Default)]
    struct Votes {
        count: usize,
        last_index: usize,
    }

    let mut votes_by_item: BTreeMap<T, Votes> = BTreeMap::new();
    for (index, item) in items.into_iter().enumerate() {
        let votes = votes_by_item.entry(item).or_default();
        votes.count += 1;
        votes.last_index = index;
    }
    votes_by_item
        .into_iter()
        .max_by_key(|(_, votes)| (votes.count, votes.last_index))
        .map(|(item, _)| item)
}

impl Setting {
    fn name(&self) -> &'static str {
        match self {
            Self::Catalog(_) => "catalog",
            Self::Selection { .. } => "selection",
            Self::HostCases(_) => "number of host cases",
            Self::Seeds { .. } => "seed",
            Self::Sanitized(_) => "mode",
            Self::Perf(_) => "command",
            Self::Config(_) => "gputest.toml",
            Self::Archive(_) => "archive",
            Self::Features(_) => "set of cargo features",
        }
    }
}

/// Shows the value.
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Catalog(hash) | Self::Config(Some(hash)) | Self::Archive(Some(hash)) => {
                write!(f, "the hash {hash}")
            }
            Self::Config(None) | Self::Archive(None) => f.write_str("none"),
            Self::Selection { cases, hash } => write!(f, "{cases} cases with the hash {hash}"),
            Self::HostCases(count) => write!(f, "{count}"),
            Self::Seeds { first, repeat: 1 } => write!(f, "{first}"),
            Self::Seeds { first, repeat } => write!(f, "{first} with --repeat {repeat}"),
            Self::Sanitized(true) => f.write_str("--sanitize"),
            Self::Sanitized(false) => f.write_str("no --sanitize"),
            Self::Perf(true) => f.write_str("perf"),
            Self::Perf(false) => f.write_str("run"),
            Self::Features(features) if features.is_empty() => f.write_str("the default"),
            Self::Features(features) => {
                let names: Vec<_> = features.iter().map(String::as_str).collect();
                f.write_str(&names.join(" "))
            }
        }
    }
}
