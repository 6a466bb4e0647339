//! `CONCAT`: two tensors, one after the other along an axis.

use gputest_runtime::prelude::*;

use super::moved_values;
use crate::bound::Arithmetic;
use crate::conformance::call::Call;
use crate::conformance::catalog::Catalog;
use crate::conformance::definition::{Definition, Keys, WithHarder};
use crate::conformance::expected::{Expected, ExpectedValues};
use crate::conformance::inputs::Inputs;
use crate::conformance::operation::Operation;
use crate::tensor::{ElementType, HostTensor, Layout, Shape};

/// The keys of `CONCAT`.
#[derive(Clone, Copy, Debug, Params)]
pub struct ConcatKeys {
    r#type: ElementType,
    ne_a: Shape,
    /// The size of B along the axis. On the others, it has A's.
    ne_b_d: usize,
    dim: usize,
    /// A sum of these: 1 or 4 makes A a view with gaps on its inner or its outer axes, 2 or 8 does
    /// that for B, and 16 stores B transposed.
    v: u8,
}

impl ConcatKeys {
    /// An operand that is a corner of a tensor so many `times` as large, and may be empty.
    fn operand(&self, shape: Shape, times: Shape) -> Layout {
        let mut stored = shape;
        if shape[self.dim] == 0 {
            stored[self.dim] = self.r#type.block_len();
        }
        Layout {
            shape,
            ..Layout::view(self.r#type, stored, times)
        }
    }
}

impl Keys for ConcatKeys {
    type Kind = ();

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        Catalog::new()
            .smoke(&["type=f32,ne_a=[7,5,3,2],ne_b_d=4,dim=1,v=3"])
            .extended(&[
                "type={f32,f16,bf16,i8,i16,i32,i64},ne_a=[7,5,3,2],ne_b_d=3,dim={0,2},v=0",
                "type=f32,ne_a=[7,5,3,2],ne_b_d=4,dim={0,1,2,3},v={1,2,12,16}",
                "type={q4_0,q8_0,mxfp4},ne_a=[96,5,3,2],ne_b_d=32,dim={0,1},v={0,12}",
                "type=f32,ne_a=[7,5,3,2],ne_b_d=4,dim=0,v=0,{odd,special}=1",
                "type=f32,ne_a=[0,5,3,2],ne_b_d=4,dim=0,v=0",
                "type=f32,ne_a=[7,5,3,2],ne_b_d=0,dim=1,v=0",
            ])
            .regression(&["type=f32,ne_a=[3,65537,1,1],ne_b_d=1,dim=0,v={0,16}"])
            .perf(&["type=f32,ne_a=[4096,2048,1,1],ne_b_d=4096,dim=0,v=0"])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        let Self {
            ne_a,
            ne_b_d,
            dim,
            v,
            ..
        } = *self;
        assert!(dim < 4, "dim must be from 0 to 3");
        assert!(v < 32, "v must be a sum of 1, 2, 4, 8 and 16");
        let has = |flag: u8| v & flag != 0;
        let mut shape = ne_a;
        shape[dim] = ne_a[dim].saturating_add(ne_b_d);
        let output = Layout::dense(self.r#type, shape);

        let a = if has(1) {
            self.operand(ne_a, [2, 4, 3, 1])
        } else if has(4) {
            self.operand(ne_a, [1, 1, 2, 4])
        } else {
            self.operand(ne_a, [1; 4])
        };
        shape[dim] = ne_b_d;
        let b = if has(2) {
            self.operand(shape, [3, 2, 4, 1])
        } else if has(8) {
            self.operand(shape, [1, 1, 3, 2])
        } else if has(16) && ne_b_d > 0 {
            Layout::permuted(self.r#type, shape, [1, 0, 2, 3])
        } else {
            self.operand(shape, [1; 4])
        };
        Call::new(Operation::Concat { axis: dim }, output)
            .with("a", a)
            .with("b", b)
    }
}

impl Definition for ConcatKeys {
    fn draw(&self, inputs: &mut Inputs) {
        moved_values::draw(inputs, "a");
        moved_values::draw(inputs, "b");
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, _: usize) -> Expected {
        let mut expected = ExpectedValues::new(&call.output, false);
        let mut start = [0; 4];
        for (_, input) in call.inputs() {
            // Quantized blocks are moved as they are, and so are judged as bytes.
            let input = input.clone().viewed_as(input.as_stored());
            let mut values = vec![0.0; input.shape[0]];
            for coordinates in input.rows() {
                input.read_row(coordinates, &mut values);
                let mut row =
                    expected.row(std::array::from_fn(|axis| start[axis] + coordinates[axis]));
                for (column, &value) in values.iter().enumerate() {
                    moved_values::set(
                        &mut row,
                        start[0] + column,
                        value,
                        input.element,
                        arithmetic,
                    );
                }
            }
            start[self.dim] = input.shape[self.dim];
        }
        Expected::Values(expected)
    }
}
