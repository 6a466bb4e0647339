//! A buffer without its element type, and what the checks must remember about it.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::{Failure, FailureKind};

use super::context::{Caller, failure, lock};
use super::history::{History, Host};
use super::members::Member;
use crate::check::{Layout, Values};
use crate::diagnose::Writer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Input,
    Output,
    InOut,
    Scratch,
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
    /// How often the test has read or compared it, or a part of it.
    pub inspections: Arc<AtomicUsize>,
    pub state: Mutex<State>,
    /// Shared with its parts.
    pub history: Arc<Mutex<History>>,
    /// Set if it stands for only some of `buffer`.
    pub part: Option<Part>,
}

/// Some of a buffer's elements, or one member of each, as they were when it was made.
pub(super) struct Part {
    /// What follows the buffer's name, such as `[0..8].position`.
    pub path: String,
    /// The part of that which names a member of a struct.
    pub member: String,
    pub contents: Vec<u8>,
    /// Its share of [`History::earlier`].
    pub earlier: Option<Arc<dyn Host>>,
    /// That of the whole buffer, which decided its poison.
    pub whole: Layout,
}

pub(super) enum PartName<'a> {
    Elements(Range<usize>),
    /// Such as `.position`.
    Member(&'a str),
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
    /// Its contents, when they came back along with another buffer's or for a slice.
    pub fetched: Option<Vec<u8>>,
    pub writer: Option<Arc<Writer>>,
    /// A hash of the shader, entry point, binding and sizes of buffers with which it was last
    /// written. It is 0 if only a library has written it.
    pub origin: u64,
    /// What its writer takes an element for, where Rust's type does not say.
    pub members: Option<Arc<[Member]>>,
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
        Values {
            scalar: self.layout.scalar,
            bytes,
        }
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
        match (&lock(&self.state).label, self.path(), self.created.line()) {
            (Some(label), path, _) => format!("{purpose} `{label}{path}`"),
            (None, "", line) => format!("the {purpose} made on line {line}"),
            (None, path, line) => format!("`{path}` of the {purpose} made on line {line}"),
        }
    }

    pub fn path(&self) -> &str {
        self.part.as_ref().map_or("", |part| &part.path)
    }

    /// The layout of the buffer on the device.
    pub fn whole_layout(&self) -> Layout {
        self.part.as_ref().map_or(self.layout, |part| part.whole)
    }

    /// What it held before the kernels whose results it has now, unless that was poison.
    pub fn earlier(&self) -> Option<Arc<dyn Host>> {
        match &self.part {
            Some(part) => part.earlier.clone(),
            None => lock(&self.history).earlier.clone(),
        }
    }

    /// The member of a struct that it stands for, or else nothing.
    pub fn member(&self) -> &str {
        self.part.as_ref().map_or("", |part| &part.member)
    }

    /// A part that holds `contents`, to be judged like a buffer of its own. `pick` takes the same
    /// part from other copies of this buffer.
    pub fn part(
        &self,
        name: PartName<'_>,
        layout: Layout,
        contents: Vec<u8>,
        pick: &dyn Fn(&[u8]) -> Vec<u8>,
    ) -> Self {
        let len = contents.len() / layout.size();
        let pick = |copy: &Arc<dyn Host>| Arc::new(pick(copy.bytes())) as Arc<dyn Host>;
        let earlier = self.earlier().as_ref().map(pick);
        let whole = lock(&self.state);
        let state = State {
            label: whole.label.clone(),
            shape: whole.shape.clone().filter(|_| len == self.len),
            exposed: whole.exposed,
            writer: whole.writer.clone(),
            members: whole.members.clone().filter(|_| layout.opaque),
            ..State::default()
        };
        let (path, member) = match name {
            PartName::Elements(range) => (format!("{}[{range:?}]", self.path()), String::new()),
            PartName::Member(member) => (format!("{}{member}", self.path()), member.to_owned()),
        };
        Self {
            layout,
            len,
            buffer: self.buffer.clone(),
            host: self.host.as_ref().map(pick),
            inspections: Arc::clone(&self.inspections),
            state: Mutex::new(state),
            history: Arc::clone(&self.history),
            part: Some(Part {
                path,
                member,
                contents,
                earlier,
                whole: self.whole_layout(),
            }),
            ..*self
        }
    }

    /// Its shape in scalars.
    pub fn shape(&self) -> Vec<usize> {
        let mut shape = lock(&self.state)
            .shape
            .clone()
            .unwrap_or_else(|| vec![self.len]);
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
            && self.inspections.load(Relaxed) == 0
    }
}
