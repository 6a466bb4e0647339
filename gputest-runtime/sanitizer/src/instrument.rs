//! From a shader to its instrumented module, step by step.

use std::error::Error;

use naga::back::pipeline_constants::process_overrides;
use naga::compact::{KeepUnused, compact};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{EntryPoint, Module, ResourceBinding, ShaderStage};

use crate::alarm::MOST_SITES;
use crate::builder::Types;
use crate::description::{Description, SharedMemory};
use crate::flow::{Flow, Flows};
use crate::library::{Bindings, Library};
use crate::program::Program;
use crate::reader::Reader;
use crate::rewrite::Rewriter;
use crate::survey::Survey;
use crate::{Hazard, Options, Subject, Unsupported};

/// Gives a valid module that holds only the instrumented entry point, with its constants set.
pub fn instrument(
    subject: Subject<'_>,
    options: &Options,
) -> Result<(Module, Program), Unsupported> {
    let (original, info) = specialize(subject)?;
    let [entry] = &original.entry_points[..] else {
        let cause = format!("it has no compute entry point `{}`", subject.entry_point);
        return Err(Unsupported::Refused(cause));
    };
    let flows = Flows::new(&original, &info);
    let helpers = helper_readers(&original, &info, &flows.helpers);
    let entry_reader = Reader {
        module: &original,
        function: &entry.function,
        info: info.get_entry_point(0),
        flow: &flows.entry_point,
    };

    let survey = Survey::new(&helpers, entry_reader)?;
    let invocations_per_group = invocations_per_group(entry, &survey)?;
    if survey.needs_lanes() && !options.subgroups {
        let what = "subgroup barriers or cooperative matrices without the feature SUBGROUP";
        return Err(Unsupported::Construct(what));
    }
    let variables = survey.variables(&original, options)?;

    // A function must come after all that it calls, so the library goes in before the helpers.
    let mut module = original.clone();
    module.functions.clear();
    // The whole shader decides this, since a caller may bind variables that this entry point lacks.
    let bindings = Bindings::free_in(subject.module);
    let library = Library::link(&mut module, options.pass, bindings)?;
    let types = Types::insert(&mut module.types);

    let mut rewriter = Rewriter::new(&library, types, &survey, &variables, options);
    for helper in helpers {
        rewriter.add_helper(&mut module, helper)?;
    }
    module.entry_points[0].function = rewriter.entry_point(entry_reader, invocations_per_group)?;
    let checks_arrivals = rewriter.checks_arrivals();
    let sites = rewriter.into_sites();
    if sites.len() > MOST_SITES {
        return Err(Unsupported::TooMany(MOST_SITES, "accesses to check"));
    }
    let new_info = compact_and_validate(&mut module)?;

    let program = Program {
        bindings,
        used: used_bindings(&module, &new_info),
        trusts_subgroup_barriers: survey.has_subgroup_barriers()
            && SharedMemory::Workgroup.can_race(&variables),
        misses_texture_races: survey.hands_on_writable_texture
            && !options.allowed.contains(&Hazard::StorageRace),
        description: Description {
            pass: options.pass,
            discards: options.discards,
            checks_arrivals,
            source: subject.source.to_owned(),
            entry_point: entry.name.clone(),
            workgroup_size: entry.workgroup_size,
            memories_with_barriers: survey.memories_with_barriers(&variables),
            can_be_abandoned: survey.can_be_abandoned(),
            runtime_arrays: survey.runtime_arrays(),
            measured_bindings: survey.measured_bindings(&original),
            variables,
            sites,
        },
    };
    Ok((module, program))
}

/// The entry point alone, with every `override` resolved, so that all fixed lengths are known.
fn specialize(subject: Subject<'_>) -> Result<(Module, ModuleInfo), Unsupported> {
    let wanted = Some((ShaderStage::Compute, subject.entry_point));
    let constants = subject.constants.iter().cloned().collect();
    let (module, _) = process_overrides(subject.module, subject.info, wanted, &constants)
        .map_err(|error| refused(&error))?;

    // naga can hand back a module of one entry point as it is, even if that is not the one wanted.
    let mut module = module.into_owned();
    module
        .entry_points
        .retain(|entry| entry.stage == ShaderStage::Compute && entry.name == subject.entry_point);
    let info = compact_and_validate(&mut module)?;
    Ok((module, info))
}

/// A reader for each function of the module that is not an entry point.
fn helper_readers<'a>(
    module: &'a Module,
    info: &'a ModuleInfo,
    flows: &'a [Flow],
) -> Vec<Reader<'a>> {
    let readers = module.functions.iter().map(|(handle, function)| Reader {
        module,
        function,
        info: &info[handle],
        flow: &flows[handle.index()],
    });
    readers.collect()
}

/// The size of the entry point's workgroup, unless shadow words cannot number so many invocations.
fn invocations_per_group(entry: &EntryPoint, survey: &Survey) -> Result<u32, Unsupported> {
    let [x, y, z] = entry.workgroup_size;
    let invocations = x.saturating_mul(y).saturating_mul(z);
    let most = survey.largest_workgroup();
    if invocations > most {
        let what = "invocations in a workgroup";
        return Err(Unsupported::TooMany(most as usize, what));
    }
    Ok(invocations)
}

/// Drops what the entry point does not reach, and validates the rest.
fn compact_and_validate(module: &mut Module) -> Result<ModuleInfo, Unsupported> {
    compact(module, KeepUnused::No);
    // What the device can do is for wgpu to check, when it is given the module.
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    validator
        .validate(module)
        .map_err(|error| refused(error.as_inner()))
}

/// The bindings that the module's one entry point uses.
fn used_bindings(module: &Module, info: &ModuleInfo) -> Vec<ResourceBinding> {
    let uses = info.get_entry_point(0);
    module
        .global_variables
        .iter()
        .filter(|&(handle, _)| !uses[handle].is_empty())
        .filter_map(|(_, global)| global.binding)
        .collect()
}

/// Quotes an error of naga's with all its causes, since the outermost only names the function.
fn refused(error: &dyn Error) -> Unsupported {
    let mut message = error.to_string();
    let mut next = error.source();
    while let Some(cause) = next {
        message += &format!(": {cause}");
        next = cause.source();
    }
    Unsupported::Refused(message)
}
