//! What a strict merge makes of runs that were not strict.

use gputest_metadata::coverage::Coverage;
use gputest_metadata::warning::Warning;

use super::*;
use crate::results::strict;

fn warned(status: Status, kind: &str) -> Sample {
    changed(shard("x", 1, status), |sample| {
        sample.records[0].warnings.push(Warning::new(kind, "doubt"));
    })
}

fn strictly(first: Sample) -> (Status, Exit) {
    let merged = merge(&[first, shard("x", 2, Pass)], "strict = true");
    (merged.records[0].status, merged.exit)
}

#[test]
fn one_strict_shard_makes_the_merge_strict() {
    let lax = [warned(Pass, "weak-check"), shard("x", 2, Pass)];
    assert_eq!(statuses(&lax), (vec![Pass, Pass], Exit::Success));
    let [first, second] = lax;
    let strict = changed(second, |sample| sample.header.strict = true);
    assert_eq!(
        statuses(&[first, strict]),
        (vec![Fail, Pass], Exit::CaseFailed)
    );
}

#[test]
fn an_expected_failure_and_allowed_noise_stay_as_they_are() {
    assert_eq!(
        strictly(warned(Pass, "weak-check")),
        (Fail, Exit::CaseFailed)
    );
    assert_eq!(
        strictly(warned(Status::Xfail, "weak-check")),
        (Status::Xfail, Exit::Success)
    );
    assert_eq!(strictly(warned(Pass, strict::NOISY)), (Pass, Exit::Success));
}

#[test]
fn a_dispatch_that_was_not_sanitized_fails() {
    let unsanitized = |reason: &str| {
        let coverage = Coverage {
            reasons: vec![serde_json::from_value(reason.into()).unwrap()],
            ..Coverage::default()
        };
        changed(shard("x", 1, Pass), |sample| {
            sample.records[0].sanitizer = Some(coverage)
        })
    };
    assert_eq!(
        strictly(unsanitized("it has its own pipelines")),
        (Fail, Exit::CaseFailed)
    );
    assert_eq!(
        strictly(unsanitized("it dispatched no kernel")),
        (Pass, Exit::Success)
    );
}

#[test]
fn the_warning_that_every_shard_has_is_kept_once() {
    let shards = [1, 2].map(|index| {
        changed(shard("x", index, Pass), |sample| {
            sample
                .header
                .warnings
                .push(Warning::new("lost-test", "doubt"));
        })
    });
    let merged = merge(&shards, "");
    assert_eq!(merged.header.warnings.len(), 1);
    assert_eq!(merged.exit, Exit::Success);
    assert_eq!(merge(&shards, "strict = true").exit, Exit::CaseFailed);
}

#[test]
fn a_twin_cards_warning_is_not_lost() {
    let twins = twin_cards_with(|record| record.warnings.push(Warning::new("weak-check", "doubt")));
    assert_eq!(merge(&[twins], "").records[0].warnings.len(), 1);
}

#[test]
fn a_case_that_a_warning_fails_has_that_warning_for_its_headline() {
    let samples = [warned(Pass, "weak-check"), shard("x", 2, Pass)];
    let record = merge(&samples, "strict = true").records.remove(0);
    let diagnostic = record.diagnostic.unwrap();
    assert_eq!(diagnostic.headline, "doubt");
    assert_eq!(diagnostic.to_string(), record.message);
}
