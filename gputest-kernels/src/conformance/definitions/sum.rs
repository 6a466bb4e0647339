//! `SUM_ROWS`, `MEAN` and `CUMSUM`.

use gputest_runtime::prelude::*;

use super::row_edges::{self, MANY_ROWS, WIDTHS};
use crate::bound::{Arithmetic, Terms};
use crate::conformance::call::Call;
use crate::conformance::catalog::Catalog;
use crate::conformance::definition::{Definition, Keys, WithHarder, row_by_row};
use crate::conformance::expected::Expected;
use crate::conformance::inputs::Inputs;
use crate::conformance::operation::Operation;
use crate::conformance::rounds::Rounds;
use crate::param::FloatType;
use crate::tensor::{HostTensor, Layout, SMALL_INTEGER, Shape, signed_whole};

/// The keys of these ops.
#[derive(Clone, Copy, Debug, Params)]
pub struct SumKeys {
    r#type: FloatType,
    ne: Shape,
    /// Whether the last three axes of the input are rotated.
    #[param(default = false)]
    permute: bool,
    /// Whether the input is every other plane of the tensor, from its second batch on.
    #[param(default = false)]
    slice: bool,
}

impl Keys for SumKeys {
    type Kind = Operation;

    fn catalog(_: Operation) -> Catalog<WithHarder<Self>> {
        Catalog::new()
            .smoke(&["type=f32,ne=[300,5,6,3],permute=1,slice=1"])
            .extended(&[
                &format!("type=f32,ne=[{WIDTHS},3,2,1]"),
                "type={f16,bf16},ne=[{33,1025},3,2,1]",
                "type=f32,ne=[11,5,6,3],{permute,slice,odd,special}=1",
            ])
            .regression(&[
                "type=f32,ne=[{1023,1024,1025,4097,375960},2,1,1]",
                &format!("type=f32,ne={MANY_ROWS}"),
            ])
            .perf(&["type=f32,ne=[4096,4096,1,1]"])
    }

    fn call(&self, operation: Operation) -> Call<Layout> {
        let mut x = Layout::dense(self.r#type, self.ne);
        row_edges::assert_fits(self.ne[0]);
        assert!(
            self.r#type != FloatType::F16 || self.ne[0] <= 1 << 16,
            "the sum of a row of over 65,536 elements could overflow f16"
        );
        if self.slice {
            let [width, rows, planes, batches] = self.ne;
            assert!(
                planes > 1 && batches > 1,
                "slice=1 needs ne[2] and ne[3] to be at least 2"
            );
            x = x
                .corner([width, rows, planes / 2, batches - 1])
                .moved_by(x.strides[3]);
            x.strides[2] *= 2;
        }
        if self.permute {
            x = x.with_axes_at([0, 2, 3, 1]);
        }
        let mut shape = x.shape;
        if operation != Operation::Cumsum {
            shape[0] = 1;
        }
        Call::new(operation, Layout::dense(self.r#type, shape)).with("x", x)
    }
}

fn rounds(call: &Call<Layout>, arithmetic: Arithmetic) -> Rounds {
    let x = call.input("x");
    Rounds::new(arithmetic, x.shape[0], x.row_count(), 1, SMALL_INTEGER)
}

impl Definition for SumKeys {
    fn rounds(&self, call: &Call<Layout>, arithmetic: Arithmetic) -> Option<usize> {
        rounds(call, arithmetic).count()
    }

    fn draw(&self, inputs: &mut Inputs) {
        let rounds = rounds(&inputs.call, inputs.arithmetic);
        let Inputs { round, special, .. } = *inputs;
        inputs.fill("x", |rng, number, row| {
            row.fill(0.0);
            let terms = &mut row[rounds.window(round, number)];
            if round > 0 {
                // Their signs keep the total small, so that a short output still shows one term.
                terms.fill_with(|| signed_whole(rng, SMALL_INTEGER));
                return;
            }
            // Long sums of centred terms would shrink below their own worst-case bound.
            terms.fill_with(|| rng.uniform(-0.5..1.0));
            if special && number % 3 == 1 {
                terms[rng.below(terms.len())] = signed_whole(rng, 1) * f64::INFINITY;
            }
        });
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, _: usize) -> Expected {
        row_by_row(call, |_, values, mut row| {
            let mut terms = Terms::default();
            for (column, &x) in values.iter().enumerate() {
                terms.push(arithmetic.load(x));
                if call.operation == Operation::Cumsum {
                    row.set(column, arithmetic.sum(terms));
                }
            }
            match call.operation {
                Operation::SumRows => row.set(0, arithmetic.sum(terms)),
                // A kernel may multiply by the reciprocal.
                Operation::Mean => {
                    let share = arithmetic.exact(1.0) / arithmetic.load(values.len() as f64);
                    row.set(0, arithmetic.sum(terms) * share);
                }
                _ => {}
            }
        })
    }
}
