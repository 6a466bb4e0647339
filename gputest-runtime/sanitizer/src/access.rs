//! Reading a function: which expressions and statements touch memory, and by what path.

use std::collections::BTreeSet;

use naga::proc::IndexableLength;
use naga::valid::FunctionInfo;
use naga::{
    AddressSpace, AtomicFunction, CooperativeData, Expression, Function, GlobalVariable, Handle,
    Module, Scalar, Span, Statement, TypeInner, VectorSize,
};

use crate::MOST_VARIABLES;
use crate::Unsupported;

pub(crate) type Value = Handle<Expression>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Load,
    Store,
    /// An atomic operation whose outcome or result depends on what was there.
    Update,
}

#[derive(Clone)]
pub(crate) struct Access {
    pub verb: Verb,
    pub path: Path,
    pub span: Span,
    /// For a cooperative matrix, all that it covers; `path` leads to its first element.
    pub tile: Option<Tile>,
    /// Whether it is to one element of a cooperative matrix.
    pub in_tile: bool,
    /// What a load gives.
    pub loaded: Option<Value>,
}

impl Access {
    fn new(verb: Verb, path: Path, span: Span) -> Self {
        Self {
            verb,
            path,
            span,
            tile: None,
            in_tile: false,
            loaded: None,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Tile {
    pub lines: u32,
    /// In elements of the array, like `stride`.
    pub line_length: u32,
    pub stride: Value,
    /// It runs on from one inner array into the next, through this many steps of its path.
    pub depth: usize,
}

#[derive(Clone)]
pub(crate) struct Path {
    pub root: Root,
    /// None for a value, which is in no memory.
    pub space: Option<AddressSpace>,
    pub steps: Vec<Step>,
    /// The type at its end.
    pub target: TypeInner,
    /// As in `rows[..].items`.
    pub name: String,
}

#[derive(Clone, Copy)]
pub(crate) enum Root {
    Global(Handle<GlobalVariable>),
    /// A pointer that the caller made: the function's first, second and so on.
    Pointer(u32),
    Other,
}

#[derive(Clone)]
pub(crate) enum Step {
    Member {
        position: usize,
        offset: u32,
        names: Vec<String>,
    },
    Element(Element),
}

/// A step into an array, a matrix or a vector.
#[derive(Clone)]
pub(crate) struct Element {
    /// The name of what is indexed.
    pub of: String,
    pub index: Index,
    pub length: Length,
    pub stride: u32,
    pub is_component: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Index {
    Fixed(u32),
    Computed(Value, Scalar),
}

#[derive(Clone, Copy)]
pub(crate) enum Length {
    Fixed(u32),
    /// That of this array, which starts at `offset` in its buffer and fills the rest.
    Runtime {
        array: Value,
        offset: u32,
        /// Its variable's number among those that have a binding.
        binding: u32,
    },
}

impl Element {
    pub fn can_miss(&self) -> bool {
        !matches!((self.index, self.length), (Index::Fixed(at), Length::Fixed(all)) if at < all)
    }
}

impl Path {
    pub fn elements(&self) -> impl Iterator<Item = &Element> {
        self.steps.iter().filter_map(|step| match step {
            Step::Element(element) => Some(element),
            Step::Member { .. } => None,
        })
    }

    /// Its steps without one into a vector. WGSL lets a store to one component read and write all
    /// of them, so the components of a vector are one location for races.
    pub fn steps_to_cell(&self) -> &[Step] {
        match self.steps.split_last() {
            Some((
                Step::Element(Element {
                    is_component: true, ..
                }),
                to_vector,
            )) => to_vector,
            _ => &self.steps,
        }
    }

    /// How many of its last steps are into nested arrays that lie in memory like one flat array.
    fn contiguous_steps(&self) -> usize {
        let mut inner_size = None;
        let continues = |step: &&Step| {
            let Step::Element(Element { length, stride, .. }) = step else {
                return false;
            };
            let size = match length {
                Length::Fixed(length) => Some(length * stride),
                Length::Runtime { .. } => None,
            };
            std::mem::replace(&mut inner_size, size).is_none_or(|inner| inner == *stride)
        };
        self.steps.iter().rev().take_while(continues).count()
    }

    pub fn is_atomic(&self) -> bool {
        matches!(self.target, TypeInner::Atomic(_))
    }
}

/// The distance between a matrix's columns.
pub(crate) fn column_stride(rows: VectorSize, scalar: Scalar) -> u32 {
    u32::from(rows).next_power_of_two() * u32::from(scalar.width)
}

/// A function as its author wrote it.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub info: &'a FunctionInfo,
}

impl Reader<'_> {
    pub fn type_of(&self, value: Value) -> &TypeInner {
        self.info[value].ty.inner_with(&self.module.types)
    }

    pub fn is_pointer(&self, value: Value) -> bool {
        self.type_of(value).pointer_space().is_some()
    }

    /// How many of the function's first `arguments` are pointers.
    pub fn pointers_among(&self, arguments: usize) -> u32 {
        let types = self.function.arguments[..arguments]
            .iter()
            .map(|a| &self.module.types[a.ty]);
        types
            .filter(|ty| ty.inner.pointer_space().is_some())
            .count() as u32
    }

    pub fn expression(&self, value: Value) -> Result<Option<Access>, Unsupported> {
        let span = self.function.expressions.get_span(value);
        let load = |path| {
            Some(Access {
                loaded: Some(value),
                ..Access::new(Verb::Load, path, span)
            })
        };
        Ok(match self.function.expressions[value] {
            Expression::Load { pointer } => load(self.path(pointer)?),
            Expression::CooperativeLoad { data, .. } => {
                Some(self.tile(Verb::Load, data, value, span)?)
            }
            // The steps before the last are expressions too, and have been checked as such.
            Expression::Access { .. } if !self.is_pointer(value) => {
                let mut path = self.path(value)?;
                path.steps.drain(..path.steps.len() - 1);
                load(Path {
                    root: Root::Other,
                    ..path
                })
            }
            _ => None,
        })
    }

    pub fn statement(
        &self,
        statement: &Statement,
        span: Span,
    ) -> Result<Option<Access>, Unsupported> {
        let (verb, pointer) = match *statement {
            Statement::Store { pointer, .. } => (Verb::Store, pointer),
            Statement::Atomic {
                pointer,
                fun: AtomicFunction::Exchange { compare: None },
                result,
                ..
            } if result.is_none_or(|old| self.info[old].ref_count == 0) => (Verb::Store, pointer),
            Statement::Atomic { pointer, .. } => (Verb::Update, pointer),
            Statement::WorkGroupUniformLoad { pointer, .. } => (Verb::Load, pointer),
            Statement::CooperativeStore { target, data } => {
                return self.tile(Verb::Store, data, target, span).map(Some);
            }
            _ => return Ok(None),
        };
        Ok(Some(Access::new(verb, self.path(pointer)?, span)))
    }

    /// The components that are used of a loaded vector, if it is never used whole.
    pub fn components_used(&self, access: &Access) -> Option<BTreeSet<u32>> {
        let value = access
            .loaded
            .filter(|_| matches!(access.path.target, TypeInner::Vector { .. }))?;
        let picks = self
            .function
            .expressions
            .iter()
            .filter_map(|(_, user)| match *user {
                Expression::Swizzle {
                    size,
                    vector,
                    pattern,
                } if vector == value => Some(
                    pattern[..size as usize]
                        .iter()
                        .map(|&component| component as u32)
                        .collect(),
                ),
                Expression::AccessIndex { base, index } if base == value => Some(vec![index]),
                _ => None,
            });
        let picks: Vec<Vec<u32>> = picks.collect();
        (!picks.is_empty() && picks.len() == self.info[value].ref_count)
            .then(|| picks.into_iter().flatten().collect())
    }

    fn tile(
        &self,
        verb: Verb,
        CooperativeData {
            pointer,
            stride,
            row_major,
        }: CooperativeData,
        matrix: Value,
        span: Span,
    ) -> Result<Access, Unsupported> {
        let path = self.path(pointer)?;
        let per_element = path
            .target
            .vector_size_and_scalar()
            .map(|(n, _)| n.map_or(1, u32::from));
        let depth = path.contiguous_steps();
        let (&TypeInner::CooperativeMatrix { columns, rows, .. }, Some(per_element), 1..) =
            (self.type_of(matrix), per_element, depth)
        else {
            return Err(Unsupported::Construct(
                "a cooperative matrix that is not in an array",
            ));
        };
        let (lines, line) = if row_major {
            (rows, columns)
        } else {
            (columns, rows)
        };
        let line_length = (line as u32).div_ceil(per_element);
        let tile = Some(Tile {
            lines: lines as u32,
            line_length,
            stride,
            depth,
        });
        Ok(Access {
            tile,
            ..Access::new(verb, path, span)
        })
    }

    pub fn path(&self, value: Value) -> Result<Path, Unsupported> {
        let (base, index) = match self.function.expressions[value] {
            Expression::Access { base, index } => (
                base,
                Index::Computed(index, self.type_of(index).scalar().unwrap_or(Scalar::U32)),
            ),
            Expression::AccessIndex { base, index } => (base, Index::Fixed(index)),
            _ => return self.root(value),
        };
        let mut path = self.path(base)?;
        let step = self.step(&path, base, index)?;
        match &step {
            Step::Member {
                position, names, ..
            } => path.name += &format!(".{}", names[*position]),
            Step::Element(_) => path.name += "[..]",
        }
        path.steps.push(step);
        Ok(Path {
            target: self.pointee(value),
            ..path
        })
    }

    fn step(&self, so_far: &Path, base: Value, index: Index) -> Result<Step, Unsupported> {
        let (length, stride) = match (&so_far.target, index) {
            (TypeInner::Struct { members, .. }, Index::Fixed(position)) => {
                let names = members
                    .iter()
                    .map(|m| m.name.clone().unwrap_or_default())
                    .collect();
                let position = position as usize;
                return Ok(Step::Member {
                    position,
                    offset: members[position].offset,
                    names,
                });
            }
            (&TypeInner::Vector { size, scalar }, _) => {
                (Length::Fixed(size.into()), scalar.width.into())
            }
            (
                &TypeInner::Matrix {
                    columns,
                    rows,
                    scalar,
                },
                _,
            ) => (Length::Fixed(columns.into()), column_stride(rows, scalar)),
            (&TypeInner::Array { size, stride, .. }, _) => {
                let length = size.resolve(self.module.to_ctx());
                let length = length.map_err(|error| Unsupported::Refused(error.to_string()))?;
                match length {
                    IndexableLength::Known(length) => (Length::Fixed(length), stride),
                    IndexableLength::Dynamic => (self.runtime_length(so_far, base)?, stride),
                }
            }
            _ => return Err(Unsupported::Construct("an array of bindings")),
        };
        let is_component = matches!(so_far.target, TypeInner::Vector { .. });
        Ok(Step::Element(Element {
            of: so_far.name.clone(),
            index,
            length,
            stride,
            is_component,
        }))
    }

    fn runtime_length(&self, path: &Path, array: Value) -> Result<Length, Unsupported> {
        let Root::Global(global) = path.root else {
            return Err(Unsupported::Construct(
                "a pointer to a runtime-sized array as an argument",
            ));
        };
        let earlier = self.module.global_variables.iter().take(global.index());
        let binding = earlier.filter(|(_, other)| other.binding.is_some()).count();
        if binding >= MOST_VARIABLES {
            return Err(Unsupported::TooMany(MOST_VARIABLES, "bindings"));
        }
        let offset = match path.steps.last() {
            Some(Step::Member { offset, .. }) => *offset,
            _ => 0,
        };
        Ok(Length::Runtime {
            array,
            offset,
            binding: binding as u32,
        })
    }

    fn root(&self, value: Value) -> Result<Path, Unsupported> {
        let Self {
            module, function, ..
        } = self;
        let (root, name) = match function.expressions[value] {
            Expression::GlobalVariable(global) => (
                Root::Global(global),
                module.global_variables[global].name.clone(),
            ),
            Expression::FunctionArgument(at) if self.is_pointer(value) => {
                let root = Root::Pointer(self.pointers_among(at as usize));
                (root, function.arguments[at as usize].name.clone())
            }
            Expression::LocalVariable(at) => {
                (Root::Other, function.local_variables[at].name.clone())
            }
            Expression::Constant(at) => (Root::Other, module.constants[at].name.clone()),
            _ => (Root::Other, function.named_expressions.get(&value).cloned()),
        };
        Ok(Path {
            root,
            space: self.type_of(value).pointer_space(),
            steps: Vec::new(),
            target: self.pointee(value),
            name: name.unwrap_or_else(|| "(..)".to_owned()),
        })
    }

    fn pointee(&self, value: Value) -> TypeInner {
        let own = self.type_of(value);
        match own.pointer_base_type() {
            Some(base) => base.inner_with(&self.module.types).clone(),
            None => own.clone(),
        }
    }
}
