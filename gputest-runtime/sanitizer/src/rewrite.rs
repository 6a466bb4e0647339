//! Walking a shader's functions, and putting a probe before each access and a tick after each barrier.

use std::error::Error;

use naga::compact::{KeepUnused, compact};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{
    Barrier, Block, Expression, Function, FunctionArgument, Handle, Module, ResourceBinding,
    ShaderStage, Span, Statement,
};

use crate::access::Reader;
use crate::builder::{Builder, Types};
use crate::findings::MOST_SITES;
use crate::library::Library;
use crate::probe::{self, Probes};
use crate::program::{Bindings, Program};
use crate::survey::{SPACES, Survey};
use crate::{Hazard, Options, Subject, Unsupported, entry};

/// Gives a valid module that holds only the instrumented entry point, with its constants set.
pub fn instrument(
    subject: Subject<'_>,
    options: &Options,
) -> Result<(Module, Program), Unsupported> {
    let (original, info) = specialize(subject)?;
    let [entry] = &original.entry_points[..] else {
        return Err(Unsupported::Refused(format!(
            "it has no `{}`",
            subject.entry_point
        )));
    };
    let reader = |function, info| Reader {
        module: &original,
        function,
        info,
    };
    let helpers = || {
        original
            .functions
            .iter()
            .map(|(at, function)| reader(function, &info[at]))
    };
    let main = reader(&entry.function, info.get_entry_point(0));

    let survey = Survey::of(helpers(), main)?;
    let invocations = entry
        .workgroup_size
        .iter()
        .fold(1u32, |all, &n| all.saturating_mul(n));
    let most = survey.largest_workgroup();
    if invocations > most {
        return Err(Unsupported::TooMany(
            most as usize,
            "invocations in a workgroup",
        ));
    }
    if survey.needs_lanes() && !options.subgroups {
        let what = "subgroup barriers or cooperative matrices without the feature SUBGROUP";
        return Err(Unsupported::Construct(what));
    }
    let variables = survey.variables(&original, options)?;
    let ordered = survey.ordered(&variables);

    let mut module = original.clone();
    module.functions.clear();
    let bindings = free_bindings(subject.module);
    let library = Library::link(&mut module, options.pass, bindings)?;
    let types = Types::insert(&mut module.types);
    let mut rewriter = Rewriter {
        probes: Probes {
            options,
            variables: &variables,
            sites: Vec::new(),
        },
        moved: Vec::new(),
        survey: &survey,
        ordered: &ordered,
        in_entry_point: false,
    };
    let mut helpers_loop = false;
    for helper in helpers() {
        let mut code = Builder::new(helper.function, &library, types);
        let bounds = FunctionArgument {
            name: None,
            ty: types.pair,
            binding: None,
        };
        let pointers = helper.pointers_among(helper.function.arguments.len());
        code.function
            .arguments
            .extend(std::iter::repeat_n(bounds, pointers as usize));
        rewriter.statements(&mut code, helper, &helper.function.body)?;
        helpers_loop |= code.after_loop;
        rewriter
            .moved
            .push(module.functions.append(code.function, Span::UNDEFINED));
    }
    let mut code = Builder::new(main.function, &library, types);
    code.after_loop = helpers_loop;
    entry::prologue(&mut code, &original, &survey, &variables, invocations);
    rewriter.in_entry_point = true;
    rewriter.statements(&mut code, main, &main.function.body)?;
    // naga ends most paths with a `return`, but not one that breaks out of a last `switch`.
    if !matches!(main.function.body.last(), Some(Statement::Return { .. })) {
        entry::epilogue(&mut code, &survey, &ordered);
    }
    module.entry_points[0].function = code.function;

    let sites = rewriter.probes.sites;
    if sites.len() > MOST_SITES {
        return Err(Unsupported::TooMany(MOST_SITES, "accesses to check"));
    }
    let info = tidy(&mut module)?;
    let used = module
        .global_variables
        .iter()
        .filter_map(|(handle, global)| {
            global
                .binding
                .filter(|_| !info.get_entry_point(0)[handle].is_empty())
        });
    let program = Program {
        bindings,
        used: used.collect(),
        trusts_subgroup_barriers: survey.has_subgroup_barriers()
            && variables
                .iter()
                .any(|variable| variable.can_have(Hazard::WorkgroupRace)),
        pass: options.pass,
        source: subject.source.to_owned(),
        entry_point: entry.name.clone(),
        workgroup_size: entry.workgroup_size,
        variables,
        sites,
        ordered,
        can_be_abandoned: survey.can_be_abandoned(),
        arrays: survey.arrays(&original),
        measured: survey.measured(&original),
    };
    Ok((module, program))
}

/// The entry point alone, with every `override` resolved, so that all fixed lengths are known.
fn specialize(subject: Subject<'_>) -> Result<(Module, ModuleInfo), Unsupported> {
    let only = Some((ShaderStage::Compute, subject.entry_point));
    let constants = subject.constants.iter().cloned().collect();
    let (module, _) = naga::back::pipeline_constants::process_overrides(
        subject.module,
        subject.info,
        only,
        &constants,
    )
    .map_err(|error| refused(&error))?;
    let mut module = module.into_owned();
    module
        .entry_points
        .retain(|entry| Some((entry.stage, &*entry.name)) == only);
    let info = tidy(&mut module)?;
    Ok((module, info))
}

/// Drops what the entry point does not reach, and validates the rest.
fn tidy(module: &mut Module) -> Result<ModuleInfo, Unsupported> {
    compact(module, KeepUnused::No);
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    validator
        .validate(module)
        .map_err(|error| refused(error.as_inner()))
}

fn refused(error: &(dyn Error + 'static)) -> Unsupported {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    Unsupported::Refused(
        causes
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(": "),
    )
}

fn free_bindings(module: &Module) -> Bindings {
    let is_taken = |place| {
        module
            .global_variables
            .iter()
            .any(|(_, g)| g.binding == Some(place))
    };
    let mut next = 0;
    let [params, shadow, findings] = [(); 3].map(|()| {
        loop {
            let place = ResourceBinding {
                group: 0,
                binding: next,
            };
            next += 1;
            if !is_taken(place) {
                return place;
            }
        }
    });
    Bindings {
        params,
        shadow,
        findings,
    }
}

struct Rewriter<'a> {
    probes: Probes<'a>,
    /// The new handle of each function so far. A function comes after all that it calls.
    moved: Vec<Handle<Function>>,
    survey: &'a Survey,
    ordered: &'a [Hazard],
    in_entry_point: bool,
}

impl Rewriter<'_> {
    fn statements(
        &mut self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        block: &Block,
    ) -> Result<(), Unsupported> {
        block
            .span_iter()
            .try_for_each(|(it, span)| self.statement(code, reader, it, *span))
    }

    fn statement(
        &mut self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        statement: &Statement,
        span: Span,
    ) -> Result<(), Unsupported> {
        code.after_loop |= matches!(statement, Statement::Loop { .. });
        let mut nested = |block: &Block| {
            let (block, outcome) = code.block(|code| self.statements(code, reader, block));
            outcome.map(|()| block)
        };
        let rewritten = match *statement {
            Statement::Block(ref block) => Statement::Block(nested(block)?),
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => Statement::If {
                condition,
                accept: nested(accept)?,
                reject: nested(reject)?,
            },
            Statement::Loop {
                ref body,
                ref continuing,
                break_if,
            } => Statement::Loop {
                body: nested(body)?,
                continuing: nested(continuing)?,
                break_if,
            },
            Statement::Switch {
                selector,
                ref cases,
            } => {
                let mut cases = cases.clone();
                for case in &mut cases {
                    case.body = nested(&case.body)?;
                }
                Statement::Switch { selector, cases }
            }
            Statement::Emit(ref range) => {
                for value in range.clone() {
                    if let Some(access) = reader.expression(value)? {
                        self.probes.access(code, reader, &access);
                    }
                    code.emit(value);
                }
                return Ok(());
            }
            Statement::Call {
                function,
                ref arguments,
                result,
            } => {
                let (function, mut all) = (self.moved[function.index()], arguments.clone());
                for &pointer in arguments
                    .iter()
                    .filter(|&&argument| reader.is_pointer(argument))
                {
                    all.push(probe::pointer_bounds(code, reader, &reader.path(pointer)?));
                }
                if let Some(result) = result {
                    code.function.expressions[result] = Expression::CallResult(function);
                }
                Statement::Call {
                    function,
                    arguments: all,
                    result,
                }
            }
            Statement::ControlBarrier(barrier) => {
                Statement::ControlBarrier(barrier | self.tick(code, barrier))
            }
            // It has a barrier on either side, so its own read cannot race.
            Statement::WorkGroupUniformLoad { .. } => {
                if let Some(access) = reader.statement(statement, span)? {
                    self.probes.bounds(code, reader, &access);
                }
                let also = self.tick(code, Barrier::WORK_GROUP);
                if !also.is_empty() {
                    code.push(Statement::ControlBarrier(also));
                }
                statement.clone()
            }
            Statement::Return { .. } if self.in_entry_point => {
                entry::epilogue(code, self.survey, self.ordered);
                statement.clone()
            }
            _ => {
                if let Some(access) = reader.statement(statement, span)? {
                    self.probes.access(code, reader, &access);
                }
                statement.clone()
            }
        };
        code.push(rewritten);
        Ok(())
    }

    /// Advances the clocks that `barrier` orders. Gives what it must order besides: the shadow words
    /// of workgroup memory are in a storage buffer.
    fn tick(&self, code: &mut Builder<'_>, barrier: Barrier) -> Barrier {
        let mut besides = Barrier::empty();
        for (race, space) in SPACES {
            if !self
                .probes
                .variables
                .iter()
                .any(|variable| variable.can_have(race))
            {
                continue;
            }
            let clock = code.global(probe::clock(race));
            if barrier.contains(space) {
                let stepped = code.flag(self.survey.has_subgroup_barriers());
                code.call("pass_barrier", &[clock, stepped]);
                besides = Barrier::STORAGE;
            } else if barrier.contains(Barrier::SUB_GROUP) && race == Hazard::WorkgroupRace {
                // No backend gives this barrier a fence for storage.
                code.call("pass_subgroup_barrier", &[clock]);
            }
        }
        besides
    }
}
