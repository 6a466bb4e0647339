//! The WGSL that instrumented code calls, and the linking of it into a module.
//!
//! It is parsed apart from the user's shader, so no name of either can capture one of the other.

use std::sync::OnceLock;

use naga::{
    Expression, Function, GlobalVariable, Handle, Module, ResourceBinding, Span, Type, TypeInner,
};

use crate::ir::{self, TypeKind};
use crate::{Pass, Unsupported};

/// Three places in group 0 that the shader left free.
#[derive(Clone, Copy, Debug)]
pub struct Bindings {
    /// A uniform buffer, which holds one of [`Plan::launches`](crate::Plan::launches).
    pub params: ResourceBinding,
    /// A storage buffer, as [`Plan`](crate::Plan) lays it out.
    pub shadow: ResourceBinding,
    /// A storage buffer of [`Program::findings_size`](crate::Program::findings_size) bytes, which
    /// starts as zeros.
    pub findings: ResourceBinding,
}

impl Bindings {
    /// The first three places that no variable of `module` has.
    pub(crate) fn free_in(module: &Module) -> Self {
        let params = free_binding(module, 0);
        let shadow = free_binding(module, params.binding + 1);
        let findings = free_binding(module, shadow.binding + 1);
        Self {
            params,
            shadow,
            findings,
        }
    }
}

/// The first place in group 0, from the binding `first` on, that no variable of `module` has.
pub(crate) fn free_binding(module: &Module, first: u32) -> ResourceBinding {
    let taken: Vec<ResourceBinding> = module
        .global_variables
        .iter()
        .filter_map(|(_, global)| global.binding)
        .collect();
    let mut place = ResourceBinding {
        group: 0,
        binding: first,
    };
    while taken.contains(&place) {
        place.binding += 1;
    }
    place
}

/// The library's functions and variables in the module that it was linked into.
pub(crate) struct Library {
    /// The library by itself. Its functions come first in both modules, so their handles are the same.
    parsed: &'static Module,
    /// The handle that each of its variables has in the module that it was linked into.
    globals: Vec<Handle<GlobalVariable>>,
}

impl Library {
    /// Copies the library into `module`, which must have no functions yet.
    pub fn link(module: &mut Module, pass: Pass, bindings: Bindings) -> Result<Self, Unsupported> {
        let parsed = parse_once(pass)?;
        let types = copy_types(parsed, module);
        let globals = copy_globals(parsed, module, &types, bindings);
        for (_, function) in parsed.functions.iter() {
            let function = with_new_handles(function.clone(), &types, &globals);
            module.functions.append(function, Span::UNDEFINED);
        }
        Ok(Self { parsed, globals })
    }

    pub fn function(&self, name: &str) -> Handle<Function> {
        let functions = &self.parsed.functions;
        let found = functions.fetch_if(|function| function.name.as_deref() == Some(name));
        found.unwrap_or_else(|| unreachable!("the library has `fn {name}`"))
    }

    pub fn global(&self, name: &str) -> Handle<GlobalVariable> {
        self.globals[self.parsed_global(name).index()]
    }

    /// The position of a member in the struct that the variable `global` holds.
    pub fn member(&self, global: &str, name: &str) -> u32 {
        let ty = self.parsed.global_variables[self.parsed_global(global)].ty;
        if let TypeKind::Struct { members, .. } = TypeKind::of(&self.parsed.types[ty].inner) {
            for (position, member) in members.iter().enumerate() {
                if member.name.as_deref() == Some(name) {
                    return position as u32;
                }
            }
        }
        unreachable!("the library has `{global}.{name}`")
    }

    fn parsed_global(&self, name: &str) -> Handle<GlobalVariable> {
        let globals = &self.parsed.global_variables;
        let found = globals.fetch_if(|global| global.name.as_deref() == Some(name));
        found.unwrap_or_else(|| unreachable!("the library has `var {name}`"))
    }
}

/// The library for one pass. A process parses each at most once.
fn parse_once(pass: Pass) -> Result<&'static Module, Unsupported> {
    static DETECT: OnceLock<Result<Module, Unsupported>> = OnceLock::new();
    static EXPLAIN: OnceLock<Result<Module, Unsupported>> = OnceLock::new();
    let parsed = match pass {
        Pass::Detect => DETECT.get_or_init(|| parse(include_str!("detect.wgsl"))),
        Pass::Explain => EXPLAIN.get_or_init(|| parse(include_str!("explain.wgsl"))),
    };
    parsed.as_ref().map_err(Unsupported::clone)
}

fn parse(wgsl_of_pass: &str) -> Result<Module, Unsupported> {
    let source = [include_str!("common.wgsl"), wgsl_of_pass].concat();
    naga::front::wgsl::parse_str(&source)
        .map_err(|error| Unsupported::Refused(error.emit_to_string(&source)))
}

/// Copies the library's types into `module`, and gives the handle that each has there.
fn copy_types(library: &Module, module: &mut Module) -> Vec<Handle<Type>> {
    let mut handles: Vec<Handle<Type>> = Vec::new();
    for (_, ty) in library.types.iter() {
        let mut ty = ty.clone();
        ty.name = ty.name.map(prefixed);
        // Of the types that hold others, the library has only these. Each comes after its parts.
        if let TypeInner::Pointer { base, .. } | TypeInner::Array { base, .. } = &mut ty.inner {
            *base = handles[base.index()];
        } else if let TypeInner::Struct { members, .. } = &mut ty.inner {
            for member in members {
                member.ty = handles[member.ty.index()];
            }
        }
        handles.push(module.types.insert(ty, Span::UNDEFINED));
    }
    handles
}

/// Copies the library's variables into `module`, and gives the handle that each has there.
fn copy_globals(
    library: &Module,
    module: &mut Module,
    types: &[Handle<Type>],
    bindings: Bindings,
) -> Vec<Handle<GlobalVariable>> {
    // `common.wgsl` declares them as the bindings 0, 1 and 2.
    let places = [bindings.params, bindings.shadow, bindings.findings];
    let mut handles = Vec::new();
    for (_, global) in library.global_variables.iter() {
        let mut global = global.clone();
        global.name = global.name.map(prefixed);
        global.ty = types[global.ty.index()];
        if let Some(declared) = global.binding {
            global.binding = Some(places[declared.binding as usize]);
        }
        handles.push(module.global_variables.append(global, Span::UNDEFINED));
    }
    handles
}

/// Makes a function of the library name the copies of its types and variables. The library's
/// constants are all abstract, so no function refers to one.
fn with_new_handles(
    mut function: Function,
    types: &[Handle<Type>],
    globals: &[Handle<GlobalVariable>],
) -> Function {
    function.name = function.name.map(prefixed);
    for argument in &mut function.arguments {
        argument.ty = types[argument.ty.index()];
    }
    if let Some(result) = &mut function.result {
        result.ty = types[result.ty.index()];
    }
    for (_, local) in function.local_variables.iter_mut() {
        local.ty = types[local.ty.index()];
    }
    for (_, expression) in function.expressions.iter_mut() {
        if let Expression::GlobalVariable(global) = expression {
            *global = globals[global.index()];
        } else if let Some(ty) = ir::library_type_mut(expression) {
            *ty = types[ty.index()];
        }
    }
    function
}

/// Sets a name of the library apart from the user's, in the code that a backend writes.
fn prefixed(name: String) -> String {
    format!("gputest_{name}")
}
