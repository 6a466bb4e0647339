//! A buffer without its element type, and what the checks must remember about it.

use std::sync::{Arc, Mutex};

use super::context::{Caller, Context, lock};
use crate::check::poison::Poison;
use crate::check::report::Writer;
use crate::check::{Element, Layout, Values};

/// The most poison that is kept on the host while an output is filled.
const POISON_CHUNK: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Input,
    Output,
    InOut,
    Scratch,
}

/// The host's copy of what was uploaded.
pub(super) trait Host: Send + Sync {
    fn bytes(&self) -> &[u8];
}

impl<T: Element> Host for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

pub(super) struct Slot {
    /// Counts the buffers of a scope, from 0.
    pub id: usize,
    pub purpose: Purpose,
    pub layout: Layout,
    pub len: usize,
    pub buffer: wgpu::Buffer,
    pub host: Option<Arc<dyn Host>>,
    pub created: Caller,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    /// The test's label, or else the first variable that it was bound to.
    pub label: Option<String>,
    pub shape: Option<Vec<usize>>,
    /// Whether a kernel could have written it since it was last read back.
    pub dirty: bool,
    /// Whether the test has had the raw buffer, so that it can change at any time.
    pub exposed: bool,
    /// Its contents, when they came back along with another buffer's.
    pub fetched: Option<Vec<u8>>,
    /// How often the test has read or compared it.
    pub inspections: usize,
    pub writer: Option<Arc<Writer>>,
}

impl State {
    pub fn bound(&mut self, variable: &str, writer: Option<&Arc<Writer>>) {
        self.label.get_or_insert_with(|| variable.to_owned());
        if let Some(writer) = writer {
            (self.dirty, self.fetched, self.writer) = (true, None, Some(Arc::clone(writer)));
        }
    }
}

impl Slot {
    /// The size of its elements, without padding.
    pub fn bytes(&self) -> usize {
        self.len * self.layout.size()
    }

    pub fn values<'a>(&self, bytes: &'a [u8]) -> Values<'a> {
        Values { kind: self.layout.kind, bytes }
    }

    pub fn uploaded(&self) -> Option<Values<'_>> {
        self.host.as_ref().map(|host| self.values(host.bytes()))
    }

    /// Its name in reports.
    pub fn subject(&self) -> String {
        let purpose = match self.purpose {
            Purpose::Input => "input",
            Purpose::Output => "output",
            Purpose::InOut => "in-out buffer",
            Purpose::Scratch => "scratch buffer",
        };
        match &lock(&self.state).label {
            Some(label) => format!("{purpose} `{label}`"),
            None => format!("the {purpose} made on line {}", self.created.line()),
        }
    }

    /// Its shape in scalars.
    pub fn shape(&self) -> Vec<usize> {
        let mut shape = lock(&self.state).shape.clone().unwrap_or_else(|| vec![self.len]);
        shape.extend((self.layout.lanes > 1).then_some(self.layout.lanes));
        shape
    }

    /// Whether the case fails if it ends now.
    pub fn is_unchecked(&self) -> bool {
        matches!(self.purpose, Purpose::Output | Purpose::InOut)
            && self.len > 0
            && lock(&self.state).inspections == 0
    }
}

impl Context {
    fn allocate(&self, size: usize) -> wgpu::Buffer {
        use wgpu::BufferUsages as Usage;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size as u64,
            usage: Usage::STORAGE | Usage::UNIFORM | Usage::COPY_SRC | Usage::COPY_DST,
            mapped_at_creation: false,
        })
    }

    /// A buffer of `size` bytes, a multiple of 4: `bytes`, then zeros.
    pub fn upload(&self, bytes: &[u8], size: usize) -> wgpu::Buffer {
        let buffer = self.allocate(size);
        let (words, rest) = bytes.split_at(bytes.len() / 4 * 4);
        if !words.is_empty() {
            self.queue.write_buffer(&buffer, 0, words);
        }
        if words.len() < size {
            let mut tail = rest.to_vec();
            tail.resize(size - words.len(), 0);
            self.queue.write_buffer(&buffer, words.len() as u64, &tail);
        }
        buffer
    }

    /// A buffer of `size` bytes of poison, a multiple of 4.
    pub fn poisoned(&self, poison: Poison, layout: Layout, size: usize) -> wgpu::Buffer {
        let buffer = self.allocate(size);
        let chunk = poison.fill(layout.kind, size.min(POISON_CHUNK));
        for offset in (0..size).step_by(POISON_CHUNK) {
            self.queue.write_buffer(
                &buffer,
                offset as u64,
                &chunk[..POISON_CHUNK.min(size - offset)],
            );
        }
        buffer
    }
}
