//! `MUL_MAT`: matrix products, with ggml's keys.

pub mod cases;
mod keys;
mod validate;

pub use keys::MulMatKeys;

use super::dot_rows::{self, Operands};
use crate::bound::Arithmetic;
use crate::conformance::call::Call;
use crate::conformance::catalog::Catalog;
use crate::conformance::definition::{Definition, Keys, WithHarder};
use crate::conformance::expected::Expected;
use crate::conformance::inputs::Inputs;
use crate::conformance::operation::Operation;
use crate::tensor::{HostTensor, Layout};

impl Keys for MulMatKeys {
    type Kind = ();

    fn has_special_values(&self) -> bool {
        self.type_a.is_quantized()
    }

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        cases::general().map(WithHarder::plain).extended(&[
            "type_a={f32,f16,q4_0,q4_K,mxfp4},type_b=f32,m=9,n={1,35},k=256,bs=[3,2],nr=[2,1],per=[0,1,2,3],odd=1",
        ])
        // B is large, so that the products of such small weights are normal numbers in f16.
        .regression(&[
            "type_a={q4_0,q8_0,q4_K,q6_K},type_b=f32,m=7,n=1,k=768,bs=[1,1],nr=[1,1],per=[0,1,2,3],src1=[-16,32],special=1",
            "type_a={q4_0,q8_0,q4_K,q6_K},type_b=f32,m=70,n=35,k=256,bs=[1,1],nr=[1,1],per=[0,1,2,3],src1=[-16,32],special=1",
        ])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        validate::validate(self);
        let [a, b] = self.operands();
        let output = self.output();
        let mut call = Call::new(Operation::MulMat { copies: self.o }, output).with("a", a);
        call = if self.src_overlap {
            call.with_sharing("b", b)
        } else {
            call.with("b", b)
        };
        call.with_terms(output.len() * self.terms())
    }
}

impl Definition for MulMatKeys {
    fn rounds(&self, call: &Call<Layout>, arithmetic: Arithmetic) -> Option<usize> {
        Operands::new(call.input("a"), call.input("b"), arithmetic, self.o).rounds()
    }

    fn draw(&self, inputs: &mut Inputs) {
        let call = &inputs.call;
        Operands::new(call.input("a"), call.input("b"), inputs.arithmetic, self.o)
            .draw(inputs, self.src1);
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, round: usize) -> Expected {
        let [_, n, planes, batches] = call.output.shape;
        let mut matrices = Vec::new();
        for batch in 0..batches {
            for plane in 0..planes {
                let rows = (0..n).map(|row| dot_rows::Row {
                    in_b: [0, row, plane, batch],
                    in_output: [0, row, plane, batch],
                });
                matrices.push(dot_rows::Matrix {
                    place: [plane / self.nr[0], batch / self.nr[1]],
                    rows: rows.collect(),
                });
            }
        }
        Operands::new(call.input("a"), call.input("b"), arithmetic, self.o)
            .expect(call, &matrices, round)
    }
}
