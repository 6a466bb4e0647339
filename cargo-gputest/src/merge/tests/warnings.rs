//! What a strict merge makes of runs that were not strict.

use gputest_metadata::coverage::Coverage;
use gputest_metadata::warning::Warning;

use super::*;

fn warned(status: Status, kind: &str) -> Sample {
    changed(shard("x", 1, status), |sample| {
        sample.records[0].warnings.push(Warning::new(kind, "doubt"));
    })
}

fn strictly(first: Sample) -> (Status, Exit) {
    let (merged, records) = merge(&[first, shard("x", 2, Pass)], "strict = true");
    (records[0].status, merged.exit)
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
    let (merged, _) = merge(&shards, "");
    assert_eq!(
        (merged.header.warnings.len(), merged.exit),
        (1, Exit::Success)
    );
    assert_eq!(merge(&shards, "strict = true").0.exit, Exit::CaseFailed);
}

#[test]
fn a_twin_cards_warning_is_not_lost() {
    let twins = changed(
        Sample::on("x", &[("a", Pass)]),
        |Sample {
             header, records, ..
         }| {
            let label = "vulkan1".to_owned();
            header.devices.push(Device {
                label: label.clone(),
                ..header.devices[0].clone()
            });
            let warnings = vec![Warning::new("weak-check", "doubt")];
            records.push(Record {
                device: label,
                warnings,
                ..records[0].clone()
            });
        },
    );
    assert_eq!(merge(&[twins], "").1[0].warnings.len(), 1);
}
