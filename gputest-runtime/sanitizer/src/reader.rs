//! Reading a function: which expressions and statements touch memory, and by what path.

use std::collections::BTreeSet;

use naga::proc::IndexableLength;
use naga::valid::FunctionInfo;
use naga::{ArraySize, CooperativeData, Function, Module, Scalar, Span, StructMember, TypeInner};

use crate::access::{Access, Operation, Tile};
use crate::atomics::AtomicUse;
use crate::flow::Flow;
use crate::ir::{ExpressionKind, Name, Space, Texel, TypeKind, Value, Write, column_stride};
use crate::path::{Element, Index, Length, Member, Path, Root, Step};
use crate::{MOST_VARIABLES, Unsupported};

/// What a report calls a value that has no name in the source.
const UNNAMED: &str = "(..)";

/// A function as its author wrote it.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub info: &'a FunctionInfo,
    pub flow: &'a Flow,
}

impl<'a> Reader<'a> {
    pub fn kind_of(&self, value: Value) -> ExpressionKind<'a> {
        ExpressionKind::of(&self.function.expressions[value])
    }

    fn type_of(&self, value: Value) -> &TypeInner {
        self.info[value].ty.inner_with(&self.module.types)
    }

    pub fn is_pointer(&self, value: Value) -> bool {
        self.type_of(value).pointer_space().is_some()
    }

    /// The number of components of `value`, if it is a vector.
    pub fn vector_size(&self, value: Value) -> Option<u32> {
        let TypeKind::Vector { size, .. } = TypeKind::of(self.type_of(value)) else {
            return None;
        };
        Some(size.into())
    }

    pub fn is_scalar(&self, value: Value) -> bool {
        matches!(self.type_of(value), TypeInner::Scalar(_))
    }

    pub fn is_bool(&self, value: Value) -> bool {
        *self.type_of(value) == TypeInner::Scalar(Scalar::BOOL)
    }

    /// How many of the function's first `arguments` are pointers.
    pub fn pointers_among(&self, arguments: usize) -> u32 {
        let pointers = self.function.arguments[..arguments]
            .iter()
            .filter_map(|argument| self.module.types[argument.ty].inner.pointer_space());
        pointers.count() as u32
    }

    /// An integer expression as an index.
    pub fn index(&self, value: Value) -> Index {
        let scalar = self.type_of(value).scalar().unwrap_or(Scalar::U32);
        Index::Computed(value, scalar)
    }

    /// The access that evaluating an expression makes, if it makes one.
    pub fn expression_access(&self, value: Value) -> Result<Option<Access>, Unsupported> {
        let span = self.function.expressions.get_span(value);
        let path = match self.kind_of(value) {
            ExpressionKind::Load { pointer } => self.path(pointer)?,
            ExpressionKind::MatrixLoad(place) => {
                let access = self.matrix_access(Operation::Load, value, place, span)?;
                return Ok(Some(access));
            }
            ExpressionKind::TexelLoad(texel) => {
                let mut access = self.texel_access(Operation::Load, texel, span)?;
                access.loaded = Some(value);
                return Ok(Some(access));
            }
            // Making a pointer is no access. Its indexes are checked where it is used.
            ExpressionKind::ComputedIndex { .. } if self.is_pointer(value) => return Ok(None),
            ExpressionKind::ComputedIndex { .. } => {
                // The steps before the last are expressions too, and have been checked as such.
                let mut path = self.path(value)?;
                path.steps.drain(..path.steps.len() - 1);
                path.root = Root::Other;
                path
            }
            // naga refuses a constant index that is out of the bounds of a value.
            ExpressionKind::FixedIndex { .. }
            | ExpressionKind::Name(_)
            | ExpressionKind::Swizzle { .. }
            | ExpressionKind::ArrayLength { .. }
            | ExpressionKind::NoMemory => return Ok(None),
            ExpressionKind::Unsupported(what) => return Err(Unsupported::Construct(what)),
        };
        let mut access = Access::new(Operation::Load, path, span);
        access.loaded = Some(value);
        if access.path.is_atomic_of_the_kernel() {
            access.atomic = Some(AtomicUse::of_load(
                self.function,
                self.flow,
                value,
                &access.path,
            ));
        }
        Ok(Some(access))
    }

    /// The access of a statement that writes.
    pub fn write_access(&self, write: Write, span: Span) -> Result<Access, Unsupported> {
        let mut access = match write {
            Write::Store { pointer, .. } => self.access(Operation::Store, pointer, span),
            Write::Update { pointer, .. } => self.access(Operation::Update, pointer, span),
            Write::Exchange {
                pointer, result, ..
            } => {
                // An exchange reads the old value only if the shader goes on to use it.
                if result.is_some_and(|old| self.info[old].ref_count > 0) {
                    self.access(Operation::Update, pointer, span)
                } else {
                    self.access(Operation::Store, pointer, span)
                }
            }
            Write::Matrix { matrix, place } => {
                self.matrix_access(Operation::Store, matrix, place, span)
            }
            Write::Texel {
                texel,
                is_atomic: true,
            } => self.texel_access(Operation::Update, texel, span),
            Write::Texel {
                texel,
                is_atomic: false,
            } => self.texel_access(Operation::Store, texel, span),
        }?;
        if access.path.is_atomic_of_the_kernel() {
            access.atomic = AtomicUse::of_write(self.function, self.flow, write, access.path.space);
        }
        Ok(access)
    }

    fn texel_access(
        &self,
        operation: Operation,
        texel: Texel,
        span: Span,
    ) -> Result<Access, Unsupported> {
        let mut path = self.path(texel.image)?;
        path.space = Some(Space::Texture);
        let mut access = Access::new(operation, path, span);
        access.texel = Some(texel);
        Ok(access)
    }

    /// An access to what `pointer` points to.
    pub fn access(
        &self,
        operation: Operation,
        pointer: Value,
        span: Span,
    ) -> Result<Access, Unsupported> {
        Ok(Access::new(operation, self.path(pointer)?, span))
    }

    /// The components that are used of a loaded vector, if it is never used whole.
    pub fn components_used(&self, loaded: Value) -> Option<BTreeSet<u32>> {
        let mut used = BTreeSet::new();
        let mut partial_uses = 0;
        for (_, expression) in self.function.expressions.iter() {
            let kind = ExpressionKind::of(expression);
            if let ExpressionKind::Swizzle { vector, components } = kind
                && vector == loaded
            {
                used.extend(components.iter().map(|&component| component as u32));
                partial_uses += 1;
            } else if let ExpressionKind::FixedIndex { base, index } = kind
                && base == loaded
            {
                used.insert(index);
                partial_uses += 1;
            }
        }
        // naga counts every use, so one that was not seen above takes the whole vector.
        if partial_uses == 0 || partial_uses != self.info[loaded].ref_count {
            return None;
        }
        Some(used)
    }

    /// The access that loads or stores the cooperative matrix `matrix` at `place`.
    fn matrix_access(
        &self,
        operation: Operation,
        matrix: Value,
        place: CooperativeData,
        span: Span,
    ) -> Result<Access, Unsupported> {
        const NOT_IN_AN_ARRAY: Unsupported =
            Unsupported::Construct("a cooperative matrix that is not in an array");

        let path = self.path(place.pointer)?;
        let depth = path.contiguous_steps();
        if depth == 0 {
            return Err(NOT_IN_AN_ARRAY);
        }
        let &TypeInner::CooperativeMatrix { columns, rows, .. } = self.type_of(matrix) else {
            return Err(NOT_IN_AN_ARRAY);
        };
        let scalars_per_element = match TypeKind::of(&path.target) {
            TypeKind::Scalar => 1,
            TypeKind::Vector { size, .. } => u32::from(size),
            TypeKind::Atomic
            | TypeKind::Matrix { .. }
            | TypeKind::Array { .. }
            | TypeKind::Struct { .. }
            | TypeKind::Opaque => return Err(NOT_IN_AN_ARRAY),
        };
        let lines = if place.row_major { rows } else { columns };
        let scalars_per_line = if place.row_major { columns } else { rows };

        let mut access = Access::new(operation, path, span);
        access.tile = Some(Tile {
            lines: lines as u32,
            line_length: (scalars_per_line as u32).div_ceil(scalars_per_element),
            stride: place.stride,
            depth,
        });
        Ok(access)
    }

    /// Follows a pointer, or a part of a value, back to where it starts.
    pub fn path(&self, value: Value) -> Result<Path, Unsupported> {
        match self.kind_of(value) {
            ExpressionKind::ComputedIndex { base, index } => {
                self.path_into(base, self.index(index), value)
            }
            ExpressionKind::FixedIndex { base, index } => {
                self.path_into(base, Index::Fixed(index), value)
            }
            ExpressionKind::Name(name) => self.path_from_name(name, value),
            ExpressionKind::Swizzle { .. }
            | ExpressionKind::ArrayLength { .. }
            | ExpressionKind::Load { .. }
            | ExpressionKind::MatrixLoad(_)
            | ExpressionKind::TexelLoad(_)
            | ExpressionKind::NoMemory => {
                let name = self.function.named_expressions.get(&value);
                self.empty_path(Root::Other, name, value)
            }
            ExpressionKind::Unsupported(what) => Err(Unsupported::Construct(what)),
        }
    }

    /// The path of `value`, an expression that is just `name`.
    fn path_from_name(&self, name: Name, value: Value) -> Result<Path, Unsupported> {
        match name {
            Name::Global(global) => {
                let name = self.module.global_variables[global].name.as_ref();
                self.empty_path(Root::Global(global), name, value)
            }
            Name::Local(local) => {
                let name = self.function.local_variables[local].name.as_ref();
                self.empty_path(Root::Other, name, value)
            }
            Name::Constant(constant) => {
                let name = self.module.constants[constant].name.as_ref();
                self.empty_path(Root::Other, name, value)
            }
            Name::Argument(position) if self.is_pointer(value) => {
                let name = self.function.arguments[position as usize].name.as_ref();
                let root = Root::Pointer {
                    number: self.pointers_among(position as usize),
                    name: name_or_unnamed(name),
                };
                self.empty_path(root, name, value)
            }
            Name::Argument(_) => {
                let name = self.function.named_expressions.get(&value);
                self.empty_path(Root::Other, name, value)
            }
        }
    }

    /// The path that starts and ends at `value`.
    fn empty_path(
        &self,
        root: Root,
        name: Option<&String>,
        value: Value,
    ) -> Result<Path, Unsupported> {
        let space = match self.type_of(value).pointer_space() {
            Some(space) => Some(Space::of(space)?),
            None => None,
        };
        Ok(Path {
            root,
            space,
            steps: Vec::new(),
            target: self.target_type(value),
            name: name_or_unnamed(name),
        })
    }

    /// The path of `value`, which is the part of `base` at `index`.
    fn path_into(&self, base: Value, index: Index, value: Value) -> Result<Path, Unsupported> {
        let mut path = self.path(base)?;
        let step = self.step(&path, base, index)?;
        match &step {
            Step::Member(member) => {
                path.name.push('.');
                path.name.push_str(&member.names[member.position]);
            }
            Step::Element(_) => path.name.push_str("[..]"),
        }
        path.steps.push(step);
        path.target = self.target_type(value);
        Ok(path)
    }

    /// The step that `index` takes into `base`, whose own path is `path`.
    fn step(&self, path: &Path, base: Value, index: Index) -> Result<Step, Unsupported> {
        let element = |length, stride| Element {
            container: path.name.clone(),
            index,
            length,
            stride,
            is_component: false,
        };
        match TypeKind::of(&path.target) {
            TypeKind::Struct { members, .. } => member_step(members, index),
            TypeKind::Vector { size, scalar } => {
                let mut component = element(Length::Fixed(size.into()), scalar.width.into());
                component.is_component = true;
                Ok(Step::Element(component))
            }
            TypeKind::Matrix {
                columns,
                rows,
                scalar,
            } => {
                let length = Length::Fixed(columns.into());
                Ok(Step::Element(element(length, column_stride(rows, scalar))))
            }
            TypeKind::Array { size, stride, .. } => {
                let length = self.array_length(size, path, base)?;
                Ok(Step::Element(element(length, stride)))
            }
            // Of these types, a valid shader can index only a `binding_array`.
            TypeKind::Scalar | TypeKind::Atomic | TypeKind::Opaque => {
                Err(Unsupported::Construct("an array of bindings"))
            }
        }
    }

    /// The length of `array`, whose path is `path`.
    fn array_length(
        &self,
        size: ArraySize,
        path: &Path,
        array: Value,
    ) -> Result<Length, Unsupported> {
        match size.resolve(self.module.to_ctx()) {
            Ok(IndexableLength::Known(length)) => Ok(Length::Fixed(length)),
            Ok(IndexableLength::Dynamic) => self.runtime_length(path, array),
            Err(error) => Err(Unsupported::Refused(error.to_string())),
        }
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
        Ok(Length::Runtime {
            array,
            // Such an array is the whole variable, or the last member of the variable's struct.
            offset: path.member_offsets(),
            binding: binding as u32,
        })
    }

    /// The type that `value` points to, or its own type if it is no pointer.
    fn target_type(&self, value: Value) -> TypeInner {
        let own = self.type_of(value);
        match own.pointer_base_type() {
            Some(base) => base.inner_with(&self.module.types).clone(),
            None => own.clone(),
        }
    }
}

fn member_step(members: &[StructMember], index: Index) -> Result<Step, Unsupported> {
    let Index::Fixed(position) = index else {
        return Err(Unsupported::Construct("a computed index into a struct"));
    };
    let position = position as usize;
    let names = members
        .iter()
        .map(|member| member.name.clone().unwrap_or_default());
    Ok(Step::Member(Member {
        position,
        offset: members[position].offset,
        names: names.collect(),
    }))
}

fn name_or_unnamed(name: Option<&String>) -> String {
    match name {
        Some(name) => name.clone(),
        None => UNNAMED.to_owned(),
    }
}
