//! Compiling WGSL, and learning from it what a kernel binds.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::{Failure, FailureKind};
use wgpu::naga;

use super::bindings::{Place, Variable};
use super::context::{Context, failure, lock};
use super::lru::Lru;

/// How many shaders, and how many pipelines, a device keeps.
pub(super) const COMPILED_KEPT: usize = 256;

/// Compiles for one device, and keeps what it has compiled.
pub(super) struct Compiler {
    context: Arc<Context>,
    shaders: Mutex<Lru<u128, Arc<Shader>>>,
    pipelines: Mutex<Lru<PipelineKey, Arc<Pipeline>>>,
}

pub(super) struct Shader {
    pub hash: u128,
    module: wgpu::ShaderModule,
    pub source: String,
    pub ir: naga::Module,
    pub info: naga::valid::ModuleInfo,
    pub has_loop: bool,
}

#[derive(Clone, PartialEq)]
pub(super) struct PipelineKey {
    shader: u128,
    entry_point: usize,
    constants: Vec<(String, u64)>,
}

pub(super) struct Pipeline {
    pub key: PipelineKey,
    pub pipeline: wgpu::ComputePipeline,
    pub entry_point: String,
    pub workgroup_size: [u32; 3],
    /// One for each place that the shader declares, in order.
    pub variables: Vec<Variable>,
    /// The groups that the entry point uses.
    pub layouts: Vec<(u32, wgpu::BindGroupLayout)>,
}

fn invalid(message: String) -> Failure {
    failure(FailureKind::Validation, message)
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    if names.is_empty() {
        "none".to_owned()
    } else {
        names.join(", ")
    }
}

impl Compiler {
    pub fn new(context: Arc<Context>) -> Self {
        let shaders = Mutex::new(Lru::new(COMPILED_KEPT));
        Self {
            context,
            shaders,
            pipelines: Mutex::new(Lru::new(COMPILED_KEPT)),
        }
    }

    pub fn shader(&self, source: &str) -> Result<Arc<Shader>, Failure> {
        let hash = xxhash_rust::xxh3::xxh3_128(source.as_bytes());
        self.context.healthy()?;
        lock(&self.shaders).get_or_make(hash, || self.compile(hash, source).map(Arc::new))
    }

    fn compile(&self, hash: u128, source: &str) -> Result<Shader, Failure> {
        let module = self.context.catching_errors(|| {
            self.context
                .device
                .create_shader_module(wgpu::ShaderModuleDescriptor {
                    label: Some("wgsl"),
                    source: wgpu::ShaderSource::Wgsl(source.into()),
                })
        });
        // wgpu's own error says only that there is one.
        self.context.healthy().map_err(|error| {
            match pollster::block_on(module.get_compilation_info())
                .messages
                .first()
            {
                Some(first) if error.kind == FailureKind::Validation => rejected(&first.message),
                _ => error,
            }
        })?;
        let ir = naga::front::wgsl::parse_str(source)
            .map_err(|error| rejected(&error.emit_to_string(source)))?;
        let (flags, capabilities) = (Default::default(), naga::valid::Capabilities::all());
        let info = naga::valid::Validator::new(flags, capabilities)
            .validate(&ir)
            .map_err(|error| rejected(&error.emit_to_string(source)))?;
        let has_loop = gputest_sanitizer::loops::has_loop(&ir);
        Ok(Shader {
            hash,
            module,
            source: source.to_owned(),
            ir,
            info,
            has_loop,
        })
    }

    pub fn pipeline(
        &self,
        shader: &Shader,
        entry_point: Option<&str>,
        constants: &[(String, f64)],
    ) -> Result<Arc<Pipeline>, Failure> {
        let entry_point = shader.find_entry_point(entry_point)?;
        let bits = constants
            .iter()
            .map(|(name, value)| (name.clone(), value.to_bits()));
        let key = PipelineKey {
            shader: shader.hash,
            entry_point,
            constants: bits.collect(),
        };
        lock(&self.pipelines).get_or_make(key.clone(), || self.link(shader, key, constants))
    }

    fn link(
        &self,
        shader: &Shader,
        key: PipelineKey,
        constants: &[(String, f64)],
    ) -> Result<Arc<Pipeline>, Failure> {
        let index = key.entry_point;
        let entry_point = shader.ir.entry_points[index].name.clone();
        let constants = shader.override_keys(constants)?;
        let borrowed: Vec<_> = constants
            .iter()
            .map(|(key, value)| (&**key, *value))
            .collect();
        let pipeline = self.context.catching_errors(|| {
            self.context
                .device
                .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label: Some(&entry_point),
                    layout: None,
                    module: &shader.module,
                    entry_point: Some(&entry_point),
                    compilation_options: wgpu::PipelineCompilationOptions {
                        constants: &borrowed,
                        ..Default::default()
                    },
                    cache: None,
                })
        });
        self.context.healthy()?;
        let variables = shader.variables(index);
        let groups: BTreeSet<_> = variables
            .iter()
            .filter(|v| v.used)
            .map(|v| v.place.group)
            .collect();
        let layouts = groups
            .into_iter()
            .map(|at| (at, pipeline.get_bind_group_layout(at)))
            .collect();
        let workgroup_size = shader.workgroup_size(index, constants)?;
        Ok(Arc::new(Pipeline {
            pipeline,
            entry_point,
            workgroup_size,
            variables,
            layouts,
            key,
        }))
    }
}

fn rejected(diagnostic: &str) -> Failure {
    let diagnostic = diagnostic
        .find("error")
        .map_or(diagnostic, |start| &diagnostic[start..]);
    let lower = diagnostic.to_lowercase();
    let help = match lower.contains("capabilit") || lower.contains("not supported") {
        true => {
            "\n  help: a case's device has only the features that it declares with `requires(..)`"
        }
        false => "",
    };
    invalid(format!(
        "the shader does not compile:\n{}{help}",
        diagnostic.trim_end()
    ))
}

impl Shader {
    fn find_entry_point(&self, wanted: Option<&str>) -> Result<usize, Failure> {
        let all = self.ir.entry_points.iter().enumerate();
        let compute = all.filter(|(_, entry)| entry.stage == naga::ShaderStage::Compute);
        let mut fitting = compute
            .clone()
            .filter(|(_, e)| wanted.is_none_or(|name| name == e.name));
        let problem = match (fitting.next(), fitting.next(), wanted) {
            (Some((index, _)), None, _) => return Ok(index),
            (_, _, Some(name)) => format!("the shader has no compute entry point `{name}`"),
            _ => "name one compute entry point with `.entry_point(..)`".to_owned(),
        };
        Err(invalid(format!(
            "{problem}; it has {}",
            listed(compute.map(|(_, e)| &*e.name))
        )))
    }

    pub fn override_keys(&self, named: &[(String, f64)]) -> Result<Vec<(String, f64)>, Failure> {
        named
            .iter()
            .map(|(name, value)| Ok((self.override_key(name)?, *value)))
            .collect()
    }

    /// wgpu knows a constant that has an `@id` only by that number.
    fn override_key(&self, name: &str) -> Result<String, Failure> {
        let all = || self.ir.overrides.iter().map(|(_, constant)| constant);
        let key = |of: &naga::Override| of.id.map(|id| id.to_string()).or(of.name.clone());
        let named = all().find(|of| [&of.name, &key(of)].contains(&&Some(name.to_owned())));
        named.and_then(key).ok_or_else(|| {
            let known = listed(all().filter_map(|constant| constant.name.as_deref()));
            invalid(format!(
                "the shader has no `override {name}`; it has {known}"
            ))
        })
    }

    fn workgroup_size(
        &self,
        index: usize,
        constants: Vec<(String, f64)>,
    ) -> Result<[u32; 3], Failure> {
        let entry = &self.ir.entry_points[index];
        if entry.workgroup_size_overrides.is_none() {
            return Ok(entry.workgroup_size);
        }
        let (only, constants) = (
            Some((entry.stage, &*entry.name)),
            constants.into_iter().collect(),
        );
        let (resolved, _) = naga::back::pipeline_constants::process_overrides(
            &self.ir, &self.info, only, &constants,
        )
        .map_err(|error| invalid(error.to_string()))?;
        let resolved = resolved
            .entry_points
            .iter()
            .find(|other| other.name == entry.name);
        Ok(resolved.unwrap_or(entry).workgroup_size)
    }

    fn variables(&self, entry_point: usize) -> Vec<Variable> {
        let uses = self.info.get_entry_point(entry_point);
        let declared = self
            .ir
            .global_variables
            .iter()
            .filter_map(|(handle, global)| {
                let naga::ResourceBinding { group, binding } = global.binding?;
                Some(Variable::new(
                    &self.ir,
                    global,
                    Place { group, binding },
                    uses[handle],
                ))
            });
        let mut variables: Vec<_> = declared.collect();
        // Entry points may each have a variable of their own in one place.
        variables.sort_by_key(|variable| (variable.place, !variable.used));
        variables.dedup_by_key(|variable| variable.place);
        variables
    }
}
