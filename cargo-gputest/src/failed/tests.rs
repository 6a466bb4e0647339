use clap::Parser;
use gputest_metadata::device::Backend;
use gputest_metadata::record::Status;

use super::*;
use crate::args::Cli;
use crate::plan::Partition;
use crate::results::Recorded;
use crate::results::samples::Sample;

/// A run on `vulkan0`, a card of the model `big`, in which `b` and `c(n=1)` failed.
fn earlier_run() -> Sample {
    let cases = [
        ("a", Status::Pass),
        ("b", Status::Fail),
        ("c(n=1)", Status::Crash),
    ];
    Sample::on("big", &cases)
}

fn failures_of(run: &Sample, origin: Origin) -> Failures {
    Failures::among(&run.header, run.records.iter(), origin).unwrap()
}

fn args(flags: &str) -> RunArgs {
    let words = std::iter::once("cargo-gputest").chain(flags.split_whitespace());
    Cli::try_parse_from(words).unwrap().run
}

fn device(backend: Backend, label: &str, model: &str) -> Device {
    Device {
        backend,
        label: label.into(),
        vendor: "acme".into(),
        name: model.into(),
        ..Device::default()
    }
}

fn catalog() -> Catalog {
    Catalog::of_names(["a", "b", "c(n=1)"])
}

/// A plan that runs the whole catalog on each device.
fn whole_plan(catalog: &Catalog, devices: &[Device]) -> Plan {
    let partitions = devices.iter().map(|device| Partition {
        device: device.clone(),
        runs: catalog.ids().collect(),
        skips: Vec::new(),
    });
    Plan {
        partitions: partitions.collect(),
    }
}

fn retry_on(devices: &[Device]) -> RetryPlan {
    let catalog = catalog();
    failures_of(&earlier_run(), Origin::File).retry_plan(whole_plan(&catalog, devices), &catalog)
}

fn labels_with_work(retry: &RetryPlan) -> Vec<&str> {
    let partitions = retry.plan.partitions.iter();
    partitions
        .filter(|partition| !partition.runs.is_empty())
        .map(|partition| partition.device.label.as_str())
        .collect()
}

#[test]
fn a_run_that_went_as_expected_has_no_failures() {
    let cases = [
        ("a", Status::Pass),
        ("b", Status::Xfail),
        ("c", Status::Skip),
    ];
    let run = Sample::on("big", &cases);
    assert!(Failures::among(&run.header, run.records.iter(), Origin::File).is_none());
}

#[test]
fn packages_and_devices_are_filled_in_only_where_none_are_named() {
    let failures = failures_of(&earlier_run(), Origin::LastRun);
    let filled = failures.complete_args(args(""), false);
    assert_eq!(filled.source.cargo.package, ["p"]);
    assert_eq!(filled.devices.backend, args("-b vulkan0").devices.backend);

    let kept = failures.complete_args(args("--workspace --device big"), false);
    assert!(kept.source.cargo.package.is_empty());
    assert!(kept.devices.backend.is_empty());
}

#[test]
fn the_labels_in_a_file_choose_no_device() {
    let filled = failures_of(&earlier_run(), Origin::File).complete_args(args(""), false);
    assert!(filled.devices.backend.is_empty());
}

#[test]
fn strictness_and_the_sanitizer_carry_over_but_perf_is_not_sanitized() {
    let plain = failures_of(&earlier_run(), Origin::File).complete_args(args(""), false);
    assert!(!plain.strict && !plain.sanitize);

    let mut run = earlier_run();
    run.header.strict = true;
    run.header.flags = vec!["--sanitize".into()];
    let failures = failures_of(&run, Origin::File);
    let again = failures.complete_args(args(""), false);
    assert!(again.strict && again.sanitize);
    let timed = failures.complete_args(args(""), true);
    assert!(timed.strict && !timed.sanitize);
}

#[test]
fn the_failures_become_terms_unless_there_are_others() {
    let failures = failures_of(&earlier_run(), Origin::File);
    let complete = |flags| {
        let filter = Filter::read(args(flags).select).unwrap();
        failures.complete_filter(filter).unwrap()
    };

    let filled = complete("");
    let terms: Vec<_> = filled.include.iter().map(|term| term.text()).collect();
    assert_eq!(terms, ["b()", "c(n=1)"]);
    assert!(filled.args.all && filled.includes_earlier_failures);

    let kept = complete("-o a");
    assert_eq!(kept.include.len(), 1);
    assert!(!kept.includes_earlier_failures);
}

#[test]
fn only_a_flag_that_was_dropped_is_warned_of() {
    let mut run = earlier_run();
    run.header.flags = vec!["--isolate".into()];
    let failures = failures_of(&run, Origin::File);
    let more = ["--isolate".to_owned(), "--strict".to_owned()];
    assert!(failures.warnings(&more, false).is_empty());
    assert!(failures.warnings(&[], false)[0].contains("--isolate"));
}

#[test]
fn a_failure_goes_to_the_devices_most_like_its_own() {
    let same = device(Backend::Vulkan, "vulkan0", "big");
    let twin = device(Backend::Vulkan, "vulkan1", "big");
    let namesake = device(Backend::Vulkan, "vulkan0", "small");
    let gl = device(Backend::Gl, "gl0", "big");
    let metal = device(Backend::Metal, "metal0", "big");

    let retry = retry_on(&[same, twin.clone()]);
    assert_eq!(labels_with_work(&retry), ["vulkan0"]);

    let retry = retry_on(&[namesake.clone(), twin]);
    assert_eq!(labels_with_work(&retry), ["vulkan1"]);
    assert!(retry.missing_classes.is_empty());

    let retry = retry_on(&[gl.clone(), namesake]);
    assert_eq!(labels_with_work(&retry), ["vulkan0"]);
    assert_eq!(retry.missing_classes, ["vulkan acme big"]);

    let retry = retry_on(&[gl, metal]);
    assert_eq!(labels_with_work(&retry), ["gl0", "metal0"]);
}

#[test]
fn each_failure_runs_with_its_own_seeds() {
    let mut run = earlier_run();
    run.records[2].seed = 7;
    run.records.push(Record {
        seed: 7,
        ..run.records[1].clone()
    });
    let catalog = catalog();
    let plan = whole_plan(&catalog, &run.header.devices);
    let retry = failures_of(&run, Origin::File).retry_plan(plan, &catalog);

    let mut tests = Vec::new();
    for round in retry.seeds.rounds(&retry.plan) {
        for id in round.plan.cases() {
            tests.push((catalog.case(id).name, round.seed));
        }
    }
    assert_eq!(tests, [("b", 0), ("b", 7), ("c(n=1)", 7)]);
}

#[test]
fn a_case_has_vanished_only_if_its_package_is_in_view() {
    let run = earlier_run();
    let failures = failures_of(&run, Origin::File);
    let shrunk = Catalog::of_names(["a", "b"]);
    let in_view = Scope {
        selected: ["p".to_owned()].into(),
        ..Scope::default()
    };
    let out_of_view = Scope {
        others: ["p".to_owned()].into(),
        ..Scope::default()
    };
    let lines = Vec::from_iter(failures.vanished(&shrunk, &in_view));
    assert_eq!(lines.len(), 1);
    assert!(lines[0].contains("`c(n=1)`"));
    assert!(failures.vanished(&shrunk, &out_of_view).is_empty());
    assert!(!failures.are_all_in(&whole_plan(&shrunk, &run.header.devices), &shrunk));
}

#[test]
fn a_plan_without_one_failure_does_not_try_them_all() {
    let run = earlier_run();
    let failures = failures_of(&run, Origin::File);
    let catalog = catalog();
    let mut plan = whole_plan(&catalog, &run.header.devices);
    assert!(failures.are_all_in(&plan, &catalog));
    plan.retain_cases(|_, id| catalog.case(id).name != "b");
    assert!(!failures.are_all_in(&plan, &catalog));
}

#[test]
fn saved_failures_read_back_as_a_complete_file() {
    let failures = failures_of(&earlier_run(), Origin::LastRun);
    let directory = tempfile::tempdir().unwrap();
    let path = store::path(directory.path(), "/workspace".as_ref());
    store::save(&path, failures.header, failures.records.clone()).unwrap();

    let recorded = Recorded::load(&path).unwrap();
    assert_eq!(recorded.gaps().count(), 0);
    assert_eq!(
        Vec::from_iter(recorded.records().cloned()),
        failures.records
    );
}
