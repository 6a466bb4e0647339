//! The WGSL that instrumented code calls, and the linking of it into a module.
//!
//! It is parsed apart from the user's shader, so no name of either can capture one of the other.

use std::sync::OnceLock;

use naga::{Expression, Function, GlobalVariable, Handle, Module, Span, Type, TypeInner};

use crate::program::Bindings;
use crate::{Pass, Unsupported};

/// The library's functions and variables in the module that it was linked into.
pub(crate) struct Library {
    /// Its functions come first in both modules, so their handles are the same.
    parsed: &'static Module,
    globals: Vec<Handle<GlobalVariable>>,
}

fn parsed(pass: Pass) -> Result<&'static Module, Unsupported> {
    static PARSED: [OnceLock<Result<Module, String>>; 2] = [const { OnceLock::new() }; 2];
    let own = match pass {
        Pass::Detect => include_str!("detect.wgsl"),
        Pass::Explain => include_str!("explain.wgsl"),
    };
    let parsed = PARSED[pass as usize].get_or_init(|| {
        let source = [include_str!("common.wgsl"), own].concat();
        naga::front::wgsl::parse_str(&source).map_err(|error| error.emit_to_string(&source))
    });
    parsed
        .as_ref()
        .map_err(|error| Unsupported::Refused(error.clone()))
}

impl Library {
    /// Copies the library into `module`, which must have no functions yet.
    pub fn link(module: &mut Module, pass: Pass, bindings: Bindings) -> Result<Self, Unsupported> {
        let parsed = parsed(pass)?;
        let mut types: Vec<Handle<Type>> = Vec::new();
        for (_, ty) in parsed.types.iter() {
            let mut ty = ty.clone();
            ty.name = ty.name.map(own_name);
            match &mut ty.inner {
                TypeInner::Pointer { base, .. } | TypeInner::Array { base, .. } => {
                    *base = types[base.index()];
                }
                TypeInner::Struct { members, .. } => {
                    members
                        .iter_mut()
                        .for_each(|member| member.ty = types[member.ty.index()]);
                }
                _ => {}
            }
            types.push(module.types.insert(ty, Span::UNDEFINED));
        }

        let places = [bindings.params, bindings.shadow, bindings.findings];
        let globals = parsed.global_variables.iter().map(|(_, global)| {
            let global = GlobalVariable {
                name: global.name.clone().map(own_name),
                binding: global
                    .binding
                    .map(|declared| places[declared.binding as usize]),
                ty: types[global.ty.index()],
                ..global.clone()
            };
            module.global_variables.append(global, Span::UNDEFINED)
        });
        let library = Self {
            parsed,
            globals: globals.collect(),
        };
        for (_, function) in parsed.functions.iter() {
            module
                .functions
                .append(library.import(function.clone(), &types), Span::UNDEFINED);
        }
        Ok(library)
    }

    /// The library's constants are all abstract, so no function refers to one.
    fn import(&self, mut function: Function, types: &[Handle<Type>]) -> Function {
        let moved = |ty: &mut Handle<Type>| *ty = types[ty.index()];
        function.name = function.name.map(own_name);
        function
            .arguments
            .iter_mut()
            .for_each(|argument| moved(&mut argument.ty));
        function
            .result
            .iter_mut()
            .for_each(|result| moved(&mut result.ty));
        function
            .local_variables
            .iter_mut()
            .for_each(|(_, local)| moved(&mut local.ty));
        for (_, expression) in function.expressions.iter_mut() {
            match expression {
                Expression::GlobalVariable(global) => *global = self.globals[global.index()],
                Expression::ZeroValue(ty)
                | Expression::Compose { ty, .. }
                | Expression::Bitcast { ty, .. }
                | Expression::AtomicResult { ty, .. }
                | Expression::SubgroupOperationResult { ty } => moved(ty),
                _ => {}
            }
        }
        function
    }

    pub fn function(&self, name: &str) -> Handle<Function> {
        let found = self
            .parsed
            .functions
            .fetch_if(|f| f.name.as_deref() == Some(name));
        found.unwrap_or_else(|| unreachable!("the library has `fn {name}`"))
    }

    pub fn global(&self, name: &str) -> Handle<GlobalVariable> {
        self.globals[self.declared(name).index()]
    }

    /// The position of a member in the struct that the variable `global` holds.
    pub fn member(&self, global: &str, name: &str) -> u32 {
        let ty = self.parsed.global_variables[self.declared(global)].ty;
        let position = match &self.parsed.types[ty].inner {
            TypeInner::Struct { members, .. } => members
                .iter()
                .position(|member| member.name.as_deref() == Some(name)),
            _ => None,
        };
        position.unwrap_or_else(|| unreachable!("the library has `{global}.{name}`")) as u32
    }

    fn declared(&self, name: &str) -> Handle<GlobalVariable> {
        let found = self
            .parsed
            .global_variables
            .fetch_if(|g| g.name.as_deref() == Some(name));
        found.unwrap_or_else(|| unreachable!("the library has `var {name}`"))
    }
}

fn own_name(name: String) -> String {
    format!("gputest_{name}")
}
