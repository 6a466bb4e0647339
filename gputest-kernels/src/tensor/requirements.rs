//! The features, limits and memory that tensors ask of a device.

use gputest_runtime::prelude::*;

use super::{ElementType, Layout, with_element};

/// What a device needs in order to hold and bind these tensors.
pub fn requirements(tensors: &[(ElementType, Layout)]) -> Requirements {
    let (mut all, mut memory) = (Requirements::new(), 0);
    for (element, layout) in tensors {
        let (features, size) = with_element!(element, T => (T::FEATURES, size_of::<T>() as u64));
        let bytes = (layout.stored as u64 * size).next_multiple_of(4);
        let limits = wgpu::Limits {
            max_buffer_size: bytes,
            max_storage_buffer_binding_size: bytes,
            ..wgpu::Limits::default()
        };
        all = all.requires(features).limits(limits);
        memory += bytes;
    }
    // Smaller cases declare none: one that does costs its worker the open device.
    const NOTABLE: u64 = 256 << 20;
    if memory >= NOTABLE {
        all.memory(memory)
    } else {
        all
    }
}

/// A buffer of `len` 32-bit words, for [`requirements`].
pub fn words(len: usize) -> (ElementType, Layout) {
    (ElementType::F32, Layout::dense([len, 1, 1, 1]))
}
