use super::*;

/// An entry that expects `result`, with a report that speaks of NaN.
fn expecting(result: &str) -> Expectation {
    let entry = format!("cases=['a']\nresult='{result}'\nmessage='*NaN*'\nreason='r'");
    toml::from_str(&entry).unwrap()
}

/// The status of a case, and whether a run may be green with it.
fn judge(kind: Option<FailureKind>, result: Option<&str>, retried: bool) -> (Status, bool) {
    let outcome = match kind {
        Some(kind) => Outcome::failed(kind, "1 wrong\nfound NaN at a/b\n"),
        None => Outcome::default(),
    };
    let record = Record::default().judged(outcome, result.map(expecting).as_ref(), retried);
    (record.status, record.is_as_expected())
}

#[test]
fn only_the_expected_failure_is_green() {
    use FailureKind::{Crash, Timeout, Validation, WrongValue};
    assert_eq!(judge(None, None, false), (Status::Pass, true));
    assert_eq!(judge(Some(WrongValue), None, false), (Status::Fail, false));
    assert_eq!(
        judge(Some(WrongValue), Some("fail"), false),
        (Status::Xfail, true)
    );
    assert_eq!(
        judge(Some(Validation), Some("fail"), false),
        (Status::Fail, false)
    );
    assert_eq!(
        judge(Some(Crash), Some("fail"), false),
        (Status::Crash, false)
    );
    assert_eq!(
        judge(Some(Crash), Some("crash"), false),
        (Status::Xfail, true)
    );
    assert_eq!(
        judge(Some(Timeout), Some("crash"), false),
        (Status::Timeout, false)
    );
    assert_eq!(judge(None, Some("fail"), false), (Status::Xpass, false));
}

#[test]
fn a_retry_hides_nothing() {
    let wrong = Some(FailureKind::WrongValue);
    assert_eq!(judge(None, None, true), (Status::Flaky, false));
    assert_eq!(judge(wrong, Some("fail"), true), (Status::Flaky, false));
    assert_eq!(judge(wrong, Some("flaky"), false), (Status::Flaky, true));
    assert_eq!(judge(None, Some("flaky"), false), (Status::Pass, true));
    assert_eq!(judge(None, Some("flaky"), true), (Status::Flaky, false));
    assert_eq!(judge(wrong, Some("flaky"), true), (Status::Flaky, false));
}

#[test]
fn the_first_of_two_tries_is_always_reported() {
    let after = |second| {
        let mut record = Record::default().judged(second, None, true);
        record.add_first_failure(Failure::new(FailureKind::Test, "one"));
        (record.status, record.kind, record.message)
    };
    assert_eq!(
        after(Outcome::default()),
        (Status::Flaky, Some(FailureKind::Test), "one".into())
    );
    assert_eq!(
        after(Outcome::failed(FailureKind::Crash, "two")),
        (
            Status::Crash,
            Some(FailureKind::Crash),
            "two\nthe first attempt: one".into()
        )
    );
}

#[test]
fn a_failure_with_another_message_is_not_expected() {
    let outcome = Outcome::failed(FailureKind::WrongValue, "found 3");
    let record = Record::default().judged(outcome, Some(&expecting("fail")), false);
    assert_eq!(record.status, Status::Fail);
    assert_eq!(record.expected, None);
    assert_eq!(
        record.message,
        "found 3\n  note: this is not the failure that gputest.toml expects (r)"
    );
}

#[test]
fn the_message_is_always_the_text_of_the_diagnostic() {
    let outcomes = [
        Outcome::default(),
        Outcome::failed(FailureKind::WrongValue, "found NaN"),
        Outcome::failed(FailureKind::Crash, "it died"),
    ];
    let assert_agrees = |record: &Record| {
        let text = record.diagnostic.as_ref().map(ToString::to_string);
        assert_eq!(record.message, text.unwrap_or_default(), "{record:?}");
    };
    for outcome in outcomes {
        for expectation in [None, Some(expecting("fail")), Some(expecting("flaky"))] {
            let judge =
                |retried| Record::default().judged(outcome.clone(), expectation.as_ref(), retried);
            assert_agrees(&judge(false));
            let mut retry = judge(true);
            assert_agrees(&retry);
            retry.add_first_failure(Failure::new(FailureKind::Test, "it panicked"));
            assert_agrees(&retry);
            assert!(retry.message.contains("it panicked"));
        }
    }
}

#[test]
fn an_expected_second_failure_follows_the_first() {
    let second = Outcome::failed(FailureKind::WrongValue, "found NaN");
    let mut record = Record::default().judged(second, Some(&expecting("fail")), true);
    record.add_first_failure(Failure::new(FailureKind::Test, "one"));
    assert_eq!(record.kind, Some(FailureKind::Test));
    assert_eq!(record.message, "one\nthe second attempt: found NaN");
    assert_eq!(
        record.diagnostic.unwrap().related[0].relation,
        Relation::SecondAttempt
    );
}

#[test]
fn a_diagnostic_that_cannot_be_read_leaves_the_record_readable() {
    for diagnostic in [
        "null",
        "7",
        r#"{"headline":[]}"#,
        r#"{"details":[{"label":1}]}"#,
    ] {
        let line = format!(
            r#"{{"suite":"s","device":"d","name":"n","status":"fail","message":"m","diagnostic":{diagnostic}}}"#
        );
        let mut record: Record = serde_json::from_str(&line).unwrap();
        assert_eq!(record.diagnostic, None);
        assert_eq!(record.take_report(), Some(Diagnostic::new("m")));
    }
}
