//! Makes a shader tell which of its stores touch one byte of each storage buffer.

use std::ops::Range;

use naga::BinaryOperator::{Less, Subtract};
use naga::valid::{FunctionInfo, GlobalUse, ModuleInfo};
use naga::{AddressSpace, Block, Function, Module, ResourceBinding, Scalar, TypeInner};

use super::edit::{self, Code, Global};
use super::journal::{Journal, JournalLayout};
use crate::Unsupported;
use crate::builder::Types;
use crate::ir::{self, ExpressionKind, Name, StatementKind, TypeKind, Value, Write};

/// How many stores to one byte a dispatch tells of.
const STORES_KEPT: u32 = 1024;

/// What the journal of a shader with watched stores means.
#[derive(Clone, Debug)]
pub struct WatchedStores {
    /// The parameter of a channel is the offset of the watched byte in its variable.
    pub layout: JournalLayout,
    /// The variable of each channel.
    pub variables: Vec<ResourceBinding>,
    /// The bytes in the source of each site, where it has any.
    pub sites: Vec<Option<Range<usize>>>,
}

/// Gives `original` with its stores watched, and the place of its journal.
pub fn watch_stores(
    original: &Module,
    info: &ModuleInfo,
    entry_point: &str,
) -> Result<(Module, ResourceBinding, WatchedStores), Unsupported> {
    let entry = edit::entry_index(original, entry_point)?;
    let uses = info.get_entry_point(entry);
    let mut written = Vec::new();
    let mut variables = Vec::new();
    for (handle, global) in original.global_variables.iter() {
        if matches!(global.space, AddressSpace::Storage { .. })
            && uses[handle].intersects(GlobalUse::WRITE | GlobalUse::ATOMIC)
            && let Some(binding) = global.binding
        {
            written.push(handle);
            variables.push(binding);
        }
    }
    let layout = JournalLayout {
        channels: written.len() as u32,
        capacity: STORES_KEPT,
        payload_words: 0,
    };

    let mut module = original.clone();
    let types = Types::insert(&mut module.types);
    let mut watcher = Watcher {
        original,
        types,
        journal: Journal::add(&mut module, types, layout),
        written,
        sites: Vec::new(),
        unfollowed: None,
    };
    for (handle, function) in original.functions.iter() {
        module.functions[handle] = watcher.function(function, &info[handle]);
    }
    module.entry_points[entry].function =
        watcher.function(&original.entry_points[entry].function, uses);
    if let Some(construct) = watcher.unfollowed {
        return Err(Unsupported::Construct(construct));
    }
    watcher.journal.start_entry_point(&mut module, entry, types);
    let stores = WatchedStores {
        layout,
        variables,
        sites: watcher.sites,
    };
    Ok((module, watcher.journal.binding, stores))
}

struct Watcher<'a> {
    original: &'a Module,
    types: Types,
    journal: Journal,
    /// The variable of each channel.
    written: Vec<Global>,
    sites: Vec<Option<Range<usize>>>,
    /// A kind of store that may have touched the byte unseen.
    unfollowed: Option<&'static str>,
}

impl Watcher<'_> {
    fn function(&mut self, function: &Function, info: &FunctionInfo) -> Function {
        edit::rewritten(function, self.types, |code, body| {
            self.block(code, body, info);
        })
    }

    fn block(&mut self, code: &mut Code, block: &Block, info: &FunctionInfo) {
        for (statement, &span) in block.span_iter() {
            if let StatementKind::Write(write) = StatementKind::of(statement) {
                self.write(code, write, span.to_range(), info);
            }
            code.copy(statement, span, |code, inner| self.block(code, inner, info));
        }
    }

    /// Adds the code that tells of `write`, if that covers the watched byte.
    fn write(
        &mut self,
        code: &mut Code,
        write: Write,
        site: Option<Range<usize>>,
        info: &FunctionInfo,
    ) {
        let pointer = match write {
            Write::Store { pointer, .. }
            | Write::Exchange { pointer, .. }
            | Write::Update { pointer, .. } => pointer,
            Write::Matrix { place, .. } => place.pointer,
            Write::Texel { .. } => return,
        };
        let space = info[pointer]
            .ty
            .inner_with(&self.original.types)
            .pointer_space();
        if !matches!(space, Some(AddressSpace::Storage { .. })) {
            return;
        }
        if matches!(write, Write::Matrix { .. }) {
            self.unfollowed = Some("a store of a cooperative matrix");
            return;
        }
        let Some((variable, start)) = self.locate(code, pointer, info) else {
            self.unfollowed = Some("a pointer to storage as an argument");
            return;
        };
        // Only another entry point writes any other variable.
        let Some(channel) = self.written.iter().position(|&it| it == variable) else {
            return;
        };
        let size = self.target_of(pointer, info).size(self.original.to_ctx());
        let watched = self.journal.parameter(code, channel as u32);
        // The difference wraps round if the store starts after the byte.
        let distance = code.binary(watched, Subtract, start);
        let is_hit = code.binary_with_number(distance, Less, size);
        code.if_true(is_hit, |code| {
            self.journal
                .append(code, channel as u32, self.sites.len(), &[]);
        });
        self.sites.push(site);
    }

    /// Gives the variable that `pointer` points into, and adds the code for its offset in bytes.
    fn locate(
        &self,
        code: &mut Code,
        pointer: Value,
        info: &FunctionInfo,
    ) -> Option<(Global, Value)> {
        let expression = code.function.expressions[pointer].clone();
        match ExpressionKind::of(&expression) {
            ExpressionKind::Name(Name::Global(variable)) => Some((variable, code.number(0))),
            ExpressionKind::ComputedIndex { base, index } => {
                let (variable, start) = self.locate(code, base, info)?;
                let index = code.convert(index, Scalar::U32);
                let stride = code.number(offset_of(&self.target_of(base, info), 1)?);
                Some((variable, code.multiply_add(index, stride, start)))
            }
            ExpressionKind::FixedIndex { base, index } => {
                let (variable, start) = self.locate(code, base, info)?;
                let offset = offset_of(&self.target_of(base, info), index)?;
                Some((variable, code.weighted_sum(offset, &[start], &[1])))
            }
            ExpressionKind::Name(_)
            | ExpressionKind::Swizzle { .. }
            | ExpressionKind::ArrayLength { .. }
            | ExpressionKind::Load { .. }
            | ExpressionKind::MatrixLoad(_)
            | ExpressionKind::TexelLoad(_)
            | ExpressionKind::NoMemory
            | ExpressionKind::Unsupported(_) => None,
        }
    }

    /// The type that `pointer` points to.
    fn target_of(&self, pointer: Value, info: &FunctionInfo) -> TypeInner {
        let types = &self.original.types;
        let ty = info[pointer].ty.inner_with(types);
        match ty.pointer_base_type() {
            Some(target) => target.inner_with(types).clone(),
            None => ty.clone(),
        }
    }
}

/// The offset in bytes of a member or an element.
fn offset_of(container: &TypeInner, index: u32) -> Option<u32> {
    let stride = match TypeKind::of(container) {
        TypeKind::Struct { members, .. } => return Some(members.get(index as usize)?.offset),
        TypeKind::Vector { scalar, .. } => scalar.width.into(),
        TypeKind::Matrix { rows, scalar, .. } => ir::column_stride(rows, scalar),
        TypeKind::Array { stride, .. } => stride,
        TypeKind::Scalar | TypeKind::Atomic | TypeKind::Opaque => return None,
    };
    Some(index.wrapping_mul(stride))
}
