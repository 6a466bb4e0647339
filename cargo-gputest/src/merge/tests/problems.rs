//! That each fault is named, once, and that a file which does not belong stands for nothing.

use super::*;

fn problems(samples: &[Sample]) -> Vec<String> {
    merge(samples, "").problems
}

#[test]
fn an_empty_file_is_a_problem_only_while_something_is_missing() {
    let directory = tempfile::tempdir().unwrap();
    let path = |name: &str| directory.path().join(name);
    std::fs::write(path("empty"), "").unwrap();
    let paths = [
        path("empty"),
        shard("x", 1, Pass).write(&path("1")),
        shard("x", 2, Pass).write(&path("2")),
    ];
    let unbegun = Error::ResultsUnbegun(path("empty")).to_string();

    let whole = merge_files(&paths, "");
    assert_eq!(whole.problems, [""; 0]);
    assert_eq!(whole.warnings, [unbegun.as_str()]);
    assert_eq!(whole.exit, Exit::Success);

    let short = merge_files(&paths[..2], "");
    assert_eq!(
        short.problems,
        ["vulkan acme x is missing shard 2/2", &unbegun]
    );
    assert_eq!(short.warnings, [""; 0]);
    assert_eq!(short.exit, Exit::Incomplete);
}

#[test]
fn a_file_of_another_run_fills_no_gap() {
    let other_run = changed(shard("x", 2, Pass), |sample| {
        sample.header.catalog = "other".into()
    });
    let other_cut = Sample::on("x", &[("a", Pass), ("b", Pass)]);
    for stray in [other_run, other_cut] {
        let merged = merge(&[shard("x", 1, Pass), shard("x", 1, Pass), stray], "");
        assert_eq!(merged.problems[1..], ["vulkan acme x is missing shard 2/2"]);
        let names: Vec<_> = merged.records.iter().map(|record| &record.name).collect();
        assert_eq!(names, ["a"]);
    }
}

#[test]
fn a_shard_with_fewer_repeats_does_not_stand_for_one_with_more() {
    let mut repeated = shard("x", 2, Pass);
    repeated.header.repeat = 2;
    repeated.records.push(Record {
        seed: 1,
        ..repeated.records[0].clone()
    });
    let words = "different seed: 0, where the others have 0 with --repeat 2";
    assert_problem(&[shard("x", 1, Pass), repeated], "", words);
}

#[test]
fn a_shard_that_did_not_finish_is_one_problem() {
    let said = problems(&[killed(shard("x", 1, Pass)), shard("x", 2, Pass)]);
    assert_eq!(said.len(), 1, "{said:?}");
    assert!(
        said[0].starts_with("shard 1/2 of vulkan acme x did not finish"),
        "{said:?}"
    );
}

#[test]
fn missing_shards_are_listed_until_they_are_too_many() {
    let with_only_second_of = |count| {
        let mut sample = shard("x", 2, Pass);
        sample.header.shard = Some(Shard { index: 2, count });
        problems(&[sample])
    };
    assert_eq!(
        with_only_second_of(4),
        ["vulkan acme x is missing shards 1/4, 3/4, 4/4"]
    );
    let many = with_only_second_of(1000).concat();
    assert!(
        many.starts_with("vulkan acme x is missing 999 shards, starting with 1/1000, 3/1000"),
        "{many}"
    );
    assert!(many.ends_with(", 33/1000"), "{many}");
}

#[test]
fn one_runner_with_a_gpu_is_enough_not_to_be_told_that_none_had_one() {
    let said = problems(&[
        shard("x", 1, Pass),
        shard("x", 2, Pass),
        fallen_back(1),
        fallen_back(2),
    ]);
    assert_eq!(said.len(), 2, "{said:?}");
    assert!(
        said.iter()
            .all(|problem| problem.contains("fell back on software")),
        "{said:?}"
    );
}

#[test]
fn a_runs_own_problem_keeps_its_exit_code_until_another_try_mends_it() {
    let good = Sample::on("x", &[("a", Pass)]);
    for (exit, after_another_try) in [
        (Exit::Usage, Exit::Success),
        (Exit::NothingRan, Exit::Success),
        (Exit::CaseFailed, Exit::CaseFailed),
        (Exit::Incomplete, Exit::Incomplete),
    ] {
        let bad = changed(good.clone(), |sample| {
            sample.problems.push(Problem::new(exit, "why"))
        });
        assert_eq!(exit_code(std::slice::from_ref(&bad)), exit);
        assert_eq!(exit_code(&[bad, good.clone()]), after_another_try);
    }
}

#[test]
fn a_plain_shard_does_not_stand_for_a_timed_one() {
    let timed = changed(shard("x", 2, Pass), |sample| sample.header.perf = true);
    assert_problem(&[shard("x", 1, Pass), timed], "", "different command: run");
}

#[test]
fn only_a_shard_of_the_same_class_makes_up_for_timing_or_comparing_nothing() {
    let perf = |model, index, error: Option<Error>| {
        changed(shard(model, index, Pass), |sample| {
            sample.header.perf = true;
            sample.header.baseline = true;
            if !matches!(error, Some(Error::NothingTimed)) {
                sample.records[0].timing = Some(Default::default());
            }
            sample.problems.extend(error.as_ref().map(Problem::from));
        })
    };
    let compared = |model, index| perf(model, index, None);
    let untimed = |index| perf("x", index, Some(Error::NothingTimed));
    let unrelated = |index| perf("x", index, Some(Error::BaselineUnrelated("b".into())));
    let without_baseline = changed(compared("x", 2), |sample| sample.header.baseline = false);
    for (samples, exit) in [
        (vec![untimed(1), compared("x", 2)], Exit::Success),
        (vec![unrelated(1), compared("x", 2)], Exit::Success),
        (vec![untimed(1), untimed(2)], Exit::NothingRan),
        (vec![unrelated(1), unrelated(2)], Exit::Usage),
        (vec![untimed(1), unrelated(2)], Exit::Usage),
        (vec![unrelated(1), without_baseline], Exit::Usage),
        (
            vec![
                unrelated(1),
                unrelated(2),
                compared("y", 1),
                compared("y", 2),
            ],
            Exit::Usage,
        ),
        (
            vec![untimed(1), untimed(2), compared("y", 1), compared("y", 2)],
            Exit::NothingRan,
        ),
    ] {
        let merged = merge(&samples, "");
        assert_eq!(merged.exit, exit, "{:?}", merged.problems);
    }
}
