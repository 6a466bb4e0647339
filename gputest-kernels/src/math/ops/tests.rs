//! The references and intervals, against a second library and against each other.

use gputest_runtime::Rng;

use super::{Op, cores};
use crate::math::cases::Overload;
use crate::math::inputs;
use crate::math::interval::Interval;
use crate::math::judge::shader::Shape;
use crate::math::scalar::Scalar;

/// Calls `each` with the arguments and allowed results of special values and samples.
fn sample(overload: Overload, samples: usize, mut each: impl FnMut(&[f64], &[Interval])) {
    let subject = overload.subject();
    let takes = subject.call.argument_words();
    let mut allowed = vec![Interval::of(0.0f32); subject.call.result_words().len()];
    for row in inputs::rows(&takes, samples, &mut Rng::new(1)).chunks(takes.len()) {
        let row = Vec::from_iter(
            takes
                .iter()
                .zip(row)
                .map(|(scalar, &word)| scalar.decode(word)),
        );
        (subject.oracle)(&row, &mut allowed);
        each(&row, &allowed);
    }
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
        let op = Op::all().iter().find(|op| op.name == name).unwrap();
        for &r#type in op.types {
            let mut compared = 0;
            sample(
                Overload {
                    op,
                    r#type,
                    shape: Shape::SCALAR,
                },
                1 << 16,
                |row, allowed| {
                    if !allowed[0].is_free() {
                        let (ours, theirs) = (allowed[0].exact, reference(row));
                        // 2^-26 of a ULP in f32.
                        let error = 8.0 * f64::EPSILON * theirs.abs() + f64::MIN_POSITIVE;
                        assert!(
                            (ours - theirs).abs() <= error,
                            "{name}{row:?}: {ours} or {theirs}"
                        );
                        compared += 1;
                    }
                },
            );
            assert!(
                compared > 10_000,
                "{name} in {type:?} had {compared} constrained inputs"
            );
        }
    }
}

#[test]
fn every_interval_holds_its_true_value_and_most_are_narrow() {
    for overload in Overload::all().filter(|overload| overload.shape == overload.op.shapes[0]) {
        let (name, mut results, mut narrow) = (overload.op.name, 0, 0);
        sample(overload, 1024, |row, allowed| {
            for allowed in allowed.iter().filter(|allowed| !allowed.is_free()) {
                assert!(
                    allowed.contains(allowed.exact),
                    "{name}{row:?}: {allowed:?}"
                );
                results += 1;
                narrow +=
                    usize::from(allowed.high - allowed.low <= allowed.exact.abs().max(1.0) / 8.0);
            }
        });
        assert!(
            narrow > results / 3,
            "{name}: {narrow} of {results} intervals are narrow"
        );
    }
}

#[test]
fn a_packing_tie_must_round_up() {
    let op = Op::all()
        .iter()
        .find(|op| op.name == "pack4x8snorm_ties")
        .unwrap();
    let mut allowed = [Interval::of(0.0f32); 4];
    (op.subject(Scalar::F32, op.shapes[0]).oracle)(&[-0.5, -0.5001, 0.5, 7.0], &mut allowed);
    let ends = allowed.map(|allowed| (allowed.low, allowed.high));
    assert_eq!(
        ends,
        [(-63.0, -63.0), (-64.0, -64.0), (64.0, 64.0), (127.0, 127.0)]
    );
}

#[test]
fn a_core_lies_inside_its_interval_and_is_unconstrained_only_where_that_is() {
    type Pair = (fn(f64) -> Interval, fn(Interval) -> Interval);
    let pairs: [Pair; 11] = [
        (cores::acos, Interval::acos),
        (cores::acosh, Interval::acosh),
        (cores::asin, Interval::asin),
        (cores::asinh, Interval::asinh),
        (cores::atanh, Interval::atanh),
        (cores::cosh, Interval::cosh),
        (cores::length, |x| (x * x).sqrt()),
        (cores::sinh, Interval::sinh),
        (cores::sqrt, Interval::sqrt),
        (cores::tan, Interval::tan),
        (cores::tanh, Interval::tanh),
    ];
    // The cores change their rule at powers of two and at these.
    let seams = [0.999f32, 1.5, std::f32::consts::PI, 88.0].map(f32::to_bits);
    let seams = (0..256).map(|exponent| exponent << 23).chain(seams);
    let near = seams.flat_map(|bits| bits.saturating_sub(8)..bits + 8);
    let magnitudes = Vec::from_iter(near.chain((0..1 << 31).step_by(40_009)));
    for (index, (core, formula)) in pairs.into_iter().enumerate() {
        for bits in magnitudes.iter().flat_map(|&bits| [bits, bits | 1 << 31]) {
            let x = Scalar::F32.decode(bits);
            let (part, whole) = (core(x), formula(Interval::loaded(Scalar::F32, x)));
            let inside = part.is_free() == whole.is_free()
                && (part.is_free() || whole.low <= part.low && part.high <= whole.high);
            assert!(
                inside || part.low > part.high,
                "pair {index} at {x:e}: {part:?}, {whole:?}"
            );
        }
    }
}
