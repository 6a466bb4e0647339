//! A compute pipeline with the layouts of its bindings.

use std::borrow::Cow;
use std::collections::BTreeSet;

use gputest_metadata::outcome::Failure;
use wgpu::naga;

use super::context::Context;
use super::immediates;
use crate::reflect::{EntryPoint, Interface, Place};

/// A pipeline of a test's shader, or of an instrumented form of it.
pub(crate) struct Pipeline {
    pub raw: wgpu::ComputePipeline,
    /// The places that its shader uses. An automatic layout refuses all others.
    pub places: Vec<Place>,
    /// The layout of each group that has one of those.
    pub layouts: Vec<(u32, wgpu::BindGroupLayout)>,
    /// The bytes of immediates that it takes.
    pub immediate_size: usize,
}

impl Pipeline {
    /// Links an entry point, or without a name the only one, which uses `places`. Without an
    /// `interface`, wgpu derives the layout.
    pub fn new(
        context: &Context,
        module: &wgpu::ShaderModule,
        entry_point: Option<&str>,
        constants: &[(String, f64)],
        places: Vec<Place>,
        interface: Option<Interface>,
    ) -> Result<Self, Failure> {
        let mut layout = None;
        if let Some(interface) = &interface {
            layout = Some(context.checked(|| immediates::pipeline_layout(context, interface))?);
        }
        let constants: Vec<_> = constants
            .iter()
            .map(|(key, value)| (key.as_str(), *value))
            .collect();
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: entry_point,
            layout: layout.as_ref(),
            module,
            entry_point,
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &constants,
                ..Default::default()
            },
            cache: None,
        };
        let raw = context.checked(|| context.device.create_compute_pipeline(&descriptor))?;
        let groups: BTreeSet<_> = places.iter().map(|place| place.group).collect();
        let layouts = groups
            .into_iter()
            .map(|group| (group, raw.get_bind_group_layout(group)))
            .collect();
        Ok(Self {
            raw,
            places,
            layouts,
            immediate_size: interface.map_or(0, |interface| interface.immediate_size as usize),
        })
    }

    /// As [`Self::new`], for a rewritten form of `original`, which may have lost its constants.
    pub fn of_ir(
        context: &Context,
        ir: naga::Module,
        original: &EntryPoint,
        constants: &[(String, f64)],
        places: Vec<Place>,
    ) -> Result<Self, Failure> {
        let entry_point = Some(original.name.as_str());
        let interface = Interface::unless_derivable(&ir, entry_point, &original.declared_layout());
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some("instrumented by gputest"),
            source: wgpu::ShaderSource::Naga(Cow::Owned(ir)),
        };
        let module = context.checked(|| context.device.create_shader_module(descriptor))?;
        Self::new(context, &module, entry_point, constants, places, interface)
    }
}
