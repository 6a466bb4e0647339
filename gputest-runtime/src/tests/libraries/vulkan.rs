//! Libraries that use SPIR-V, or Vulkan's own device.

use std::borrow::Cow;

use wgpu::naga;

use super::*;
use crate::compat;
use crate::reflect::Shader;

fn spirv(wgsl: &str) -> Vec<u32> {
    let shader = Shader::parse(wgsl, None).unwrap();
    naga::back::spv::write_vec(&shader.ir, &shader.info, &Default::default(), None).unwrap()
}

#[track_caller]
fn assert_gap(outcome: &Outcome, words: &str) {
    assert_clean(outcome);
    let mut gaps = outcome.sanitizer.as_ref().unwrap().gaps();
    assert!(gaps.any(|gap| gap.contains(words)), "{outcome:#?}");
}

#[test]
fn shaders_without_text_are_sanitized_and_named_by_their_function() {
    let session = &mut sanitizing();
    for at in ["i", "i + 1u"] {
        let ir = naga::front::wgsl::parse_str(&gather(at, "true")).unwrap();
        let words = spirv(&gather(at, "true"));
        for source in [
            ShaderSource::Naga(Cow::Owned(ir)),
            ShaderSource::SpirV(words.into()),
        ] {
            let outcome = run(session, |gpu| {
                dispatch(
                    gpu,
                    gpu.device(),
                    gpu.queue(),
                    &module(gpu.device(), source.clone()),
                );
            });
            if at == "i" {
                assert_sanitized(&outcome);
            } else {
                assert_found(
                    &outcome,
                    "index 2, length 2\n    in gather, function `main`",
                );
            }
        }
    }
}

#[test]
#[expect(
    unsafe_code,
    reason = "`as_hal` is unsafe, though its result is only looked at"
)]
fn a_case_that_needs_the_real_device_passes_and_is_not_sanitized() {
    let outcome = run(&mut sanitizing(), |gpu| {
        // SAFETY: nothing is done with the raw device.
        let raw = unsafe { gpu.device().as_hal::<wgpu::hal::api::Vulkan>() };
        assert!(raw.is_some());
        dispatch_wgsl(gpu, &gather("i", "true"));
    });
    assert_gap(&outcome, "as_hal");

    // A test that fails on any device, or only now and then, still fails.
    let runs = std::cell::Cell::new(0);
    for failing_runs in [1, 2, 100] {
        runs.set(0);
        let outcome = run(&mut sanitizing(), |gpu| {
            dispatch_wgsl(gpu, &gather("i", "true"));
            assert!(
                runs.replace(runs.get() + 1) >= failing_runs,
                "it is too early"
            );
        });
        assert_fails(&outcome, FailureKind::Test, "too early");
    }
}

#[test]
#[expect(unsafe_code, reason = "wgpu cannot validate a passthrough shader")]
fn a_passthrough_shader_runs_and_is_named_as_not_sanitized() {
    let requirements = Requirements::new().requires(wgpu::Features::PASSTHROUGH_SHADERS);
    let outcome = run_as(&mut sanitizing(), &PLAIN, &requirements, &|gpu| {
        let device = gpu.device();
        let descriptor =
            compat::passthrough_spirv(&spirv("@compute @workgroup_size(1) fn main() {}"));
        // SAFETY: naga has written it, and it does nothing.
        let module = unsafe { device.create_shader_module_passthrough(descriptor) };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&device.create_pipeline_layout(&Default::default())),
            module: &module,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache: None,
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        gpu.queue().submit([encoder.finish()]);
        dispatch_wgsl(gpu, &gather("i", "true"));
    });
    assert_gap(&outcome, "a passthrough shader");
    assert_eq!(outcome.sanitizer.unwrap().dispatches, 1);
}
