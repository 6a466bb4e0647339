//! Walking a shader's functions, to put a probe before each access and to count each barrier.

use naga::{
    Barrier, Block, Expression, Function, FunctionArgument, Handle, Module, Span, Statement,
};

use crate::access::Operation;
use crate::builder::{Builder, Types};
use crate::description::{SharedMemory, Site, Variable};
use crate::ir::{StatementKind, Value};
use crate::library::Library;
use crate::probe::Probes;
use crate::reader::Reader;
use crate::survey::Survey;
use crate::{Options, Unsupported, bounds, entry};

/// Rewrites the helpers of a shader, in their order, and then its entry point.
pub(crate) struct Rewriter<'a> {
    library: &'a Library,
    types: Types,
    survey: &'a Survey,
    probes: Probes<'a>,
    /// The new handle of each helper so far. A function comes after all that it calls.
    new_handles: Vec<Handle<Function>>,
    any_helper_loops: bool,
    in_entry_point: bool,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        library: &'a Library,
        types: Types,
        survey: &'a Survey,
        variables: &'a [Variable],
        options: &'a Options,
    ) -> Self {
        Self {
            library,
            types,
            survey,
            probes: Probes {
                options,
                variables,
                sites: Vec::new(),
            },
            new_handles: Vec::new(),
            any_helper_loops: false,
            in_entry_point: false,
        }
    }

    /// Adds the instrumented form of a helper to `module`.
    pub fn add_helper(
        &mut self,
        module: &mut Module,
        helper: Reader<'_>,
    ) -> Result<(), Unsupported> {
        let mut code = Builder::new(helper.function, self.library, self.types);
        // Each pointer comes with the bounds of the indexes that made it.
        for _ in 0..helper.pointers_among(helper.function.arguments.len()) {
            code.function.arguments.push(FunctionArgument {
                name: None,
                ty: self.types.vec2u,
                binding: None,
            });
        }
        self.block(&mut code, helper, &helper.function.body)?;

        self.any_helper_loops |= code.after_loop;
        let handle = module.functions.append(code.function, Span::UNDEFINED);
        self.new_handles.push(handle);
        Ok(())
    }

    /// Gives the instrumented form of the entry point.
    pub fn entry_point(
        &mut self,
        reader: Reader<'_>,
        invocations_per_group: u32,
    ) -> Result<Function, Unsupported> {
        let variables = self.probes.variables;
        let mut code = Builder::new(reader.function, self.library, self.types);
        // Calls are not followed, so a loop in any helper counts as having run from the start.
        code.after_loop = self.any_helper_loops;
        self.in_entry_point = true;

        entry::prologue(
            &mut code,
            reader,
            self.survey,
            variables,
            invocations_per_group,
        );
        let body = &reader.function.body;
        self.block(&mut code, reader, body)?;
        // naga ends most paths with a `return`, but not one that breaks out of a last `switch`.
        let last = body.last().map(StatementKind::of);
        if !matches!(last, Some(StatementKind::Return)) {
            entry::epilogue(&mut code, self.survey, variables);
        }
        Ok(code.function)
    }

    /// Gives the checks that have been added, in the order of their numbers.
    pub fn into_sites(self) -> Vec<Site> {
        self.probes.sites
    }

    fn block(
        &mut self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        block: &Block,
    ) -> Result<(), Unsupported> {
        for (statement, &span) in block.span_iter() {
            self.statement(code, reader, statement, span)?;
        }
        Ok(())
    }

    fn statement(
        &mut self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        statement: &Statement,
        span: Span,
    ) -> Result<(), Unsupported> {
        match StatementKind::of(statement) {
            StatementKind::Emit(values) => {
                // They are emitted one at a time, since a probe uses the indexes that come before.
                for value in values.clone() {
                    if let Some(access) = reader.expression_access(value)? {
                        self.probes.check_access(code, reader, &access);
                    }
                    code.emit(value);
                }
            }
            StatementKind::Compound(compound) => {
                // This comes first, since a `return` within a loop can follow rounds of it.
                code.after_loop |= compound.is_loop();
                let rewritten = compound.with_blocks(|block| {
                    let (new_block, outcome) = code.block(|code| self.block(code, reader, block));
                    outcome?;
                    Ok(new_block)
                })?;
                code.push(rewritten);
            }
            StatementKind::Call {
                function,
                arguments,
                result,
            } => self.call(code, reader, function, arguments, result)?,
            StatementKind::Write(write) => {
                let access = reader.write_access(write, span)?;
                self.probes.check_access(code, reader, &access);
                code.push(statement.clone());
            }
            StatementKind::Barrier(barrier) => {
                let for_shadow = self.advance_clocks(code, barrier);
                code.push(Statement::ControlBarrier(barrier | for_shadow));
            }
            StatementKind::UniformLoad { pointer } => {
                // It has a barrier on either side, so its own read cannot race.
                let access = reader.access(Operation::Load, pointer, span)?;
                self.probes.check_bounds(code, reader, &access);
                let for_shadow = self.advance_clocks(code, Barrier::WORK_GROUP);
                if !for_shadow.is_empty() {
                    code.push(Statement::ControlBarrier(for_shadow));
                }
                code.push(statement.clone());
            }
            StatementKind::Return => {
                if self.in_entry_point {
                    entry::epilogue(code, self.survey, self.probes.variables);
                }
                code.push(statement.clone());
            }
            StatementKind::NoMemory => code.push(statement.clone()),
            StatementKind::Unsupported(what) => return Err(Unsupported::Construct(what)),
        }
        Ok(())
    }

    /// Calls the instrumented form of `original`, with the bounds of each pointer as well.
    fn call(
        &self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        original: Handle<Function>,
        arguments: &[Value],
        result: Option<Value>,
    ) -> Result<(), Unsupported> {
        let function = self.new_handles[original.index()];
        let mut all_arguments = arguments.to_vec();
        for &argument in arguments {
            if reader.is_pointer(argument) {
                let pointer = reader.path(argument)?;
                all_arguments.push(bounds::for_callee(code, reader, &pointer));
            }
        }
        // The result names the function too, by its old handle.
        if let Some(result) = result {
            code.function.expressions[result] = Expression::CallResult(function);
        }
        code.push(Statement::Call {
            function,
            arguments: all_arguments,
            result,
        });
        Ok(())
    }

    /// Advances the clocks that `barrier` orders. Gives what it must order besides: the shadow words
    /// of workgroup memory are in a storage buffer.
    fn advance_clocks(&self, code: &mut Builder<'_>, barrier: Barrier) -> Barrier {
        let mut for_shadow = Barrier::empty();
        for memory in SharedMemory::ALL {
            if !memory.can_race(self.probes.variables) {
                continue;
            }
            let clock = code.global(memory.clock());
            if barrier.contains(memory.barrier()) {
                let has_steps = code.flag(self.survey.has_subgroup_barriers());
                code.call("pass_barrier", &[clock, has_steps]);
                for_shadow = Barrier::STORAGE;
            } else if barrier.contains(Barrier::SUB_GROUP) && memory == SharedMemory::Workgroup {
                // No backend gives this barrier a fence for storage.
                code.call("pass_subgroup_barrier", &[clock]);
            }
        }
        for_shadow
    }
}
