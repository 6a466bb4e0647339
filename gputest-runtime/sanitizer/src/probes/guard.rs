//! Bounds every loop of a shader, so that no data and no order of workgroups can hang a device.
//!
//! An invocation counts the rounds of all its loops. One that reaches the bound raises a flag, and
//! every invocation that sees the flag leaves its loops.
//!
//! In a launch of a single workgroup, nothing else can change memory. So a loop that polls an atomic
//! there until it is stopped waits for a workgroup that has not started.

use std::num::NonZeroU32;

use naga::BinaryOperator::{Add, And, Equal, GreaterEqual, Less, LogicalAnd, NotEqual};
use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{AtomicFunction, Block, Function, Module, ResourceBinding, Span, Statement};

use super::edit::{self, Code, Global};
use super::launches::{self, LaunchUniform};
use super::polls;
use crate::Unsupported;
use crate::builder::Types;
use crate::ir::Value;

/// The rounds that an invocation may take in all of its loops together.
pub const MOST_ROUNDS: u32 = 1 << 20;

/// An invocation looks at the flags once in so many rounds.
const ROUNDS_BETWEEN_LOOKS: u32 = 1024;

/// After so many polls, a lone workgroup's loop is taken for the cause if loops are then stopped.
const SUSPECT_POLLS: u32 = 256;

// The words of the buffer.
const FLAGS: u32 = 0;
/// One more than the offset in the source of the suspect loop.
const STALL_OFFSET: u32 = 1;
/// One more than the number of its launch.
const STALL_LAUNCH: u32 = 2;
/// It stays 0, which no compiler can know.
const ZERO: u32 = 3;
const WORDS: NonZeroU32 = NonZeroU32::new(4).unwrap();

// The bits of `FLAGS`.
const OVER_BOUND: u32 = 1;
const CUT_BY_DRIVER: u32 = 2;

/// What a guarded shader does beside bounding its loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GuardOptions {
    /// Whether it tells when the driver has ended a loop early, as Mesa's software drivers do.
    pub watches_driver: bool,
    /// Whether it runs in [launches](super::Launch).
    pub takes_launches: bool,
}

/// A shader whose loops all end.
pub struct Guarded {
    /// The rewritten shader.
    pub module: Module,
    /// A storage buffer of [`Stop::SIZE`] bytes, which starts as zeros. Many dispatches can share one.
    pub flags: ResourceBinding,
    /// The uniform buffer that holds [`Launch::uniform`](super::Launch::uniform), if it takes one.
    pub launch: Option<ResourceBinding>,
}

/// Why loops were ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// An invocation took [`MOST_ROUNDS`].
    OverBound,
    /// The driver has a lower bound of its own.
    CutByDriver,
    /// A lone workgroup went on polling.
    Stalled {
        /// The number of its launch.
        launch: u32,
        /// Where its loop starts in the source, if there is one.
        offset: Option<usize>,
    },
}

impl Stop {
    /// The size of the buffer of flags, in bytes.
    pub const SIZE: u64 = 4 * WORDS.get() as u64;

    /// Decodes that buffer.
    pub fn read(words: [u32; 4]) -> Option<Self> {
        let flags = words[FLAGS as usize];
        if flags == 0 {
            return None;
        }
        if let Some(launch) = words[STALL_LAUNCH as usize].checked_sub(1) {
            let offset = (words[STALL_OFFSET as usize] as usize).checked_sub(1);
            return Some(Self::Stalled { launch, offset });
        }
        if flags & OVER_BOUND != 0 {
            Some(Self::OverBound)
        } else {
            Some(Self::CutByDriver)
        }
    }
}

/// Bounds the loops of `original`, of which `info` is the validation.
pub fn guard(
    original: &Module,
    info: &ModuleInfo,
    entry_point: &str,
    options: GuardOptions,
) -> Result<Guarded, Unsupported> {
    let entry = edit::entry_index(original, entry_point)?;
    let mut module = original.clone();
    let types = Types::insert(&mut module.types);
    let (words, flags) = edit::add_words(&mut module, WORDS);
    let mut launch = None;
    if options.takes_launches {
        launch = Some(LaunchUniform::add(&mut module));
    }
    let guard = Guard {
        original,
        info,
        types,
        words,
        launch,
        rounds: edit::add_private(&mut module, types),
        is_stopped: edit::add_private(&mut module, types),
    };

    for (handle, function) in original.functions.iter() {
        module.functions[handle] = guard.function(function, &info[handle]);
    }
    let mut function = guard.function(
        &original.entry_points[entry].function,
        info.get_entry_point(entry),
    );
    if options.watches_driver {
        function = edit::with_epilogue(&function, types, &|code| guard.last_loop(code));
    }
    module.entry_points[entry].function = function;
    if let Some(launch) = launch {
        launches::offset_ids(&mut module, entry, types, launch);
    }
    Ok(Guarded {
        module,
        flags,
        launch: launch.map(|launch| launch.binding),
    })
}

struct Guard<'a> {
    original: &'a Module,
    info: &'a ModuleInfo,
    types: Types,
    words: Global,
    launch: Option<LaunchUniform>,
    /// An invocation's rounds so far.
    rounds: Global,
    /// It is not 0 once the invocation is to leave its loops.
    is_stopped: Global,
}

impl Guard<'_> {
    fn function(&self, function: &Function, info: &FunctionInfo) -> Function {
        edit::rewritten(function, self.types, |code, body| {
            self.block(code, body, function, info);
        })
    }

    fn block(&self, code: &mut Code, block: &Block, function: &Function, info: &FunctionInfo) {
        for (statement, &span) in block.span_iter() {
            let Statement::Loop {
                body, continuing, ..
            } = statement
            else {
                code.copy(statement, span, |code, inner| {
                    self.block(code, inner, function, info);
                });
                continue;
            };
            let mut polls = None;
            if self.launch.is_some()
                && polls::in_loop(self.original, self.info, (function, info), body, continuing)
            {
                let counter = code.local_u32();
                // An initializer would not do, since the loop can stand within another.
                let zero = code.number(0);
                code.store(counter, zero);
                polls = Some(counter);
            }
            code.copy(statement, span, |code, inner| {
                if std::ptr::eq(inner, body) {
                    self.start_round(code, polls, span);
                }
                self.block(code, inner, function, info);
            });
        }
    }

    /// Adds the start of a loop's body. A loop that polls counts its own rounds in `polls`.
    fn start_round(&self, code: &mut Code, polls: Option<Value>, span: Span) {
        let counter = code.pointer(self.rounds);
        let rounds = increment(code, counter);
        let since_look = code.binary_with_number(rounds, And, ROUNDS_BETWEEN_LOOKS - 1);
        let is_time_to_look = code.binary_with_number(since_look, Equal, 0);
        code.if_true(is_time_to_look, |code| {
            let is_over = code.binary_with_number(rounds, GreaterEqual, MOST_ROUNDS);
            code.if_true(is_over, |code| self.raise(code, OVER_BOUND));
            if let Some((polls, launch)) = polls.zip(self.launch) {
                self.look_for_stall(code, polls, launch, span);
            }
            let flags = code.load_element(self.words, FLAGS);
            let is_stopped = code.pointer(self.is_stopped);
            code.store(is_stopped, flags);
        });
        if let Some(polls) = polls {
            increment(code, polls);
        }
        let is_stopped = code.load_global(self.is_stopped);
        let must_leave = code.binary_with_number(is_stopped, NotEqual, 0);
        code.if_true(must_leave, |code| code.push(Statement::Break));
    }

    fn look_for_stall(&self, code: &mut Code, polls: Value, launch: LaunchUniform, span: Span) {
        let count = code.load(polls);
        let is_long = code.binary_with_number(count, GreaterEqual, SUSPECT_POLLS);
        let is_alone = launch.is_alone(code);
        let flags = code.load_element(self.words, FLAGS);
        let is_first = code.binary_with_number(flags, Equal, 0);
        let is_waiting = code.binary(is_long, LogicalAnd, is_alone);
        let is_suspect = code.binary(is_waiting, LogicalAnd, is_first);
        code.if_true(is_suspect, |code| {
            let offset = span.to_range().map_or(0, |range| range.start as u32 + 1);
            let offset = code.number(offset);
            code.update(self.words, STALL_OFFSET, AtomicFunction::Max, offset);
            let number = launch.number(code);
            let number = code.binary_with_number(number, Add, 1);
            code.update(self.words, STALL_LAUNCH, AtomicFunction::Max, number);
        });
    }

    /// Adds a loop of two rounds. A driver that has cut any loop of an invocation cuts this one too.
    fn last_loop(&self, code: &mut Code) {
        let rounds = code.load_global(self.rounds);
        let has_looped = code.binary_with_number(rounds, NotEqual, 0);
        code.if_true(has_looped, |code| {
            let zero = code.load_element(self.words, ZERO);
            let two = code.binary_with_number(zero, Add, 2);
            let counter = code.local_u32();
            code.store(counter, zero);
            let (body, ()) = code.block(|code| {
                let done = increment(code, counter);
                let is_last = code.binary(done, GreaterEqual, two);
                code.if_true(is_last, |code| code.push(Statement::Break));
            });
            code.push(Statement::Loop {
                body,
                continuing: Block::new(),
                break_if: None,
            });
            let done = code.load(counter);
            let was_cut = code.binary(done, Less, two);
            code.if_true(was_cut, |code| self.raise(code, CUT_BY_DRIVER));
        });
    }

    fn raise(&self, code: &mut Code, flag: u32) {
        let bit = code.number(flag);
        code.set_bits(self.words, FLAGS, bit);
    }
}

/// Adds 1 to a variable, and gives its new value.
fn increment(code: &mut Code, pointer: Value) -> Value {
    let before = code.load(pointer);
    let after = code.binary_with_number(before, Add, 1);
    code.store(pointer, after);
    after
}
