//! `CPY` and `CONT`: a tensor's elements, in their order, put in another layout or type.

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

/// In ggml's names, this stands for no permutation, and here also for no shape.
const NONE: Shape = [0; 4];

/// The keys of `CPY`.
#[derive(Clone, Copy, Debug, Params)]
pub struct CpyKeys {
    type_src: ElementType,
    type_dst: ElementType,
    #[param(alias = "ne")]
    ne_src: Shape,
    /// The destination's shape, if it is not that of the source once that is permuted.
    #[param(default = NONE)]
    ne_dst: Shape,
    /// Where each axis of the source is moved to.
    #[param(default = NONE)]
    permute_src: Shape,
    #[param(default = NONE)]
    permute_dst: Shape,
    /// Whether the source's first two axes are then swapped.
    #[param(name = "_src_transpose", default = false)]
    src_transpose: bool,
    /// The shape of a larger tensor, whose first corner the destination is.
    #[param(default = NONE)]
    dst_alloc: Shape,
}

/// The keys of `CONT`. With neither of the last two, the source is transposed.
#[derive(Clone, Copy, Debug, Params)]
pub struct ContKeys {
    r#type: ElementType,
    ne: Shape,
    /// Whether the source is one row of each plane, from element `ne[1] - 1` on.
    #[param(default = false)]
    use_view_slice: bool,
    #[param(default = NONE)]
    permute: Shape,
}

fn permuted(layout: Layout, places: Shape) -> Layout {
    if places == NONE {
        layout
    } else {
        layout.with_axes_at(places)
    }
}

impl Keys for CpyKeys {
    type Kind = ();

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        let weights: Vec<_> = ElementType::of_weights().map(ElementType::name).collect();
        let every_type = weights.join(",");
        Catalog::new()
            .smoke(&["type_src=f32,type_dst=f16,ne_src=[7,5,3,2],permute_src=[1,2,0,3]"])
            .extended(&[
                &format!("type_src={{{every_type}}},type_dst=f32,ne_src=[512,3,2,2],permute_src=[0,2,1,3]"),
                "type_src={f32,f16,bf16},type_dst={f32,f16,bf16},ne_src=[33,3,2,2],special={0,1}",
                "type_src={f32,i32},type_dst=i32,ne_src=[33,3,2,2]",
                "type_src=i32,type_dst=f32,ne_src=[33,3,2,2]",
                "type_src=f32,type_dst={f32,f16},ne_src=[33,35,2,2],{_src_transpose,odd}=1",
                "type_src=f32,type_dst={f32,bf16},ne_src=[7,5,3,2],ne_dst=[3,2,7,5],permute_dst=[1,0,2,3]",
                "type_src=f32,type_dst={f32,f16,bf16},ne_src=[7,5,3,2],dst_alloc=[9,6,3,3]",
            ])
            .regression(&[
                "type_src={q4_0,q6_K,mxfp4},type_dst=f16,ne_src=[256,3,2,2],odd=1",
                "type_src=f32,type_dst=f32,ne_src=[{1,257},1,1,1]",
                "type_src=f32,type_dst=f32,ne_src=[3,65537,1,1],_src_transpose=1",
            ])
            .perf(&["type_src=f32,type_dst={f32,f16},ne_src=[4096,4096,1,1],_src_transpose={0,1}"])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        moved_values::assert_converts(self.type_src, self.type_dst);
        let mut x = permuted(Layout::dense(self.type_src, self.ne_src), self.permute_src);
        if self.src_transpose {
            x = x.transposed();
        }
        let shape = if self.ne_dst == NONE {
            x.shape
        } else {
            self.ne_dst
        };
        let output = if self.dst_alloc == NONE {
            permuted(Layout::dense(self.type_dst, shape), self.permute_dst)
        } else {
            let fits = (0..4).all(|axis| shape[axis] <= self.dst_alloc[axis]);
            assert!(fits, "dst_alloc must be at least {shape:?} on every axis");
            assert!(
                self.permute_dst == NONE,
                "dst_alloc and permute_dst each lay out the destination: choose one"
            );
            Layout::dense(self.type_dst, self.dst_alloc).corner(shape)
        };
        assert!(
            output.len() == x.len(),
            "ne_dst must have as many elements as ne_src"
        );
        Call::new(Operation::Copy, output).with("x", x)
    }
}

impl Keys for ContKeys {
    type Kind = ();

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        Catalog::new()
            .smoke(&["type=f32,ne=[33,35,3,2]"])
            .extended(&[
                "type={f16,bf16,i32},ne=[33,35,3,2]",
                "type=f32,ne=[7,5,3,2],{use_view_slice,odd,special}=1",
                "type={f32,f16},ne=[7,5,3,2],permute=[0,2,1,3]",
                "type=f32,ne=[7,5,3,2],permute=[1,2,0,3]",
                "type=f32,ne=[7,5,3,2],permute=[3,2,1,0]",
            ])
            .regression(&["type=f32,ne=[{1,31,32,65},{1,32,65},2,1]"])
            .perf(&["type=f32,ne=[128,32,4096,1],permute=[0,2,1,3]"])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        moved_values::assert_converts(self.r#type, self.r#type);
        let stored = Layout::dense(self.r#type, self.ne);
        let [width, rows, planes, batches] = self.ne;
        let x = if self.permute != NONE {
            stored.with_axes_at(self.permute)
        } else if self.use_view_slice {
            let slice = stored.corner([width, 1, planes, batches]);
            slice.moved_by(self.r#type.bytes(rows - 1))
        } else {
            stored.transposed()
        };
        Call::like(Operation::Copy, "x", x, false)
    }
}

impl Definition for CpyKeys {
    fn draw(&self, inputs: &mut Inputs) {
        moved_values::draw(inputs, "x");
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, _: usize) -> Expected {
        expect(call, arithmetic)
    }
}

impl Definition for ContKeys {
    fn draw(&self, inputs: &mut Inputs) {
        moved_values::draw(inputs, "x");
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, _: usize) -> Expected {
        expect(call, arithmetic)
    }
}

fn expect(call: &Call<HostTensor>, arithmetic: Arithmetic) -> Expected {
    let output = &call.output;
    let values = call.input("x").values();
    let mut expected = ExpectedValues::new(output, false);
    for (coordinates, values) in output.rows().zip(values.chunks(output.shape[0])) {
        let mut row = expected.row(coordinates);
        for (column, &value) in values.iter().enumerate() {
            moved_values::set(&mut row, column, value, output.element, arithmetic);
        }
    }
    Expected::Values(expected)
}
