use std::collections::BTreeSet;

use gputest_metadata::coverage::{Coverage, Reason};
use gputest_metadata::diagnostic::{Diagnostic, Label, Relation};
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::Status;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::samples::{Sample, property_tests};
use super::*;
use crate::error::Error;

const FORMAT_1: &str = include_str!("../../tests/formats/format-1.jsonl");
const WITH_DIAGNOSTICS: &str = include_str!("../../tests/formats/format-1-diagnostic.jsonl");

fn load(bytes: impl AsRef<[u8]>) -> Result<Recorded, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Recorded::load(file.path())
}

#[test]
fn format_1_opens_whole() {
    for line in FORMAT_1.lines().chain(WITH_DIAGNOSTICS.lines()) {
        let stored: Value = serde_json::from_str(line).unwrap();
        let read: Line = serde_json::from_str(line).unwrap();
        let written = serde_json::to_value(read).unwrap();
        for (field, value) in stored.as_object().unwrap() {
            assert_eq!(&written[field], value, "{field}");
        }
    }
    let recorded = load(FORMAT_1).unwrap();
    let statuses: BTreeSet<_> = recorded.records().map(|record| record.status).collect();
    assert_eq!(recorded.records().count(), 10);
    assert_eq!(statuses.len(), 9);
    assert_eq!(recorded.gaps().count(), 1);
}

#[test]
fn a_headline_is_the_diagnostics_or_else_the_first_line_of_the_message() {
    let mut record = Record {
        message: "from the message\nmore".into(),
        ..Record::default()
    };
    assert_eq!(headline(&record), "from the message");
    record.diagnostic = Some(Box::default());
    assert_eq!(headline(&record), "from the message");
    record.diagnostic = Some(Box::new(Diagnostic::new("from the diagnostic\nmore")));
    assert_eq!(headline(&record), "from the diagnostic");
}

/// Loads one failed case, whose line has these fields after its usual ones.
fn load_case_with(fields: &str) -> Result<Record, Error> {
    let header = FORMAT_1.lines().next().unwrap();
    let usual = r#""suite":"p::t","device":"vulkan0","name":"a","status":"fail","message":"why""#;
    // A line that starts with its type is read in a quicker way than any other.
    let type_first = load(format!(
        "{header}\n{{\"type\":\"case\",{usual},{fields}}}\n"
    ));
    let type_last = load(format!(
        "{header}\n{{{usual},{fields},\"type\":\"case\"}}\n"
    ));
    assert_eq!(type_first.is_ok(), type_last.is_ok());
    let record = type_first?.devices[0].records[0].clone();
    assert_eq!(type_last?.devices[0].records[0], record);
    Ok(record)
}

#[test]
fn a_diagnostic_that_cannot_be_read_costs_nothing_else() {
    let too_deep = r#"{"related":[{"relation":"warning","diagnostic":"#.repeat(100)
        + "{}"
        + &"}]}".repeat(100);
    for diagnostic in [
        "7",
        r#"{"headline":["in","parts"]}"#,
        r#"{"headline":"h","details":[{"label":{"new":1}}]}"#,
        r#"{"headline":"h","mismatch":{"first":[1,2]}}"#,
        &too_deep,
    ] {
        let record = load_case_with(&format!(r#""diagnostic":{diagnostic},"seed":3"#)).unwrap();
        assert_eq!(record.diagnostic, None);
        assert_eq!(record.message, "why");
        assert_eq!(record.seed, 3);
    }
    // A bad diagnostic excuses no other field.
    assert!(load_case_with(r#""diagnostic":7,"seed":"x""#).is_err());

    let later = load_case_with(r#""diagnostic":{"headline":"h","new":[{}]}"#).unwrap();
    assert_eq!(headline(&later), "h");
}

#[test]
fn a_long_diagnostic_keeps_its_headline_location_and_figures() {
    let huge = "\u{1}".repeat(100_000);
    let mut diagnostic = Diagnostic::new(format!("head{huge}"))
        .at("a.rs:1:2")
        .with(Label::Quote, &huge);
    diagnostic.mismatch = Some(Box::default());
    diagnostic.relate(Relation::FirstAttempt, Diagnostic::new(&huge));
    let mut record = Record {
        diagnostic: Some(Box::new(diagnostic)),
        ..Record::default()
    };
    bound(&mut record);
    let kept = record.diagnostic.as_mut().unwrap();
    assert!(kept.headline.starts_with("head") && kept.mismatch.is_some());
    assert_eq!(kept.location.as_deref(), Some("a.rs:1:2"));
    assert!(serde_json::to_vec(kept).unwrap().len() <= 64 << 10);

    kept.location = Some(huge);
    bound(&mut record);
    assert_eq!(record.diagnostic, None);
}

#[test]
fn the_kind_of_a_later_releases_problem_is_kept() {
    let stored = json!({ "message": "why", "kind": "new" });
    let problem: Problem = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(serde_json::to_value(problem).unwrap(), stored);
}

#[test]
fn what_a_later_release_adds_is_ignored() {
    let later = FORMAT_1
        .replace(r#""seed":"#, r#""new":[{}],"seed":"#)
        .replace("wrong-value", "new")
        + "{\"type\":\"new\"}\n";
    let recorded = load(format!("\u{feff}{}", later.replace('\n', "\r\n\r\n"))).unwrap();
    assert_eq!(recorded.records().count(), 10);
    assert!(
        recorded
            .records()
            .all(|record| record.kind != Some(FailureKind::WrongValue))
    );
}

#[test]
fn a_broken_file_is_refused_with_its_line() {
    for (text, message) in [
        (String::new(), "ends before"),
        ("hello".to_owned(), ":1: not a results file"),
        (
            FORMAT_1.replace(r#""format":1"#, r#""format":3"#),
            "has format 3",
        ),
        (
            FORMAT_1.replace(r#""count":2"#, r#""count":0"#),
            ":1: not a results file: the shard",
        ),
        (
            FORMAT_1.replace(r#""label":"gl-sw0""#, r#""label":"vulkan0""#),
            "the same label",
        ),
        (
            FORMAT_1.replace(r#""device":"gl-sw0""#, r#""device":"gl9""#),
            "no device `gl9`",
        ),
        (
            FORMAT_1.replacen(r#""pass""#, r#""pa"#, 1),
            ":2: not a results file",
        ),
        (FORMAT_1.repeat(2), ":13: not a results file: a second run"),
    ] {
        let error = load(text).err().unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_repeated_line_stands_for_no_other() {
    let mut sample = Sample::on("card", &[("a", Status::Pass), ("b", Status::Skip)]);
    sample.header.repeat = 2;
    sample.records.push(sample.records[0].clone());
    assert!(
        sample
            .recorded()
            .gaps()
            .any(|gap| gap.contains("only 1 of 2 cases"))
    );
    sample.records[2].seed = 1;
    assert_eq!(sample.recorded().gaps().count(), 0);
}

#[test]
fn the_largest_record_can_be_read_back_with_its_heads_and_tails() {
    // JSON spells this character with six bytes.
    let huge = format!("head{}tail", "\u{1}".repeat(100_000));
    let many = vec![huge.clone(); 40];
    let mut sample = Sample::on("card", &[("a", Status::Fail)]);
    let record = &mut sample.records[0];
    record.message = huge.clone();
    record.diagnostic = Some(Box::new(Diagnostic::new(&huge)));
    record.output = huge.clone();
    record.expected = Some(huge.clone());
    record.notes = (0..100_000).map(|number| number.to_string()).collect();
    record.granted = many.clone();
    record.warnings = vec![Warning::new(&huge, &huge); 40];
    record.sanitizer = Some(Coverage {
        reasons: many.iter().cloned().map(Reason::Gap).collect(),
        allowed: many,
        ..Default::default()
    });
    bound(record);
    let once = record.clone();
    bound(record);
    assert!(*record == once && serde_json::to_vec(record).unwrap().len() < 32 << 20);

    let read = &sample.recorded().devices[0].records[0];
    assert!(*read == once && read.message.starts_with("head") && read.message.ends_with("tail"));
    assert_eq!(
        [&read.notes[0], &read.notes[read.notes.len() - 1]],
        ["0", "99999"]
    );
    assert!(read.notes.iter().any(|note| note.contains("more left out")));
}

proptest! {
    #![proptest_config(property_tests(500))]

    #[test]
    fn a_file_cut_anywhere_keeps_its_whole_lines_and_is_never_complete(
        messages in prop::collection::vec(any::<String>(), 3),
        cut in any::<prop::sample::Index>(),
    ) {
        let mut sample = Sample::on("card", &["a", "b", "c"].map(|name| (name, Status::Fail)));
        for (record, message) in std::iter::zip(&mut sample.records, messages) {
            record.message = message;
        }
        let whole = std::fs::read(sample.write(tempfile::NamedTempFile::new()?.path()))?;
        prop_assert_eq!(&load(&whole)?.devices[0].records, &sample.records);

        // Short of the last line's closing brace.
        let kept = cut.index(whole.len() - 1);
        let lines = whole[..=kept].iter().filter(|&&byte| byte == b'\n').count();
        match load(&whole[..kept]) {
            Ok(recorded) => {
                prop_assert_eq!(&recorded.devices[0].records[..], &sample.records[..lines - 1]);
                prop_assert_eq!(recorded.gaps().count(), 1);
            }
            Err(error) => prop_assert!(lines == 0 && matches!(error, Error::ResultsUnbegun(_))),
        }
    }

    #[test]
    fn damage_is_an_error_that_names_the_file_or_leaves_no_more_records(
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
    ) {
        let mut bytes = FORMAT_1.as_bytes().to_vec();
        for (place, byte) in edits {
            *place.get_mut(&mut bytes) = byte;
        }
        match load(bytes) {
            Ok(recorded) => prop_assert!(recorded.records().count() <= 10),
            Err(error) => prop_assert!(error.to_string().contains(".tmp"), "{error}"),
        }
    }
}
