//! `GET_ROWS` and `SET_ROWS`: rows that a tensor of indices chooses.

use gputest_runtime::prelude::*;

use super::moved_values;
use crate::bound::Arithmetic;
use crate::conformance::call::Call;
use crate::conformance::catalog::Catalog;
use crate::conformance::definition::{Definition, Keys, WithHarder};
use crate::conformance::expected::{Expected, ExpectedValues};
use crate::conformance::inputs::Inputs;
use crate::conformance::operation::Operation;
use crate::tensor::{ElementType, HostTensor, Layout, Shape, repeated};

/// The keys of `GET_ROWS`.
#[derive(Clone, Copy, Debug, Params)]
pub struct GetRowsKeys {
    r#type: ElementType,
    /// The length of a row.
    n: usize,
    /// The rows that there are to choose from.
    m: usize,
    /// The rows that are chosen.
    r: usize,
    #[param(alias = "b")]
    be1: usize,
    #[param(default = 1)]
    be2: usize,
    /// Whether only half as many are chosen, by a view that starts at the second index.
    v: bool,
    /// Whether the source is a view that starts at its fourth row.
    #[param(default = false)]
    vs0: bool,
    /// The columns before that view.
    #[param(default = 0)]
    offset_cols: usize,
}

/// The keys of `SET_ROWS`.
#[derive(Clone, Copy, Debug, Params)]
pub struct SetRowsKeys {
    #[param(default = ElementType::F32)]
    type_src: ElementType,
    #[param(alias = "type")]
    type_dst: ElementType,
    #[param(default = ElementType::I64)]
    type_idx: ElementType,
    /// The shape of the destination, but for `nr23`.
    ne: Shape,
    /// How many times the indices repeat on the last two axes.
    nr23: [usize; 2],
    /// The rows that are set.
    r: usize,
    /// Whether only the first half of those are, by views of the source and the indices.
    v: bool,
}

/// How many of `r` rows are used.
fn used_rows(r: usize, is_view: bool) -> usize {
    // Half of one is none in ggml, and such a case would pass any kernel.
    if is_view && r > 1 { r / 2 } else { r }
}

impl Keys for GetRowsKeys {
    type Kind = ();

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        let weights: Vec<_> = ElementType::of_weights().map(ElementType::name).collect();
        let every_type = weights.join(",");
        Catalog::new()
            .smoke(&["type=q4_0,n=96,m=5,r=7,be1=3,be2=2,v=1"])
            .extended(&[
                &format!("type={{{every_type},i32}},n=512,m=5,r=4,be1=3,v=0"),
                "type={f32,f16},n=33,m=5,r=7,be1=3,be2=2,v=0,{odd,special}=1",
                "type={f32,f16},n=33,m=5,r=7,be1=3,be2=2,v=1,vs0=1,offset_cols=3",
                "type={q4_1,q8_0,q4_K,q6_K},n=256,m=5,r=4,be1=1,v=0,special=1",
                "type=q8_0,n=32,m=5,r=7,be1=3,be2=2,v=0,vs0=1",
            ])
            .regression(&[
                "type=f32,n=1,m=70000,r=66000,be1=1,v=0",
                "type=f32,n=3,m=2,r=2,be1=700,be2=100,v=0",
                "type=f32,n=76801,m=3,r=2,be1=1,v=0",
            ])
            .perf(&["type={f16,q4_K},n=4096,m=8192,r=512,be1=1,v=0"])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        let Self {
            r#type,
            n,
            m,
            r,
            be1,
            be2,
            offset_cols,
            ..
        } = *self;
        assert!(
            self.vs0 || offset_cols == 0,
            "offset_cols places a view, so it needs vs0=1"
        );
        let output_type = if r#type == ElementType::I32 {
            r#type
        } else {
            ElementType::F32
        };
        moved_values::assert_converts(r#type, output_type);
        let rows_before = if self.vs0 { 3 } else { 0 };
        let stored = [
            n.saturating_add(offset_cols),
            m.saturating_add(rows_before),
            be1,
            be2,
        ];
        let stored = Layout::dense(r#type, stored);
        let x = stored
            .corner([n, m, be1, be2])
            .moved_by(r#type.bytes(offset_cols) + rows_before * stored.strides[1]);

        let count = used_rows(r, self.v);
        let before = usize::from(self.v);
        let rows = Layout::dense(ElementType::I32, [r.saturating_add(before), be1, be2, 1])
            .corner([count, be1, be2, 1])
            .moved_by(ElementType::I32.bytes(before));
        let output = Layout::dense(output_type, [n, count, be1, be2]);
        let mut call = Call::new(Operation::GetRows, output)
            .with("x", x)
            .with("rows", rows);
        call.work = Work::bytes((r#type.bytes(output.len()) + output.size()) as u64);
        call
    }
}

impl Definition for GetRowsKeys {
    fn draw(&self, inputs: &mut Inputs) {
        moved_values::draw(inputs, "x");
        inputs.fill("rows", |rng, _, row| {
            row.fill_with(|| rng.below(self.m) as f64);
            row[rng.below(row.len())] = (self.m - 1) as f64;
        });
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, _: usize) -> Expected {
        let output = &call.output;
        let mut expected = ExpectedValues::new(output, false);
        let mut values = vec![0.0; self.n];
        for (coordinates, index) in output.rows().zip(call.input("rows").values()) {
            let [_, _, plane, batch] = coordinates;
            call.input("x")
                .read_row([0, index as usize, plane, batch], &mut values);
            let mut row = expected.row(coordinates);
            for (column, &value) in values.iter().enumerate() {
                moved_values::set(&mut row, column, value, output.element, arithmetic);
            }
        }
        Expected::Values(expected)
    }
}

impl Keys for SetRowsKeys {
    type Kind = ();

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        Catalog::new()
            .smoke(&["type_dst=f16,ne=[33,11,3,2],nr23=[2,3],r=7,v=1"])
            .extended(&[
                "type_src={f32,f16,bf16},type_dst={f32,f16,bf16},type_idx={i32,i64},ne=[33,5,1,3],nr23=[1,1],r=3,v=0",
                "type_dst=f32,ne=[33,11,3,2],nr23=[2,3],r=7,v=0,{odd,special}=1",
                "type_dst=f32,ne=[{1,256,257},5,1,1],nr23=[1,1],r={1,5},v=0",
            ])
            .regression(&["type_dst=f32,ne=[1,70000,1,1],nr23=[1,1],r=66000,v=0"])
            .perf(&["type_dst=f16,ne=[1024,8192,1,1],nr23=[1,1],r=512,v=0"])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        let Self { ne, nr23, r, .. } = *self;
        moved_values::assert_converts(self.type_src, self.type_dst);
        assert!(
            [ElementType::I32, ElementType::I64].contains(&self.type_idx),
            "type_idx must be i32 or i64"
        );
        let count = used_rows(r, self.v);
        assert!(
            count <= ne[1],
            "no row is set twice, so at most ne[1] can be set"
        );
        let destination = Layout::dense(self.type_dst, repeated(ne, [1, 1, nr23[0], nr23[1]]));
        let [width, _, planes, batches] = destination.shape;
        let x = Layout::dense(self.type_src, [width, r, planes, batches])
            .corner([width, count, planes, batches]);
        let rows =
            Layout::dense(self.type_idx, [r, ne[2], ne[3], 1]).corner([count, ne[2], ne[3], 1]);
        let mut call = Call::like(Operation::SetRows, "destination", destination, true)
            .with("x", x)
            .with("rows", rows);
        call.work = Work::bytes((x.size() + self.type_dst.bytes(x.len())) as u64);
        call
    }
}

impl Definition for SetRowsKeys {
    fn draw(&self, inputs: &mut Inputs) {
        moved_values::draw(inputs, "destination");
        moved_values::draw(inputs, "x");
        inputs.fill("rows", |rng, _, row| {
            let mut all_rows = Vec::from_iter((0..self.ne[1]).map(|row| row as f64));
            rng.shuffle(&mut all_rows);
            row.copy_from_slice(&all_rows[..row.len()]);
        });
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, _: usize) -> Expected {
        let x = call.input("x");
        let indices = call.input("rows").values();
        let [count, planes, batches, _] = call.input("rows").shape;
        let mut expected = ExpectedValues::new(&call.output, true);
        let mut values = vec![0.0; x.shape[0]];
        for coordinates in x.rows() {
            let [_, number, plane, batch] = coordinates;
            let index = indices[(batch % batches * planes + plane % planes) * count + number];
            x.read_row(coordinates, &mut values);
            let mut row = expected.row([0, index as usize, plane, batch]);
            for (column, &value) in values.iter().enumerate() {
                moved_values::set(&mut row, column, value, self.type_dst, arithmetic);
            }
        }
        Expected::Values(expected)
    }
}
