//! The features, limits and memory that tensors ask of a device.

use gputest_runtime::ScalarType;
use gputest_runtime::prelude::*;

use super::{ElementType, Layout};
use crate::param;

/// Cases that need fewer bytes declare no memory: one that does costs its worker the open device.
const NOTABLE_MEMORY: u64 = 256 << 20;

/// What a device needs in order to hold and bind these tensors.
pub fn requirements(tensors: &[Layout]) -> Requirements {
    let mut all = Requirements::new();
    let mut memory = 0;
    for layout in tensors {
        let bytes = 4 * layout.words() as u64;
        let limits = wgpu::Limits {
            max_buffer_size: bytes,
            max_storage_buffer_binding_size: bytes,
            ..wgpu::Limits::default()
        };
        let features = param::features(layout.element.decoded_scalar());
        all = all.requires(features).limits(limits);
        memory += bytes;
    }
    if memory >= NOTABLE_MEMORY {
        all.memory(memory)
    } else {
        all
    }
}

/// A buffer of `len` 32-bit words, for [`requirements`].
pub fn words(len: usize) -> Layout {
    Layout::dense(ElementType::Scalar(ScalarType::U32), [len, 1, 1, 1])
}
