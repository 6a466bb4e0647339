//! The size of a case's timed work.

/// How much one run of the closure of [`Gpu::timed`](crate::Gpu::timed) does, from which `perf` computes rates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Work {
    pub(super) flops: Option<u64>,
    pub(super) bytes: Option<u64>,
    pub(super) elements: Option<u64>,
}

impl Work {
    const NONE: Self = Self {
        flops: None,
        bytes: None,
        elements: None,
    };

    /// That many floating-point operations. A multiply-add is two.
    pub fn flops(count: u64) -> Self {
        Self {
            flops: Some(count),
            ..Self::NONE
        }
    }

    /// That many bytes read and written.
    pub fn bytes(count: u64) -> Self {
        Self::NONE.and_bytes(count)
    }

    /// That many elements of any kind, such as the keys of a sort or the pixels of an image.
    pub fn elements(count: u64) -> Self {
        Self {
            elements: Some(count),
            ..Self::NONE
        }
    }

    /// Also declares the bytes read and written.
    #[must_use]
    pub fn and_bytes(self, count: u64) -> Self {
        Self {
            bytes: Some(count),
            ..self
        }
    }

    /// The work of doing this `count` times.
    #[must_use]
    pub fn times(self, count: u64) -> Self {
        Self {
            flops: self.flops.map(|flops| flops.saturating_mul(count)),
            bytes: self.bytes.map(|bytes| bytes.saturating_mul(count)),
            elements: self.elements.map(|elements| elements.saturating_mul(count)),
        }
    }
}
