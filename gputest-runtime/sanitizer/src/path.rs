//! The way from a variable to the part of it that an access touches, as in `rows[i].items[2]`.

use naga::{GlobalVariable, Handle, Scalar, TypeInner};

use crate::ir::{Space, TypeKind, Value};

/// A root, and the members and elements that are taken from it in turn.
#[derive(Clone)]
pub(crate) struct Path {
    pub root: Root,
    /// The memory that the root is in. A value is in none.
    pub space: Option<Space>,
    pub steps: Vec<Step>,
    /// The type at the end of the path.
    pub target: TypeInner,
    /// The path as reports spell it, as in `rows[..].items`.
    pub name: String,
}

/// Where a path starts.
#[derive(Clone)]
pub(crate) enum Root {
    Global(Handle<GlobalVariable>),
    /// A pointer that the caller made.
    Pointer {
        /// Its number among those of the function's arguments that are pointers.
        number: u32,
        name: String,
    },
    /// A local variable, a constant or a value, which no other invocation can write.
    Other,
}

#[derive(Clone)]
pub(crate) enum Step {
    Member(Member),
    Element(Element),
}

/// A step into a struct.
#[derive(Clone)]
pub(crate) struct Member {
    pub position: usize,
    /// The member's offset in the struct, in bytes.
    pub offset: u32,
    /// The names of all the struct's members.
    pub names: Vec<String>,
}

/// A step into an array, a matrix or a vector.
#[derive(Clone)]
pub(crate) struct Element {
    /// The name of what is indexed.
    pub container: String,
    pub index: Index,
    pub length: Length,
    /// The distance between two elements, in bytes.
    pub stride: u32,
    /// Whether what is indexed is a vector.
    pub is_component: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Index {
    Fixed(u32),
    /// An expression, with its type.
    Computed(Value, Scalar),
}

#[derive(Clone, Copy)]
pub(crate) enum Length {
    Fixed(u32),
    /// The length of an array that fills the rest of its buffer.
    Runtime {
        /// A pointer to the array.
        array: Value,
        /// Where the array starts in its buffer, in bytes.
        offset: u32,
        /// Its variable's number among those that have a binding.
        binding: u32,
    },
}

impl Element {
    /// Whether the index can be out of bounds.
    pub fn can_miss(&self) -> bool {
        match (self.index, self.length) {
            (Index::Fixed(index), Length::Fixed(length)) => index >= length,
            (Index::Computed(..), _) | (_, Length::Runtime { .. }) => true,
        }
    }
}

impl Path {
    /// The name of the variable that it starts at.
    pub fn root_name(&self) -> &str {
        self.name.split(['[', '.']).next().unwrap_or_default()
    }

    /// The steps that have an index, from the outermost to the innermost.
    pub fn elements(&self) -> impl Iterator<Item = &Element> {
        self.steps.iter().filter_map(|step| match step {
            Step::Element(element) => Some(element),
            Step::Member(_) => None,
        })
    }

    /// The bytes that the steps into structs add to the offset of the target.
    pub fn member_offsets(&self) -> u32 {
        let offsets = self.steps.iter().map(|step| match step {
            Step::Member(member) => member.offset,
            Step::Element(_) => 0,
        });
        offsets.sum()
    }

    /// Its steps without one into a vector. WGSL lets a store to one component read and write all
    /// of them, so the components of a vector are one location for races.
    pub fn steps_to_cell(&self) -> &[Step] {
        if let [to_vector @ .., Step::Element(last)] = &self.steps[..]
            && last.is_component
        {
            return to_vector;
        }
        &self.steps
    }

    /// How many of its last steps are into nested arrays that lie in memory like one flat array.
    pub fn contiguous_steps(&self) -> usize {
        let mut count = 0;
        let mut inner_size = None;
        for step in self.steps.iter().rev() {
            let Step::Element(element) = step else {
                break;
            };
            // There is padding between the inner arrays.
            if inner_size.is_some_and(|size| size != element.stride) {
                break;
            }
            inner_size = match element.length {
                Length::Fixed(length) => Some(length * element.stride),
                Length::Runtime { .. } => None,
            };
            count += 1;
        }
        count
    }

    /// A probe's own atomics tell an invocation nothing about the kernel's, and must excuse no race.
    pub fn is_atomic_of_the_kernel(&self) -> bool {
        self.is_atomic() && self.root_name() != crate::PROBE_VARIABLE
    }

    pub fn is_atomic(&self) -> bool {
        matches!(TypeKind::of(&self.target), TypeKind::Atomic)
    }
}
