//! The ops that map each element of one tensor: the functions, `SCALE`, `CLAMP` and `LEAKY_RELU`.

use gputest_runtime::prelude::*;

use super::functions::{self, Domain};
use crate::bound::{Arithmetic, Estimate};
use crate::conformance::call::Call;
use crate::conformance::catalog::Catalog;
use crate::conformance::definition::{Definition, Keys, WithHarder, row_by_row};
use crate::conformance::expected::Expected;
use crate::conformance::inputs::{Inputs, sprinkle};
use crate::conformance::operation::{Operation, UnaryFunction};
use crate::param::FloatType;
use crate::tensor::{HostTensor, Layout, Shape};

/// The keys of the activations, such as `SILU`.
#[derive(Clone, Copy, Debug, Params)]
pub struct ActivationKeys {
    r#type: FloatType,
    #[param(alias = "ne")]
    ne_a: Shape,
    /// Whether the input is a view into a larger tensor.
    v: bool,
    #[param(default = false)]
    inplace: bool,
}

/// The keys of the other functions, such as `SQRT`. ggml spells some of them both ways.
#[derive(Clone, Copy, Debug, Params)]
pub struct MathKeys {
    r#type: FloatType,
    #[param(alias = "ne_a")]
    ne: Shape,
    #[param(default = false)]
    v: bool,
    #[param(default = false)]
    inplace: bool,
}

/// The keys of `SCALE`.
#[derive(Clone, Copy, Debug, Params)]
pub struct ScaleKeys {
    #[param(flatten)]
    tensor: MathKeys,
    scale: f32,
    #[param(default = 0.0)]
    bias: f32,
}

/// The keys of `CLAMP`.
#[derive(Clone, Copy, Debug, Params)]
pub struct ClampKeys {
    #[param(flatten)]
    tensor: MathKeys,
    min: f32,
    max: f32,
}

/// The keys of `LEAKY_RELU`.
#[derive(Clone, Copy, Debug, Params)]
pub struct LeakyReluKeys {
    #[param(flatten)]
    tensor: MathKeys,
    negative_slope: f32,
}

impl MathKeys {
    fn call_of(&self, operation: Operation) -> Call<Layout> {
        let larger = if self.v { [3, 2, 5, 4] } else { [1; 4] };
        let x = Layout::view(self.r#type, self.ne, larger);
        Call::like(operation, "x", x, self.inplace)
    }
}

/// The cases of every such op. `rest` ends each name.
fn catalog<P: Params>(rest: &str) -> Catalog<P> {
    let with_rest = |keys: &[&str]| Vec::from_iter(keys.iter().map(|keys| [keys, rest].concat()));
    Catalog::new()
        .smoke(&with_rest(&["type=f32,ne=[7,5,3,2],v=1"]))
        .extended(&with_rest(&[
            "type={f32,f16,bf16},ne=[4097,1,1,1],v=0",
            "type={f16,bf16},ne=[7,5,3,2],v=1",
            "type=f32,ne=[{1,255,256,257},1,1,1],v=0",
            "type=f32,ne=[33,3,2,2],v=0,{odd,inplace,special}=1",
        ]))
        .regression(&with_rest(&[
            "type=f32,ne=[1,1,300,300],v=0",
            "type={f32,bf16},ne=[33,3,2,2],v=0,inplace=1,odd=1",
            "type=f16,ne=[33,3,2,2],v=0,special=1",
        ]))
        .perf(&with_rest(&["type=f32,ne=[14336,512,1,1],v=0"]))
}

impl Keys for ActivationKeys {
    type Kind = UnaryFunction;

    fn catalog(function: UnaryFunction) -> Catalog<WithHarder<Self>> {
        if function != UnaryFunction::Silu {
            return catalog("");
        }
        // What does not depend on the function is tried further on this one.
        Catalog::new()
            .smoke(&[
                "type={f32,f16},ne_a=[4097,1,1,1],v=0",
                "type={f32,f16},ne_a=[7,5,3,2],v=1",
            ])
            .extended(&[
                "type={f32,f16},ne_a=[{1,255,256,257},1,1,1],v=0",
                "type={f32,f16},ne_a=[1,9,1,4],v=1",
                "type=bf16,ne_a=[4097,1,1,1],v=0",
                "type=bf16,ne_a=[7,5,3,2],v=1",
                "type={f32,f16,bf16},ne_a=[33,3,2,2],v=0,{odd,inplace,special}=1",
            ])
            .regression(&[
                "type={f32,f16},ne_a=[130,1,3,1],v=1",
                "type={f32,f16},ne_a=[1,1,300,300],v=0",
                "type={f32,bf16},ne_a=[33,3,2,2],v=0,inplace=1,odd=1",
                // This has more workgroups of 256 than one axis of a dispatch holds.
                "type=f32,ne_a=[256,65537,1,1],v=0",
            ])
            .perf(&["type={f32,f16},ne_a=[14336,{512,2048},1,1],v=0"])
    }

    fn call(&self, function: UnaryFunction) -> Call<Layout> {
        let tensor = MathKeys {
            r#type: self.r#type,
            ne: self.ne_a,
            v: self.v,
            inplace: self.inplace,
        };
        tensor.call(function)
    }
}

impl Keys for MathKeys {
    type Kind = UnaryFunction;

    fn catalog(_: UnaryFunction) -> Catalog<WithHarder<Self>> {
        catalog("")
    }

    fn call(&self, function: UnaryFunction) -> Call<Layout> {
        self.call_of(Operation::Unary(function))
    }
}

impl Keys for ScaleKeys {
    type Kind = ();

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        catalog(",scale=-1.7,bias=0.3").extended(&["type=f32,ne=[33,3,2,2],scale=0.1"])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        let Self { scale, bias, .. } = *self;
        assert_moderate("scale", scale);
        assert_moderate("bias", bias);
        self.tensor.call_of(Operation::Scale { scale, bias })
    }
}

impl Keys for ClampKeys {
    type Kind = ();

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        catalog(",min=-0.3,max=2.5").extended(&["type=f32,ne=[33,3,2,2],min=-inf,max=1.0"])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        let Self { min, max, .. } = *self;
        assert!(min < max, "min must be less than max");
        self.tensor.call_of(Operation::Clamp { min, max })
    }
}

impl Keys for LeakyReluKeys {
    type Kind = ();

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        // With a slope over 1, `max(x, x * slope)` is wrong.
        catalog(",negative_slope=0.1").extended(&["type=f32,ne=[33,3,2,2],negative_slope=1.5"])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        let slope = self.negative_slope;
        assert_moderate("negative_slope", slope);
        self.tensor.call_of(Operation::LeakyRelu { slope })
    }
}

fn assert_moderate(key: &str, value: f32) {
    assert!(
        value.abs() <= 256.0,
        "{key} must be from -256 to 256, so that no result overflows f16"
    );
}

/// Marks the keys whose ops this module defines.
pub trait Elementwise {}

impl Elementwise for ActivationKeys {}
impl Elementwise for MathKeys {}
impl Elementwise for ScaleKeys {}
impl Elementwise for ClampKeys {}
impl Elementwise for LeakyReluKeys {}

impl<K: Elementwise + Sync> Definition for K {
    fn draw(&self, inputs: &mut Inputs) {
        let operation = inputs.call.operation;
        let arithmetic = inputs.arithmetic;
        let domain = match operation {
            Operation::Unary(function) => Domain::of(function, inputs.passes_through_f16()),
            _ => Domain::WIDE,
        };
        let edges = domain.edges();
        let mut special = Vec::new();
        if inputs.special {
            special.extend([f64::INFINITY, f64::NEG_INFINITY, 0.0]);
            special.retain(|&x| {
                !apply(operation, arithmetic, arithmetic.exact(x))
                    .value
                    .is_nan()
            });
        }
        inputs.fill("x", |rng, number, row| {
            row.fill_with(|| domain.draw(rng));
            sprinkle(rng, row, &edges);
            sprinkle(rng, row, &special);
            if number == 0 {
                // However few the elements, one must have a result that is far from zero.
                row[0] = rng.uniform(1.1..1.4);
            }
        });
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, _: usize) -> Expected {
        let at = |x| apply(call.operation, arithmetic, arithmetic.load(x));
        row_by_row(call, |_, values, mut row| {
            for (column, &x) in values.iter().enumerate() {
                let mut result = at(x);
                if x.is_infinite() {
                    // A limit is allowed the error of a result that has all but reached it.
                    result.error = at(150_f64.copysign(x)).error;
                }
                row.set(column, result);
            }
        })
    }
}

#[inline]
fn apply(operation: Operation, arithmetic: Arithmetic, x: Estimate) -> Estimate {
    let given = |value: f32| arithmetic.load(value.into());
    match operation {
        Operation::Unary(function) => functions::apply(function, arithmetic, x),
        Operation::Scale { scale, bias } => x * given(scale) + given(bias),
        Operation::Clamp { min, max } => {
            let mut clamped = x.clamp(min.into(), max.into());
            // A bound may itself have been rounded.
            clamped.error += arithmetic.load(clamped.value).error;
            clamped
        }
        Operation::LeakyRelu { .. } if x.value > 0.0 => x,
        Operation::LeakyRelu { slope } => x * given(slope),
        other => unreachable!("{other:?} is not elementwise"),
    }
}
