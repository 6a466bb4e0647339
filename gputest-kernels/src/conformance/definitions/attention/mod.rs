//! `FLASH_ATTN_EXT`: attention, with grouped queries, a mask, ALiBi, sinks and a soft cap.

mod cases;
mod data;
mod keys;
mod lopsided;
mod reference;

pub use keys::FlashAttnExtKeys;

use self::data::Windows;
use crate::bound::Arithmetic;
use crate::conformance::call::Call;
use crate::conformance::catalog::Catalog;
use crate::conformance::definition::{Definition, Keys, WithHarder};
use crate::conformance::expected::Expected;
use crate::conformance::inputs::Inputs;
use crate::tensor::{HostTensor, Layout};

impl Keys for FlashAttnExtKeys {
    type Kind = ();

    fn catalog((): ()) -> Catalog<WithHarder<Self>> {
        cases::all()
    }

    fn call(&self, (): ()) -> Call<Layout> {
        self.validate();
        self.layouts()
    }
}

impl Definition for FlashAttnExtKeys {
    fn rounds(&self, call: &Call<Layout>, arithmetic: Arithmetic) -> Option<usize> {
        if lopsided::applies(self, arithmetic) {
            return Some(lopsided::rounds(arithmetic));
        }
        Windows::new(self, call, arithmetic).rounds()
    }

    fn draw(&self, inputs: &mut Inputs) {
        if lopsided::applies(self, inputs.arithmetic) {
            lopsided::draw(inputs);
        } else {
            data::draw(self, inputs);
        }
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, _: usize) -> Expected {
        reference::expect(call, arithmetic)
    }
}
