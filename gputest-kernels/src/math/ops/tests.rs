//! Tests the references and intervals against a second library and against each other.

use gputest_runtime::Rng;

use super::{find_op, inner_intervals};
use crate::bound::interval::Interval;
use crate::math::cases::Overload;
use crate::math::inputs;
use crate::math::judge::ValueShape;
use crate::math::word::Word;

/// This is a row of arguments, with the interval that each of its results must lie in.
struct Sample {
    arguments: Vec<f64>,
    allowed: Vec<Interval>,
}

/// Evaluates the overload's oracle on special values and on random rows.
fn samples(overload: Overload, count: usize) -> Vec<Sample> {
    let subject = overload.subject();
    let argument_types = subject.call.argument_words();
    let result_count = subject.call.result_words().len();
    let words = inputs::rows(&argument_types, count, &mut Rng::new(1));
    let mut samples = Vec::new();
    for row in words.chunks(argument_types.len()) {
        let mut arguments = Vec::new();
        for (argument_type, &bits) in argument_types.iter().zip(row) {
            arguments.push(argument_type.decode(bits));
        }
        let mut allowed = vec![Interval::of(0.0f32); result_count];
        (subject.oracle)(&arguments, &mut allowed);
        samples.push(Sample { arguments, allowed });
    }
    samples
}

/// pxfm is correctly rounded, and shares no code with the C library behind `f64`'s methods.
#[test]
fn references_agree_with_a_second_library() {
    type Reference = fn(&[f64]) -> f64;
    let second: [(&str, Reference); 20] = [
        ("acos", |x| pxfm::f_acos(x[0])),
        ("acosh", |x| pxfm::f_acosh(x[0])),
        ("asin", |x| pxfm::f_asin(x[0])),
        ("asinh", |x| pxfm::f_asinh(x[0])),
        ("atan", |x| pxfm::f_atan(x[0])),
        ("atan2", |x| pxfm::f_atan2(x[0], x[1])),
        ("atanh", |x| pxfm::f_atanh(x[0])),
        ("cos", |x| pxfm::f_cos(x[0])),
        ("cosh", |x| pxfm::f_cosh(x[0])),
        ("exp", |x| pxfm::f_exp(x[0])),
        ("exp2", |x| pxfm::f_exp2(x[0])),
        ("inverseSqrt", |x| pxfm::f_rsqrt(x[0])),
        ("log", |x| pxfm::f_log(x[0])),
        ("log2", |x| pxfm::f_log2(x[0])),
        ("pow", |x| pxfm::f_pow(x[0], x[1])),
        ("sin", |x| pxfm::f_sin(x[0])),
        ("sinh", |x| pxfm::f_sinh(x[0])),
        ("sqrt", |x| pxfm::f_pow(x[0], 0.5)),
        ("tan", |x| pxfm::f_tan(x[0])),
        ("tanh", |x| pxfm::f_tanh(x[0])),
    ];
    for (name, reference) in second {
        let op = find_op(name).unwrap();
        for &r#type in op.types {
            let shape = ValueShape::SCALAR;
            let mut compared = 0;
            for Sample { arguments, allowed } in samples(Overload { op, r#type, shape }, 1 << 16) {
                if allowed[0].is_free() {
                    continue;
                }
                let ours = allowed[0].exact;
                let theirs = reference(&arguments);
                // This is 2^-26 of a ULP in f32.
                let error = 8.0 * f64::EPSILON * theirs.abs() + f64::MIN_POSITIVE;
                assert!(
                    (ours - theirs).abs() <= error,
                    "{name}{arguments:?}: {ours} or {theirs}"
                );
                compared += 1;
            }
            assert!(
                compared > 10_000,
                "{name} in {type:?} had {compared} constrained inputs"
            );
        }
    }
}

#[test]
fn every_interval_holds_its_true_value_and_most_are_narrow() {
    for overload in Overload::all() {
        if overload.shape != overload.op.shapes[0] {
            continue;
        }
        let name = overload.op.name;
        let mut results = 0;
        let mut narrow = 0;
        for Sample { arguments, allowed } in samples(overload, 1024) {
            for interval in allowed {
                if interval.is_free() {
                    continue;
                }
                assert!(
                    interval.contains(interval.exact),
                    "{name}{arguments:?}: {interval:?}"
                );
                results += 1;
                if interval.high - interval.low <= interval.exact.abs().max(1.0) / 8.0 {
                    narrow += 1;
                }
            }
        }
        assert!(
            narrow > results / 3,
            "{name}: {narrow} of {results} intervals are narrow"
        );
    }
}

#[test]
fn a_packing_tie_must_round_up() {
    let op = find_op("pack4x8snorm_ties").unwrap();
    let subject = op.subject(Word::F32, op.shapes[0]);
    let mut allowed = [Interval::of(0.0f32); 4];
    (subject.oracle)(&[-0.5, -0.5001, 0.5, 7.0], &mut allowed);
    let ends = allowed.map(|allowed| (allowed.low, allowed.high));
    assert_eq!(
        ends,
        [(-63.0, -63.0), (-64.0, -64.0), (64.0, 64.0), (127.0, 127.0)]
    );
}

#[test]
fn an_inner_interval_lies_inside_the_formulas_and_is_unconstrained_only_where_that_is() {
    type Pair = (fn(f64) -> Interval, fn(Interval) -> Interval);
    let pairs: [Pair; 11] = [
        (inner_intervals::acos, Interval::acos),
        (inner_intervals::acosh, Interval::acosh),
        (inner_intervals::asin, Interval::asin),
        (inner_intervals::asinh, Interval::asinh),
        (inner_intervals::atanh, Interval::atanh),
        (inner_intervals::cosh, Interval::cosh),
        (inner_intervals::length, |x| (x * x).sqrt()),
        (inner_intervals::sinh, Interval::sinh),
        (inner_intervals::sqrt, Interval::sqrt),
        (inner_intervals::tan, Interval::tan),
        (inner_intervals::tanh, Interval::tanh),
    ];
    let magnitudes = magnitudes_near_every_change_of_rule();
    for (index, (inner_interval, formula)) in pairs.into_iter().enumerate() {
        for &magnitude in &magnitudes {
            for bits in [magnitude, magnitude | (1 << 31)] {
                let x = Word::F32.decode(bits);
                let inner = inner_interval(x);
                let whole = formula(Word::F32.loaded(x));
                let inside = inner.is_free() == whole.is_free()
                    && (inner.is_free() || whole.low <= inner.low && inner.high <= whole.high);
                // An empty interval leaves the input to the formula, which is always right.
                let empty = inner.low > inner.high;
                assert!(
                    inside || empty,
                    "pair {index} at {x:e}: {inner:?}, {whole:?}"
                );
            }
        }
    }
}

/// Returns the bits of the f32 values around each point where an inner interval changes its rule,
/// and of some others across the whole range.
fn magnitudes_near_every_change_of_rule() -> Vec<u32> {
    // The rules change at powers of two, and at these four.
    let mut changes: Vec<u32> = (0..256).map(|exponent| exponent << 23).collect();
    changes.extend([0.999f32, 1.5, std::f32::consts::PI, 88.0].map(f32::to_bits));
    let mut magnitudes = Vec::new();
    for bits in changes {
        magnitudes.extend(bits.saturating_sub(8)..bits + 8);
    }
    magnitudes.extend((0..1u32 << 31).step_by(40_009));
    magnitudes
}
