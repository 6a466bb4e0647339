//! Which files belong to one run, of one build.

use std::collections::{BTreeMap, BTreeSet};

use super::source::Source;
use crate::results::Header;

/// What files should have in common, each part with its name.
type Identity = Vec<(&'static str, String)>;

/// Marks each file that disagrees with most of the others, and says how it does.
pub fn check(sources: &mut [Source]) -> Vec<String> {
    let mut problems = outvote(sources.iter_mut().collect(), of_run);
    // Each platform needs a build of its own.
    let mut platforms: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for source in sources.iter_mut().filter(|source| source.agrees) {
        let Header { devices, arch, .. } = &source.header;
        let systems: BTreeSet<_> = devices.iter().map(|device| device.os.clone()).collect();
        platforms
            .entry((systems, arch.clone()))
            .or_default()
            .push(source);
    }
    problems.extend(
        platforms
            .into_values()
            .flat_map(|sources| outvote(sources, of_build)),
    );
    problems
}

fn outvote(sources: Vec<&mut Source>, identity: fn(&Header) -> Identity) -> Vec<String> {
    let usual = most_common(sources.iter().map(|source| identity(&source.header)));
    let dissent = |source: &mut Source| {
        let mut pairs = std::iter::zip(identity(&source.header), usual.as_ref()?);
        // Another catalog makes another selection, so only the first difference is news.
        let ((what, own), (_, usual)) = pairs.find(|(own, usual)| own != *usual)?;
        source.agrees = false;
        let path = source.path.display();
        Some(format!(
            "{path} has a different {what}: {own}, where the others have {usual}"
        ))
    };
    sources.into_iter().filter_map(dissent).collect()
}

fn of_run(header: &Header) -> Identity {
    let Header {
        catalog,
        selection,
        seed,
        repeat,
        config,
        ..
    } = header;
    let mode = if header.is_sanitized() {
        "--sanitize"
    } else {
        "no --sanitize"
    };
    let repeats = if *repeat > 1 {
        format!(" with --repeat {repeat}")
    } else {
        String::new()
    };
    vec![
        ("catalog", catalog.clone()),
        (
            "selection",
            format!("{} cases with the hash {}", selection.cases, selection.hash),
        ),
        ("seed", format!("{seed}{repeats}")),
        ("mode", mode.to_owned()),
        (
            "command",
            if header.perf { "perf" } else { "run" }.to_owned(),
        ),
        (
            "gputest.toml",
            config.as_deref().unwrap_or("none").to_owned(),
        ),
    ]
}

fn of_build(header: &Header) -> Identity {
    vec![
        (
            "archive",
            header.archive.as_deref().unwrap_or("none").to_owned(),
        ),
        ("set of cargo features", features(&header.flags)),
    ]
}

/// The same for any order and spelling of the flags.
fn features(flags: &[String]) -> String {
    let lists = flags.windows(2).filter(|pair| pair[0] == "--features");
    let names = lists
        .flat_map(|pair| pair[1].split([',', ' ']))
        .filter(|name| !name.is_empty());
    let switches = flags.iter().map(String::as_str);
    let switches =
        switches.filter(|flag| ["--all-features", "--no-default-features"].contains(flag));
    let all = Vec::from_iter(names.chain(switches).collect::<BTreeSet<_>>());
    if all.is_empty() {
        "the default".to_owned()
    } else {
        all.join(" ")
    }
}

/// The value that most items have, and among equals the one that comes last.
pub fn most_common<T: Ord>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut votes: BTreeMap<T, (usize, usize)> = BTreeMap::new();
    for (index, item) in items.into_iter().enumerate() {
        let (count, last) = votes.entry(item).or_default();
        (*count, *last) = (*count + 1, index);
    }
    votes
        .into_iter()
        .max_by_key(|(_, votes)| *votes)
        .map(|(item, _)| item)
}
