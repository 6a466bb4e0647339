//! The merged file's first line, by which that file is judged when it is read again.

use super::*;
use crate::results::FIRST_FORMAT;

/// The merged file of `samples`.
fn merged(samples: &[Sample], config: &str) -> Sample {
    let Merged {
        header, records, ..
    } = merge(samples, config);
    Sample {
        header,
        records,
        problems: Vec::new(),
    }
}

#[test]
fn a_merged_file_plans_every_case_of_every_device_and_is_no_shard() {
    let whole = Sample::on("y", &[("a", Pass), ("b", Skip)]);
    let all = merged(
        &[
            shard("x", 1, Pass),
            shard("x", 2, Pass),
            whole,
            shard("z", 2, Pass),
        ],
        "",
    );
    let planned = [("vulkan0", 2), ("vulkan1", 2), ("vulkan2", 1)];
    assert_eq!(
        all.header.planned,
        planned
            .map(|(label, cases)| (label.to_owned(), cases))
            .into()
    );
    assert_eq!(all.header.format, FIRST_FORMAT);
    assert_eq!(all.header.shard, None);
    assert_eq!(all.header.merged_from.len(), 4);
}

#[test]
fn a_merged_file_that_loses_a_line_is_not_green() {
    let mut all = merged(&[shard("x", 1, Pass), shard("x", 2, Pass)], "");
    assert_eq!(statuses(&[all.clone()]), (vec![Pass, Pass], Exit::Success));
    all.records.pop();
    assert_problem(&[all], "", "only 1 of 2 cases on vulkan0");
}

#[test]
fn a_merged_file_remembers_that_an_earlier_runner_fell_back() {
    let all = merged(
        &[fallen_back(1), shard("x", 1, Pass), shard("x", 2, Pass)],
        "",
    );
    assert_problem(&[all], "", "fell back on software: cpu");
}

#[test]
fn rules_at_hand_replace_those_that_the_files_carry() {
    let carrying = changed(Sample::on("x", &[("a", Pass)]), |sample| {
        sample.header.merge = rules("merge.require = [{ device = 'y' }]");
    });
    let samples = [carrying];
    assert_problem(
        &samples,
        "",
        r#"no results are from the required device { device = "y" }"#,
    );
    assert_eq!(
        merge(&samples, "merge.require = [{ device = 'x' }]").exit,
        Exit::Success
    );
}

#[test]
fn the_devices_are_known_before_any_record_is_read() {
    let directory = tempfile::tempdir().unwrap();
    let paths = ["y", "x"].map(|model| shard(model, 1, Pass).write(&directory.path().join(model)));
    let merge = Merge::open(&paths, rules(""), false).unwrap();
    let devices = merge
        .header()
        .devices
        .iter()
        .map(|device| (&*device.label, &*device.name));
    assert_eq!(
        devices.collect::<Vec<_>>(),
        [("vulkan0", "x"), ("vulkan1", "y")]
    );
}

#[test]
fn with_no_header_to_go_by_the_merged_file_still_has_a_format() {
    let Merged {
        header, problems, ..
    } = merge(&[], "");
    assert_eq!(header.format, FIRST_FORMAT);
    assert_eq!(problems, ["no file has results from any device"]);
}
