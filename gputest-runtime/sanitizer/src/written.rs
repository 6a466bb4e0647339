//! The code that marks bytes of a variable as written, and checks that they are.

use naga::BinaryOperator::{Add, Multiply};
use naga::proc::IndexableLength;
use naga::{Module, TypeInner};

use crate::builder::Builder;
use crate::ir::{TypeKind, Value, column_stride};

/// A value within a variable that started with nothing written.
#[derive(Clone, Copy)]
pub(crate) struct OutputPart<'a> {
    pub module: &'a Module,
    /// The number of the variable.
    pub variable: Value,
    /// The value's offset in the variable, in bytes.
    pub start: Value,
    pub ty: &'a TypeInner,
    /// What the variable's offsets and sizes are multiplied by.
    pub scale: u32,
}

impl OutputPart<'_> {
    /// Marks all its bytes as written.
    pub fn mark(self, code: &mut Builder<'_>) {
        self.call_on_bytes(code, "mark_written", "mark_range_written");
    }

    /// Checks all but its padding, which a shader that stores it member by member never writes.
    /// The library's `take_unwritten` gives the outcome.
    pub fn check(self, code: &mut Builder<'_>) {
        if !has_padding(self.module, self.ty) {
            self.call_on_bytes(code, "check_written", "check_range_written");
            return;
        }
        match TypeKind::of(self.ty) {
            TypeKind::Struct { members, .. } => {
                for member in members {
                    self.check_inner(code, member.offset, &self.module.types[member.ty].inner);
                }
            }
            TypeKind::Matrix {
                columns,
                rows,
                scalar,
            } => {
                let column_type = TypeInner::Vector { size: rows, scalar };
                for column in 0..u32::from(columns) {
                    self.check_inner(code, column * column_stride(rows, scalar), &column_type);
                }
            }
            TypeKind::Array { base, size, stride } => {
                // A runtime-sized array cannot be loaded whole.
                if let Ok(IndexableLength::Known(length)) = size.resolve(self.module.to_ctx()) {
                    self.check_elements(code, &self.module.types[base].inner, length, stride);
                }
            }
            // These have no padding.
            TypeKind::Scalar | TypeKind::Atomic | TypeKind::Vector { .. } | TypeKind::Opaque => {}
        }
    }

    /// Checks the value of type `ty` that starts `offset` bytes into this one.
    pub fn check_inner(self, code: &mut Builder<'_>, offset: u32, ty: &TypeInner) {
        let start = code.binary_with_number(self.start, Add, offset);
        OutputPart { start, ty, ..self }.check(code);
    }

    /// Checks each element of an array. A loop keeps the code small, however long the array is.
    fn check_elements(self, code: &mut Builder<'_>, ty: &TypeInner, length: u32, stride: u32) {
        let zero = code.number(0);
        let step = code.number(stride);
        code.counted_loop(zero, length * stride, step, |code, offset| {
            let start = code.binary(self.start, Add, offset);
            OutputPart { start, ty, ..self }.check(code);
        });
    }

    /// Calls one of two functions of the library on all its bytes. The bits of a scalar or a vector
    /// lie in one word, and those of anything else take a loop.
    fn call_on_bytes(self, code: &mut Builder<'_>, in_one_word: &str, in_a_loop: &str) {
        let size = code.number(self.ty.size(self.module.to_ctx()) * self.scale);
        let start = code.binary_with_number(self.start, Multiply, self.scale);
        let arguments = [self.variable, start, size];
        match TypeKind::of(self.ty) {
            TypeKind::Scalar | TypeKind::Atomic | TypeKind::Vector { .. } => {
                code.call(in_one_word, &arguments);
            }
            TypeKind::Matrix { .. }
            | TypeKind::Array { .. }
            | TypeKind::Struct { .. }
            | TypeKind::Opaque => {
                code.call(in_a_loop, &arguments);
                code.after_loop = true;
            }
        }
    }
}

/// Whether some bytes of a type, at any depth, belong to no scalar.
fn has_padding(module: &Module, ty: &TypeInner) -> bool {
    match TypeKind::of(ty) {
        TypeKind::Struct { members, span } => {
            let mut member_bytes = 0;
            for member in members {
                let member_type = &module.types[member.ty].inner;
                if has_padding(module, member_type) {
                    return true;
                }
                member_bytes += member_type.size(module.to_ctx());
            }
            member_bytes < span
        }
        TypeKind::Array { base, stride, .. } => {
            let element = &module.types[base].inner;
            element.size(module.to_ctx()) < stride || has_padding(module, element)
        }
        // A column of three takes the room of four.
        TypeKind::Matrix { rows, .. } => !u32::from(rows).is_power_of_two(),
        TypeKind::Scalar | TypeKind::Atomic | TypeKind::Vector { .. } | TypeKind::Opaque => false,
    }
}
