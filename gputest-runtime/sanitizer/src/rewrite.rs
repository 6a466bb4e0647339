//! Walking a shader's functions, to put a probe before each access and to count each barrier.

use std::collections::BTreeSet;

use naga::{
    Barrier, Block, Expression, Function, FunctionArgument, Handle, Module, Span, Statement,
};

use crate::access::Operation;
use crate::atomics::SEEN_A_VALUE;
use crate::builder::{Builder, Types};
use crate::deferred::DeferredChecks;
use crate::description::{SharedMemory, Site, Variable};
use crate::ir::{Compound, StatementKind, Value, statements_within};
use crate::library::Library;
use crate::probe::Probes;
use crate::reader::Reader;
use crate::survey::Survey;
use crate::{Hazard, Options, Unsupported, arrivals, bounds, entry};

/// Rewrites the helpers of a shader, in their order, and then its entry point.
pub(crate) struct Rewriter<'a> {
    library: &'a Library,
    types: Types,
    survey: &'a Survey,
    probes: Probes<'a>,
    /// The new handle of each helper so far. A function comes after all that it calls.
    new_handles: Vec<Handle<Function>>,
    /// Whether each of them has a barrier, or calls one that has.
    have_barriers: Vec<bool>,
    /// Those, by their old handles' indexes, that leave checks on their result to their callers.
    handing_back: BTreeSet<usize>,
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
                deferred: DeferredChecks::default(),
                checks_arrivals: survey.can_diverge()
                    && !options.allowed.contains(&Hazard::DivergentBarrier),
            },
            new_handles: Vec::new(),
            have_barriers: Vec::new(),
            handing_back: BTreeSet::new(),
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
        self.probes.deferred = DeferredChecks::default();

        self.have_barriers
            .push(self.has_barrier(&helper.function.body));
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
            self.probes.checks_arrivals,
        );
        let body = &reader.function.body;
        self.block(&mut code, reader, body)?;
        // naga ends most paths with a `return`, but not one that breaks out of a last `switch`.
        let last = body.last().map(StatementKind::of);
        if !matches!(last, Some(StatementKind::Return)) {
            arrivals::check_exit(&mut self.probes, &mut code, Span::UNDEFINED);
            entry::epilogue(&mut code, self.survey, variables);
        }
        Ok(code.function)
    }

    pub fn checks_arrivals(&self) -> bool {
        self.probes.checks_arrivals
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
        let kind = StatementKind::of(statement);
        if !matches!(kind, StatementKind::Return) || !reader.flow.may_lose_result {
            self.probes.deferred.judge_before(code, statement);
        } else if self.probes.deferred.hand_back_before(code, statement) {
            self.handing_back.insert(self.new_handles.len());
        }
        match kind {
            StatementKind::Emit(values) => {
                // They are emitted one at a time, since a probe uses the indexes that come before.
                for value in values.clone() {
                    if let Some(access) = reader.expression_access(value)? {
                        self.probes.check_access(code, reader, &access);
                    }
                    code.emit(value);
                    self.probes.deferred.pass_on(code, reader, value);
                }
            }
            StatementKind::Compound(compound) => {
                let is_route = compound.is_loop()
                    && self.probes.checks_arrivals
                    && compound
                        .blocks()
                        .iter()
                        .any(|block| self.has_barrier(block));
                if is_route {
                    arrivals::keeping_route(code, |code| {
                        self.compound(code, reader, compound, true)
                    })?;
                } else {
                    self.compound(code, reader, compound, false)?;
                }
            }
            StatementKind::Call {
                function,
                arguments,
                result,
            } => {
                if self.probes.checks_arrivals && self.have_barriers[function.index()] {
                    arrivals::keeping_route(code, |code| {
                        arrivals::extend_route(code);
                        self.call(code, reader, function, arguments, result)
                    })?;
                } else {
                    self.call(code, reader, function, arguments, result)?;
                }
                if let Some(result) = result
                    && self.handing_back.contains(&function.index())
                {
                    self.probes.deferred.take_back(code, reader, result);
                }
            }
            StatementKind::Write(write) => {
                let access = reader.write_access(write, span)?;
                self.probes.check_access(code, reader, &access);
                code.push(statement.clone());
            }
            StatementKind::Barrier(barrier) => {
                let for_shadow = self.before_barrier(code, barrier, barrier_name(barrier), span);
                code.push(Statement::ControlBarrier(barrier | for_shadow));
            }
            StatementKind::UniformLoad { pointer } => {
                // It has a barrier on either side, so its own read cannot race.
                let access = reader.access(Operation::Load, pointer, span)?;
                let name = "workgroupUniformLoad";
                let for_shadow = self.before_barrier(code, Barrier::WORK_GROUP, name, span);
                if !for_shadow.is_empty() {
                    code.push(Statement::ControlBarrier(for_shadow));
                }
                self.probes.check_ordered_load(code, reader, &access);
                code.push(statement.clone());
            }
            StatementKind::Return => {
                if self.in_entry_point {
                    arrivals::check_exit(&mut self.probes, code, span);
                    entry::epilogue(code, self.survey, self.probes.variables);
                }
                code.push(statement.clone());
            }
            StatementKind::Break | StatementKind::Continue | StatementKind::NoMemory => {
                code.push(statement.clone())
            }
            StatementKind::Unsupported(what) => return Err(Unsupported::Construct(what)),
        }
        Ok(())
    }

    /// Adds a statement that holds blocks. With `is_route`, it is a loop whose rounds are told apart.
    fn compound(
        &mut self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        compound: Compound<'_>,
        is_route: bool,
    ) -> Result<(), Unsupported> {
        // This comes first, since a `return` within a loop can follow rounds of it.
        code.after_loop |= compound.is_loop();
        let mut starts_round = is_route;
        let rewritten = compound.with_blocks(|block| {
            let (new_block, outcome) = code.block(|code| {
                if std::mem::take(&mut starts_round) {
                    arrivals::extend_route(code);
                }
                self.block(code, reader, block)
            });
            outcome?;
            Ok(new_block)
        })?;
        code.push(rewritten);
        Ok(())
    }

    /// Whether running `block` can lead to a barrier.
    fn has_barrier(&self, block: &Block) -> bool {
        statements_within(block).iter().any(|kind| {
            if let StatementKind::Call { function, .. } = kind {
                return self.have_barriers[function.index()];
            }
            matches!(
                kind,
                StatementKind::Barrier(_) | StatementKind::UniformLoad { .. }
            )
        })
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

    /// Adds all that goes before a barrier. Gives what that must order besides, since all shadow
    /// state is in a storage buffer.
    fn before_barrier(
        &mut self,
        code: &mut Builder<'_>,
        barrier: Barrier,
        name: &str,
        span: Span,
    ) -> Barrier {
        let variables = self.probes.variables;
        let mut for_shadow = self.advance_clocks(code, barrier);
        let orders_written_bits = barrier.contains(Barrier::WORK_GROUP)
            && variables
                .iter()
                .any(|variable| variable.memory == SharedMemory::Workgroup);
        if arrivals::check_barrier(&mut self.probes, code, barrier, name, span)
            || orders_written_bits
        {
            for_shadow = Barrier::STORAGE;
        }

        // What an invocation knew of the last period tells nothing about the next.
        if barrier.contains(Barrier::WORK_GROUP)
            && SharedMemory::Workgroup.has_racing_atomics(variables)
        {
            code.call("forget_workgroup_atomics", &[]);
        }
        // What one invocation has seen in storage, it may have told the rest of its workgroup.
        if self.survey.sees_storage_atomics && SharedMemory::Storage.has_racing_atomics(variables) {
            let clock = code.global(SharedMemory::Storage.clock());
            let seen = code.number(SEEN_A_VALUE);
            code.call("see_atomic", &[clock, seen]);
        }
        for_shadow
    }

    /// Advances the clocks that `barrier` orders, and gives what it must order for their sake.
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

/// The name in WGSL of a barrier that orders this memory.
fn barrier_name(barrier: Barrier) -> &'static str {
    let mut memories = SharedMemory::ALL.into_iter();
    match memories.find(|memory| barrier.contains(memory.barrier())) {
        Some(memory) => memory.barrier_name(),
        None => "subgroupBarrier()",
    }
}
