//! The search, on a made-up test whose verdict is a formula.

use std::time::{Duration, Instant};

use gputest_metadata::catalog::SuiteCatalog;
use gputest_metadata::domain::Domain;
use gputest_metadata::name::Name;
use gputest_metadata::observed::{Miss, Observed};
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::{Record, Status};
use gputest_metadata::variation::Data;

use super::outcome::Refusal;
use super::*;

/// Its data grows with `n` alone. It stops the search after some thousand names.
struct Formula {
    fails: fn(Name<'_>, u64) -> bool,
    names: Vec<String>,
}

impl Tester for Formula {
    fn run(&mut self, name: &str, _: Care) -> Result<Answer, Error> {
        self.names.push(name.to_owned());
        let n = number(name, "n");
        let mut answer = Answer {
            record: Record {
                name: name.to_owned(),
                status: Status::Pass,
                ..Record::default()
            },
            observed: Observed {
                bytes: 8 * n,
                has_drawn: true,
                most_workgroups: 2,
                ..Observed::default()
            },
            miss: None,
            may_be_stale: false,
            taken_edits: Vec::new(),
        };
        if (self.fails)(Name::split(name), n) {
            answer.record.status = Status::Fail;
            answer.record.kind = Some(FailureKind::WrongValue);
        }
        Ok(answer)
    }

    fn is_out_of_time(&self) -> bool {
        self.names.len() >= 3000
    }
}

fn number(name: &str, key: &str) -> u64 {
    Name::split(name).get(key).unwrap().parse().unwrap()
}

/// Gives the findings, and all the names that ran.
fn fuzz(
    sizes: &[u64],
    fixed: &[&str],
    fails: fn(Name<'_>, u64) -> bool,
) -> (Vec<Finding>, Vec<String>) {
    let names: Vec<_> = sizes.iter().map(|n| format!("f(mode=2,n={n})")).collect();
    fuzz_names(&names, fixed, fails)
}

fn fuzz_names(
    names: &[String],
    fixed: &[&str],
    fails: fn(Name<'_>, u64) -> bool,
) -> (Vec<Finding>, Vec<String>) {
    let names = || names.iter().map(String::as_str);
    let function = Function::new(
        &SuiteCatalog::from_names(names(), []).signatures[0],
        names(),
    );
    let base = |name| Base {
        point: function.point(name),
        fixed_keys: fixed.iter().map(|&key| key.to_owned()).collect(),
        is_heavy: false,
    };
    let bases = names().map(base).collect();
    let plan = Plan {
        functions: vec![(function, bases)],
        deadline: Instant::now() + Duration::from_secs(600),
        thread_time: Duration::from_secs(600),
        with_special_values: false,
    };
    let rng = &mut fastrand::Rng::with_seed(1);
    let fuzzer = Fuzzer::new(plan, rng);
    let mut tester = Formula {
        fails,
        names: Vec::new(),
    };
    fuzzer.work(&mut tester, rng, &|_| {}).unwrap();
    (fuzzer.finish().remove(0).findings, tester.names)
}

#[test]
fn a_threshold_is_found_and_named() {
    let (findings, _) = fuzz(&[1, 63, 64, 1000], &[], |_, n| n > 70_000);
    let shrunk = &findings[0].shrunk;
    assert_eq!(shrunk.answer.record.name, "f(mode=2,n=70001)");
    assert_eq!(
        shrunk.boundaries[0].to_string(),
        "passes up to n=70000, fails from 70001"
    );
}

#[test]
fn failures_with_gaps_are_not_called_a_threshold() {
    let (findings, _) = fuzz(&[1, 63, 65, 1000], &[], |_, n| n % 128 == 0);
    let shrunk = &findings[0].shrunk;
    assert_eq!(shrunk.answer.record.name, "f(mode=2,n=128)");
    assert!(
        shrunk.boundaries[0]
            .to_string()
            .starts_with("passes at n=127, fails at 128,")
    );
}

#[test]
fn only_what_the_failure_needs_is_kept() {
    let (findings, _) = fuzz(&[1, 63, 64, 1000], &[], |name, n| {
        n > 2 && matches!(name.get("fuzz_data"), Some("ties" | "cluster"))
    });
    assert_eq!(
        findings[0].shrunk.answer.record.name,
        "f(mode=2,n=3,fuzz_data=ties)"
    );
}

#[test]
fn a_mode_and_a_size_unlike_the_declared_ones_give_no_finding() {
    let (findings, names) = fuzz(&[32, 96, 640], &[], |name, n| {
        name.get("mode") != Some("2") || n % 32 != 0
    });
    assert!(findings.is_empty());
    assert!(names.iter().any(|name| number(name, "n") > 1 << 24));
    assert!(!names.iter().any(|name| name.contains("nan")));
}

#[test]
fn a_key_that_a_term_gives_stays() {
    let (findings, _) = fuzz(&[64], &["n"], |_, n| n != 64);
    assert!(findings.is_empty());
}

#[test]
fn declared_values_suggest_a_domain() {
    let first_three = |values: &[u64]| {
        let domain: Domain = sizes::suggested_by(values.iter().copied());
        [0, 1, 2].map(|index| domain.at(index))
    };
    assert_eq!(first_three(&[1, 63, 64, 65, 1000]), [1, 2, 3]);
    assert_eq!(first_three(&[2, 30, 1000]), [2, 4, 6]);
    assert_eq!(first_three(&[32, 96]), [32, 64, 96]);
    assert_eq!(first_three(&[3, 30, 300]), [3, 6, 9]);
    assert_eq!(first_three(&[64, 512]), [64, 128, 256]);
    assert_eq!(first_three(&[1, 3, 5]), [1, 3, 5]);
    assert_eq!(first_three(&[1, 4]), [1, 2, 3]);
    assert_eq!(first_three(&[1000]), [8, 16, 24]);
}

#[test]
fn a_number_that_is_often_equal_to_a_size_follows_it_where_it_is() {
    let name = |(n, part)| format!("f(n={n},part={part})");
    let names = [(2, 2), (36, 36), (64, 64), (80, 20)].map(name);
    let fails = |name: Name<'_>, _| name.get("part") == Some("8");
    let (findings, tried) = fuzz_names(&names, &[], fails);
    assert_eq!(findings[0].shrunk.point.values, ["8", "8"]);
    // The survey also tries other values of `part`, but only at the declared sizes.
    for name in tried.iter().filter(|name| number(name, "n") > 80) {
        assert!([20, number(name, "n")].contains(&number(name, "part")));
    }

    // It stays if the user's term gives it, or if it may be equal by chance.
    assert!(fuzz_names(&names, &["part"], fails).0.is_empty());
    assert!(fuzz_names(&names[1..], &[], fails).0.is_empty());
}

#[test]
fn a_derived_bound_is_never_in_doubt() {
    let outcome = |breaks_a_derived_bound| {
        let mut tester = Formula {
            fails: |_, _| true,
            names: Vec::new(),
        };
        let mut answer = tester.run("f(n=1)", Care::default()).unwrap();
        answer.miss = Some(Miss {
            has_finite_reference: true,
            breaks_a_derived_bound,
            tolerances: Some(1.5),
            epsilon: f32::EPSILON.into(),
            ..Miss::default()
        });
        Outcome::of(&answer, Data::Uniform)
    };
    assert_eq!(outcome(false), Outcome::InDoubt);
    assert_eq!(outcome(true), Outcome::Finding);
}

#[test]
fn only_an_error_that_rounding_cannot_explain_is_a_finding() {
    let outcome = |has_finite_reference, tolerances, share, data| {
        let miss = Miss {
            has_finite_reference,
            tolerances: Some(tolerances),
            share_of_largest: Some(share),
            epsilon: f32::EPSILON.into(),
            ..Miss::default()
        };
        let answer = Answer {
            may_be_stale: false,
            taken_edits: Vec::new(),
            record: Record {
                kind: Some(FailureKind::WrongValue),
                ..Record::default()
            },
            observed: Observed::default(),
            miss: Some(miss),
        };
        Outcome::of(&answer, data)
    };
    assert_eq!(outcome(true, 3.0, 0.01, Data::Uniform), Outcome::InDoubt);
    assert_eq!(outcome(true, 3.0, 0.9, Data::Uniform), Outcome::Finding);
    assert_eq!(outcome(true, 500.0, 1e-5, Data::Uniform), Outcome::InDoubt);
    assert_eq!(outcome(true, 500.0, 0.005, Data::Uniform), Outcome::Finding);
    assert_eq!(outcome(true, 500.0, 0.005, Data::Cluster), Outcome::InDoubt);
    assert_eq!(
        outcome(false, 0.0, 0.0, Data::Zeros),
        Outcome::Refused(Refusal::NotFinite)
    );
    assert_eq!(outcome(false, 0.0, 0.0, Data::Nan), Outcome::Finding);
}
