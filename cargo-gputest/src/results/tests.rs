use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::Status;
use proptest::prelude::*;

use super::samples::{Sample, property_tests};
use super::*;
use crate::error::Error;

const FORMAT_1: &str = include_str!("../../tests/formats/format-1.jsonl");

fn load(bytes: impl AsRef<[u8]>) -> Result<Recorded, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Recorded::load(file.path())
}

#[test]
fn format_1_opens_whole() {
    let json = |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap();
    for line in FORMAT_1.lines() {
        let read: Line = serde_json::from_str(line).unwrap();
        let written = serde_json::to_value(read).unwrap();
        for (field, value) in json(line).as_object().unwrap() {
            assert_eq!(&written[field], value, "{field}");
        }
    }
    let recorded = load(FORMAT_1).unwrap();
    let statuses: std::collections::BTreeSet<_> = recorded.records().map(|r| r.status).collect();
    assert_eq!(
        (
            recorded.records().count(),
            statuses.len(),
            recorded.gaps().count()
        ),
        (10, 9, 1)
    );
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
            FORMAT_1.replace(r#""format":1"#, r#""format":2"#),
            "has format 2",
        ),
        (
            FORMAT_1.replace(r#""count":2"#, r#""count":0"#),
            ":1: not a results file: the shard",
        ),
        (
            FORMAT_1.replace(r#""label":"gl-sw0""#, r#""label":"vulkan0""#),
            "one label",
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
    record.output = huge.clone();
    record.expected = Some(huge.clone());
    record.notes = (0..100_000).map(|number| number.to_string()).collect();
    record.granted = many.clone();
    record.warnings = vec![Warning::new(&huge, &huge); 40];
    record.sanitizer = Some(gputest_metadata::coverage::Coverage {
        reasons: many
            .iter()
            .cloned()
            .map(gputest_metadata::coverage::Reason::Gap)
            .collect(),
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
        std::iter::zip(&mut sample.records, messages).for_each(|(r, text)| r.message = text);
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
