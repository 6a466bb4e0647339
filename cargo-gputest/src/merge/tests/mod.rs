mod header;
mod problems;
mod warnings;

use gputest_metadata::config::Config;
use gputest_metadata::device::Device;
use gputest_metadata::record::Status::{self, Crash, Fail, Flaky, Pass, Skip};
use proptest::prelude::*;

use super::*;
use crate::error::Exit;
use crate::report::verdict::Evidence;
use crate::results::samples::{Sample, property_tests};
use crate::shard::Shard;

/// Shard `index` of two, which has one case.
fn shard(model: &str, index: u64, status: Status) -> Sample {
    let mut sample = Sample::on(model, &[(["a", "b"][index as usize - 1], status)]);
    (sample.header.shard, sample.header.selection.cases) = (Some(Shard { index, count: 2 }), 2);
    sample
}

fn changed(mut sample: Sample, change: impl FnOnce(&mut Sample)) -> Sample {
    change(&mut sample);
    sample
}

fn killed(sample: Sample) -> Sample {
    changed(sample, |sample| sample.records.clear())
}

fn fallen_back(index: u64) -> Sample {
    changed(shard("cpu", index, Pass), |sample| {
        (sample.header.fell_back, sample.header.devices[0].software) = (true, true);
    })
}

fn rules(config: &str) -> MergeRules {
    Config::parse(config, PathBuf::new()).unwrap().merge
}

/// An account, with the verdict on it.
struct Merged {
    header: Header,
    problems: Vec<String>,
    warnings: Vec<String>,
    skipped_everywhere: Vec<(String, String)>,
    exit: Exit,
}

fn merge(samples: &[Sample], config: &str) -> (Merged, Vec<Record>) {
    let directory = tempfile::tempdir().unwrap();
    let write =
        |(index, sample): (usize, &Sample)| sample.write(&directory.path().join(index.to_string()));
    merge_files(
        &Vec::from_iter(samples.iter().enumerate().map(write)),
        config,
    )
}

fn merge_files(paths: &[PathBuf], config: &str) -> (Merged, Vec<Record>) {
    let config = Config::parse(config, PathBuf::new()).unwrap();
    let merge = Merge::open(paths, config.merge, config.strict).unwrap();
    let mut evidence = Evidence::new(merge.header());
    let mut records = Vec::new();
    let keep = |record| {
        evidence.add(&record);
        records.push(record);
        Ok(())
    };
    let Account {
        header,
        problems,
        warnings,
        skipped_everywhere,
        ..
    } = merge.run(keep).unwrap();
    let exit = evidence.verdict(problems.clone()).exit;
    let problems = problems
        .into_iter()
        .map(|problem| problem.message)
        .collect();
    (
        Merged {
            header,
            problems,
            warnings,
            skipped_everywhere,
            exit,
        },
        records,
    )
}

#[track_caller]
fn assert_problem(samples: &[Sample], config: &str, words: &str) {
    let Merged { problems, exit, .. } = merge(samples, config).0;
    assert!(
        problems.iter().any(|problem| problem.contains(words)),
        "{problems:?}"
    );
    assert_eq!(exit, Exit::Incomplete);
}

fn statuses(samples: &[Sample]) -> (Vec<Status>, Exit) {
    let (account, records) = merge(samples, "");
    (
        records.iter().map(|record| record.status).collect(),
        account.exit,
    )
}

#[test]
fn models_are_apart_unless_pooled_and_each_keeps_a_label() {
    let samples = [shard("x", 1, Pass), shard("y", 2, Pass)];
    assert_problem(&samples, "", "vulkan acme x is missing shard 2/2");
    let (account, records) = merge(&samples, "merge.pool.lab = [{ vendor = 'acme' }]");
    assert_eq!(
        (account.exit, account.header.columns().len()),
        (Exit::Success, 1)
    );
    let model = |record: &Record| &*account.header.device(&record.device).unwrap().name;
    assert_eq!(records.iter().map(model).collect::<Vec<_>>(), ["x", "y"]);
}

#[test]
fn classes_may_be_cut_differently_but_one_class_may_not() {
    let whole = |model| Sample::on(model, &[("a", Pass), ("b", Pass)]);
    assert_eq!(
        statuses(&[shard("x", 1, Pass), shard("x", 2, Pass), whole("y")]).1,
        Exit::Success
    );
    assert_problem(
        &[shard("x", 1, Pass), shard("x", 2, Pass), whole("x")],
        "",
        "is shard 1/1",
    );
}

#[test]
fn a_case_in_two_shards_does_not_stand_for_another() {
    let twice = changed(shard("x", 2, Pass), |sample| {
        sample.records[0].name = "a".into()
    });
    assert_problem(
        &[shard("x", 1, Pass), twice],
        "",
        "for 1 cases, but 2 were selected",
    );
}

#[test]
fn a_plain_shard_does_not_stand_for_a_sanitized_one() {
    let sanitized = changed(shard("x", 2, Pass), |s| {
        s.header.flags.push("--sanitize".into())
    });
    assert_problem(
        &[shard("x", 1, Pass), sanitized],
        "",
        "different mode: no --sanitize",
    );
}

#[test]
fn software_stands_in_for_no_gpu() {
    let (gpu, cpu) = (
        [1, 2].map(|index| shard("x", index, Pass)),
        [1, 2].map(fallen_back),
    );
    assert_problem(&[&gpu[..], &cpu].concat(), "", "fell back on software: cpu");
    assert_problem(
        &[gpu[0].clone(), fallen_back(2)],
        "merge.pool.all = [{}]",
        "missing shard 2/2",
    );
    let required = "merge.require = [{ backend = 'vulkan' }]";
    assert_problem(
        &cpu,
        required,
        r#"required { backend = "vulkan" }, but for"#,
    );
    assert_eq!(merge(&gpu, required).0.exit, Exit::Success);
    assert_problem(&cpu, "", "name the adapter by label");
    let on_purpose = cpu.map(|sample| changed(sample, |sample| sample.header.fell_back = false));
    assert_eq!(statuses(&on_purpose).1, Exit::Success);
}

#[test]
fn one_platform_has_one_build_and_all_have_one_configuration() {
    let pair = |change: &dyn Fn(&mut Header)| {
        [
            shard("x", 1, Pass),
            changed(shard("x", 2, Pass), |sample| change(&mut sample.header)),
        ]
    };
    let rebuilt = |header: &mut Header| header.archive = Some("b".into());
    let featured = |header: &mut Header| header.flags = vec!["--features".into(), "f".into()];
    assert_problem(
        &pair(&rebuilt),
        "",
        "different archive: none, where the others have b",
    );
    assert_problem(
        &pair(&featured),
        "",
        "different set of cargo features: the default",
    );
    let moves: [fn(&mut Header); 2] = [
        |header| header.devices[0].os = "windows".into(),
        |header| header.arch = Some("arm".into()),
    ];
    for elsewhere in moves {
        let [here, there] = pair(&|header| {
            elsewhere(header);
            rebuilt(header);
            featured(header);
        });
        assert_eq!(statuses(&[here.clone(), there.clone()]).1, Exit::Success);
        let configured = changed(there, |sample| sample.header.config = Some("c".into()));
        assert_problem(&[here, configured], "", "different gputest.toml");
    }
}

#[test]
fn the_spelling_of_features_and_a_timeout_make_no_other_build() {
    let with = |index, flags: &str| {
        let flags = flags.split(' ').map(str::to_owned).collect();
        changed(shard("x", index, Pass), |sample| {
            sample.header.flags = flags
        })
    };
    let first = with(1, "--features a,b");
    let respelled = with(2, "--features b --features a --timeout 9");
    assert_eq!(statuses(&[first.clone(), respelled]).1, Exit::Success);
    assert_problem(
        &[first, with(2, "--features a,b --no-default-features")],
        "",
        "cargo features",
    );
}

#[test]
fn a_required_device_must_run_a_case() {
    let with = |status| {
        [
            shard("x", 1, Skip),
            shard("x", 2, status),
            shard("y", 1, Pass),
            shard("y", 2, Pass),
        ]
    };
    let required = "merge.require = [{ device = 'x' }]";
    assert_problem(
        &with(Skip),
        required,
        r#"the required { device = "x" } ran no case"#,
    );
    assert_eq!(merge(&with(Pass), required).0.exit, Exit::Success);
    assert_eq!(statuses(&with(Skip)).1, Exit::Success);
}

#[test]
fn the_last_finished_try_counts_and_every_failure_stays() {
    let [first, second] = [Pass, Fail].map(|status| shard("x", 2, status));
    let with = |tries: &[&Sample]| {
        statuses(
            &[
                vec![shard("x", 1, Pass)],
                tries.iter().copied().cloned().collect(),
            ]
            .concat(),
        )
    };
    let (passing, failing, dead) = (&first, &second, &killed(first.clone()));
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
    let other_seed = changed(second.clone(), |s| {
        (s.header.seed, s.records[0].seed) = (5, 5)
    });
    assert_eq!(
        with(&[&other_seed, passing]),
        (vec![Pass, Pass, Fail], Exit::CaseFailed)
    );
}

#[test]
fn a_failure_that_the_last_try_skipped_stays_a_failure_once() {
    let both = |status| Sample::on("x", &[("a", status), ("b", status)]);
    let (account, records) = merge(&[both(Crash), both(Fail), both(Skip)], "");
    let cases: Vec<_> = records
        .iter()
        .map(|record| (&*record.name, record.status))
        .collect();
    assert_eq!(cases, [("a", Skip), ("b", Skip), ("a", Fail), ("b", Fail)]);
    assert_eq!(account.exit, Exit::CaseFailed);
}

#[test]
fn twin_cards_must_both_finish_and_the_worse_result_stands() {
    let twins = |status: Option<Status>| {
        changed(
            Sample::on("x", &[("a", Pass)]),
            |Sample {
                 header, records, ..
             }| {
                let label = "vulkan1".to_owned();
                header.devices.push(Device {
                    label: label.clone(),
                    ..header.devices[0].clone()
                });
                header.planned.insert(label.clone(), 1);
                let twin = Record {
                    device: label,
                    ..records[0].clone()
                };
                records.extend(status.map(|status| Record { status, ..twin }));
            },
        )
    };
    assert_eq!(statuses(&[twins(Some(Pass))]), (vec![Pass], Exit::Success));
    assert_eq!(
        statuses(&[twins(Some(Fail))]),
        (vec![Fail], Exit::CaseFailed)
    );
    assert_problem(&[twins(None)], "", "0 of 1 cases on vulkan1");
}

#[test]
fn a_case_is_skipped_everywhere_only_if_no_class_ran_it() {
    let x = Sample::on("x", &[("a", Skip), ("b", Pass), ("c", Skip)]);
    let y = Sample::on("y", &[("a", Pass), ("b", Skip), ("c", Skip)]);
    assert_eq!(
        merge(&[x, y], "").0.skipped_everywhere,
        [("c".into(), String::new())]
    );
    assert_eq!(
        statuses(&[shard("x", 1, Skip), shard("x", 2, Skip)]).1,
        Exit::NothingRan
    );
}

proptest! {
    #![proptest_config(property_tests(300))]

    #[test]
    fn green_is_every_shard_of_every_class_finished_and_no_failure_anywhere(
        tries in prop::collection::vec((0..2usize, 1..=2u64, 0..8u8, 0..3u64), 1..7),
    ) {
        let sample = |&(model, index, fate, started): &(usize, u64, u8, u64)| {
            let sample = shard(["x", "y"][model], index, if fate == 0 { Fail } else { Pass });
            let sample = changed(sample, |sample| sample.header.started_ms = started);
            if fate == 1 { killed(sample) } else { sample }
        };
        let finished = |model, index| tries.iter().any(|t| (t.0, t.1) == (model, index) && t.2 != 1);
        let expected = match () {
            () if tries.iter().any(|one| one.2 == 0) => Exit::CaseFailed,
            () if tries.iter().all(|one| finished(one.0, 1) && finished(one.0, 2)) => Exit::Success,
            () => Exit::Incomplete,
        };
        prop_assert_eq!(statuses(&tries.iter().map(sample).collect::<Vec<_>>()).1, expected);
    }
}
