//! A shard that ran more than once, or on twin cards.

use gputest_metadata::diagnostic::Diagnostic;
use proptest::prelude::*;

use super::*;
use crate::results::samples::property_tests;

#[test]
fn the_last_finished_try_counts_and_every_failure_stays() {
    let passing = &shard("x", 2, Pass);
    let failing = &shard("x", 2, Fail);
    let dead = &killed(passing.clone());
    // Merges these tries of the second shard with a first shard that passed.
    let with = |tries: &[&Sample]| {
        let mut samples = vec![shard("x", 1, Pass)];
        samples.extend(tries.iter().copied().cloned());
        statuses(&samples)
    };
    assert_eq!(with(&[dead, passing]), (vec![Pass, Pass], Exit::Success));
    assert_eq!(with(&[passing, dead]), (vec![Pass, Pass], Exit::Success));
    assert_eq!(
        with(&[failing, passing]),
        (vec![Pass, Flaky], Exit::CaseFailed)
    );
    assert_eq!(
        with(&[passing, failing]),
        (vec![Pass, Fail], Exit::CaseFailed)
    );
    let later = changed(shard("x", 2, Crash), |sample| sample.header.started_ms = 1);
    assert_eq!(
        with(&[&later, failing]),
        (vec![Pass, Crash], Exit::CaseFailed)
    );
    let other_seed = changed(failing.clone(), |sample| {
        sample.header.seed = 5;
        sample.records[0].seed = 5;
    });
    assert_eq!(
        with(&[&other_seed, passing]),
        (vec![Pass, Pass, Fail], Exit::CaseFailed)
    );
}

#[test]
fn a_diagnostic_stays_with_its_message() {
    let reported = |status, headline: &str| {
        changed(Sample::on("x", &[("a", status)]), |sample| {
            let diagnostic = Diagnostic::new(headline).at("a.rs:1:2");
            sample.records[0].message = diagnostic.to_string();
            sample.records[0].diagnostic = Some(Box::new(diagnostic));
        })
    };
    let failing = reported(Fail, "wrong");
    assert_eq!(
        merge(std::slice::from_ref(&failing), "").records,
        failing.records
    );

    let known = reported(Status::Xfail, "known");
    let flaky = merge(&[failing, known.clone()], "").records.remove(0);
    let diagnostic = flaky.diagnostic.unwrap();
    assert_eq!(flaky.status, Flaky);
    assert!(diagnostic.headline.ends_with(": wrong"));
    assert_eq!(diagnostic.to_string(), flaky.message);

    // The failure of an older release has none, and must not be given the other try's.
    let old = Sample::on("x", &[("a", Fail)]);
    assert_eq!(merge(&[old, known], "").records[0].diagnostic, None);
}

#[test]
fn a_failure_that_the_last_try_skipped_stays_a_failure_once() {
    let both = |status| Sample::on("x", &[("a", status), ("b", status)]);
    let merged = merge(&[both(Crash), both(Fail), both(Skip)], "");
    let cases: Vec<_> = merged
        .records
        .iter()
        .map(|record| (&*record.name, record.status))
        .collect();
    assert_eq!(cases, [("a", Skip), ("b", Skip), ("a", Fail), ("b", Fail)]);
    assert_eq!(merged.exit, Exit::CaseFailed);
}

#[test]
fn twin_cards_must_both_finish_and_the_worse_result_stands() {
    let twins = |status| twin_cards_with(|record| record.status = status);
    assert_eq!(statuses(&[twins(Pass)]), (vec![Pass], Exit::Success));
    assert_eq!(statuses(&[twins(Fail)]), (vec![Fail], Exit::CaseFailed));
    assert_problem(&[twin_cards()], "", "0 of 1 cases on vulkan1");
}

/// One try of one of the two shards of a model.
#[derive(Clone, Debug)]
struct RandomTry {
    model: &'static str,
    index: u64,
    fate: Fate,
    started_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Failed,
    Killed,
    Passed,
}

impl RandomTry {
    fn any() -> impl Strategy<Value = Self> {
        let model = prop_oneof![Just("x"), Just("y")];
        // Most pass, or hardly any set of tries would be green.
        let fate = prop_oneof![
            1 => Just(Fate::Failed),
            1 => Just(Fate::Killed),
            6 => Just(Fate::Passed),
        ];
        (model, 1..=2u64, fate, 0..3u64).prop_map(|(model, index, fate, started_ms)| Self {
            model,
            index,
            fate,
            started_ms,
        })
    }

    fn sample(&self) -> Sample {
        let mut sample = match self.fate {
            Fate::Failed => shard(self.model, self.index, Fail),
            Fate::Killed => killed(shard(self.model, self.index, Pass)),
            Fate::Passed => shard(self.model, self.index, Pass),
        };
        sample.header.started_ms = self.started_ms;
        sample
    }
}

fn expected_exit(tries: &[RandomTry]) -> Exit {
    let finished = |model: &str, index| {
        tries.iter().any(|attempt| {
            attempt.model == model && attempt.index == index && attempt.fate != Fate::Killed
        })
    };
    if tries.iter().any(|attempt| attempt.fate == Fate::Failed) {
        Exit::CaseFailed
    } else if tries
        .iter()
        .all(|attempt| finished(attempt.model, 1) && finished(attempt.model, 2))
    {
        Exit::Success
    } else {
        Exit::Incomplete
    }
}

proptest! {
    #![proptest_config(property_tests(300))]

    #[test]
    fn green_is_every_shard_of_every_class_finished_and_no_failure_anywhere(
        tries in prop::collection::vec(RandomTry::any(), 1..7),
    ) {
        let samples: Vec<_> = tries.iter().map(RandomTry::sample).collect();
        prop_assert_eq!(exit_code(&samples), expected_exit(&tries));
    }
}
