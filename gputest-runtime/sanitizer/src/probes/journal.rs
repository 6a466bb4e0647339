//! A buffer to which invocations append entries, each of which names its invocation.
//!
//! It has several channels. Each holds a count, a parameter that the host sets, and its first entries.

use std::num::NonZeroU32;

use naga::BinaryOperator::{Add, Less};
use naga::{
    AddressSpace, AtomicFunction, Binding, BuiltIn, Expression, Function, FunctionArgument, Module,
    ResourceBinding, Span,
};

use super::edit::{self, Code, Global};
use crate::builder::Types;
use crate::ir::{self, TypeKind, Value};

// The words of a channel, before its entries.
const COUNT: u32 = 0;
const PARAMETER: u32 = 1;
const HEADER_WORDS: u32 = 2;

/// An entry starts with one more than its site, the parameter, and the three ids of its invocation.
const ENTRY_START_WORDS: u32 = 5;

/// How a journal lies in its buffer.
#[derive(Clone, Copy, Debug)]
pub struct JournalLayout {
    pub(super) channels: u32,
    /// How many entries each channel keeps.
    pub(super) capacity: u32,
    /// How many words of its own each entry has.
    pub(super) payload_words: u32,
}

/// What one invocation has appended.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// The number of the place in the shader.
    pub site: usize,
    /// What the channel's parameter was then.
    pub parameter: u32,
    /// Its `global_invocation_id`.
    pub invocation: [u32; 3],
    /// The words of its own.
    pub payload: &'a [u32],
}

impl JournalLayout {
    /// The size of the buffer in bytes. It starts as zeros.
    pub fn size(self) -> u64 {
        4 * u64::from(self.start(self.channels))
    }

    /// The index of the word that holds a channel's parameter.
    pub fn parameter_word(self, channel: u32) -> u32 {
        self.start(channel) + PARAMETER
    }

    /// Gives the entries that a channel has kept, oldest first, and how many more it has dropped.
    pub fn read(self, words: &[u32], channel: u32) -> (Vec<Entry<'_>>, usize) {
        let own = &words[self.start(channel) as usize..self.start(channel + 1) as usize];
        let mut entries = Vec::new();
        for entry in own[HEADER_WORDS as usize..].chunks(self.entry_words() as usize) {
            if let [site @ (1..), parameter, x, y, z, ref payload @ ..] = *entry {
                entries.push(Entry {
                    site: site as usize - 1,
                    parameter,
                    invocation: [x, y, z],
                    payload,
                });
            }
        }
        let dropped = (own[COUNT as usize] as usize).saturating_sub(entries.len());
        (entries, dropped)
    }

    fn start(self, channel: u32) -> u32 {
        channel * (HEADER_WORDS + self.capacity * self.entry_words())
    }

    fn entry_words(self) -> u32 {
        ENTRY_START_WORDS + self.payload_words
    }
}

/// A journal in a module.
#[derive(Clone, Copy)]
pub(super) struct Journal {
    layout: JournalLayout,
    words: Global,
    pub binding: ResourceBinding,
    /// The variable in which each invocation keeps its id.
    invocation: Global,
}

impl Journal {
    pub fn add(module: &mut Module, types: Types, layout: JournalLayout) -> Self {
        let count = NonZeroU32::new(layout.start(layout.channels)).unwrap_or(NonZeroU32::MIN);
        let (words, binding) = edit::add_words(module, count);
        let id = ir::global("gputest_id", AddressSpace::Private, None, types.vec3u);
        Self {
            layout,
            words,
            binding,
            invocation: module.global_variables.append(id, Span::UNDEFINED),
        }
    }

    /// Makes the entry point with this index note the id of its invocation before all else.
    pub fn start_entry_point(self, module: &mut Module, entry: usize, types: Types) {
        let mut function = std::mem::take(&mut module.entry_points[entry].function);
        let (position, member) = find_or_add_id(module, &mut function, types);
        module.entry_points[entry].function = edit::rewritten(&function, types, |code, body| {
            let mut id = code.value(Expression::FunctionArgument(position));
            if let Some(member) = member {
                id = code.part(id, member);
            }
            let variable = code.pointer(self.invocation);
            code.store(variable, id);
            code.function.body.extend_block(body.clone());
        });
    }

    pub fn parameter(self, code: &mut Code, channel: u32) -> Value {
        code.load_element(self.words, self.layout.parameter_word(channel))
    }

    /// Adds the code that appends an entry for `site` to a channel.
    pub fn append(self, code: &mut Code, channel: u32, site: usize, payload: &[Value]) {
        let start = self.layout.start(channel);
        let one = code.number(1);
        let number = code.update(self.words, start + COUNT, AtomicFunction::Add, one);
        let has_room = code.binary_with_number(number, Less, self.layout.capacity);
        code.if_true(has_room, |code| {
            let first = start + HEADER_WORDS;
            let first = code.weighted_sum(first, &[number], &[self.layout.entry_words()]);
            let invocation = code.load_global(self.invocation);
            let mut words = vec![code.number(site as u32 + 1), self.parameter(code, channel)];
            words.extend((0..3).map(|axis| code.part(invocation, axis)));
            words.extend(payload);
            for (offset, word) in (0..).zip(words) {
                let base = code.pointer(self.words);
                let index = code.binary_with_number(first, Add, offset);
                let pointer = code.value(Expression::Access { base, index });
                code.store(pointer, word);
            }
        });
    }
}

/// The position of the argument with an entry point's `global_invocation_id`, and of the member if
/// that is a struct.
fn find_or_add_id(module: &Module, function: &mut Function, types: Types) -> (u32, Option<u32>) {
    let wanted = Some(Binding::BuiltIn(BuiltIn::GlobalInvocationId));
    for (position, argument) in (0..).zip(&function.arguments) {
        if argument.binding == wanted {
            return (position, None);
        }
        if let TypeKind::Struct { members, .. } = TypeKind::of(&module.types[argument.ty].inner)
            && let Some(member) = members.iter().position(|it| it.binding == wanted)
        {
            return (position, Some(member as u32));
        }
    }
    function.arguments.push(FunctionArgument {
        name: None,
        ty: types.vec3u,
        binding: wanted,
    });
    (function.arguments.len() as u32 - 1, None)
}
