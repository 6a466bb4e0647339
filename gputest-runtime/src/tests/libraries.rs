//! What `--sanitize` sees of a library's own pipelines, and what it says that it cannot see.

// wgpu has neither Vulkan nor a writer of SPIR-V there.
#[cfg(not(target_vendor = "apple"))]
mod vulkan;

use gputest_metadata::config::Config;
use wgpu::{BufferUsages, ShaderSource};

use super::*;
use crate::Hazard;

/// Each of two invocations copies the element at `AT`, or stores 0 if `KEEPS` is false.
const GATHER: &str = "@group(0) @binding(0) var<storage> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;
@compute @workgroup_size(2)
fn main(@builtin(local_invocation_index) i: u32) {
    y[i] = select(0u, x[AT], KEEPS);
}";

fn gather(at: &str, keeps: &str) -> String {
    GATHER.replace("AT", at).replace("KEEPS", keeps)
}

fn sanitizing() -> Session {
    open().sanitizing(true)
}

pub(super) fn module(device: &wgpu::Device, source: ShaderSource<'_>) -> wgpu::ShaderModule {
    let label = Some("gather");
    device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source })
}

/// The commands of one workgroup of `module`.
pub(super) fn commands(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    buffers: [&wgpu::Buffer; 2],
) -> wgpu::CommandBuffer {
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let entries = [0, 1].map(|binding| wgpu::BindGroupEntry {
        binding,
        resource: buffers[binding as usize].as_entire_binding(),
    });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &entries,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    encoder.finish()
}

/// Runs `module` on two buffers of its own, and leaves the verdict to the sanitizer.
pub(super) fn dispatch(
    gpu: &Gpu,
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    module: &wgpu::ShaderModule,
) {
    let [x, y] = ["x", "y"].map(|label| {
        device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: 8,
            usage: BufferUsages::STORAGE,
            mapped_at_creation: false,
        })
    });
    queue.submit([commands(device, module, [&x, &y])]);
    gpu.check(true, "");
}

fn dispatch_wgsl(gpu: &Gpu, source: &str) {
    let module = module(gpu.device(), ShaderSource::Wgsl(source.into()));
    dispatch(gpu, gpu.device(), gpu.queue(), &module);
}

#[track_caller]
fn assert_sanitized(outcome: &Outcome) {
    assert_clean(outcome);
    assert!(
        outcome.sanitizer.as_ref().unwrap().sanitized,
        "{outcome:#?}"
    );
}

#[track_caller]
fn assert_found(outcome: &Outcome, words: &str) {
    assert_fails(outcome, FailureKind::Sanitizer, words);
}

#[test]
fn a_fault_is_found_on_a_device_that_the_library_opens_and_destroys() {
    let on_own_device = |at: &'static str| {
        move |gpu: &Gpu| {
            let (device, queue) =
                pollster::block_on(gpu.adapter().request_device(&Default::default())).unwrap();
            let module = module(&device, ShaderSource::Wgsl(gather(at, "true").into()));
            dispatch(gpu, &device, &queue, &module);
            device.destroy();
        }
    };
    let session = &mut sanitizing();
    assert_sanitized(&run(session, on_own_device("i")));
    let outcome = run(session, on_own_device("i + 1u"));
    assert_found(&outcome, "index 2, length 2");
    assert_found(&outcome, "gather:5 | y[i] = select(");
    assert_found(&outcome, "gather:5 is saved as ");
}

#[test]
fn a_fault_is_explained_when_it_is_in_the_making_of_a_cached_value() {
    let session = &mut sanitizing();
    for _ in 0..2 {
        let outcome = run(session, |gpu| {
            gpu.cached(|| dispatch_wgsl(gpu, &gather("i + 1u", "true")));
            dispatch_wgsl(gpu, &gather("i", "true"));
        });
        assert_found(&outcome, "once, by invocation 1 of workgroup 0");
    }
}

#[test]
#[expect(
    unsafe_code,
    reason = "wgpu has no safe way to turn its bounds checks off"
)]
fn a_discarded_load_is_a_note_unless_bounds_checks_are_off() {
    let session = &mut sanitizing();
    let discarding = gather("i + 1u", "i == 0u");
    let outcome = run(session, |gpu| dispatch_wgsl(gpu, &discarding));
    assert_sanitized(&outcome);
    let note = "gather:5: the value of an out-of-bounds load from `x` (storage) is discarded";
    assert!(outcome.notes[0].starts_with(note), "{outcome:#?}");
    assert!(
        run(session, |gpu| dispatch_wgsl(gpu, &gather("i", "i == 0u")))
            .notes
            .is_empty()
    );
    assert_found(
        &run(session, |gpu| {
            dispatch_wgsl(gpu, &gather("i + 1u", "i == 1u"))
        }),
        "index 2",
    );

    let outcome = run(session, |gpu| {
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: None,
            source: ShaderSource::Wgsl(discarding.as_str().into()),
        };
        // SAFETY: only the instrumented form runs, and that has its bounds checks.
        let module = unsafe {
            gpu.device()
                .create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked())
        };
        dispatch(gpu, gpu.device(), gpu.queue(), &module);
    });
    assert_found(&outcome, "its module has no bounds checks");
}

#[test]
fn each_way_to_discard_a_value_is_told_from_its_use() {
    let session = &mut sanitizing();
    // The load is out of bounds where `i` is 1, and `KEPT` is the invocation that uses its value.
    for statement in [
        "y[i] = select(x[i + 1u] + 1u, 0u, i != KEPT);",
        "y[i] = select(0u, select(0u, x[i + 1u], i < 2u), i == KEPT);",
        "y[i] = select(0u, x[x[i + 1u] % 2u], i == KEPT);",
        "y[i] = dot(select(vec2(0u), 2u * vec2(x[0], x[i + 1u]), vec2(true, i == KEPT)), vec2(1u));",
        "let v = vec2(x[0], x[i + 1u]); y[i] = v.x + select(0u, v.y, i == KEPT);",
        "y[i] = u32((i == KEPT) & (x[i + 1u] > 3u));",
        "y[i] = u32((x[i + 1u] > 3u) | (i != KEPT));",
        "let v = x[i + 1u]; if i == KEPT { y[i] = v; }",
        "let v = x[i + 1u]; if i != KEPT { return; } y[i] = v * v;",
        "y[i] = dot(select(vec2(0u), vec2(x[0], x[i + 1u]), vec2(true, i == KEPT)), vec2(1u));",
        "y[i] = select(0u, at(i + 1u), i == KEPT);",
        "y[i] = select(0u, pair(i), i == KEPT) + at(0u);",
        "let v = at(i + 1u); let w = at(0u); y[i] = select(w, v, i == KEPT);",
        "y[i] = select(0u, at(9u), false) + guarded(i + 1u, i == KEPT);",
        "_ = at(9u); if i == KEPT { y[i] = at(i + 1u); }",
    ] {
        let helpers = "
            fn at(index: u32) -> u32 { return x[index]; }
            fn pair(index: u32) -> u32 { if index == 0u { return x[0]; } return at(index + 1u) + at(index); }
            fn guarded(index: u32, keeps: bool) -> u32 { return select(0u, at(index), keeps); }";
        let source = GATHER.replace("y[i] = select(0u, x[AT], KEEPS);", statement) + helpers;
        assert_sanitized(&run(session, |gpu| {
            dispatch_wgsl(gpu, &source.replace("KEPT", "0u"))
        }));
        let used = run(session, |gpu| {
            dispatch_wgsl(gpu, &source.replace("KEPT", "1u"))
        });
        assert_found(&used, "once, by invocation 1");
    }
    // Neither a second bad value nor a guard on another component excuses a use.
    for statement in [
        "y[i] = u32((x[8] > 3u) & (x[9] > 3u));",
        "y[i] = select(vec2(0u), vec2(x[0], x[9]).yx, vec2(true, false)).x;",
        "y[i] = u32(select(vec2(0.0), mat2x2(1.0, 1.0, 1.0, 1.0) * vec2(0.0, f32(x[9])), vec2(true, false)).x);",
    ] {
        let source = GATHER.replace("y[i] = select(0u, x[AT], KEEPS);", statement);
        assert_found(&run(session, |gpu| dispatch_wgsl(gpu, &source)), "index 9");
    }
    let dead = GATHER.replace(
        "y[i] = select(0u, x[AT], KEEPS);",
        "_ = x[9]; _ = y[0]; y[i] = 1u;",
    );
    let outcome = run(session, |gpu| dispatch_wgsl(gpu, &dead));
    assert_sanitized(&outcome);
    assert!(outcome.notes.is_empty());
}

/// It loads out of bounds from `x` on line 5, and from `y` on line 6.
fn two_faults() -> String {
    gather("9", "true").replace("\n}", "\n    y[i] += y[9];\n}")
}

#[test]
fn an_allowance_covers_one_line_or_variable_and_one_kind() {
    let session = &mut sanitizing();
    let mut allowing = |allow: &dyn Fn(&Gpu)| {
        run(session, |gpu| {
            allow(gpu);
            dispatch_wgsl(gpu, &two_faults());
        })
    };
    let load = Hazard::OutOfBoundsLoad;
    let only_y = allowing(&|gpu| gpu.allow_line(load, "gather:5", "it is planted"));
    assert_found(&only_y, "load from `y`");
    assert!(!only_y.failure.unwrap().to_string().contains("from `x`"));
    assert_found(
        &allowing(&|gpu| gpu.allow_variable(load, "y", "it is planted")),
        "load from `x`",
    );
    assert_found(
        &allowing(&|gpu| gpu.allow_line(load, "other:5", "it is planted")),
        "load from `x`",
    );
    let other_kind =
        allowing(&|gpu| gpu.allow_variable(Hazard::OutOfBoundsStore, "x", "it is planted"));
    assert_found(&other_kind, "load from `x`");

    let both = allowing(&|gpu| {
        gpu.allow_line(load, "gather:5", "it is planted");
        gpu.allow_variable(load, "y", "so is this");
    });
    assert_sanitized(&both);
    let notes = [
        "OutOfBoundsLoad is allowed at gather:5: it is planted",
        "OutOfBoundsLoad is allowed for `y`: so is this",
    ];
    assert_eq!(both.notes, notes);
    assert_eq!(both.sanitizer.unwrap().allowed, ["OutOfBoundsLoad"]);

    assert_fails(
        &allowing(&|gpu| gpu.allow_line(load, "gather", "why")),
        FailureKind::Test,
        "is not a place",
    );
    assert_fails(
        &allowing(&|gpu| gpu.allow_variable(load, "x", " ")),
        FailureKind::Test,
        "is blank",
    );
}

#[test]
fn the_configuration_can_allow_a_fault_and_distrust_zeroing() {
    let with = |text: &str| {
        let config = Config::parse(text, "gputest.toml".into()).unwrap();
        sanitizing().with_sanitize_rules(config.sanitize)
    };
    let entry = "[[sanitize.allow]]\nhazard = 'OutOfBoundsLoad'\nreason = 'it is planted'\nshader = 'gather'";
    assert_sanitized(&run(&mut with(entry), |gpu| {
        dispatch_wgsl(gpu, &two_faults())
    }));
    let one_line = format!("{entry}\nline = 6");
    assert_found(
        &run(&mut with(&one_line), |gpu| {
            dispatch_wgsl(gpu, &two_faults())
        }),
        "load from `x`",
    );

    let relies_on_zeros = gather("i", "w == 0u") + "var<workgroup> w: u32;";
    let body = |gpu: &Gpu| dispatch_wgsl(gpu, &relies_on_zeros);
    assert_sanitized(&run(&mut with(""), body));
    assert_found(
        &run(&mut with("sanitize.distrust_zeroing = true"), body),
        "written in `w`",
    );
}

#[test]
fn copies_and_the_host_write_exactly_their_bytes_of_an_output() {
    let session = &mut sanitizing();
    for (writer, at) in ["copy", "clear", "host", "staged"]
        .into_iter()
        .zip([15, 16, 33, 9000])
    {
        // The three words from `at` on are written, and the kernel reads the two from `first` on.
        let mut reading = |first: u64| {
            run(session, |gpu| {
                let scratch = gpu.scratch::<u32>(9100);
                let source = gpu.input(&[1u32; 3]);
                let mut encoder = gpu.device().create_command_encoder(&Default::default());
                match writer {
                    "copy" => encoder.copy_buffer_to_buffer(
                        source.buffer(),
                        0,
                        scratch.buffer(),
                        4 * at,
                        None,
                    ),
                    "clear" => encoder.clear_buffer(scratch.buffer(), 4 * at, Some(12)),
                    "host" => gpu.queue().write_buffer(scratch.buffer(), 4 * at, &[0; 12]),
                    _ => drop(gpu.queue().write_buffer_with(
                        scratch.buffer(),
                        4 * at,
                        12.try_into().unwrap(),
                    )),
                }
                let wgsl = gather(&format!("{first}u + i"), "true");
                let module = module(gpu.device(), ShaderSource::Wgsl(wgsl.into()));
                let y = gpu.scratch::<u32>(2);
                let reader = commands(gpu.device(), &module, [scratch.buffer(), y.buffer()]);
                gpu.queue().submit([encoder.finish(), reader]);
                gpu.check(true, "");
            })
        };
        assert_sanitized(&reading(at));
        assert_sanitized(&reading(at + 1));
        assert_found(
            &reading(at - 1),
            &format!("written in `x` (storage): index {},", at - 1),
        );
        assert_found(
            &reading(at + 2),
            &format!("written in `x` (storage): index {},", at + 3),
        );
    }
}

#[test]
fn a_copy_of_what_is_unwritten_is_unwritten() {
    let session = &mut sanitizing();
    // Words 15 to 49 of the source are written, which the copy moves to 18 to 52.
    let mut reading = |first: u32| {
        run(session, |gpu| {
            let [source, copy, y] = [100, 100, 2].map(|len| gpu.scratch::<u32>(len));
            gpu.queue()
                .write_buffer(source.buffer(), 4 * 15, &[0; 4 * 35]);
            let mut encoder = gpu.device().create_command_encoder(&Default::default());
            encoder.clear_buffer(copy.buffer(), 0, None);
            encoder.copy_buffer_to_buffer(source.buffer(), 4 * 2, copy.buffer(), 4 * 5, 4 * 90);
            gpu.queue().submit([encoder.finish()]);
            let kernel = gpu.kernel(&gather(&format!("{first}u + i"), "true"));
            kernel.bind(&copy).bind(&y).dispatch([1; 3]);
            gpu.check(true, "");
        })
    };
    for written in [3, 18, 31, 51, 95] {
        assert_sanitized(&reading(written));
    }
    for (first, unwritten) in [(4, 5), (17, 17), (52, 53), (94, 94)] {
        assert_found(&reading(first), &format!("index {unwritten},"));
    }
}

#[test]
fn a_loop_that_the_driver_cuts_in_a_library_is_named() {
    let session = &mut open_first(|device| device.name.contains("llvmpipe")).sanitizing(true);
    let counting = GATHER.replace(
        "y[i] = select(0u, x[AT], KEEPS);",
        "var n = 0u; while n < x[i] { n += x[2]; } y[i] = n;",
    );
    let outcome = run(session, |gpu| {
        let x = gpu.input(&[70_000u32, 70_001, 1]);
        let y = gpu.output::<u32>(2);
        let module = module(gpu.device(), ShaderSource::Wgsl(counting.as_str().into()));
        gpu.queue()
            .submit([commands(gpu.device(), &module, [x.buffer(), y.buffer()])]);
        y.assert_eq([70_000, 70_001]);
    });
    assert_fails(&outcome, FailureKind::LoopCut, "cut a loop of `main` short");
}

#[test]
fn a_shader_that_does_not_compile_is_placed_and_explained() {
    let session = &mut open();
    let with_directive = format!("enable subgroups;\n{}", gather("i", "true"));
    let outcome = run(session, |gpu| dispatch_wgsl(gpu, &with_directive));
    assert_fails(&outcome, FailureKind::Validation, "gather:1:8");
    assert_fails(
        &outcome,
        FailureKind::Validation,
        "leave `enable subgroups;` out",
    );

    let marked = format!(
        "// #line 30 \"lib/gather.wgsl\"\n{}",
        gather("oops", "true")
    );
    let outcome = run(session, |gpu| drop(gpu.kernel(&marked)));
    assert_fails(
        &outcome,
        FailureKind::Validation,
        "wgsl:6 is lib/gather.wgsl:34",
    );
}

#[test]
fn an_error_in_a_scope_of_the_case_s_device_must_be_read() {
    let in_scope = |close: fn(wgpu::ErrorScopeGuard)| {
        run(&mut sanitizing(), |gpu| {
            let scope = gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
            module(gpu.device(), ShaderSource::Wgsl("not a shader".into()));
            close(scope);
            copy(gpu);
        })
    };
    assert_clean(&in_scope(|scope| {
        assert!(pollster::block_on(scope.pop()).is_some());
    }));
    assert_warns(&in_scope(drop), "escaped", "nobody read it");
}
