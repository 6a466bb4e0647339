//! The cases of `MATH_EDGE`.

use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use super::EdgeCases;
use crate::bound::Float;
use crate::math::standard::{self, StandardFunction};
use crate::math::word::Word;
use crate::math::{expression, strict};
use crate::param::{self, WgslFloat};

/// The mode says which function is checked, and against which rows.
#[derive(Clone, Copy, PartialEq, Eq, Param, EnumIter)]
enum Mode {
    /// WGSL's builtin must give the values that WGSL promises.
    Builtin,
    /// WGSL's builtin must match every row.
    Ieee,
    /// The strict function must match every row.
    Strict,
}

#[derive(Clone, Copy, Params)]
struct Edge {
    op: StandardFunction,
    r#type: WgslFloat,
    mode: Mode,
}

#[gputest(name("MATH_EDGE"), cases(cases()), requires_with(Edge::requirements))]
fn edge(gpu: &Gpu, edge: &Edge) {
    match edge.r#type {
        WgslFloat::F32 => edge.check::<f32>(gpu),
        WgslFloat::F16 => edge.check::<f16>(gpu),
    }
}

fn cases() -> Vec<Case<Edge>> {
    let mut cases = Vec::new();
    for op in StandardFunction::ALL {
        for mode in Mode::iter() {
            for r#type in WgslFloat::iter() {
                let edge = Edge { op, r#type, mode };
                if edge.why_impossible().is_none() {
                    cases.push(edge.category(edge.category_name()));
                }
            }
        }
    }
    cases
}

impl Edge {
    fn category_name(&self) -> &'static str {
        use StandardFunction::{Ceil, Fmod, Modf, Nextafter, Pow, Tanpi};
        let is_smoke_op = matches!(self.op, Ceil | Fmod | Modf | Nextafter | Pow | Tanpi);
        if self.mode == Mode::Ieee {
            // These ask for more than WGSL does, so a conforming device may fail them.
            "ieee"
        } else if is_smoke_op && self.r#type == WgslFloat::F32 {
            "smoke"
        } else {
            "extended"
        }
    }

    fn edge_cases(&self) -> EdgeCases {
        let all = EdgeCases::of(self.op);
        if self.mode == Mode::Builtin {
            all.only_promised()
        } else {
            all
        }
    }

    /// Returns why there is no such case, in words that follow the function's name.
    fn why_impossible(&self) -> Option<&'static str> {
        if self.mode == Mode::Strict {
            if !strict::defines(self.op) {
                return Some("has no strict function");
            }
        } else if standard::builtin_of(self.op).is_none() {
            return Some("has no builtin in WGSL");
        } else if self.edge_cases().rows().next().is_none() {
            return Some("has no value that WGSL promises");
        }
        None
    }

    fn requirements(&self) -> Requirements {
        if let Some(reason) = self.why_impossible() {
            panic!("{} {reason}", self.op.name());
        }
        let needs = Requirements::new().requires(param::features(self.r#type.into()));
        match (self.op, self.r#type, self.mode) {
            // naga 31 makes the exponent an `i16`, where WGSL has `i32`.
            (StandardFunction::Frexp, WgslFloat::F16, Mode::Builtin | Mode::Ieee) => {
                needs.requires(wgpu::Features::SHADER_I16)
            }
            _ => needs,
        }
    }

    fn check<T: Float>(&self, gpu: &Gpu) {
        let float = Word::of::<T>();
        let builtin = match self.mode {
            Mode::Builtin | Mode::Ieee => standard::builtin_of(self.op),
            Mode::Strict => None,
        };
        let call = match builtin {
            Some("%") => "x % y".to_owned(),
            Some(_) => self.results(|op| standard::builtin_of(op).unwrap_or_default().to_owned()),
            None => self.results(|op| strict::name(op, float)),
        };
        let wgsl = match builtin {
            Some(_) => "",
            None => strict::source(float),
        };
        self.edge_cases().check::<T>(gpu, wgsl, &call);
    }

    /// Returns the expressions for the results. `name_of` gives the name of each function to call,
    /// which must have the signature of WGSL's builtin.
    fn results(&self, name_of: impl Fn(StandardFunction) -> String) -> String {
        use StandardFunction::{Floor, Fract, Frexp, Modf};
        let call_of = |op| expression::call(&name_of(op), self.op.parameters());
        let call = call_of(self.op);
        match self.op {
            // OpenCL's `fract` also gives the floor, which WGSL's does not.
            Fract => format!("{call}, {}", call_of(Floor)),
            Frexp => format!("{call}.fract, i32({call}.exp)"),
            Modf => format!("{call}.fract, {call}.whole"),
            _ => call,
        }
    }
}
