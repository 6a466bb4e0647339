//! The buffer in which rewritten shaders leave what they find, on one device.

use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};

use crate::device::{Context, Readback, upload};
use crate::support::panics;

pub(super) struct FindingsBuffer {
    context: Arc<Context>,
    pub buffer: wgpu::Buffer,
    /// Its contents, if they were saved before a library destroyed the device.
    saved: Option<Result<Vec<u32>, Failure>>,
}

impl FindingsBuffer {
    pub fn new(context: &Arc<Context>, size: u64) -> Result<Self, Failure> {
        Ok(Self {
            context: Arc::clone(context),
            buffer: upload::zeroed(context, size)?,
            saved: None,
        })
    }

    pub fn is_on(&self, context: &Context) -> bool {
        self.context.device == context.device
    }

    /// Keeps its contents, if it is on the device of `readback`.
    pub fn save(&mut self, readback: &Readback) {
        if self.is_on(readback.context()) {
            self.saved = Some(self.read(readback));
        }
    }

    /// Waits for its device, and gives its words. `readback` is used if it is of that device.
    pub fn read(&self, readback: &Readback) -> Result<Vec<u32>, Failure> {
        if let Some(saved) = &self.saved {
            return saved.clone();
        }
        // This is outside the case, where nothing else would catch a panic in wgpu.
        let bytes = panics::catch(|| {
            if self.is_on(readback.context()) {
                readback.read_all(&self.buffer)
            } else {
                Readback::new(Arc::clone(&self.context)).read_all(&self.buffer)
            }
        });
        match bytes {
            Ok(bytes) => Ok(bytemuck::pod_collect_to_vec(&bytes?)),
            Err(panic) => Err(Failure::of(FailureKind::DeviceLost, panic.diagnostic())),
        }
    }
}
