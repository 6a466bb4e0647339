//! `MATH_STRICT` checks the strict functions against OpenCL's bounds, without WGSL's freedoms.

use gputest_runtime::prelude::*;

use super::library::{self, STRICT_WGSL};
use super::{hard, reference};
use crate::bound::Float;
use crate::math::judge::shader::ARGUMENT_NAMES;
use crate::math::standard::StandardFunction;
use crate::math::word::Word;
use crate::math::{Function, Inputs, expression};
use crate::param::{self, WgslFloat};

/// These are the parameters of `MATH_STRICT`.
#[derive(Clone, Copy, Debug, Params)]
pub struct Strict {
    /// This is the function to check.
    pub op: StandardFunction,
    /// This is the type of its float arguments and results.
    pub r#type: WgslFloat,
    /// Samples are followed by the function's hard arguments.
    pub inputs: Inputs,
}

#[gputest(
    name("MATH_STRICT"),
    cases(cases()),
    requires_with(Strict::requirements)
)]
fn strict(gpu: &Gpu, strict: &Strict) {
    strict.check(gpu, library::source(strict.r#type.into()));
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
    let mut stores = String::new();
    for (index, (call, _)) in calls.iter().enumerate() {
        stores += &format!("out[{index}] = {call};\n");
    }
    let source = format!(
        "@group(0) @binding(0) var<storage, read_write> out: array<f32>;\n\
         @compute @workgroup_size(1) fn main() {{\n{stores}}}\n{STRICT_WGSL}"
    );
    let out = gpu.output::<f32>(calls.len());
    gpu.kernel(&source).bind(&out).dispatch([1, 1, 1]);
    out.assert_close(
        calls.map(|(_, result)| result),
        Tolerance::exact().signed_zeros(),
    );
}

fn cases() -> Vec<Case<Strict>> {
    use StandardFunction::{Atan2, Fma, Fmod, Normalize, Pow, Sin};
    let mut cases = Vec::new();
    for op in library::functions() {
        let case = |r#type, inputs| Strict { op, r#type, inputs };
        let category = if matches!(op, Atan2 | Fma | Fmod | Pow | Sin) {
            "smoke"
        } else {
            "extended"
        };
        cases.push(case(WgslFloat::F32, Inputs::Sampled).category(category));
        if is_unary(op) {
            cases.push(case(WgslFloat::F16, Inputs::All).category("extended"));
            cases.push(case(WgslFloat::F32, Inputs::All).category("exhaustive"));
        } else {
            cases.push(case(WgslFloat::F16, Inputs::Sampled).category("extended"));
        }
        // `normalize` is nine checks in one, which is too slow for a software device.
        if op != Normalize {
            cases.push(case(WgslFloat::F32, Inputs::Dense).into());
            // Every f16 input of a unary function is already tried.
            if !is_unary(op) {
                cases.push(case(WgslFloat::F16, Inputs::Dense).into());
            }
        }
    }
    cases
}

/// Returns whether the function takes one scalar. The one argument of `normalize` is a vector.
fn is_unary(op: StandardFunction) -> bool {
    op.parameters().len() == 1 && op != StandardFunction::Normalize
}

impl Strict {
    fn requirements(&self) -> Requirements {
        let name = self.op.name();
        let tries_all = self.inputs == Inputs::All;
        assert!(library::defines(self.op), "{name} has no strict function");
        assert!(
            is_unary(self.op) || !tries_all,
            "{name} has too many inputs to try them all. Use `inputs=dense`."
        );
        let needs = Requirements::new().requires(param::features(self.r#type.into()));
        // A sweep keeps every core busy.
        if tries_all && self.r#type == WgslFloat::F32 {
            needs.exclusive()
        } else {
            needs
        }
    }

    /// Checks the function as `source` defines it.
    pub fn check(&self, gpu: &Gpu, source: &str) {
        match self.r#type {
            WgslFloat::F32 => self.check_as::<f32>(gpu, source),
            WgslFloat::F16 => self.check_as::<f16>(gpu, source),
        }
    }

    fn check_as<T: Float>(&self, gpu: &Gpu, source: &str) {
        if self.op == StandardFunction::Normalize {
            self.check_normalize::<T, 2>(gpu, source, "2");
            self.check_normalize::<T, 3>(gpu, source, "");
            self.check_normalize::<T, 4>(gpu, source, "4");
            return;
        }
        match self.op.parameters().len() {
            1 => self.check_scalars::<T, 1>(gpu, source),
            2 => self.check_scalars::<T, 2>(gpu, source),
            _ => self.check_scalars::<T, 3>(gpu, source),
        }
    }

    fn check_scalars<T: Float, const N: usize>(&self, gpu: &Gpu, source: &str) {
        let float = Word::of::<T>();
        let call = expression::call(&library::name(self.op, float), &ARGUMENT_NAMES[..N]);
        let integer_argument = self.op.parameters().iter().position(|&name| name == "n");
        // A `Function` has one result, so each result has a check of its own.
        for (template, reference) in reference::results::<T>(self.op) {
            let result = template.replace("{r}", &call).replace("{T}", T::TYPE_NAME);
            let mut function = Function::<T, N>::new(source, &result, |row| reference(&row));
            if let Some(index) = integer_argument {
                function = function.integer(index);
            }
            self.check_within(gpu, function, reference::ulps(self.op, float));
        }
    }

    /// Checks each component of the `normalize` of `N` components, whose name ends in `width`.
    fn check_normalize<T: Float, const N: usize>(&self, gpu: &Gpu, source: &str, width: &str) {
        let float = Word::of::<T>();
        let suffix = library::suffix(float);
        let arguments = ARGUMENT_NAMES[..N].join(", ");
        // OpenCL allows one more ULP for each component.
        let ulps = reference::ulps(self.op, float) + N as f64;
        for index in 0..N {
            let result = format!("strict_normalize{width}{suffix}(vec{N}({arguments}))[{index}]");
            let component = |vector: [f64; N]| reference::normalize(&vector, index);
            let function = Function::<T, N>::new(source, &result, component);
            self.check_within(gpu, function, ulps);
        }
    }

    /// Checks the function on the case's inputs, and then on the arguments that are hard for it.
    fn check_within<T: Float, const N: usize>(
        &self,
        gpu: &Gpu,
        function: Function<'_, T, N>,
        ulps: f64,
    ) {
        let function = function.ulps(ulps).exact_edges().no_flushing();
        function.check(gpu, self.inputs);
        let hard_count = match self.inputs {
            Inputs::Sampled => 1 << 13,
            Inputs::Dense => 1 << 19,
            Inputs::Special | Inputs::All => return,
        };
        let hard_rows = hard::rows(self.op, Word::of::<T>(), hard_count, gpu.rng());
        let first_arguments = |row: [f64; 4]| std::array::from_fn(|index| row[index]);
        function.check_at(gpu, hard_rows.into_iter().map(first_arguments));
    }
}
