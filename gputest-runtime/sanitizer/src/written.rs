//! The code that marks bytes of an output as written, and checks that they are.

use naga::BinaryOperator::Add;
use naga::proc::IndexableLength;
use naga::{Module, TypeInner};

use crate::access::{Value, column_stride};
use crate::builder::Builder;

/// A value of type `ty`, `start` bytes into the buffer of the variable with that number.
#[derive(Clone, Copy)]
pub(crate) struct Stretch<'a> {
    pub module: &'a Module,
    pub variable: Value,
    pub start: Value,
    pub ty: &'a TypeInner,
}

impl Stretch<'_> {
    pub fn mark(self, code: &mut Builder<'_>) {
        self.call(code, ["mark_written", "mark_range_written"]);
    }

    /// Checks all but its padding. The library's `take_unwritten` gives the outcome.
    pub fn check(self, code: &mut Builder<'_>) {
        let Self { module, ty, .. } = self;
        match *ty {
            _ if !has_padding(module, ty) => {
                self.call(code, ["check_written", "check_range_written"]);
            }
            TypeInner::Struct { ref members, .. } => {
                for member in members {
                    self.check_part(code, member.offset, &module.types[member.ty].inner);
                }
            }
            TypeInner::Matrix {
                columns,
                rows,
                scalar,
            } => {
                let column = TypeInner::Vector { size: rows, scalar };
                for at in 0..u32::from(columns) {
                    self.check_part(code, at * column_stride(rows, scalar), &column);
                }
            }
            TypeInner::Array { base, size, stride } => {
                let Ok(IndexableLength::Known(length)) = size.resolve(module.to_ctx()) else {
                    return;
                };
                let offsets = (code.number(0), length * stride, code.number(stride));
                code.repeat(offsets, |code, offset| {
                    let start = code.binary(self.start, Add, offset);
                    Self {
                        start,
                        ty: &module.types[base].inner,
                        ..self
                    }
                    .check(code);
                });
            }
            _ => {}
        }
    }

    pub fn check_part(self, code: &mut Builder<'_>, offset: u32, ty: &TypeInner) {
        Stretch {
            start: code.by_number(self.start, Add, offset),
            ty,
            ..self
        }
        .check(code);
    }

    /// The bits of a scalar or a vector lie in one word, and those of anything else take a loop.
    fn call(self, code: &mut Builder<'_>, [in_one_word, in_a_loop]: [&str; 2]) {
        let is_small =
            matches!(self.ty, TypeInner::Atomic(_)) || self.ty.vector_size_and_scalar().is_some();
        let size = code.number(self.ty.size(self.module.to_ctx()));
        let function = if is_small { in_one_word } else { in_a_loop };
        code.call(function, &[self.variable, self.start, size]);
        code.after_loop |= !is_small;
    }
}

fn has_padding(module: &Module, ty: &TypeInner) -> bool {
    let inner = |ty| &module.types[ty].inner;
    let size = |ty| inner(ty).size(module.to_ctx());
    match *ty {
        TypeInner::Struct { ref members, span } => {
            members.iter().map(|member| size(member.ty)).sum::<u32>() < span
                || members
                    .iter()
                    .any(|member| has_padding(module, inner(member.ty)))
        }
        TypeInner::Array { base, stride, .. } => {
            size(base) < stride || has_padding(module, inner(base))
        }
        TypeInner::Matrix { rows, .. } => !u32::from(rows).is_power_of_two(),
        _ => false,
    }
}
