mod header;
mod host;
mod problems;
mod tries;
mod warnings;

use gputest_metadata::config::Config;
use gputest_metadata::device::Device;
use gputest_metadata::record::Status::{self, Crash, Fail, Flaky, Pass, Skip};

use super::*;
use crate::error::Exit;
use crate::report::verdict::Evidence;
use crate::results::Problem;
use crate::results::samples::Sample;

/// Shard `index` of two, which has one case.
fn shard(model: &str, index: u64, status: Status) -> Sample {
    let name = if index == 1 { "a" } else { "b" };
    let mut sample = Sample::on(model, &[(name, status)]);
    sample.header.shard = Some(Shard { index, count: 2 });
    sample.header.selection.cases = 2;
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
        sample.header.fell_back = true;
        sample.header.devices[0].software = true;
    })
}

/// A runner with two cards of one model, on the first of which the only case passed. The second
/// has no record yet.
fn twin_cards() -> Sample {
    let mut sample = Sample::on("x", &[("a", Pass)]);
    let twin = Device {
        label: "vulkan1".into(),
        ..sample.header.devices[0].clone()
    };
    sample.header.planned.insert(twin.label.clone(), 1);
    sample.header.devices.push(twin);
    sample
}

/// Twin cards, with a record on the second that is as `change` leaves the first's.
fn twin_cards_with(change: impl FnOnce(&mut Record)) -> Sample {
    let mut sample = twin_cards();
    let mut record = sample.records[0].clone();
    record.device = "vulkan1".into();
    change(&mut record);
    sample.records.push(record);
    sample
}

fn rules(config: &str) -> MergeRules {
    Config::parse(config, PathBuf::new()).unwrap().merge
}

/// All that a merge makes, with the verdict on it.
struct Merged {
    header: Header,
    records: Vec<Record>,
    problems: Vec<String>,
    warnings: Vec<String>,
    skipped_everywhere: Vec<SkippedCase>,
    exit: Exit,
}

fn merge(samples: &[Sample], config: &str) -> Merged {
    let directory = tempfile::tempdir().unwrap();
    let mut paths = Vec::new();
    for (index, sample) in samples.iter().enumerate() {
        paths.push(sample.write(&directory.path().join(index.to_string())));
    }
    merge_files(&paths, config)
}

fn merge_files(paths: &[PathBuf], config: &str) -> Merged {
    let config = Config::parse(config, PathBuf::new()).unwrap();
    let merge = Merge::open(paths, config.merge, config.strict).unwrap();
    let mut evidence = Evidence::new(merge.header());
    let mut records = Vec::new();
    let keep = |record| {
        evidence.add(&record);
        records.push(record);
        Ok(())
    };
    let account = merge.run(keep).unwrap();
    Merged {
        header: account.header,
        records,
        problems: account
            .problems
            .iter()
            .map(|problem| problem.message.clone())
            .collect(),
        warnings: account.warnings,
        skipped_everywhere: account.skipped_everywhere,
        exit: evidence.verdict(account.problems).exit,
    }
}

fn exit_code(samples: &[Sample]) -> Exit {
    merge(samples, "").exit
}

#[track_caller]
fn assert_problem(samples: &[Sample], config: &str, words: &str) {
    let Merged { problems, exit, .. } = merge(samples, config);
    assert!(
        problems.iter().any(|problem| problem.contains(words)),
        "{problems:?}"
    );
    assert_eq!(exit, Exit::Incomplete);
}

fn statuses(samples: &[Sample]) -> (Vec<Status>, Exit) {
    let merged = merge(samples, "");
    let statuses = merged.records.iter().map(|record| record.status).collect();
    (statuses, merged.exit)
}

#[test]
fn models_are_apart_unless_pooled_and_each_keeps_a_label() {
    let samples = [shard("x", 1, Pass), shard("y", 2, Pass)];
    assert_problem(&samples, "", "vulkan acme x is missing shard 2/2");
    let pooled = merge(&samples, "merge.pool.lab = [{ vendor = 'acme' }]");
    assert_eq!(pooled.exit, Exit::Success);
    assert_eq!(pooled.header.columns().len(), 1);
    let models: Vec<_> = pooled
        .records
        .iter()
        .map(|record| &pooled.header.device(&record.device).unwrap().name)
        .collect();
    assert_eq!(models, ["x", "y"]);
}

#[test]
fn classes_may_be_cut_differently_but_one_class_may_not() {
    let whole = |model| Sample::on(model, &[("a", Pass), ("b", Pass)]);
    assert_eq!(
        exit_code(&[shard("x", 1, Pass), shard("x", 2, Pass), whole("y")]),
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
        "for 1 case, but 2 were selected",
    );
}

#[test]
fn a_plain_shard_does_not_stand_for_a_sanitized_one() {
    let sanitized = changed(shard("x", 2, Pass), |sample| {
        sample.header.flags.push("--sanitize".into())
    });
    assert_problem(
        &[shard("x", 1, Pass), sanitized],
        "",
        "different mode: no --sanitize",
    );
}

#[test]
fn software_stands_in_for_no_gpu() {
    let gpu = [shard("x", 1, Pass), shard("x", 2, Pass)];
    let cpu = [fallen_back(1), fallen_back(2)];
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
        r#"required device { backend = "vulkan" }: the only match is software"#,
    );
    assert_eq!(merge(&gpu, required).exit, Exit::Success);
    assert_problem(&cpu, "", "name the adapter by label");
    let on_purpose = cpu.map(|sample| changed(sample, |sample| sample.header.fell_back = false));
    assert_eq!(exit_code(&on_purpose), Exit::Success);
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
        "different archive: none, where the others have the hash b",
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
        assert_eq!(exit_code(&[here.clone(), there.clone()]), Exit::Success);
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
    assert_eq!(exit_code(&[first.clone(), respelled]), Exit::Success);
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
        r#"the required device { device = "x" } ran no case"#,
    );
    assert_eq!(merge(&with(Pass), required).exit, Exit::Success);
    assert_eq!(exit_code(&with(Skip)), Exit::Success);
}

#[test]
fn a_case_is_skipped_everywhere_only_if_no_class_ran_it() {
    let x = Sample::on("x", &[("a", Skip), ("b", Pass), ("c", Skip)]);
    let y = Sample::on("y", &[("a", Pass), ("b", Skip), ("c", Skip)]);
    assert_eq!(
        merge(&[x, y], "").skipped_everywhere,
        [SkippedCase {
            name: "c".into(),
            reason: String::new()
        }]
    );
    assert_eq!(
        exit_code(&[shard("x", 1, Skip), shard("x", 2, Skip)]),
        Exit::NothingRan
    );
}
