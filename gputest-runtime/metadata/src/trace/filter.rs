//! The filters that say which traces, and which lines of a case's log, are wanted.

use tracing_subscriber::filter::{LevelFilter, Targets};

/// The names of all our crates hold this.
const OUR_CRATES: &str = "gputest";

/// The targets of wgpu and naga, which describe every call at the lower levels. A target is matched
/// by its beginning, so `wgpu` alone would silence every library whose name starts with that.
const TALKATIVE_TARGETS: [&str; 5] = ["wgpu::", "wgpu_core", "wgpu_hal", "wgpu_types", "naga::"];

/// A word that stands where a level should.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not one of the levels off, error, warn, info, debug and trace")]
pub struct FilterError(String);

/// Reads a list whose items are `LEVEL`, `MODULE=LEVEL`, or one of our modules alone for all levels.
///
/// The parser of `Targets` takes any unknown word for a module and `1` for the level `error`, so with
/// it a mistake would give no traces and no message.
pub fn parse(text: &str) -> Result<Targets, FilterError> {
    let mut targets = Targets::new();
    for item in text.split(',').map(str::trim) {
        if let Some((module, level)) = item.split_once('=') {
            targets = targets.with_target(module.trim(), parse_level(level.trim())?);
        } else if item.contains(OUR_CRATES) {
            targets = targets.with_target(item, LevelFilter::TRACE);
        } else if !item.is_empty() {
            targets = targets.with_default(parse_level(item)?);
        }
    }
    Ok(targets)
}

/// What a case's log holds: all from `level` up, but only the warnings and errors of wgpu and naga,
/// and none of our own traces.
pub fn case_log_filter(level: LevelFilter) -> Targets {
    let mut targets = Targets::new()
        .with_default(level)
        .with_target("gputest_runtime", LevelFilter::OFF);
    for target in TALKATIVE_TARGETS {
        targets = targets.with_target(target, level.min(LevelFilter::WARN));
    }
    targets
}

fn parse_level(word: &str) -> Result<LevelFilter, FilterError> {
    match word.parse() {
        Ok(level) if word.starts_with(char::is_alphabetic) => Ok(level),
        _ => Err(FilterError(word.to_owned())),
    }
}

#[cfg(test)]
mod tests {
    use tracing::Level;

    use super::*;

    #[test]
    fn a_module_has_its_own_level() {
        let targets = parse("INFO, gputest_runtime::harness = debug, cargo_gputest,").unwrap();
        assert!(targets.would_enable("gputest_runtime::harness::job", &Level::DEBUG));
        assert!(!targets.would_enable("gputest_runtime::harness::job", &Level::TRACE));
        assert!(targets.would_enable("gputest_runtime::check", &Level::INFO));
        assert!(!targets.would_enable("gputest_runtime::check", &Level::DEBUG));
        assert!(targets.would_enable("cargo_gputest::plan", &Level::TRACE));
    }

    #[test]
    fn a_mistake_is_named() {
        for (filter, word) in [
            ("dbug", "dbug"),
            ("1", "1"),
            ("info,a=loud", "loud"),
            ("a=", ""),
        ] {
            assert_eq!(parse(filter).err(), Some(FilterError(word.to_owned())));
        }
    }
}
