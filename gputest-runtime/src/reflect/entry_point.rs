//! One compute entry point, with values for its constants.

use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};
use wgpu::naga::{self, back::pipeline_constants};

use super::members;
use super::shader::Shader;
use super::variable::{Place, Variable};
use crate::ledger::Member;

/// All that is known of the code which a dispatch runs.
pub(crate) struct EntryPoint {
    pub key: EntryPointKey,
    pub shader: Arc<Shader>,
    pub name: String,
    /// The values of `override` constants, under the keys by which wgpu knows them.
    pub constants: Vec<(String, f64)>,
    /// One for each place that the shader declares, in order.
    pub variables: Vec<Variable>,
    /// The `var<immediate>` that it uses, if any.
    pub immediates: Option<Variable>,
    /// Whether its invocations can see each other's writes.
    pub shares_memory: bool,
    pub settings: PipelineSettings,
    index: usize,
}

/// How a library has set its pipeline up, where that differs from `gpu.kernel`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct PipelineSettings {
    pub skips_zeroing: bool,
    pub skips_bounds_checks: bool,
}

/// The same for two entry points that compile to the same pipeline.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct EntryPointKey {
    shader: u128,
    index: usize,
    /// The values as bits, since floats have no hash.
    constants: Vec<(String, u64)>,
    /// What a library's own layout says of each place. The shader does not tell it all.
    layout: Vec<(Place, wgpu::BindingType)>,
}

impl EntryPointKey {
    pub fn new(
        shader: &Shader,
        name: Option<&str>,
        constants: &[(String, f64)],
    ) -> Result<Self, Failure> {
        let bits = constants
            .iter()
            .map(|(name, value)| (name.clone(), value.to_bits()));
        Ok(Self {
            shader: shader.hash,
            index: shader.find_entry_point(name)?,
            constants: bits.collect(),
            layout: Vec::new(),
        })
    }

    pub fn with_layout(self, layout: Vec<(Place, wgpu::BindingType)>) -> Self {
        Self { layout, ..self }
    }
}

impl EntryPoint {
    pub fn new(shader: Arc<Shader>, key: EntryPointKey) -> Result<Self, Failure> {
        let index = key.index;
        let mut constants = Vec::new();
        for (name, bits) in &key.constants {
            constants.push((shader.override_key(name)?, f64::from_bits(*bits)));
        }

        let uses = shader.info.get_entry_point(index);
        let mut variables = Vec::new();
        let mut immediates = None;
        let mut uses_workgroup_memory = false;
        for (handle, global) in shader.ir.global_variables.iter() {
            let is_used = !uses[handle].is_empty();
            if let Some(binding) = global.binding {
                let place = Place::from(binding);
                variables.push(Variable::new(&shader.ir, handle, place, uses[handle]));
            } else if is_used && global.space == naga::AddressSpace::Immediate {
                immediates = Some(Variable::new(&shader.ir, handle, Place::NONE, uses[handle]));
            } else if is_used && global.space == naga::AddressSpace::WorkGroup {
                uses_workgroup_memory = true;
            }
        }
        // Entry points may each have a variable of their own in one place.
        variables.sort_by_key(|variable| (variable.place, !variable.is_used));
        variables.dedup_by_key(|variable| variable.place);
        let updates_storage = variables
            .iter()
            .any(|variable| variable.is_read && variable.is_written);

        Ok(Self {
            name: shader.ir.entry_points[index].name.clone(),
            shares_memory: uses_workgroup_memory || updates_storage,
            key,
            shader,
            constants,
            variables,
            immediates,
            settings: PipelineSettings::default(),
            index,
        })
    }

    /// The same entry point, in a rewritten form of its shader.
    pub fn in_shader(&self, shader: Arc<Shader>) -> Result<Self, Failure> {
        let key = EntryPointKey {
            shader: shader.hash,
            ..self.key.clone()
        };
        Ok(Self {
            settings: self.settings.clone(),
            ..Self::new(shader, key)?
        })
    }

    /// The variables that it refers to.
    pub fn used_variables(&self) -> impl Iterator<Item = &Variable> {
        self.variables.iter().filter(|variable| variable.is_used)
    }

    /// What a library's own layout says of the places that it uses.
    pub fn declared_layout(&self) -> Vec<(Place, wgpu::BindingType)> {
        let mut layout = self.key.layout.clone();
        layout.retain(|(place, _)| {
            self.used_variables()
                .any(|variable| variable.place == *place)
        });
        layout
    }

    /// Where its function is written, for a report.
    pub fn place(&self) -> String {
        let declaration = format!("fn {}(", self.name);
        let line = self
            .shader
            .source
            .lines()
            .position(|line| line.contains(&declaration));
        self.shader.origin().place(line.map(|index| index + 1))
    }

    /// Names the invocation that has this `global_invocation_id`, for a report.
    pub fn describe_invocation(&self, id: [u32; 3]) -> String {
        let triple = |[x, y, z]: [u32; 3]| format!("({x}, {y}, {z})");
        let mut words = format!("invocation {} of `{}`", triple(id), self.name);
        if let Ok(size) = self.workgroup_size() {
            let local = triple([0, 1, 2].map(|axis| id[axis] % size[axis]));
            let workgroup = triple([0, 1, 2].map(|axis| id[axis] / size[axis]));
            words += &format!(", which is {local} in workgroup {workgroup}");
        }
        words
    }

    /// Its workgroup size, which its constants may decide.
    pub fn workgroup_size(&self) -> Result<[u32; 3], Failure> {
        let Shader { ir, info, .. } = &*self.shader;
        let entry = &ir.entry_points[self.index];
        if entry.workgroup_size_overrides.is_none() {
            return Ok(entry.workgroup_size);
        }
        let constants = self.constants.iter().cloned().collect();
        let (resolved, _) = pipeline_constants::process_overrides(
            ir,
            info,
            Some((entry.stage, &entry.name)),
            &constants,
        )
        .map_err(|error| Failure::new(FailureKind::Validation, error.to_string()))?;
        let resolved = resolved
            .entry_points
            .iter()
            .find(|other| other.name == entry.name);
        Ok(resolved.unwrap_or(entry).workgroup_size)
    }

    /// The members that make up each `size` bytes of one of its variables. `None` if the shader
    /// cuts the variable into elements of another size.
    pub fn members(&self, variable: &Variable, size: usize) -> Option<Vec<Member>> {
        let ir = &self.shader.ir;
        members::of(ir, ir.global_variables[variable.global].ty, size)
    }
}
