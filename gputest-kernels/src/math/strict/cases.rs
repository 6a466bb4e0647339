//! `MATH_STRICT`: the strict functions, held to OpenCL's bounds with none of WGSL's freedoms.

use gputest_runtime::Warning;
use gputest_runtime::prelude::*;

use super::library::{self, STRICT_WGSL};
use super::{hard, reference};
use crate::math::judge::shader::NAMES;
use crate::math::scalar::{Float, Scalar};
use crate::math::standard::StandardFunction;
use crate::math::{Function, Inputs, expression};
use crate::param::{Type, with_type};

/// The parameters of `MATH_STRICT`.
#[derive(Clone, Copy, Debug, Params)]
pub struct Strict {
    /// The function.
    pub op: StandardFunction,
    /// Of its float arguments and results.
    pub r#type: Type,
    /// Samples are followed by the function's hard arguments.
    pub inputs: Inputs,
}

#[gputest(
    name("MATH_STRICT"),
    cases(cases()),
    requires_with(Strict::requirements)
)]
fn strict(gpu: &Gpu, strict: &Strict) {
    if strict.inputs == Inputs::All && strict.r#type == Type::F32 {
        gpu.waive(
            Warning::NotSanitized,
            "a sweep reads its results through the raw device",
        );
    }
    strict.check(
        gpu,
        with_type!(strict.r#type, T => library::source(Scalar::of::<T>())),
    );
}

/// Literal arguments reach the compilers' constant folding, which a buffer's never do.
#[gputest(name("MATH_STRICT_LITERALS"), category("smoke"))]
fn literals(gpu: &Gpu) {
    let calls = [
        ("strict_pow(-2, 3)", -8.0),
        ("strict_pow(0, 0)", 1.0),
        ("strict_pow(-2, 0.5)", f32::NAN),
        ("strict_pown(strict_ceil(-0.5), -3)", f32::NEG_INFINITY),
        ("strict_rootn(-27, 3)", -3.0),
        ("strict_exp10(3)", 1000.0),
        ("strict_sinpi(-1)", -0.0),
        ("strict_fmod(0x1p127, 7)", 2.0),
        ("strict_ldexp(1, -149)", f32::from_bits(1)),
    ];
    let stores = calls
        .iter()
        .enumerate()
        .map(|(at, (call, _))| format!("out[{at}] = {call};\n"));
    let source = format!(
        "@group(0) @binding(0) var<storage, read_write> out: array<f32>;\n\
         @compute @workgroup_size(1) fn main() {{\n{}}}\n{STRICT_WGSL}",
        String::from_iter(stores)
    );
    let out = gpu.output::<f32>(calls.len());
    gpu.kernel(&source).bind(&out).dispatch([1, 1, 1]);
    out.assert_close(
        calls.map(|(_, result)| result),
        Tolerance::exact().signed_zeros(),
    );
}

fn cases() -> impl Iterator<Item = Case<Strict>> {
    use StandardFunction::{Atan2, Fma, Fmod, Normalize, Pow, Sin};
    library::functions().flat_map(|op| {
        let case = |r#type, inputs| Strict { op, r#type, inputs };
        let tier = if matches!(op, Atan2 | Fma | Fmod | Pow | Sin) {
            "smoke"
        } else {
            "extended"
        };
        let mut cases = vec![case(Type::F32, Inputs::Sampled).category(tier)];
        if is_unary(op) {
            cases.push(case(Type::F16, Inputs::All).category("extended"));
            cases.push(case(Type::F32, Inputs::All).category("exhaustive"));
        } else {
            cases.push(case(Type::F16, Inputs::Sampled).category("extended"));
        }
        // `normalize` is nine checks in one, which is too slow for a software device.
        if op != Normalize {
            cases.push(case(Type::F32, Inputs::Dense).into());
            cases.extend((!is_unary(op)).then(|| case(Type::F16, Inputs::Dense).into()));
        }
        cases
    })
}

fn is_unary(op: StandardFunction) -> bool {
    op.parameters().len() == 1 && op != StandardFunction::Normalize
}

impl Strict {
    fn requirements(&self) -> Requirements {
        let (name, all) = (self.op.name(), self.inputs == Inputs::All);
        assert!(library::defines(self.op), "{name} has no strict function");
        assert!(
            is_unary(self.op) || !all,
            "{name} has too many inputs to try them all"
        );
        let needs = Requirements::new().requires(self.r#type.features());
        if all && self.r#type == Type::F32 {
            needs.exclusive()
        } else {
            needs
        }
    }

    /// Judges the function as `source` defines it.
    pub fn check(&self, gpu: &Gpu, source: &str) {
        with_type!(self.r#type, T => self.check_as::<T>(gpu, source));
    }

    fn check_as<T: Float>(&self, gpu: &Gpu, source: &str) {
        if self.op == StandardFunction::Normalize {
            self.check_normalize::<T, 2>(gpu, source, "2");
            self.check_normalize::<T, 3>(gpu, source, "");
            return self.check_normalize::<T, 4>(gpu, source, "4");
        }
        match self.op.parameters().len() {
            1 => self.check_scalars::<T, 1>(gpu, source),
            2 => self.check_scalars::<T, 2>(gpu, source),
            _ => self.check_scalars::<T, 3>(gpu, source),
        }
    }

    fn check_scalars<T: Float, const N: usize>(&self, gpu: &Gpu, source: &str) {
        let call = expression::call(&library::name(self.op, Scalar::of::<T>()), &NAMES[..N]);
        for (part, reference) in reference::results::<T>(self.op) {
            let result = part.replace("{r}", &call).replace("{T}", T::TYPE_NAME);
            let mut function = Function::<T, N>::new(source, &result, |row| reference(&row));
            if let Some(index) = self.op.parameters().iter().position(|&name| name == "n") {
                function = function.integer(index);
            }
            self.hold(gpu, function, reference::ulps(self.op, Scalar::of::<T>()));
        }
    }

    fn check_normalize<T: Float, const N: usize>(&self, gpu: &Gpu, source: &str, width: &str) {
        let (suffix, arguments) = (library::suffix(Scalar::of::<T>()), NAMES[..N].join(", "));
        for at in 0..N {
            let result = format!("strict_normalize{width}{suffix}(vec{N}({arguments}))[{at}]");
            let function = Function::<T, N>::new(source, &result, |v| reference::normalize(&v, at));
            self.hold(
                gpu,
                function,
                reference::ulps(self.op, Scalar::of::<T>()) + N as f64,
            );
        }
    }

    fn hold<T: Float, const N: usize>(&self, gpu: &Gpu, function: Function<'_, T, N>, ulps: f64) {
        let function = function.ulps(ulps).exact_edges().no_flushing();
        function.check(gpu, self.inputs);
        let count = match self.inputs {
            Inputs::Sampled => 1 << 13,
            Inputs::Dense => 1 << 19,
            _ => return,
        };
        let rows = hard::rows(self.op, Scalar::of::<T>(), count, gpu.rng());
        function.check_at(
            gpu,
            rows.into_iter()
                .map(|row| std::array::from_fn(|at| row[at])),
        );
    }
}
