//! A buffer without its element type, and what the checks must remember about it.

use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::{Failure, FailureKind};

use super::context::{Caller, failure, lock};
use crate::check::report::Writer;
use crate::check::{Element, Layout, Values};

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

    /// Refuses expected values that are not as many as its elements. `None` stands for more.
    pub fn check_length(&self, expected: Option<usize>) -> Result<(), Failure> {
        if expected == Some(self.len) {
            return Ok(());
        }
        let (subject, len) = (self.subject(), self.len);
        let given = expected.map_or("more".to_owned(), |given| given.to_string());
        let message =
            format!("{subject} has {len} elements, but {given} are expected: a length mismatch");
        Err(failure(FailureKind::Test, message))
    }

    /// Whether the case fails if it ends now.
    pub fn is_unchecked(&self) -> bool {
        matches!(self.purpose, Purpose::Output | Purpose::InOut)
            && self.len > 0
            && lock(&self.state).inspections == 0
    }
}
