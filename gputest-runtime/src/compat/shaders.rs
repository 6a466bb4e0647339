//! What shaders can do in some majors and not in others.

use wgpu::Features;

/// What a shader must start with to use `f64`. Before wgpu 31 there is no such directive.
pub(crate) const ENABLE_F64: &str = cfg_select! {
    wgpu_since = "31" => "enable wgpu_f64; ",
    _ => "",
};

/// Whether `bitcast` can change the number of components, as from `vec2<f16>` to `u32`.
pub const BITCAST_CHANGES_SHAPE: bool = cfg!(wgpu_since = "31");

/// Whether wgpu holds a workgroup size to the device's limits when `override` constants decide it.
pub(crate) const CHECKS_OVERRIDDEN_WORKGROUP_SIZE: bool = cfg!(wgpu_since = "31");

/// wgpu's own printing, which shows nothing without Vulkan's validation layer. A device that had it
/// would accept a library's `debugPrintf`, and we would never learn that there is one.
pub(crate) const NATIVE_PRINTING: Features = cfg_select! {
    wgpu_since = "31" => Features::DEBUG_PRINTF,
    _ => Features::empty(),
};

/// Those of the `wanted` features that an adapter may offer, though no shader could use them.
pub(crate) fn unusable_features(wanted: Features) -> Features {
    // naga 29 has no 16-bit integers, so only a shader that bypasses it can have any.
    if cfg!(wgpu_since = "30") || wanted.contains(Features::PASSTHROUGH_SHADERS) {
        return Features::empty();
    }
    wanted & Features::SHADER_I16
}

/// Why a case that requires these features is skipped on every device, if it is.
pub(crate) fn reason_to_skip(required: Features) -> Option<String> {
    if unusable_features(required).is_empty() {
        return None;
    }
    Some("needs SHADER_I16, which WGSL has only from wgpu 30 on".to_owned())
}

/// A pattern for all of naga's types that belong to ray tracing.
#[cfg(wgpu_since = "31")]
macro_rules! ray_tracing_types {
    () => {
        TypeInner::AccelerationStructure { .. } | TypeInner::RayQuery { .. } | TypeInner::HitObject
    };
}

#[cfg(not(wgpu_since = "31"))]
macro_rules! ray_tracing_types {
    () => {
        TypeInner::AccelerationStructure { .. } | TypeInner::RayQuery { .. }
    };
}

pub(crate) use ray_tracing_types;

/// What naga's validator has against a module.
pub(crate) type Invalid = wgpu::naga::WithSpan<wgpu::naga::valid::ValidationError>;

/// The result of validating a module. naga 29 does not box its error.
pub(crate) fn boxed<T>(result: Result<T, impl Into<Box<Invalid>>>) -> Result<T, Box<Invalid>> {
    result.map_err(Into::into)
}

/// Describes SPIR-V whose entry point `main` has one invocation in a workgroup.
#[cfg(all(test, not(target_vendor = "apple")))]
pub(crate) fn passthrough_spirv(words: &[u32]) -> wgpu::ShaderModuleDescriptorPassthrough<'static> {
    wgpu::ShaderModuleDescriptorPassthrough {
        spirv: Some(words.to_vec().into()),
        #[cfg(wgpu_since = "30")]
        entry_points: vec![wgpu::PassthroughShaderEntryPoint {
            name: "main".into(),
            workgroup_size: (1, 1, 1),
        }]
        .into(),
        ..Default::default()
    }
}
