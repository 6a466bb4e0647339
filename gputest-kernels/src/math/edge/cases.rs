//! The cases of `MATH_EDGE`.

use gputest_runtime::prelude::*;

use super::EdgeCases;
use crate::math::scalar::{Float, Scalar};
use crate::math::standard::StandardFunction;
use crate::math::{expression, strict};
use crate::param::{Type, listed, with_type};

listed! {
    /// What is held to which rows.
    #[derive(Clone, Copy, PartialEq, Eq, Param)]
    enum Mode {
        /// WGSL's builtin, to the values that WGSL promises.
        Builtin,
        /// WGSL's builtin, to every row.
        Ieee,
        /// The strict function, to every row.
        Strict,
    }
}

#[derive(Clone, Copy, Params)]
struct Edge {
    op: StandardFunction,
    r#type: Type,
    mode: Mode,
}

#[gputest(name("MATH_EDGE"), cases(cases()), requires_with(Edge::requirements))]
fn edge(gpu: &Gpu, edge: &Edge) {
    with_type!(edge.r#type, T => edge.check::<T>(gpu));
}

fn cases() -> impl Iterator<Item = Case<Edge>> {
    use StandardFunction::{Ceil, Fmod, Modf, Nextafter, Pow, Tanpi};
    let of_function = |op| Mode::ALL.map(|mode| Type::ALL.map(|r#type| Edge { op, r#type, mode }));
    let all = StandardFunction::ALL
        .into_iter()
        .flat_map(of_function)
        .flatten();
    all.filter(|edge| edge.obstacle().is_none())
        .map(|edge| match edge {
            Edge {
                mode: Mode::Ieee, ..
            } => edge.category("ieee"),
            Edge {
                op: Ceil | Fmod | Modf | Nextafter | Pow | Tanpi,
                r#type: Type::F32,
                ..
            } => edge.category("smoke"),
            _ => edge.category("extended"),
        })
}

impl Edge {
    fn rows(&self) -> EdgeCases {
        let all = EdgeCases::of(self.op);
        if self.mode == Mode::Builtin {
            all.only_promised()
        } else {
            all
        }
    }

    /// Why there is no such case.
    fn obstacle(&self) -> Option<&'static str> {
        match self.mode {
            Mode::Strict => (!strict::defines(self.op)).then_some("has no strict function"),
            _ if self.op.builtin().is_none() => Some("has no builtin in WGSL"),
            _ => self
                .rows()
                .rows()
                .next()
                .is_none()
                .then_some("has no value that WGSL promises"),
        }
    }

    fn requirements(&self) -> Requirements {
        if let Some(obstacle) = self.obstacle() {
            panic!("{} {obstacle}", self.op.name());
        }
        let needs = Requirements::new().requires(self.r#type.features());
        match (self.op, self.r#type, self.mode) {
            // naga 31 makes the exponent an `i16`, where WGSL has `i32`.
            (StandardFunction::Frexp, Type::F16, Mode::Builtin | Mode::Ieee) => {
                needs.requires(wgpu::Features::SHADER_I16)
            }
            _ => needs,
        }
    }

    fn check<T: Float>(&self, gpu: &Gpu) {
        let (wgsl, call) = match self.op.builtin().filter(|_| self.mode != Mode::Strict) {
            Some("%") => ("", "x % y".to_owned()),
            Some(_) => (
                "",
                self.results(|op| op.builtin().unwrap_or_default().to_owned()),
            ),
            None => (
                strict::source(Scalar::of::<T>()),
                self.results(|op| strict::name(op, Scalar::of::<T>())),
            ),
        };
        self.rows().check::<T>(gpu, wgsl, &call);
    }

    /// The expressions for its results, where `name` gives functions shaped like WGSL's.
    fn results(&self, name: impl Fn(StandardFunction) -> String) -> String {
        use StandardFunction::{Floor, Fract, Frexp, Modf};
        let call_of = |op| expression::call(&name(op), self.op.parameters());
        let call = call_of(self.op);
        match self.op {
            Fract => format!("{call}, {}", call_of(Floor)),
            Frexp => format!("{call}.fract, i32({call}.exp)"),
            Modf => format!("{call}.fract, {call}.whole"),
            _ => call,
        }
    }
}
