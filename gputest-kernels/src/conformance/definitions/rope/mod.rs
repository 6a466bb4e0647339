//! `ROPE`: rotary position embedding.

mod cases;
mod keys;
mod reference;

use gputest_runtime::prelude::*;
pub use keys::RopeKeys;
use reference::Turner;

use crate::bound::Arithmetic;
use crate::conformance::call::Call;
use crate::conformance::catalog::Catalog;
use crate::conformance::definition::{Definition, Keys, WithHarder, row_by_row};
use crate::conformance::expected::Expected;
use crate::conformance::inputs::Inputs;
use crate::conformance::operation::Operation;
use crate::tensor::{ElementType, HostTensor, Layout};

impl Keys for RopeKeys {
    type Kind = ();

    fn has_special_values(&self) -> bool {
        false
    }

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        cases::all().map(WithHarder::plain).extended(&[
            "type={f32,f16},ne_a=[80,3,5,2],n_dims=20,mode={0,2,8},n_ctx=512,fs=1.0,ef=0.0,af=1.0,ff=1,v=0,odd=1",
            "type=f32,ne_a=[80,3,5,2],n_dims=20,mode={0,2},n_ctx=512,fs=1.0,ef=0.0,af=1.0,ff=1,v=0,inplace=1,odd=1",
        ])
    }

    fn call(&self, (): ()) -> Call<Layout> {
        let x = self.layout();
        self.validate();
        let row = |element, len| Layout::dense(element, [len, 1, 1, 1]);
        let positions = row(ElementType::I32, self.ne_a[2] * self.positions_per_token());
        let factors = row(ElementType::F32, self.n_dims / 2);
        Call::like(Operation::Rope(self.rotation()), "x", x, self.inplace)
            .with("positions", positions)
            .with_optional("factors", self.ff.then_some(factors))
    }
}

impl Definition for RopeKeys {
    fn draw(&self, inputs: &mut Inputs) {
        let position = |rng: &mut Rng| rng.below(self.n_ctx as usize) as f64;
        inputs.fill("x", |rng, _, row| row.fill_with(|| rng.uniform(-1.0..1.0)));
        inputs.fill("positions", |rng, _, row| row.fill_with(|| position(rng)));
        inputs.fill("factors", |rng, _, row| {
            row.fill_with(|| rng.uniform(0.9..1.1))
        });
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, _: usize) -> Expected {
        let positions = call.input("positions").values();
        let positions: Vec<_> = positions.chunks(self.ne_a[2]).collect();
        let factors = match call.optional_input("factors") {
            Some(factors) => factors.values(),
            None => vec![1.0; self.n_dims / 2],
        };
        let mut turner = Turner::new(&self.rotation(), arithmetic, &positions, &factors);
        row_by_row(call, move |[_, _, token, _], head, row| {
            turner.apply(token, head, row)
        })
    }
}
