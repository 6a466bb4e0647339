//! The gated linear units: a function of one tensor, times another.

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

/// The keys of `SWIGLU` and its like.
#[derive(Clone, Copy, Debug, Params)]
pub struct GluKeys {
    #[param(flatten)]
    tensor: InputKeys,
    /// Whether the gate is the second half of each row.
    #[param(default = false)]
    swapped: bool,
    /// Whether the inputs are two tensors of the shape `ne_a`, and not the halves of one.
    #[param(default = false)]
    split: bool,
}

/// The keys of `SWIGLU_OAI`, whose inputs are always two tensors.
#[derive(Clone, Copy, Debug, Params)]
pub struct SwigluOaiKeys {
    #[param(flatten)]
    tensor: InputKeys,
    alpha: f32,
    limit: f32,
}

#[derive(Clone, Copy, Debug, Params)]
struct InputKeys {
    r#type: FloatType,
    ne_a: Shape,
    /// Whether each input is a view into rows that are three times as long.
    v: bool,
}

impl InputKeys {
    fn layout(&self) -> Layout {
        Layout::view(
            self.r#type,
            self.ne_a,
            [if self.v { 3 } else { 1 }, 1, 1, 1],
        )
    }

    fn split_call(&self, operation: Operation) -> Call<Layout> {
        Call::like(operation, "gate", self.layout(), false).with("up", self.layout())
    }
}

impl Keys for GluKeys {
    type Kind = UnaryFunction;

    fn catalog(_: UnaryFunction) -> Catalog<WithHarder<Self>> {
        Catalog::new()
            .smoke(&["type=f32,ne_a=[14,5,3,2],v=1,swapped=1"])
            .extended(&[
                "type={f32,f16,bf16},ne_a=[514,3,1,1],v=0,split={0,1}",
                "type=f32,ne_a=[2,1,1,1],v=0",
                "type=f32,ne_a=[7,5,3,2],v={0,1},split=1",
                "type=f32,ne_a=[33,3,2,2],v=0,split=1,{odd,special}=1",
            ])
            // As in ggml, the last element of a row of odd length is not used.
            .regression(&["type={f32,f16},ne_a=[5,7,11,13],v=0,swapped={0,1}"])
            .perf(&["type=f32,ne_a=[14336,512,1,1],v=0,split=1"])
    }

    fn call(&self, function: UnaryFunction) -> Call<Layout> {
        let operation = Operation::Glu(function);
        if self.split {
            assert!(
                !self.swapped,
                "swapped chooses a half of one tensor, and split gives two: choose one"
            );
            return self.tensor.split_call(operation);
        }
        let mut shape = self.tensor.ne_a;
        assert!(
            shape[0] >= 2,
            "without split, a row holds both inputs, so ne_a[0] must be at least 2"
        );
        shape[0] /= 2;
        let mut gate = self.tensor.layout().corner(shape);
        let mut up = gate.moved_by(gate.element.bytes(shape[0]));
        if self.swapped {
            std::mem::swap(&mut gate, &mut up);
        }
        Call::like(operation, "gate", gate, false).with_sharing("up", up)
    }
}

impl Keys for SwigluOaiKeys {
    type Kind = ();

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        Catalog::new()
            .smoke(&["type=f32,ne_a=[7,5,3,2],v=1,alpha=1.702,limit=7.0"])
            .extended(&[
                "type={f32,f16,bf16},ne_a=[257,3,1,1],v=0,alpha={0.5,1.702},limit={2.0,7.0}",
                "type=f32,ne_a=[33,3,2,2],v=0,alpha=1.702,limit=7.0,{odd,special}=1",
            ])
            .perf(&["type=f32,ne_a=[2880,2048,1,1],v=0,alpha=1.702,limit=7.0"])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        let Self { alpha, limit, .. } = *self;
        assert!(
            (0.125..=4.0).contains(&alpha),
            "alpha must be from 1/8 to 4"
        );
        assert!(
            (0.125..=150.0).contains(&limit),
            "limit must be from 1/8 to 150"
        );
        self.tensor
            .split_call(Operation::SwigluOai { alpha, limit })
    }
}

impl Definition for GluKeys {
    fn draw(&self, inputs: &mut Inputs) {
        draw(inputs);
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, _: usize) -> Expected {
        let Operation::Glu(function) = call.operation else {
            unreachable!("these keys make only that operation");
        };
        expect(call, arithmetic, |gate, up| {
            functions::apply(function, arithmetic, gate) * up
        })
    }
}

impl Definition for SwigluOaiKeys {
    fn draw(&self, inputs: &mut Inputs) {
        draw(inputs);
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, _: usize) -> Expected {
        let alpha = arithmetic.load(self.alpha.into());
        let limit = arithmetic.load(self.limit.into());
        expect(call, arithmetic, |gate, up| {
            let mut gate = gate.clamp(f64::NEG_INFINITY, limit.value);
            let mut up = up.clamp(-limit.value, limit.value);
            gate.error += limit.error;
            up.error += limit.error;
            gate * (alpha * gate).sigmoid() * (up + arithmetic.exact(1.0))
        })
    }
}

fn draw(inputs: &mut Inputs) {
    let mut edges = Domain::WIDE.edges();
    if inputs.special {
        // At -∞, most of the functions multiply zero by infinity.
        edges = vec![f64::INFINITY];
    }
    inputs.fill("gate", |rng, number, row| {
        row.fill_with(|| Domain::WIDE.draw(rng));
        sprinkle(rng, row, &edges);
        if number == 0 {
            // However few the elements, one must have a result that is far from zero.
            row[0] = rng.uniform(1.1..1.4);
        }
    });
    inputs.fill("up", |rng, _, row| {
        row.fill_with(|| rng.uniform(-10.0..10.0))
    });
}

fn expect(
    call: &Call<HostTensor>,
    arithmetic: Arithmetic,
    formula: impl Fn(Estimate, Estimate) -> Estimate + Clone + Sync,
) -> Expected {
    let up = call.input("up");
    let mut ups = vec![0.0; up.shape[0]];
    row_by_row(call, move |coordinates, gates, mut row| {
        up.read_row(coordinates, &mut ups);
        for (column, (&gate, &up)) in gates.iter().zip(&ups).enumerate() {
            row.set(column, formula(arithmetic.load(gate), arithmetic.load(up)));
        }
    })
}
