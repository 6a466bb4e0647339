//! What the rewrites share: their own variables, and writing a block anew.

use std::num::NonZeroU32;

use naga::{
    AddressSpace, ArraySize, AtomicFunction, Block, Expression, Function, GlobalVariable, Handle,
    Module, ResourceBinding, Scalar, Span, Statement, StorageAccess, Type, TypeInner,
};

use crate::Unsupported;
use crate::builder::{Builder, Types};
use crate::ir::{self, StatementKind, Value};
use crate::library::free_binding;

/// A function that is being written anew, with no library to call.
pub(super) type Code = Builder<'static, ()>;

pub(super) type Global = Handle<GlobalVariable>;

pub(super) fn add_type(module: &mut Module, inner: TypeInner) -> Handle<Type> {
    module
        .types
        .insert(Type { name: None, inner }, Span::UNDEFINED)
}

/// Adds a `u32` of which each invocation has its own. It starts as 0.
pub(super) fn add_private(module: &mut Module, types: Types) -> Global {
    let variable = ir::global("gputest_state", AddressSpace::Private, None, types.u32);
    module.global_variables.append(variable, Span::UNDEFINED)
}

/// Adds a variable at the first binding that is free.
pub(super) fn add_bound(
    module: &mut Module,
    space: AddressSpace,
    ty: Handle<Type>,
) -> (Global, ResourceBinding) {
    let place = free_binding(module, 0);
    let variable = ir::global(crate::PROBE_VARIABLE, space, Some(place), ty);
    let handle = module.global_variables.append(variable, Span::UNDEFINED);
    (handle, place)
}

/// Adds a storage buffer of so many atomic words.
pub(super) fn add_words(module: &mut Module, count: NonZeroU32) -> (Global, ResourceBinding) {
    let word = add_type(module, TypeInner::Atomic(Scalar::U32));
    let array = TypeInner::Array {
        base: word,
        size: ArraySize::Constant(count),
        stride: 4,
    };
    let ty = add_type(module, array);
    let access = StorageAccess::LOAD | StorageAccess::STORE;
    add_bound(module, AddressSpace::Storage { access }, ty)
}

pub(super) fn entry_index(module: &Module, name: &str) -> Result<usize, Unsupported> {
    let mut entries = module.entry_points.iter();
    entries
        .position(|entry| entry.name == name && entry.stage == naga::ShaderStage::Compute)
        .ok_or_else(|| Unsupported::Refused(format!("it has no compute entry point `{name}`")))
}

/// Gives `function` with what `write` makes of its body.
pub(super) fn rewritten(
    function: &Function,
    types: Types,
    write: impl FnOnce(&mut Code, &Block),
) -> Function {
    let mut code = Builder::new(function, &(), types);
    write(&mut code, &function.body);
    code.function
}

/// Gives an entry point that runs what `epilogue` adds, however it ends.
pub(super) fn with_epilogue(
    function: &Function,
    types: Types,
    epilogue: &dyn Fn(&mut Code),
) -> Function {
    rewritten(function, types, |code, body| {
        add_before_returns(code, body, epilogue);
        if !matches!(body.last(), Some(Statement::Return { .. })) {
            epilogue(code);
        }
    })
}

fn add_before_returns(code: &mut Code, block: &Block, epilogue: &dyn Fn(&mut Code)) {
    for (statement, &span) in block.span_iter() {
        if matches!(statement, Statement::Return { .. }) {
            epilogue(code);
        }
        code.copy(statement, span, |code, inner| {
            add_before_returns(code, inner, epilogue);
        });
    }
}

impl Code {
    /// Adds a statement of the original. Each of its blocks becomes what `write` adds for it.
    pub(super) fn copy(
        &mut self,
        statement: &Statement,
        span: Span,
        mut write: impl FnMut(&mut Self, &Block),
    ) {
        let mut copy = statement.clone();
        if let StatementKind::Compound(compound) = StatementKind::of(statement) {
            let Ok(rebuilt) = compound.with_blocks(|inner| {
                let (block, ()) = self.block(|code| write(code, inner));
                Ok::<_, std::convert::Infallible>(block)
            });
            copy = rebuilt;
        }
        self.function.body.push(copy, span);
    }

    pub(super) fn pointer(&mut self, global: Global) -> Value {
        self.value(Expression::GlobalVariable(global))
    }

    pub(super) fn load(&mut self, pointer: Value) -> Value {
        self.value(Expression::Load { pointer })
    }

    pub(super) fn load_global(&mut self, global: Global) -> Value {
        let pointer = self.pointer(global);
        self.load(pointer)
    }

    /// Loads an element of an array.
    pub(super) fn load_element(&mut self, array: Global, index: u32) -> Value {
        let array = self.pointer(array);
        let pointer = self.part(array, index);
        self.load(pointer)
    }

    /// Sets these bits in one of the atomic `words`.
    pub(super) fn set_bits(&mut self, words: Global, index: u32, bits: Value) {
        self.update(words, index, AtomicFunction::InclusiveOr, bits);
    }

    /// Changes one of the atomic `words`, and gives what it held.
    pub(super) fn update(
        &mut self,
        words: Global,
        index: u32,
        fun: AtomicFunction,
        value: Value,
    ) -> Value {
        let array = self.pointer(words);
        let pointer = self.part(array, index);
        // The statement itself brings its result into scope.
        let result = self.append(Expression::AtomicResult {
            ty: self.types.u32,
            comparison: false,
        });
        self.push(Statement::Atomic {
            pointer,
            fun,
            value,
            result: Some(result),
        });
        result
    }
}
