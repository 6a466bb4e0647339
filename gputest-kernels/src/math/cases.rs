//! `MATH_ULP` and `MATH_SWEEP` check WGSL's own operations against the bounds that it gives them.

use gputest_runtime::Warning;
use gputest_runtime::prelude::*;

use super::inputs::{self, SAMPLES};
use super::judge::{self, Subject, ValueShape};
use super::ops::{MathOp, all_ops, find_op};
use super::standard;
use super::word::Word;

/// The `smoke` category has one operation of each kind.
const SMOKE_OPS: [&str; 10] = [
    "add",
    "div",
    "exp",
    "fma",
    "log2",
    "sin",
    "sqrt",
    "dot",
    "from_i32",
    "unpack4x8unorm",
];

/// These are the parameters of `MATH_ULP`.
#[derive(Clone, Copy, Params)]
pub struct Overload {
    pub op: &'static MathOp,
    pub r#type: Word,
    pub shape: ValueShape,
}

#[gputest(
    name("MATH_ULP"),
    cases(ulp_cases()),
    requires_with(Overload::requirements)
)]
fn ulp(gpu: &Gpu, overload: &Overload) {
    if overload.op.name == "frexp" && overload.r#type == Word::of::<f16>() {
        let reason = "NVIDIA's driver 580 fails to compile the instrumented shader for a vec4";
        gpu.waive(Warning::NotSanitized, reason);
    }
    overload.check(gpu, &overload.subject());
}

/// Runs the `MATH_ULP` case that has these values, with `from` replaced by `to` in its WGSL.
#[track_caller]
pub fn check_edited(gpu: &Gpu, [op, float, shape]: [&str; 3], (from, to): (&str, &str)) {
    let overload = Overload {
        op: find_op(op).expect("there is no such operation"),
        r#type: Param::parse_value(float).expect("there is no such type"),
        shape: Param::parse_value(shape).expect("there is no such shape"),
    };
    let mut subject = overload.subject();
    subject.call.expression = subject.call.expression.replace(from, to);
    subject.call.source = subject.call.source.replace(from, to);
    overload.check(gpu, &subject);
}

/// These are the parameters of `MATH_SWEEP`.
#[derive(Clone, Copy, Params)]
struct Sweep {
    op: &'static MathOp,
}

#[gputest(
    name("MATH_SWEEP"),
    cases(sweep_cases()),
    requires_with(Sweep::requirements),
    category("exhaustive"),
    exclusive
)]
fn sweep(gpu: &Gpu, sweep: &Sweep) {
    judge::check_all(gpu, &sweep.subject());
}

fn ulp_cases() -> Vec<Case<Overload>> {
    let mut cases = Vec::new();
    for overload in Overload::all() {
        let Overload { op, r#type, shape } = overload;
        if shape != op.shapes[0] {
            cases.push(overload.into());
        } else if r#type == Word::F32 && SMOKE_OPS.contains(&op.name) {
            cases.push(overload.category("smoke"));
        } else {
            cases.push(overload.category("extended"));
        }
    }
    cases
}

fn sweep_cases() -> impl Iterator<Item = Sweep> {
    let candidates = all_ops().iter().map(|op| Sweep { op });
    candidates.filter(Sweep::is_possible)
}

impl Overload {
    /// Returns every operation, in each of its types and shapes.
    pub fn all() -> Vec<Self> {
        let mut overloads = Vec::new();
        for op in all_ops() {
            for &r#type in op.types {
                for &shape in &op.shapes {
                    overloads.push(Self { op, r#type, shape });
                }
            }
        }
        overloads
    }

    pub fn subject(&self) -> Subject<'static> {
        self.op.subject(self.r#type, self.shape)
    }

    /// Tries every value of a lone f16, and otherwise special values and samples.
    #[track_caller]
    fn check(&self, gpu: &Gpu, subject: &Subject<'_>) {
        let argument_types = subject.call.argument_words();
        if argument_types == [Word::F16] {
            return judge::check_all(gpu, subject);
        }
        // A long row has several vectors, and so counts as several samples.
        let samples = SAMPLES / argument_types.len().div_ceil(4);
        let mut words = inputs::rows(&argument_types, samples, &mut gpu.rng());
        words.extend((self.op.extra_rows)(self.r#type));
        // `MATH_EDGE` cannot require exact results of a builtin on these, so they are tried here.
        words.extend(standard::bounded_arguments(self.op.name, self.r#type));
        judge::check_rows(gpu, subject, &words);
    }

    fn requirements(&self) -> Requirements {
        let Self { op, r#type, shape } = self;
        assert!(
            op.types.contains(r#type),
            "WGSL has no {} in {}",
            op.name,
            r#type.wgsl()
        );
        assert!(op.shapes.contains(shape), "{} has no {shape} form", op.name);
        // A conversion from f16 needs the feature although its `type` is f32.
        let float_features = if self.subject().call.uses_f16() {
            f16::FEATURES
        } else {
            f32::FEATURES
        };
        Requirements::new().requires((op.features)(*r#type) | float_features)
    }
}

impl Sweep {
    fn subject(&self) -> Subject<'static> {
        self.op.subject(Word::F32, ValueShape::SCALAR)
    }

    fn is_possible(&self) -> bool {
        use Word::{F32, I32, U32};
        self.op.types.contains(&F32)
            && self.op.shapes[0] == ValueShape::SCALAR
            && matches!(self.subject().call.argument_words()[..], [F32 | I32 | U32])
    }

    fn requirements(&self) -> Requirements {
        assert!(
            self.is_possible(),
            "{} cannot be swept, because it has no scalar f32 form with one 32-bit argument",
            self.op.name
        );
        Requirements::new()
    }
}
