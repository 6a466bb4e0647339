//! `MATH_ULP` and `MATH_SWEEP`: WGSL's own operations, held to the bounds that it gives them.

use gputest_runtime::Warning;
use gputest_runtime::prelude::*;

use super::inputs::{self, SAMPLES};
use super::judge::Subject;
use super::judge::shader::Shape;
use super::ops::Op;
use super::scalar::Scalar;

/// One operation of each kind.
const SMOKE: [&str; 10] = [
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

/// The parameters of `MATH_ULP`.
#[derive(Clone, Copy, Params)]
pub struct Overload {
    pub op: &'static Op,
    pub r#type: Scalar,
    pub shape: Shape,
}

#[gputest(
    name("MATH_ULP"),
    cases(tiers()),
    requires_with(Overload::requirements)
)]
fn ulp(gpu: &Gpu, overload: &Overload) {
    if overload.op.name == "frexp" && overload.r#type == Scalar::of::<f16>() {
        let reason = "NVIDIA's driver 580 fails to compile the instrumented shader for a vec4";
        gpu.waive(Warning::NotSanitized, reason);
    }
    overload.check(gpu, &overload.subject());
}

/// Runs the `MATH_ULP` case that has these values, with `from` replaced by `to` in its WGSL.
#[track_caller]
pub fn check_edited(gpu: &Gpu, [op, float, shape]: [&str; 3], (from, to): (&str, &str)) {
    let overload = Overload {
        op: Param::parse_value(op).expect("no such operation"),
        r#type: Param::parse_value(float).expect("no such type"),
        shape: Param::parse_value(shape).expect("no such shape"),
    };
    let mut subject = overload.subject();
    subject.call.expression = subject.call.expression.replace(from, to);
    subject.call.source = subject.call.source.replace(from, to);
    overload.check(gpu, &subject);
}

/// The parameters of `MATH_SWEEP`.
#[derive(Clone, Copy, Params)]
struct Sweep {
    op: &'static Op,
}

#[gputest(
    name("MATH_SWEEP"),
    cases(Op::all().iter().map(|op| Sweep { op }).filter(Sweep::is_possible)),
    requires_with(Sweep::requirements),
    category("exhaustive"),
    exclusive
)]
fn sweep(gpu: &Gpu, sweep: &Sweep) {
    gpu.waive(
        Warning::NotSanitized,
        "a sweep reads its results through the raw device",
    );
    sweep.subject().check_all(gpu);
}

fn tiers() -> impl Iterator<Item = Case<Overload>> {
    Overload::all().map(|overload| {
        let Overload { op, r#type, shape } = overload;
        match shape == op.shapes[0] {
            true if r#type == Scalar::F32 && SMOKE.contains(&op.name) => overload.category("smoke"),
            true => overload.category("extended"),
            false => overload.into(),
        }
    })
}

impl Overload {
    pub fn all() -> impl Iterator<Item = Self> {
        Op::all().iter().flat_map(|op| {
            let shapes = move |&r#type| {
                op.shapes
                    .iter()
                    .map(move |&shape| Self { op, r#type, shape })
            };
            op.types.iter().flat_map(shapes)
        })
    }

    pub fn subject(&self) -> Subject<'static> {
        self.op.subject(self.r#type, self.shape)
    }

    /// Tries every value of a lone f16, and otherwise special values and samples.
    #[track_caller]
    fn check(&self, gpu: &Gpu, subject: &Subject<'_>) {
        let takes = subject.call.argument_words();
        if takes == [Scalar::F16] {
            return subject.check_all(gpu);
        }
        // A long row has several vectors, and so is several samples.
        let mut rows = inputs::rows(&takes, SAMPLES / takes.len().div_ceil(4), &mut gpu.rng());
        rows.extend((self.op.own_rows)(self.r#type));
        rows.extend(super::standard::bounded_arguments(
            self.op.name,
            self.r#type,
        ));
        subject.check(gpu, &rows);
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
        let half = if self.subject().call.uses_f16() {
            f16::FEATURES
        } else {
            f32::FEATURES
        };
        Requirements::new().requires((op.features)(*r#type) | half)
    }
}

impl Sweep {
    fn subject(&self) -> Subject<'static> {
        self.op.subject(Scalar::F32, Shape::SCALAR)
    }

    fn is_possible(&self) -> bool {
        use Scalar::{F32, I32, U32};
        self.op.types.contains(&F32)
            && self.op.shapes[0] == Shape::SCALAR
            && matches!(self.subject().call.argument_words()[..], [F32 | I32 | U32])
    }

    fn requirements(&self) -> Requirements {
        assert!(
            self.is_possible(),
            "{} has no scalar f32 form with one 32-bit argument",
            self.op.name
        );
        Requirements::new()
    }
}
