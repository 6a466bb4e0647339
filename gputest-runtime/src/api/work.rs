//! The size of a case's timed work.

/// How much one run of the closure of [`Gpu::timed`](crate::Gpu::timed) does, from which `perf` computes rates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Work {
    pub(super) flops: Option<u64>,
    pub(super) bytes: Option<u64>,
}

impl Work {
    /// That many floating-point operations. A multiply-add is two.
    pub fn flops(count: u64) -> Self {
        Self {
            flops: Some(count),
            bytes: None,
        }
    }

    /// That many bytes read and written.
    pub fn bytes(count: u64) -> Self {
        Self {
            flops: None,
            bytes: Some(count),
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
        }
    }
}
