//! A shader that touches memory unseen must be refused, and never count as sanitized.

use naga::AddressSpace;

use super::{all_checks, program, shader, try_instrument};
use crate::ir::Space;
use crate::{Pass, Unsupported};

const RESOURCES: &str = "
enable wgpu_ray_query;
@group(1) @binding(0) var image: texture_storage_2d<r32uint, read_write>;
@group(1) @binding(1) var counters: texture_storage_2d<r32uint, atomic>;
@group(1) @binding(2) var colours: texture_2d<f32>;
@group(1) @binding(3) var nearest: sampler;
@group(1) @binding(4) var scene: acceleration_structure;";

/// A statement that has no instrumentation, and the construct that it is refused for.
const UNCHECKED: (&str, &str) = (
    "var query: ray_query;
     rayQueryInitialize(&query, scene, RayDesc(0u, 255u, 0.1, 9.0, vec3(0.0), vec3(1.0)));",
    "a ray query",
);

/// Why the shader is refused, if it is.
fn refusal(helpers: &str, body: &str) -> Option<Unsupported> {
    let source = shader(&format!("{RESOURCES}{helpers}"), body);
    try_instrument(&source, &[], &all_checks(Pass::Detect)).err()
}

#[test]
fn every_access_to_a_texel_is_checked() {
    for (body, sites) in [
        ("textureStore(image, vec2(0u), vec4(i));", 3),
        ("textureAtomicAdd(counters, vec2(0u), i);", 2),
        ("if textureLoad(image, vec2(i)).x > 0u {}", 2),
        ("if textureLoad(colours, vec2(0), i).x > 0.0 {}", 3),
        (
            "if textureSampleLevel(colours, nearest, vec2(0.0), 0.0).x > 0.0 {}",
            0,
        ),
    ] {
        assert_eq!(
            program(RESOURCES, body).description.sites.len(),
            sites,
            "{body}"
        );
    }
}

#[test]
fn a_writable_texture_that_is_handed_to_a_function_is_owned_up_to() {
    let helper = "fn look(to: texture_storage_2d<r32uint, read_write>) { y[0] = textureLoad(to, vec2(0u)).x; }";
    assert!(program(&format!("{RESOURCES}{helper}"), "look(image);").misses_texture_races);
    assert!(!program(RESOURCES, "textureStore(image, vec2(0u), vec4(i));").misses_texture_races);
}

#[test]
fn an_access_that_has_no_instrumentation_is_refused_in_every_kind_of_block() {
    let (store, construct) = UNCHECKED;
    let helper = format!("fn draw(i: u32) {{ {store} }}");
    for body in [
        format!("{{ {store} }}"),
        format!("if i == 0u {{ {store} }}"),
        format!("if i == 0u {{}} else {{ {store} }}"),
        format!("switch i {{ case 1u: {{}} default: {{ {store} }} }}"),
        format!("while x[i] == 0u {{ {store} }}"),
        format!("loop {{ continuing {{ {store} break if x[i] == 0u; }} }}"),
        "draw(i);".to_owned(),
    ] {
        let expected = Some(Unsupported::Construct(construct));
        assert_eq!(refusal(&helper, &body), expected, "{body}");
    }
}

#[test]
fn a_function_that_is_never_called_is_no_obstacle() {
    let never_called = format!("fn unused() {{ {} }}", UNCHECKED.0);
    assert_eq!(refusal(&never_called, "y[i] = x[i];"), None);
}

#[test]
fn the_memory_of_other_stages_is_refused() {
    assert_eq!(Space::of(AddressSpace::WorkGroup), Ok(Space::Workgroup));
    for space in [
        AddressSpace::TaskPayload,
        AddressSpace::RayPayload,
        AddressSpace::IncomingRayPayload,
    ] {
        assert!(Space::of(space).is_err(), "{space:?}");
    }
}
