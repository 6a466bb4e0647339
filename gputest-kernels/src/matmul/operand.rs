//! An input of a product, in its buffer.

use std::iter::zip;

use super::format::Format;
use crate::tensor::{Layout, Shape, vec4};

/// Where an input lies in its buffer. Places count bytes, since padding need not be whole blocks.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub format: Format,
    /// In blocks.
    pub shape: Shape,
    pub strides: Shape,
    pub offset: usize,
    /// The size of the tensor that it is a view of.
    pub stored: usize,
}

impl Operand {
    /// `shape` blocks from the first corner of `parent`. Panics at an empty shape.
    pub fn corner(format: Format, shape: Shape, parent: Layout) -> Self {
        Self {
            format,
            shape: Layout::dense(shape).shape,
            strides: parent.strides.map(|blocks| blocks * format.block_bytes()),
            offset: 0,
            stored: parent.stored * format.block_bytes(),
        }
    }

    /// The values in the view.
    pub fn values(&self) -> usize {
        self.shape.iter().product::<usize>() * self.format.block_len()
    }

    /// The size of the view.
    pub fn bytes(&self) -> usize {
        self.values() / self.format.block_len() * self.format.block_bytes()
    }

    /// The length of its buffer, which kernels may read four words at a time.
    pub fn words(&self) -> usize {
        self.stored.div_ceil(16) * 4
    }

    /// Its strides, in the units that kernels count.
    pub fn kernel_strides(&self) -> [u32; 4] {
        vec4(self.strides.map(|bytes| bytes / self.format.alignment()))
    }

    /// Its offset, in the units that kernels count.
    pub fn kernel_offset(&self) -> u32 {
        (self.offset / self.format.alignment()) as u32
    }

    /// Whether each row is contiguous, and made of aligned runs of that many `bytes`.
    pub fn is_aligned(&self, bytes: usize) -> bool {
        let Self {
            format,
            shape,
            strides,
            offset,
            ..
        } = *self;
        let steps = (1..4)
            .filter(|&axis| shape[axis] > 1)
            .map(|axis| strides[axis]);
        let mut sizes = steps.chain([shape[0] * format.block_bytes(), offset]);
        strides[0] == format.block_bytes() && sizes.all(|size| size.is_multiple_of(bytes))
    }

    /// Copies the blocks of a dense tensor to their places.
    pub fn place(&self, dense: &[u8], buffer: &mut [u8]) {
        let Self {
            format,
            shape,
            strides,
            offset,
            ..
        } = *self;
        let block = format.block_bytes();
        let run = if strides[0] == block {
            shape[0] * block
        } else {
            block
        };
        for (start, row) in Layout::dense(shape)
            .rows()
            .zip(dense.chunks(shape[0] * block))
        {
            let first: usize = zip(start, strides).map(|(at, stride)| at * stride).sum();
            for (index, blocks) in row.chunks(run).enumerate() {
                let at = offset + first + index * strides[0];
                buffer[at..at + run].copy_from_slice(blocks);
            }
        }
    }
}
