//! `ADD`, `SUB`, `MUL` and `DIV`: tensors combined element by element, with broadcasting.

use gputest_runtime::prelude::*;

use crate::bound::format::Format;
use crate::bound::{Arithmetic, Estimate, Rounding, Terms};
use crate::conformance::call::Call;
use crate::conformance::catalog::Catalog;
use crate::conformance::definition::{Definition, Keys, WithHarder, row_by_row};
use crate::conformance::expected::Expected;
use crate::conformance::inputs::{Inputs, sprinkle};
use crate::conformance::operation::{BinaryFunction, Operation};
use crate::param::FloatType;
use crate::tensor::{HostTensor, Layout, Shape, repeated, signed_whole};

/// The most operands that one case chains. A product of so many stays within f16.
const MAX_CHAIN: usize = 64;

/// The order in which `perm1` stores a second operand's axes, the innermost first.
const PERMUTED: Shape = [1, 2, 0, 3];

/// The type of the second operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
enum SecondType {
    /// That of the first operand.
    Same,
    F32,
    F16,
    Bf16,
}

/// The keys of these ops.
#[derive(Clone, Copy, Debug, Params)]
pub struct BinaryKeys {
    /// The type of the first operand and of the result.
    r#type: FloatType,
    /// The shape of the second operand.
    ne: Shape,
    /// How many times it repeats on each axis to cover the first.
    nr: Shape,
    /// How many second operands are applied in a chain.
    nf: usize,
    /// Whether the second operands are permuted views.
    #[param(default = false)]
    perm1: bool,
    /// Whether the operands are views of one tensor: two thirds of `ne[3]` each, a third apart.
    #[param(default = false)]
    src_overlap: bool,
    #[param(default = SecondType::Same)]
    type_b: SecondType,
    /// Whether ggml keeps the second operands in a buffer of weights, apart from the first. Here
    /// they always are apart, unless they overlap it.
    #[param(default = false)]
    weights: bool,
    #[param(default = false)]
    inplace: bool,
}

impl BinaryKeys {
    fn second_type(&self) -> FloatType {
        match self.type_b {
            SecondType::Same => self.r#type,
            SecondType::F32 => FloatType::F32,
            SecondType::F16 => FloatType::F16,
            SecondType::Bf16 => FloatType::Bf16,
        }
    }

    fn overlapping_call(&self, operation: Operation, whole: Layout) -> Call<Layout> {
        assert!(
            !self.perm1,
            "perm1 and src_overlap each lay out the second operand: choose one"
        );
        assert!(
            self.ne[3] >= 3,
            "src_overlap takes thirds of ne[3], which must be at least 3"
        );
        assert!(
            self.second_type() == self.r#type,
            "src_overlap needs operands of one type"
        );
        assert!(
            !self.weights,
            "weights parts the operands, and src_overlap joins them: choose one"
        );
        assert!(
            !self.inplace,
            "with src_overlap, work in place would overwrite the second operand"
        );
        let [x, y, z, w] = self.ne;
        let third = w / 3;
        let first = whole.corner([x, y, z, 2 * third]);
        let mut call = Call::like(operation, "a", first, false);
        for _ in 0..self.nf {
            call = call.with_sharing("b", first.moved_by(third * whole.strides[3]));
        }
        call
    }
}

impl Keys for BinaryKeys {
    type Kind = BinaryFunction;

    fn catalog(_: BinaryFunction) -> Catalog<WithHarder<Self>> {
        Catalog::new()
            .smoke(&[
                "type={f32,f16},ne=[257,1,1,1],nr=[1,1,1,1],nf=1",
                "type={f32,f16},ne=[7,5,3,2],nr=[2,3,1,2],nf=1",
            ])
            .extended(&[
                "type={f32,f16},ne=[{1,255,256,4097},1,1,1],nr=[1,1,1,1],nf=1",
                "type={f32,f16},ne=[7,5,3,2],nr=[{1,2},1,1,1],nf=1",
                "type={f32,f16},ne=[7,5,3,2],nr=[1,2,1,1],nf=1",
                "type={f32,f16},ne=[7,5,3,2],nr=[1,1,2,1],nf=1",
                "type={f32,f16},ne=[7,5,3,2],nr=[1,1,1,2],nf=1",
                // A scalar, a value for each column and one for each row.
                "type={f32,f16},ne=[1,1,1,1],nr=[7,5,3,2],nf=1",
                "type={f32,f16},ne=[96,1,1,1],nr=[1,33,2,1],nf=1",
                "type={f32,f16},ne=[1,33,1,1],nr=[96,1,1,1],nf=1",
                "type={f32,f16},ne=[7,5,3,2],nr=[2,1,2,1],nf=3",
                "type={f32,f16},ne=[7,5,3,2],nr=[1,1,1,1],nf=1,perm1=1",
                "type={f32,f16,bf16},ne=[7,5,3,8],nr=[1,1,1,1],nf=1,src_overlap=1",
                "type=bf16,ne=[257,1,1,1],nr=[1,1,1,1],nf=1",
                "type=bf16,ne=[7,5,3,2],nr=[2,3,1,2],nf=3,perm1=1",
                "type={f16,bf16},ne=[7,5,3,2],nr=[2,3,1,2],nf=1,type_b=f32",
                "type=f32,ne=[7,5,3,2],nr=[2,3,1,2],nf=1,type_b=f16",
                "type=f32,ne=[7,5,3,2],nr=[2,3,1,2],nf=1,type_b=bf16,weights=1",
                "type={f32,f16},ne=[7,5,3,2],nr=[2,3,1,2],nf=1,{inplace,odd,special}=1",
            ])
            .regression(&[
                "type={f32,f16},ne=[{2,511,512,513,1000003},1,1,1],nr=[1,1,1,1],nf=1",
                "type={f32,f16},ne=[7,5,3,2],nr=[1,1,1,1],nf={2,16,64}",
                "type={f32,f16},ne=[7,5,3,2],nr=[3,2,2,3],nf=1",
                "type={f32,f16},ne=[7,5,3,2],nr=[2,2,3,2],nf=3,perm1=1",
                "type={f32,f16},ne=[7,5,3,8],nr=[2,1,3,2],nf=2,src_overlap=1",
                "type={f32,f16},ne=[1,1,300,300],nr=[1,1,1,1],nf=1",
                "type={f32,bf16},ne=[7,5,3,2],nr=[2,3,1,2],nf=1,inplace=1,odd=1",
                // These have more planes, or workgroups of 256, than an axis of a dispatch holds.
                "type={f32,f16},ne=[1,1,66000,1],nr=[5,1,1,1],nf=1",
                "type=f32,ne=[256,1,1,1],nr=[1,65536,1,1],nf=1",
            ])
            // A residual connection, and a norm's weights or a bias.
            .perf(&[
                "type={f32,f16},ne=[4096,4096,1,1],nr=[1,1,1,1],nf=1",
                "type={f32,f16},ne=[4096,1,1,1],nr=[1,4096,1,1],nf=1",
            ])
    }

    fn call(&self, operator: BinaryFunction) -> Call<Layout> {
        assert!(
            (1..=MAX_CHAIN).contains(&self.nf),
            "nf must be from 1 to {MAX_CHAIN}"
        );
        let operation = Operation::Binary(operator);
        let whole = Layout::dense(self.r#type, repeated(self.ne, self.nr));
        if self.src_overlap {
            return self.overlapping_call(operation, whole);
        }
        let order = if self.perm1 {
            PERMUTED
        } else {
            Layout::IN_ORDER
        };
        // The last axis is the outermost in both orders, so the operands follow each other along it.
        let all_shape = repeated(self.ne, [1, 1, 1, self.nf]);
        let second = Layout::permuted(self.second_type().into(), all_shape, order).corner(self.ne);
        let mut call = Call::like(operation, "a", whole, self.inplace).with("b", second);
        for number in 1..self.nf {
            call = call.with_sharing("b", second.moved_by(number * second.size()));
        }
        call
    }
}

impl Definition for BinaryKeys {
    fn draw(&self, inputs: &mut Inputs) {
        let operator = operator_of(inputs.call.operation);
        let is_product = matches!(operator, BinaryFunction::Mul | BinaryFunction::Div);
        let value = |rng: &mut Rng| {
            if is_product && self.nf > 1 {
                // A long product of anything else would vanish or overflow.
                rng.uniform(0.9..1.1)
            } else if operator == BinaryFunction::Div {
                signed_whole(rng, 1) * rng.uniform(0.125..2.0)
            } else {
                rng.uniform(-2.0..2.0)
            }
        };
        let mut special = Vec::new();
        // Where the operands overlap, two infinities could meet.
        if inputs.special && !self.src_overlap {
            special.extend([f64::INFINITY, f64::NEG_INFINITY, 0.0]);
        }
        inputs.fill("a", |rng, _, row| {
            row.fill_with(|| value(rng));
            sprinkle(rng, row, &special);
        });
        inputs.fill("b", |rng, _, row| row.fill_with(|| value(rng)));
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, _: usize) -> Expected {
        let operator = operator_of(call.operation);
        let output = Format::of(call.output.element.decoded_scalar());
        // One step is rounded to either neighbour, and rounding that again to a shorter type is no
        // worse, so the store's 1 ULP covers both. The half ULP of rounding to nearest does not.
        let store_covers_a_step = operator != BinaryFunction::Div
            && arithmetic.store == Rounding::EitherNeighbour
            && arithmetic.format.fraction_bits >= output.fraction_bits;
        let seconds: Vec<_> = call.inputs().skip(1).map(|(_, second)| second).collect();
        let [width, rows, planes, batches] = seconds[0].shape;
        let mut partners = vec![vec![0.0; width]; seconds.len()];
        row_by_row(call, move |[_, y, z, w], values, mut row| {
            for (second, partners) in seconds.iter().zip(&mut partners) {
                second.read_row([0, y % rows, z % planes, w % batches], partners);
            }
            for ((column, &a), partner) in values.iter().enumerate().zip((0..width).cycle()) {
                let [only] = partners.as_slice() else {
                    let operands = partners.iter().map(|partners| partners[partner]);
                    row.set(column, chain(operator, arithmetic, a, operands));
                    continue;
                };
                let a = arithmetic.load(a);
                let b = arithmetic.load(only[partner]);
                let mut result = combine(operator, a, b);
                if store_covers_a_step && a.error == 0.0 && b.error == 0.0 {
                    result.error = 0.0;
                }
                row.set(column, result);
            }
        })
    }
}

fn operator_of(operation: Operation) -> BinaryFunction {
    let Operation::Binary(operator) = operation else {
        unreachable!("these keys make only that operation");
    };
    operator
}

#[inline(always)]
fn combine(operator: BinaryFunction, a: Estimate, b: Estimate) -> Estimate {
    match operator {
        BinaryFunction::Add => a + b,
        BinaryFunction::Sub => a - b,
        BinaryFunction::Mul => a * b,
        BinaryFunction::Div => a / b,
    }
}

fn chain(
    operator: BinaryFunction,
    arithmetic: Arithmetic,
    first: f64,
    operands: impl Iterator<Item = f64>,
) -> Estimate {
    let steps = arithmetic.for_chains();
    let operands = operands.map(|operand| steps.load(operand));
    if matches!(operator, BinaryFunction::Mul | BinaryFunction::Div) {
        return operands.fold(steps.load(first), |a, b| combine(operator, a, b));
    }
    // The terms of a sum can cancel, and may be added in any order.
    let mut terms = Terms::default();
    terms.push(steps.load(first));
    for operand in operands {
        terms.push(if operator == BinaryFunction::Sub {
            -operand
        } else {
            operand
        });
    }
    steps.sum(terms)
}
