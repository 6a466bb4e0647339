//! What a test does with an op.

use std::fmt::Debug;

use gputest_runtime::Host;
use gputest_runtime::prelude::*;

use super::call::Call;
use super::device::{self, DeviceTensor};
use super::host;
use super::trial::{Problem, TOO_COARSE};
use crate::bound::Arithmetic;
use crate::tensor::{HostTensor, Layout};

/// What only this crate's ops have.
pub trait Sealed {
    fn problem(&self) -> Problem<'_>;
}

/// One case of an op. Its keys are those of ggml's name for the op.
///
/// [`Params::from_keys`] makes a case that the catalog lacks, such as one of your model's shapes.
pub trait Op: Params + Copy + Debug + Sealed {
    /// ggml's name for the op, such as `RMS_NORM`.
    const NAME: &'static str;

    /// The catalog, for `cases(..)`. Each case is in a tier, or in the opt-in category `perf`.
    fn cases() -> Vec<Case<Self>>;

    /// What the case computes, and on tensors of which layouts. Look at it to decline a case.
    ///
    /// # Panics
    /// If its keys make no sense.
    fn call(&self) -> Call<Layout> {
        self.problem().call
    }

    /// The limits and memory that its tensors need, and `SHADER_F16` if one is in f16.
    ///
    /// # Panics
    /// If its keys make no sense. Within `requires_with`, that refuses an ad hoc name.
    fn requirements(&self) -> Requirements {
        self.call().requirements(&[])
    }

    /// Its [`requirements`](Self::requirements), and a skip if its sums are too long to be judged in
    /// so short an `arithmetic`. [`check`](Self::check) would fail such a case.
    fn requirements_for(&self, arithmetic: Arithmetic) -> Requirements {
        let can_be_judged = self.problem().rounds(arithmetic).is_some();
        self.requirements().skip_if(!can_be_judged, TOO_COARSE)
    }

    /// Draws the inputs, has `run` compute the output on the device, and judges every element.
    ///
    /// An op with long sums calls `run` several times, on different data.
    #[track_caller]
    fn check(&self, gpu: &Gpu, arithmetic: Arithmetic, mut run: impl FnMut(&Call<DeviceTensor>)) {
        device::check(gpu, self.problem(), arithmetic, &mut run);
    }

    /// Like [`check`](Self::check), for a library that does not use wgpu.
    ///
    /// `run` is given the bytes of the output's whole buffer, which are aligned to 8, and writes the
    /// result there. In work in place they also hold the first input, which has no bytes of its own.
    /// The case fails if another input changes, or the bytes just outside the output's buffer do.
    #[track_caller]
    fn check_on_host(
        &self,
        host: &Host,
        arithmetic: Arithmetic,
        mut run: impl FnMut(&Call<HostTensor>, &mut [u8]),
    ) {
        host::check(host, self.problem(), arithmetic, &mut run);
    }
}
