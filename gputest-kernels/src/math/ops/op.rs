//! An operation, and the ways to describe one.

use gputest_runtime::prelude::*;

use crate::math::interval::Interval;
use crate::math::judge::screen::screen;
use crate::math::judge::shader::{Call, Dealing, Shape};
use crate::math::judge::{Freedoms, Subject};
use crate::math::scalar::Scalar;

/// The scalar, then the vectors.
pub(super) const WIDTHS: &[Shape] = &[
    Shape::SCALAR,
    Shape::vector(2),
    Shape::vector(3),
    Shape::vector(4),
];

/// The most scalars that an operation takes: two 4x4 matrices.
const MOST_ARGUMENTS: usize = 32;

type Build = Box<dyn Fn(Scalar, Shape) -> Subject<'static> + Send + Sync>;

/// An operator, builtin or conversion.
pub struct Op {
    pub name: &'static str,
    pub types: &'static [Scalar],
    /// The simplest comes first.
    pub shapes: Vec<Shape>,
    /// What it needs in each type, beside `SHADER_F16`.
    pub features: fn(Scalar) -> wgpu::Features,
    /// Rows of arguments that matter to it in each type, and that samples would miss.
    pub own_rows: Box<dyn Fn(Scalar) -> Vec<u32> + Send + Sync>,
    pub(super) build: Build,
}

impl Op {
    /// The operation in one of its types and shapes.
    pub fn subject(&self, float: Scalar, shape: Shape) -> Subject<'static> {
        (self.build)(float, shape)
    }

    pub(super) fn new(
        name: &'static str,
        shapes: &[Shape],
        build: impl Fn(Scalar, Shape) -> Subject<'static> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            types: &[Scalar::F32, Scalar::F16],
            shapes: shapes.to_vec(),
            features: |_| wgpu::Features::empty(),
            own_rows: Box::new(|_| Vec::new()),
            build: Box::new(build),
        }
    }

    /// Has a sweep look in this part of each interval first.
    pub(super) fn core(
        self,
        core: impl Fn(f64) -> Interval + Copy + Send + Sync + 'static,
    ) -> Self {
        let build = move |float, shape| match ((self.build)(float, shape), float, shape) {
            (subject, Scalar::F32, Shape::SCALAR) => {
                let screen = screen(float, [float], Freedoms::WGSL, move |x| [core(x)]);
                Subject {
                    screen: Some(screen),
                    ..subject
                }
            }
            (subject, ..) => subject,
        };
        Self {
            build: Box::new(build),
            ..self
        }
    }

    pub(super) fn only(self, types: &'static [Scalar]) -> Self {
        Self { types, ..self }
    }
}

/// Scalars in and out, as the components of a value of this shape. Each result is a part of `r`.
pub(super) fn on_components<const N: usize, const M: usize>(
    expression: &str,
    shape: Shape,
    takes: [Scalar; N],
    gives: [(Scalar, &'static str); M],
    formula: impl Fn([Interval; N]) -> [Interval; M] + Copy + Sync + 'static,
) -> Subject<'static> {
    let call = Call {
        source: String::new(),
        expression: expression.to_owned(),
        arguments: takes.map(|scalar| (scalar, Shape::SCALAR)).into(),
        results: gives
            .map(|(scalar, part)| (scalar, Shape::SCALAR, part))
            .into(),
        dealing: Dealing::Rows(shape.len()),
    };
    let subject = Subject::new(call, move |row, out| {
        let mut arguments = [Interval::loaded(takes[0], row[0]); N];
        for at in 1..N {
            arguments[at] = Interval::loaded(takes[at], row[at]);
        }
        out[..M].copy_from_slice(&formula(arguments));
    });
    if const { N > 1 } {
        return subject;
    }
    let screen = screen(
        takes[0],
        gives.map(|(scalar, _)| scalar),
        Freedoms::WGSL,
        move |x| formula([Interval::loaded(takes[0], x); N]),
    );
    Subject {
        screen: Some(screen),
        ..subject
    }
}

/// Whole values in and out. The formula is given their scalars, one argument after another.
pub(super) fn on_values(
    call: Call,
    formula: impl Fn(&[Interval], &mut [Interval]) + Sync + 'static,
) -> Subject<'static> {
    let takes = call.argument_words();
    Subject::new(call, move |row, out| {
        let mut arguments = [Interval::loaded(takes[0], row[0]); MOST_ARGUMENTS];
        for at in 1..row.len() {
            arguments[at] = Interval::loaded(takes[at], row[at]);
        }
        formula(&arguments[..row.len()], out);
    })
}

/// A call with one result, whose arguments are all of one type.
pub(super) fn call(expression: &str, scalar: Scalar, takes: &[Shape], gives: Shape) -> Call {
    Call {
        source: String::new(),
        expression: expression.to_owned(),
        arguments: takes.iter().map(|&shape| (scalar, shape)).collect(),
        results: vec![(scalar, gives, "r")],
        dealing: Dealing::Rows(1),
    }
}
