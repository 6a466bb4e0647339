//! The memory that a library on the host is given for one call.
//!
//! A library in C can write through any pointer. So it gets copies, which are compared afterwards,
//! and the reference is worked out from data that it never saw.

use std::collections::HashMap;
use std::ops::Range;

use gputest_runtime::prelude::*;

use super::call::{Call, OUTPUT_BUFFER};
use crate::tensor::HostTensor;

/// The bytes on each side of the output, which is more than a tail in any vector unit overruns.
const GUARD_BYTES: usize = 1024;
const GUARD: u8 = 0xa5;

/// What computes a call, and writes the result to the bytes of the output's buffer.
pub type Run<'a> = dyn FnMut(&Call<HostTensor>, &mut [u8]) + 'a;

/// Copies of a call's buffers.
pub struct Loan<'a> {
    original: &'a Call<HostTensor>,
    lent: Call<HostTensor>,
    /// The output's buffer between its guards. The items are wide enough to align any scalar.
    guarded: Vec<u64>,
}

impl<'a> Loan<'a> {
    pub fn of(original: &'a Call<HostTensor>) -> Self {
        let mut copies: HashMap<usize, HostTensor> = HashMap::new();
        let lent = original.map(|tensor| {
            // With a second copy of this buffer, work in place could be run as if it were not.
            if tensor.buffer_id == OUTPUT_BUFFER {
                return HostTensor::without_data(**tensor);
            }
            let copy = copies
                .entry(tensor.buffer_id)
                .or_insert_with(|| tensor.unshared());
            copy.clone().viewed_as(**tensor)
        });
        let size = original.output.buffer_size + 2 * GUARD_BYTES;
        let mut loan = Self {
            original,
            lent,
            guarded: vec![u64::from_ne_bytes([GUARD; 8]); size.div_ceil(8)],
        };
        let mut start = original.output.clone();
        if !original.is_in_place() && start.fills_its_buffer() {
            start = start.poisoned();
        }
        loan.lend_to(&mut |_, output| output.copy_from_slice(start.bytes()));
        loan
    }

    pub fn lend_to(&mut self, run: &mut Run<'_>) {
        let place = self.place_of_output();
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.guarded);
        run(&self.lent, &mut bytes[place]);
    }

    /// The bytes of the output's buffer.
    pub fn output(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.guarded)[self.place_of_output()]
    }

    /// Says what was written outside the output's buffer, if anything was.
    pub fn damage(&self) -> Option<String> {
        let bytes: &[u8] = bytemuck::cast_slice(&self.guarded);
        let place = self.place_of_output();
        if bytes[..place.start].iter().any(|&byte| byte != GUARD) {
            return Some("the kernel wrote before the start of the output's buffer".to_owned());
        }
        if bytes[place.end..].iter().any(|&byte| byte != GUARD) {
            return Some("the kernel wrote past the end of the output's buffer".to_owned());
        }
        for ((name, copy), (_, original)) in self.lent.inputs().zip(self.original.inputs()) {
            if copy.buffer_id != OUTPUT_BUFFER && copy.padded::<u8>() != original.padded::<u8>() {
                return Some(format!("the kernel changed its input `{name}`"));
            }
        }
        None
    }

    fn place_of_output(&self) -> Range<usize> {
        GUARD_BYTES..GUARD_BYTES + self.original.output.buffer_size
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conformance::op::Sealed;
    use crate::conformance::trial::Trial;
    use crate::conformance::{Arithmetic, Relu};

    fn relu(keys: &str) -> Call<HostTensor> {
        let op = Relu::from_keys(keys);
        Trial::new(op.problem(), Arithmetic::F32, Rng::new(0)).next_round()
    }

    #[test]
    fn a_write_beside_the_output_is_damage() {
        let call = relu("type=f32,ne_a=[3,1,1,1],v=0");
        for (byte, words) in [
            (GUARD_BYTES - 1, "before the start"),
            (GUARD_BYTES + 12, "past the end"),
        ] {
            let mut loan = Loan::of(&call);
            loan.lend_to(&mut |_, output| output.fill(0));
            assert_eq!(loan.damage(), None);
            bytemuck::cast_slice_mut::<u64, u8>(&mut loan.guarded)[byte] = 0;
            assert!(loan.damage().unwrap().contains(words));
        }
    }

    #[test]
    fn an_input_is_a_copy_and_a_change_to_it_is_damage() {
        let call = relu("type=f32,ne_a=[3,1,1,1],v=0");
        let mut loan = Loan::of(&call);
        assert!(!loan.lent.input("x").shares_memory_with(call.input("x")));
        loan.lent = loan.lent.map(HostTensor::poisoned);
        assert_eq!(loan.damage().unwrap(), "the kernel changed its input `x`");
    }

    #[test]
    fn work_in_place_has_its_input_only_in_the_output() {
        let call = relu("type=f32,ne_a=[3,1,1,1],v=0,inplace=1");
        let loan = Loan::of(&call);
        assert_eq!(loan.output(), call.input("x").bytes());
        assert!(std::panic::catch_unwind(|| loan.lent.input("x").bytes()).is_err());
    }
}
