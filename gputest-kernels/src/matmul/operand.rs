//! An input of a product, in its buffer.

use super::format::Format;
use crate::tensor::Layout;

/// Where an input lies in its buffer, counted in blocks.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub format: Format,
    pub layout: Layout,
    pub offset: usize,
}

impl Operand {
    /// The values in the view.
    pub fn values(&self) -> usize {
        self.layout.shape.iter().product::<usize>() * self.format.block_len()
    }

    /// The size of the view.
    pub fn bytes(&self) -> usize {
        self.values() / self.format.block_len() * self.format.block_bytes()
    }

    /// The length of its buffer, which kernels may read four words at a time.
    pub fn words(&self) -> usize {
        (self.layout.stored * self.format.block_bytes()).div_ceil(16) * 4
    }

    /// Whether each row is contiguous, and made of aligned runs of `blocks` blocks.
    pub fn is_aligned(&self, blocks: usize) -> bool {
        let Layout { shape, strides, .. } = self.layout;
        let steps = (1..4).filter(|&axis| shape[axis] > 1).map(|axis| strides[axis]);
        strides[0] == 1 && steps.chain([shape[0], self.offset]).all(|x| x.is_multiple_of(blocks))
    }

    /// Copies the blocks of a dense tensor to their places.
    pub fn place(&self, dense: &[u8], buffer: &mut [u8]) {
        let (size, Layout { shape, strides, .. }) = (self.format.block_bytes(), self.layout);
        let run = if strides[0] == 1 { shape[0] * size } else { size };
        for (start, row) in self.layout.rows().zip(dense.chunks(shape[0] * size)) {
            let first = self.layout.index(start);
            for (index, blocks) in row.chunks(run).enumerate() {
                let at = (self.offset + first + index * strides[0]) * size;
                buffer[at..at + run].copy_from_slice(blocks);
            }
        }
    }
}
