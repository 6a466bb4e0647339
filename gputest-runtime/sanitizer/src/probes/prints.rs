//! Fills the empty functions that stand for a shader's prints and assertions.

use naga::BinaryOperator::ShiftRight;
use naga::{Expression, Function, Module, ResourceBinding, Scalar};

use super::edit::{self, Code};
use super::journal::{Journal, JournalLayout};
use crate::Unsupported;
use crate::builder::Types;
use crate::ir::{self, Value};
use crate::printing::{self, ArgumentType, Call, MOST_ARGUMENTS};

/// The journal of a shader that prints. An entry's site is the number of its call, and each value
/// takes two words, of which the low one comes first. An `f16` is stored as an `f32`.
pub const PRINT_JOURNAL: JournalLayout = JournalLayout {
    channels: 2,
    capacity: 256,
    payload_words: 2 * MOST_ARGUMENTS as u32,
};

/// The channel of what is printed.
pub const PRINTS: u32 = 0;

/// The channel of assertions that fail, which no flood of prints can push out.
pub const ASSERTIONS: u32 = 1;

/// Gives `original` with its `calls` at work, and the place of its [`PRINT_JOURNAL`].
pub fn print(
    original: &Module,
    calls: &[Call],
    entry_point: &str,
) -> Result<(Module, ResourceBinding), Unsupported> {
    let entry = edit::entry_index(original, entry_point)?;
    let mut module = original.clone();
    let types = Types::insert(&mut module.types);
    let journal = Journal::add(&mut module, types, PRINT_JOURNAL);
    for (handle, function) in original.functions.iter() {
        if let Some(number) = printing::number_of(function)
            && let Some(call) = calls.get(number)
        {
            // The old expressions have spans past the end of the source.
            let empty = Function {
                name: function.name.clone(),
                arguments: function.arguments.clone(),
                ..Function::default()
            };
            module.functions[handle] =
                edit::rewritten(&empty, types, |code, _| fill(code, journal, number, call));
        }
    }
    journal.start_entry_point(&mut module, entry, types);
    Ok((module, journal.binding))
}

fn fill(code: &mut Code, journal: Journal, number: usize, call: &Call) {
    let mut payload = Vec::new();
    for (position, &ty) in (u32::from(call.is_assertion)..).zip(&call.arguments) {
        let value = code.value(Expression::FunctionArgument(position));
        payload.extend(words_of(code, value, ty));
    }
    if call.is_assertion {
        let holds = code.value(Expression::FunctionArgument(0));
        let fails = code.not(holds);
        code.if_true(fails, |code| {
            journal.append(code, ASSERTIONS, number, &payload);
        });
    } else {
        journal.append(code, PRINTS, number, &payload);
    }
}

fn words_of(code: &mut Code, value: Value, ty: ArgumentType) -> [Value; 2] {
    let low = match ty {
        ArgumentType::I32 | ArgumentType::U32 => code.convert(value, Scalar::U32),
        ArgumentType::F16 | ArgumentType::F32 => {
            let single = code.convert(value, Scalar::F32);
            code.value(ir::bits_of_float(single, code.types.u32))
        }
        ArgumentType::I64 | ArgumentType::U64 => return halves(code, value),
        ArgumentType::F64 => {
            let bits = code.value(ir::bits_of_float(value, code.types.vec2u));
            if ir::DOUBLE_IS_CAST_TO_A_PAIR {
                return [code.part(bits, 0), code.part(bits, 1)];
            }
            return halves(code, bits);
        }
    };
    [low, code.number(0)]
}

/// The low and the high word of a 64-bit integer.
fn halves(code: &mut Code, value: Value) -> [Value; 2] {
    let shifted = code.binary_with_number(value, ShiftRight, u32::BITS);
    [value, shifted].map(|half| code.convert(half, Scalar::U32))
}
