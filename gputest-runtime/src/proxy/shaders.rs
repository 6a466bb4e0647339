//! What a proxy keeps of a library's shaders and pipelines, so that the passes can rewrite them.

use std::sync::{Arc, OnceLock};

use gputest_sanitizer::printing;
use wgpu::{BindGroupLayoutEntry, BindingType, naga};

use crate::origin::edits;
use crate::reflect::{EntryPoint, EntryPointKey, PipelineSettings, Place, Shader};

/// Something that the passes cannot follow, in words that go on from "a dispatch has".
pub(super) type Opaque = &'static str;

/// The entries of a bind group layout. `None` if wgpu has derived it.
pub(super) type GroupLayout = Option<Arc<[BindGroupLayoutEntry]>>;

const UNREADABLE: Opaque = "a shader that naga cannot read back";

/// The code of a shader module.
pub(super) struct ModuleRecord {
    label: Option<String>,
    code: Code,
    has_bounds_checks: bool,
    /// Whether it has a `debugPrintf` or a `debugAssert`.
    prints: bool,
    /// Most of a library's shaders are never dispatched by one test, so each is read at need.
    shader: OnceLock<Result<Arc<Shader>, Opaque>>,
}

enum Code {
    Wgsl(String),
    Naga(Box<naga::Module>),
    SpirV(Vec<u32>),
    Opaque(Opaque),
}

/// A pipeline layout that a library has made itself.
pub(super) struct DeclaredLayout {
    pub groups: Vec<GroupLayout>,
    pub immediate_size: u32,
}

/// All that a compute pipeline was made from.
pub(super) struct PipelineRecord {
    pub real: wgpu::ComputePipeline,
    pub layout: Option<Arc<DeclaredLayout>>,
    module: Arc<ModuleRecord>,
    name: Option<String>,
    constants: Vec<(String, f64)>,
    is_zeroed: bool,
    entry_point: OnceLock<Result<Arc<EntryPoint>, Opaque>>,
}

impl ModuleRecord {
    /// It also changes `descriptor` to what the device is to compile.
    pub fn new(
        descriptor: &mut wgpu::ShaderModuleDescriptor<'_>,
        checks: wgpu::ShaderRuntimeChecks,
    ) -> Self {
        if !matches!(descriptor.source, wgpu::ShaderSource::Wgsl(_)) {
            edits::note_unknown_text();
        }
        let mut prints = false;
        let code = match &mut descriptor.source {
            wgpu::ShaderSource::Wgsl(text) => {
                let current = edits::current(text).into_owned();
                // wgpu reports a call that makes no sense.
                let lowered = printing::lower(&current).ok().flatten();
                prints = lowered.as_ref().is_some_and(|it| !it.calls.is_empty());
                *text = lowered.map_or_else(|| current.clone(), |it| it.text).into();
                Code::Wgsl(current)
            }
            wgpu::ShaderSource::Naga(module) => Code::Naga(Box::new(naga::Module::clone(module))),
            wgpu::ShaderSource::SpirV(words) => Code::SpirV(words.to_vec()),
            _ => Code::Opaque("a shader in GLSL"),
        };
        Self {
            label: descriptor.label.map(str::to_owned),
            code,
            has_bounds_checks: checks.bounds_checks,
            prints,
            shader: OnceLock::new(),
        }
    }

    pub fn passthrough() -> Self {
        edits::note_unknown_text();
        Self {
            label: None,
            code: Code::Opaque("a passthrough shader"),
            has_bounds_checks: false,
            prints: false,
            shader: OnceLock::new(),
        }
    }

    fn shader(&self) -> Result<Arc<Shader>, Opaque> {
        let read = || {
            let label = self.label.as_deref();
            let shader = match &self.code {
                Code::Wgsl(text) => Shader::parse(text, label).ok(),
                Code::Naga(module) => Shader::of_ir(naga::Module::clone(module), label),
                Code::SpirV(words) => Shader::of_spirv(words, label),
                Code::Opaque(what) => return Err(*what),
            };
            shader.map(Arc::new).ok_or(UNREADABLE)
        };
        self.shader.get_or_init(read).clone()
    }
}

impl DeclaredLayout {
    /// The entries of the group at `index`, or none if wgpu has derived them.
    pub fn entries(&self, index: u32) -> &[BindGroupLayoutEntry] {
        match self.groups.get(index as usize) {
            Some(Some(entries)) => entries,
            Some(None) | None => &[],
        }
    }

    /// The entries of all its groups, as far as they are known.
    pub fn all_entries(&self) -> impl Iterator<Item = BindGroupLayoutEntry> {
        self.groups
            .iter()
            .flatten()
            .flat_map(|entries| entries.iter().copied())
    }

    /// The type of each binding, for a layout whose groups have their offsets built in.
    fn binding_types(&self) -> Vec<(Place, BindingType)> {
        let mut types = Vec::new();
        for group in 0..self.groups.len() as u32 {
            for &BindGroupLayoutEntry {
                binding, mut ty, ..
            } in self.entries(group)
            {
                if let BindingType::Buffer {
                    has_dynamic_offset, ..
                } = &mut ty
                {
                    *has_dynamic_offset = false;
                }
                types.push((Place { group, binding }, ty));
            }
        }
        types
    }
}

impl PipelineRecord {
    pub fn new(
        real: wgpu::ComputePipeline,
        descriptor: &wgpu::ComputePipelineDescriptor<'_>,
        module: Arc<ModuleRecord>,
        layout: Option<Arc<DeclaredLayout>>,
    ) -> Self {
        let options = &descriptor.compilation_options;
        let constants = options.constants.iter();
        Self {
            real,
            layout,
            module,
            name: descriptor.entry_point.map(str::to_owned),
            constants: constants
                .map(|&(key, value)| (key.to_owned(), value))
                .collect(),
            is_zeroed: options.zero_initialize_workgroup_memory,
            entry_point: OnceLock::new(),
        }
    }

    pub fn entry_point(&self) -> Result<Arc<EntryPoint>, Opaque> {
        self.entry_point.get_or_init(|| self.reflect()).clone()
    }

    pub fn prints(&self) -> bool {
        self.module.prints
    }

    /// Whether `other` has the very same layout. Each derived one is a pipeline's own.
    pub fn shares_layout_with(&self, other: &Self) -> bool {
        match self.layout.as_ref().zip(other.layout.as_ref()) {
            Some((one, other)) => Arc::ptr_eq(one, other),
            None => self.real == other.real,
        }
    }

    fn reflect(&self) -> Result<Arc<EntryPoint>, Opaque> {
        let shader = self.module.shader()?;
        // Not every major of wgpu refuses a value for a constant that the shader lacks.
        let mut constants = self.constants.clone();
        constants.retain(|(key, _)| shader.override_key(key).is_ok());
        let mut key = EntryPointKey::new(&shader, self.name.as_deref(), &constants)
            .map_err(|_| UNREADABLE)?;
        if let Some(layout) = &self.layout {
            key = key.with_layout(layout.binding_types());
        }
        let mut entry_point = EntryPoint::new(shader, key).map_err(|_| UNREADABLE)?;
        entry_point.settings = PipelineSettings {
            skips_zeroing: !self.is_zeroed,
            skips_bounds_checks: !self.module.has_bounds_checks,
        };
        Ok(Arc::new(entry_point))
    }
}
