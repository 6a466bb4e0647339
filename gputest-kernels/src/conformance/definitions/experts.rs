//! `MUL_MAT_ID`: each token times the matrices of the experts that it was routed to.

use gputest_runtime::prelude::*;

use super::dot_rows::{self, Matrix, Operands, Row};
use crate::bound::Arithmetic;
use crate::conformance::call::Call;
use crate::conformance::catalog::Catalog;
use crate::conformance::definition::{Definition, Keys, WithHarder};
use crate::conformance::expected::Expected;
use crate::conformance::inputs::Inputs;
use crate::conformance::operation::Operation;
use crate::tensor::{ElementType, HostTensor, Layout, OFF_CENTRE};

/// The keys of `MUL_MAT_ID`.
#[derive(Clone, Copy, Debug, Params)]
pub struct MulMatIdKeys {
    type_a: ElementType,
    type_b: ElementType,
    /// The experts.
    n_mats: usize,
    /// How many of them each token has.
    n_used: usize,
    /// Whether a token has one row of B for all of its experts.
    b: bool,
    m: usize,
    /// The tokens.
    n: usize,
    k: usize,
    /// Unless it is 0, each matrix is a view of the first of this many rows.
    #[param(default = 0)]
    m_v: usize,
    /// Whether the ids start one element into their rows.
    #[param(default = false)]
    ids_offset: bool,
    /// Whether some ids are -1.
    #[param(default = false)]
    skip: bool,
    /// Whether a token may name an expert twice. Most ids are then the first expert.
    #[param(default = false)]
    dup: bool,
}

impl Keys for MulMatIdKeys {
    type Kind = ();

    fn has_special_values(&self) -> bool {
        false
    }

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        let weights: Vec<_> = ElementType::of_weights().map(ElementType::name).collect();
        let every_type = weights.join(",");
        Catalog::new()
            .smoke(&["type_a=f16,type_b=f32,n_mats=5,n_used=2,b=0,m=9,n=7,k=40"])
            .extended(&[
                &format!("type_a={{{every_type}}},type_b=f32,n_mats=4,n_used=2,b=1,m=7,n=3,k=768"),
                "type_a=f16,type_b=f32,n_mats=8,n_used={1,8},b={0,1},m=33,n={1,9,35},k=64",
                "type_a=f16,type_b=f32,n_mats=5,n_used=3,b=0,m=9,n=33,k=64,{ids_offset,skip,dup,odd}=1",
                "type_a={f16,q4_0},type_b=f32,n_mats=5,n_used=3,b=0,m=9,n=33,k=64,m_v=12",
            ])
            .regression(&[
                "type_a=f32,type_b={f32,f16},n_mats=3,n_used=2,b=0,m=5,n=4,k={1,3,65}",
                // These have more experts than a workgroup has invocations, or than a byte can count.
                "type_a=f16,type_b=f32,n_mats={257,1025},n_used=10,b=1,m=8,n=33,k=32",
                "type_a=q4_0,type_b=f32,n_mats=2,n_used=2,b=0,m=65,n={129,1025},k=32",
            ])
            .perf(&["type_a={f16,q4_0,q4_K,mxfp4},type_b=f32,n_mats=32,n_used=4,b=0,m=768,n={1,512},k=2048"])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        let Self {
            n_mats,
            n_used,
            m,
            n,
            k,
            m_v,
            ..
        } = *self;
        dot_rows::assert_operands(self.type_a, self.type_b, k);
        assert!(n_used <= n_mats, "n_used must be at most n_mats");
        assert!(m_v == 0 || m_v >= m, "m_v must be 0, or at least m");
        let a = Layout::dense(self.type_a, [k, m.max(m_v), n_mats, 1]).corner([k, m, n_mats, 1]);
        let b = Layout::dense(self.type_b, [k, if self.b { 1 } else { n_used }, n, 1]);
        // As after a sort, the ids are the start of rows that have a place for every expert.
        let skipped = usize::from(self.ids_offset);
        let ids = Layout::dense(ElementType::I32, [n_mats + skipped, n, 1, 1])
            .corner([n_used, n, 1, 1])
            .moved_by(ElementType::I32.bytes(skipped));
        let output = Layout::dense(ElementType::F32, [m, n_used, n, 1]);
        let operation = Operation::MulMatId {
            has_skips: self.skip,
            has_repeats: self.dup,
        };
        Call::new(operation, output)
            .with("a", a)
            .with("b", b)
            .with("ids", ids)
            .with_terms(output.len() * k)
    }
}

impl Definition for MulMatIdKeys {
    fn rounds(&self, call: &Call<Layout>, arithmetic: Arithmetic) -> Option<usize> {
        Operands::new(call.input("a"), call.input("b"), arithmetic, 1).rounds()
    }

    fn draw(&self, inputs: &mut Inputs) {
        let call = &inputs.call;
        Operands::new(call.input("a"), call.input("b"), inputs.arithmetic, 1)
            .draw(inputs, OFF_CENTRE);
        inputs.fill("ids", |rng, token, row| {
            let mut experts: Vec<usize> = (0..self.n_mats).collect();
            rng.shuffle(&mut experts);
            for (slot, id) in row.iter_mut().enumerate() {
                // Some tokens lose every slot. The very first is kept, so that there is a product.
                let is_skipped = self.skip && (token % 4 == 1 || (token + slot) % 3 == 2);
                *id = if is_skipped {
                    -1.0
                } else if self.dup && rng.below(4) > 0 {
                    0.0
                } else {
                    experts[slot] as f64
                };
            }
        });
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, round: usize) -> Expected {
        let b = call.input("b");
        let mut matrices = Vec::from_iter((0..self.n_mats).map(|expert| Matrix {
            place: [expert, 0],
            rows: Vec::new(),
        }));
        for (index, id) in call.input("ids").values().into_iter().enumerate() {
            let slot = index % self.n_used;
            let token = index / self.n_used;
            if id >= 0.0 {
                matrices[id as usize].rows.push(Row {
                    in_b: [0, slot % b.shape[1], token, 0],
                    in_output: [0, slot, token, 0],
                });
            }
        }
        matrices.retain(|matrix| !matrix.rows.is_empty());
        Operands::new(call.input("a"), b, arithmetic, 1).expect(call, &matrices, round)
    }
}
