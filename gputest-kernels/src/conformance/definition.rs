//! What each kind of op supplies, none of which needs a device.

use gputest_runtime::prelude::*;

use super::call::Call;
use super::catalog::Catalog;
use super::expected::{Expected, ExpectedRow, ExpectedValues};
use super::inputs::Inputs;
use crate::bound::Arithmetic;
use crate::tensor::{HostTensor, Layout, Shape, for_each_part};

/// About how many elements of a result one thread works out at a time.
const ELEMENTS_PER_PART: usize = 1 << 15;

/// An element with its bound takes about as long as this many steps of a dot product.
pub const STEPS_PER_ELEMENT: usize = 32;

/// The keys of a case's name, which several ops may share.
pub trait Keys: Params + Copy + Definition {
    /// What tells those ops apart.
    type Kind: Copy;

    /// Whether `special=1` means anything for them.
    fn has_special_values(&self) -> bool {
        true
    }

    /// The declared cases.
    fn catalog(kind: Self::Kind) -> Catalog<WithHarder<Self>>;

    /// The call that these keys stand for. It panics at values that make no sense, which is how a
    /// name from the command line is refused.
    fn call(&self, kind: Self::Kind) -> Call<Layout>;
}

/// An op's data and its reference.
pub trait Definition: Sync {
    /// How many times the kernel runs, each time on other data. It is `None` if no number of rounds
    /// would do.
    fn rounds(&self, _call: &Call<Layout>, _arithmetic: Arithmetic) -> Option<usize> {
        Some(1)
    }

    /// Draws the data of one round.
    fn draw(&self, inputs: &mut Inputs);

    /// What the result of that `round` must be, in a kernel with this `arithmetic`.
    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, round: usize) -> Expected;
}

/// An op's own keys, and the two that every op has beside ggml's.
#[derive(Clone, Copy, Debug, Params)]
pub struct WithHarder<K: Params> {
    #[param(flatten)]
    pub keys: K,
    /// Whether the inputs have odd strides and offsets.
    #[param(default = false)]
    pub odd: bool,
    /// Whether the inputs hold infinities and the like, wherever the op defines a result for them.
    #[param(default = false)]
    pub special: bool,
}

impl<K: Keys> WithHarder<K> {
    pub fn plain(keys: K) -> Self {
        Self {
            keys,
            odd: false,
            special: false,
        }
    }

    pub fn call(&self, kind: K::Kind) -> Call<Layout> {
        assert!(
            !self.special || self.keys.has_special_values(),
            "this op defines no result for special values of these types, so special must be 0"
        );
        let call = self.keys.call(kind);
        if !self.odd {
            return call;
        }
        let odd = call.clone().with_odd_strides();
        assert!(
            !odd.tensors().eq(call.tensors()),
            "odd=1 leaves inputs that share a buffer as they are, and this case has no other"
        );
        odd
    }
}

/// The result of an op that makes each row of its output from the same row of its first input.
/// `reference` is given that row's coordinates and its values. Each thread has a clone of it.
pub fn row_by_row(
    call: &Call<HostTensor>,
    reference: impl FnMut(Shape, &[f64], ExpectedRow<'_>) + Clone + Sync,
) -> Expected {
    let (_, first) = call.inputs().next().expect("an op has an input");
    let mut expected = ExpectedValues::new(&call.output, call.is_in_place());
    let width = first.shape[0].max(1);
    let rows_per_part = ELEMENTS_PER_PART.div_ceil(width);
    let steps = rows_per_part * width * STEPS_PER_ELEMENT;
    for_each_part(&mut expected.parts(rows_per_part), steps, |part| {
        let mut reference = reference.clone();
        let mut values = vec![0.0; first.shape[0]];
        for number in part.rows.clone() {
            let coordinates = first.row(number);
            first.read_row(coordinates, &mut values);
            reference(coordinates, &values, part.row(coordinates));
        }
    });
    Expected::Values(expected)
}
