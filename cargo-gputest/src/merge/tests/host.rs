//! Runs that have host cases beside their GPU cases.

use super::*;

/// A whole run of one GPU case and one host case.
fn both(model: &str) -> Sample {
    changed(Sample::on(model, &[("a", Pass)]), |sample| {
        sample.add_host(&[("h", Pass)]);
    })
}

fn without_host(sample: Sample) -> Sample {
    changed(sample, |sample| sample.leave_out(Device::is_host))
}

fn only_host(sample: Sample) -> Sample {
    changed(sample, |sample| {
        sample.leave_out(|device| !device.is_host())
    })
}

#[test]
fn neither_kind_of_device_accounts_for_the_other() {
    let gpu = [without_host(both("x"))];
    let host = [only_host(both("x"))];
    assert_problem(&gpu, "", "no results are from the host");
    assert_problem(&host, "", "all results are from the host");
    assert_eq!(exit_code(&[gpu, host].concat()), Exit::Success);
    assert_eq!(exit_code(&[both("x")]), Exit::Success);
}

#[test]
fn only_a_file_that_names_the_host_has_format_2() {
    let gpu = [without_host(both("x"))];
    assert_eq!(merge(&gpu, "").header.format, 1);
    assert_eq!(merge(&[both("x")], "").header.format, 2);
    let required = "merge.require = [{ backend = 'host' }]";
    assert_eq!(merge(&gpu, required).header.format, 2);
}

#[test]
fn the_host_meets_only_a_requirement_that_names_it() {
    let mut sample = Sample::on("x", &[]);
    sample.add_host(&[("h", Pass)]);
    let host = [only_host(sample)];
    assert_problem(&host, "merge.require = [{}]", "the required device");
    let named = merge(&host, "merge.require = [{ backend = 'host' }]");
    assert_eq!(named.exit, Exit::Success);
}

#[test]
fn the_host_does_not_make_up_for_a_gpu_that_skipped_everything() {
    let with = |status, require_hardware| {
        let gpu = changed(without_host(both("x")), |sample| {
            sample.header.require_hardware = require_hardware;
            sample.records[0].status = status;
        });
        exit_code(&[gpu, only_host(both("x"))])
    };
    for require_hardware in [false, true] {
        assert_eq!(with(Skip, require_hardware), Exit::NothingRan);
        assert_eq!(with(Pass, require_hardware), Exit::Success);
    }
}

#[test]
fn the_host_is_no_fallback_and_hides_none() {
    let fell_back = changed(both("cpu"), |sample| {
        sample.header.fell_back = true;
        sample.header.devices[0].software = true;
    });
    let problems = merge(&[fell_back], "").problems;
    assert_eq!(problems.len(), 2, "{problems:?}");
    assert!(problems[1].starts_with("no runner had a GPU"));
}

#[test]
fn classes_that_are_cut_differently_may_all_run_the_host() {
    let half = |index, host_cases: &[(&str, Status)]| {
        changed(shard("x", index, Pass), |sample| {
            sample.add_host(host_cases);
            sample.header.selection.cases = 3;
            sample.header.selection.host_cases = 1;
        })
    };
    let whole = |status| {
        changed(Sample::on("y", &[("a", Pass), ("b", Pass)]), |sample| {
            sample.add_host(&[("h", status)]);
        })
    };
    let with = |status| exit_code(&[half(1, &[("h", Pass)]), half(2, &[]), whole(status)]);
    assert_eq!(with(Pass), Exit::Success);
    assert_eq!(with(Fail), Exit::CaseFailed);
    assert_problem(
        &[half(1, &[("h", Pass)]), without_host(half(2, &[]))],
        "",
        "is missing shard 2/2",
    );
}

#[test]
fn the_hosts_of_two_systems_are_two_classes() {
    let elsewhere = changed(both("y"), |sample| {
        sample.header.devices[1].os = "plan9".into()
    });
    let merged = merge(&[both("x"), elsewhere], "");
    assert_eq!(merged.exit, Exit::Success);
    assert_eq!(merged.header.planned["host"], 1);
    assert_eq!(merged.header.planned["host1"], 1);
}
