//! What the checks must remember about one buffer, without its element type or its bytes.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};

use gputest_metadata::outcome::{Failure, FailureKind};

use super::history::{History, HostCopy};
use super::members::Member;
use crate::check::{Layout, Values};
use crate::diagnose::Writer;
use crate::support::{Caller, lock};

/// What a test has made a buffer for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Input,
    Output,
    InOut,
    Scratch,
    /// Results that the test has brought to the host, from memory that may not be its own.
    Host,
}

/// The host's account of one buffer, or of a part of one.
pub(crate) struct Record {
    /// Counts the buffers of a run, from 0.
    pub id: usize,
    pub purpose: Purpose,
    pub layout: Layout,
    /// In elements.
    pub len: usize,
    pub created: Caller,
    /// The test's data that it started with. Without any, it started as poison.
    upload: Option<Arc<dyn HostCopy>>,
    /// How often the test has read or compared it, or a part of it.
    inspections: Arc<AtomicUsize>,
    /// Whether the test has had the raw buffer, so that it can change at any time.
    is_exposed: AtomicBool,
    description: Mutex<Description>,
    /// Shared with its parts.
    history: Arc<Mutex<History>>,
    part: Option<Part>,
}

/// What is learnt about a buffer after it has been made.
#[derive(Default)]
struct Description {
    /// The test's label, or else the first variable that it was bound to.
    label: Option<String>,
    shape: Option<Vec<usize>>,
    /// The shape of the file that it was last compared with, for want of one from the test.
    suggested_shape: Option<Vec<usize>>,
    /// The last dispatch that could write it.
    writer: Option<Arc<Writer>>,
    /// A hash of the shader, entry point, binding and sizes of buffers with which it was last
    /// written. It is 0 if only a library has written it.
    origin: u64,
    /// What its writer takes an element for, where Rust's type does not say.
    members: Option<Arc<[Member]>>,
}

/// Marks a record that stands for some of a buffer's elements, or for one member of each.
struct Part {
    /// What follows the buffer's name, such as `[0..8].position`.
    path: String,
    /// The end of the path that names a member of a struct.
    member: String,
    /// Its share of [`History::earlier`].
    earlier: Option<Arc<dyn HostCopy>>,
    /// The layout of the whole buffer, which decided its poison.
    whole_layout: Layout,
    /// It is `None` for a view that is no part of the buffer's own type.
    spread: Option<Spread>,
}

/// Where the scalars of a record lie in its whole buffer, in bytes.
struct Spread {
    start: usize,
    /// The distance between two elements.
    stride: usize,
    /// The offset of each scalar in its element.
    offsets: Vec<usize>,
}

/// Which part of a buffer is meant.
pub(crate) enum PartName<'a> {
    Elements(Range<usize>),
    /// Such as `.position`.
    Member(&'a str),
}

impl Record {
    pub fn new(
        id: usize,
        purpose: Purpose,
        layout: Layout,
        len: usize,
        upload: Option<Arc<dyn HostCopy>>,
        created: Caller,
    ) -> Self {
        let history = History {
            earlier: upload.clone(),
            ..History::default()
        };
        Self {
            id,
            purpose,
            layout,
            len,
            created,
            upload,
            inspections: Arc::default(),
            is_exposed: AtomicBool::new(false),
            description: Mutex::default(),
            history: Arc::new(Mutex::new(history)),
            part: None,
        }
    }

    /// A part of `len` elements, to be judged like a buffer of its own. `pick` takes that part from
    /// any copy of this buffer.
    pub fn part(
        &self,
        name: PartName<'_>,
        layout: Layout,
        len: usize,
        pick: &dyn Fn(&[u8]) -> Vec<u8>,
    ) -> Self {
        let pick_from =
            |copy: &Arc<dyn HostCopy>| -> Arc<dyn HostCopy> { Arc::new(pick(copy.bytes())) };
        let mut part = Part {
            path: self.path().to_owned(),
            member: String::new(),
            earlier: self.earlier().as_ref().map(pick_from),
            whole_layout: self.whole_layout(),
            spread: self.spread_of(&name),
        };
        match name {
            PartName::Elements(range) => part.path += &format!("[{range:?}]"),
            PartName::Member(member) => {
                part.path += member;
                part.member += member;
            }
        }

        let mut description = Description {
            label: self.label(),
            writer: self.writer(),
            ..Description::default()
        };
        if len == self.len {
            let whole = lock(&self.description);
            description.shape = whole.shape.clone();
            description.suggested_shape = whole.suggested_shape.clone();
        }
        if layout.opaque {
            description.members = self.members();
        }
        Self {
            layout,
            len,
            upload: self.upload.as_ref().map(pick_from),
            inspections: Arc::clone(&self.inspections),
            is_exposed: AtomicBool::new(self.is_exposed()),
            description: Mutex::new(description),
            history: Arc::clone(&self.history),
            part: Some(part),
            ..*self
        }
    }

    /// The same buffer, taken to have held `earlier` before the kernels whose results it has now.
    pub(super) fn with_earlier(&self, earlier: Vec<u8>) -> Self {
        let mut same = self.part(PartName::Member(""), self.layout, self.len, &<[u8]>::to_vec);
        if let Some(part) = &mut same.part {
            part.earlier = Some(Arc::new(earlier));
        }
        same
    }

    /// The offset in bytes, among the elements of its whole buffer, of the scalar with this index.
    pub(super) fn offset_in_whole(&self, index: usize) -> Option<usize> {
        let Some(part) = &self.part else {
            return Some(index * self.layout.scalar.size());
        };
        let Spread {
            start,
            stride,
            offsets,
        } = part.spread.as_ref()?;
        Some(start + index / offsets.len() * stride + offsets[index % offsets.len()])
    }

    fn spread_of(&self, part: &PartName<'_>) -> Option<Spread> {
        let stride = self.layout.size();
        let mut start = self.offset_in_whole(0)?;
        let offsets = match part {
            PartName::Elements(range) => {
                start += range.start * stride;
                (0..stride).step_by(self.layout.scalar.size()).collect()
            }
            PartName::Member(path) => {
                let members = self.members()?;
                members.iter().find(|it| it.path == *path)?.offsets.clone()
            }
        };
        Some(Spread {
            start,
            stride,
            offsets,
        })
    }

    /// The size of its elements, without padding.
    pub fn bytes(&self) -> usize {
        self.len * self.layout.size()
    }

    /// Takes `bytes` as scalars of its type.
    pub fn values<'a>(&self, bytes: &'a [u8]) -> Values<'a> {
        Values {
            scalar: self.layout.scalar,
            bytes,
        }
    }

    pub fn uploaded(&self) -> Option<Values<'_>> {
        self.upload
            .as_ref()
            .map(|upload| self.values(upload.bytes()))
    }

    /// The bytes of the test's data, of which a buffer that starts as poison has none.
    pub(super) fn uploaded_bytes(&self) -> &[u8] {
        match &self.upload {
            Some(upload) => upload.bytes(),
            None => &[],
        }
    }

    /// Whether any poison in it means that nothing wrote that element. This holds for host values
    /// too, which a library may have copied out of an output.
    pub fn starts_as_poison(&self) -> bool {
        self.upload.is_none()
    }

    /// Whether the test must check it.
    pub fn holds_results(&self) -> bool {
        matches!(
            self.purpose,
            Purpose::Output | Purpose::InOut | Purpose::Host
        )
    }

    /// Whether it has results that the test has not looked at.
    pub fn is_unchecked(&self) -> bool {
        // A test chooses the length of a buffer, but that of host values is itself a result.
        let has_results = self.len > 0 || self.purpose == Purpose::Host;
        self.holds_results() && has_results && self.inspections.load(Relaxed) == 0
    }

    /// Counts a read or a comparison, and gives its number, from 1.
    pub(super) fn count_inspection(&self) -> usize {
        self.inspections.fetch_add(1, Relaxed) + 1
    }

    /// Whether the test has had the raw buffer, so that it can change at any time.
    pub fn is_exposed(&self) -> bool {
        self.is_exposed.load(SeqCst)
    }

    pub fn set_exposed(&self, is_exposed: bool) {
        self.is_exposed.store(is_exposed, SeqCst);
    }

    /// Its name in reports.
    pub fn subject(&self) -> String {
        let purpose = match self.purpose {
            Purpose::Input => "input",
            Purpose::Output => "output",
            Purpose::InOut => "in-out buffer",
            Purpose::Scratch => "scratch buffer",
            Purpose::Host => "result",
        };
        let path = self.path();
        let line = self.created.line();
        if let Some(label) = self.label() {
            format!("{purpose} `{label}{path}`")
        } else if path.is_empty() {
            format!("the {purpose} made on line {line}")
        } else {
            format!("`{path}` of the {purpose} made on line {line}")
        }
    }

    pub fn label(&self) -> Option<String> {
        lock(&self.description).label.clone()
    }

    pub fn set_label(&self, label: &str) {
        lock(&self.description).label = Some(label.to_owned());
    }

    /// Gives it the name of a shader's variable, unless it has a label.
    pub fn name_after(&self, variable: &str) {
        lock(&self.description)
            .label
            .get_or_insert_with(|| variable.to_owned());
    }

    /// Its shape in scalars, with the lanes of a vector as the last axis.
    pub fn shape(&self) -> Vec<usize> {
        let suggested = lock(&self.description).suggested_shape.clone();
        let mut shape = self
            .given_shape()
            .or(suggested)
            .unwrap_or_else(|| vec![self.len]);
        if self.layout.lanes > 1 {
            shape.push(self.layout.lanes);
        }
        shape
    }

    /// The shape in elements that the test has given it.
    pub(super) fn given_shape(&self) -> Option<Vec<usize>> {
        lock(&self.description).shape.clone()
    }

    /// Gives reports a shape of as many elements, in case the test gives none.
    pub(super) fn suggest_shape(&self, shape: &[usize]) {
        // The array of a single value has no axis at all.
        if !shape.is_empty() {
            lock(&self.description).suggested_shape = Some(shape.to_vec());
        }
    }

    /// Gives it a shape in elements, unless that has another number of them.
    pub fn set_shape(&self, shape: &[usize]) -> Result<(), Failure> {
        let len = self.len;
        let product = shape
            .iter()
            .try_fold(1usize, |product, &extent| product.checked_mul(extent));
        if product != Some(len) {
            return Err(self.misuse(&format!(
                "has {len} elements, which do not make the shape {shape:?}"
            )));
        }
        lock(&self.description).shape = Some(shape.to_vec());
        Ok(())
    }

    /// The last dispatch that could write it.
    pub fn writer(&self) -> Option<Arc<Writer>> {
        lock(&self.description).writer.clone()
    }

    pub fn set_writer(&self, writer: Arc<Writer>) {
        lock(&self.description).writer = Some(writer);
    }

    /// A hash that is the same for two buffers if one kernel wrote both, at the same sizes.
    pub(super) fn origin(&self) -> u64 {
        lock(&self.description).origin
    }

    pub fn set_origin(&self, origin: u64) {
        lock(&self.description).origin = origin;
    }

    /// What its writer takes an element for, where Rust's type does not say.
    pub(super) fn members(&self) -> Option<Arc<[Member]>> {
        lock(&self.description).members.clone()
    }

    pub fn set_members(&self, members: Option<Vec<Member>>) {
        lock(&self.description).members = members.map(Arc::from);
    }

    pub fn history(&self) -> MutexGuard<'_, History> {
        lock(&self.history)
    }

    pub(super) fn is_whole(&self) -> bool {
        self.part.is_none()
    }

    /// What follows the buffer's name, if this is a part.
    pub(super) fn path(&self) -> &str {
        match &self.part {
            Some(part) => &part.path,
            None => "",
        }
    }

    /// The member of a struct that it stands for, or else nothing.
    pub(super) fn member(&self) -> &str {
        match &self.part {
            Some(part) => &part.member,
            None => "",
        }
    }

    /// The layout of the buffer that it is, or is a part of.
    pub(super) fn whole_layout(&self) -> Layout {
        match &self.part {
            Some(part) => part.whole_layout,
            None => self.layout,
        }
    }

    /// What it held before the kernels whose results it has now, unless that was poison.
    pub(super) fn earlier(&self) -> Option<Arc<dyn HostCopy>> {
        match &self.part {
            Some(part) => part.earlier.clone(),
            None => self.history().earlier.clone(),
        }
    }

    /// Refuses expected values that are not as many as its elements. `None` stands for more.
    pub fn check_length(&self, expected: Option<usize>) -> Result<(), Failure> {
        let len = self.len;
        let given = match expected {
            Some(given) if given == len => return Ok(()),
            Some(given) => given.to_string(),
            None => "more".to_owned(),
        };
        Err(self.misuse(&format!(
            "has {len} elements, but {given} are expected: a length mismatch"
        )))
    }

    /// A fault of the test, in a sentence of which this buffer is the subject.
    pub fn misuse(&self, predicate: &str) -> Failure {
        Failure::new(FailureKind::Test, format!("{} {predicate}", self.subject()))
    }
}
