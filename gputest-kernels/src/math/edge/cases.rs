//! The cases of `MATH_EDGE`.

use gputest_runtime::prelude::*;

use super::{EdgeCases, StandardFunction};
use crate::math::format::Float;
use crate::math::strict;
use crate::tensor::{Type, with_type};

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
    let of_function = |&op| {
        let modes = [Mode::Builtin, Mode::Ieee, Mode::Strict];
        modes.map(|mode| [Type::F32, Type::F16].map(|r#type| Edge { op, r#type, mode }))
    };
    let all = StandardFunction::ALL.iter().flat_map(of_function).flatten();
    all.filter(|edge| edge.obstacle().is_none()).map(|edge| match edge {
        Edge { mode: Mode::Ieee, .. } => edge.category("ieee"),
        Edge { op: Ceil | Fmod | Modf | Nextafter | Pow | Tanpi, r#type: Type::F32, .. } => {
            edge.category("smoke")
        }
        _ => edge.category("extended"),
    })
}

impl Edge {
    fn rows(&self) -> EdgeCases {
        let all = EdgeCases::of(self.op);
        if self.mode == Mode::Builtin { all.only_promised() } else { all }
    }

    /// Why there is no such case.
    fn obstacle(&self) -> Option<&'static str> {
        match self.mode {
            Mode::Strict => (!strict::defines(self.op)).then_some("has no strict function"),
            _ if self.op.builtin().is_none() => Some("has no builtin in WGSL"),
            _ => self.rows().rows().next().is_none().then_some("has no value that WGSL promises"),
        }
    }

    fn requirements(&self) -> Requirements {
        if let Some(obstacle) = self.obstacle() {
            panic!("{} {obstacle}", self.op.name());
        }
        let needs = Requirements::new().features(with_type!(self.r#type, T => T::FEATURES));
        match (self.op, self.r#type, self.mode) {
            // naga 31 makes the exponent an `i16`, where WGSL has `i32`.
            (StandardFunction::Frexp, Type::F16, Mode::Builtin | Mode::Ieee) => {
                needs.features(wgpu::Features::SHADER_I16)
            }
            _ => needs,
        }
    }

    fn check<T: Float>(&self, gpu: &Gpu) {
        let (source, call) = match self.op.builtin_results() {
            Some(call) if self.mode != Mode::Strict => ("", call),
            _ => (strict::source(T::SCALAR), self.op.results(|op| strict::name(op, T::SCALAR))),
        };
        self.rows().check::<T>(gpu, source, &call);
    }
}
