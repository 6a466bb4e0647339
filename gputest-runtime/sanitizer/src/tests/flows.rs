//! What becomes of a loaded value.

use super::{parse, shader};
use crate::flow::{Flows, ValueUse};
use crate::ir::ExpressionKind;

const DECLARED: &str = "
@group(1) @binding(0) var image: texture_2d<u32>;
@group(1) @binding(1) var counters: texture_storage_2d<r32uint, atomic>;
var<workgroup> n: atomic<u32>;
var<workgroup> w: array<u32, 4>;
fn take(v: u32) {}";

/// What becomes of `v`, which is loaded before `uses`.
fn use_of(uses: &str) -> ValueUse {
    let (module, info) = parse(&shader(DECLARED, &format!("let v = x[i]; {uses}")));
    let function = &module.entry_points[0].function;
    let mut expressions = function.expressions.iter();
    let (loaded, _) = expressions
        .find(|(_, expression)| {
            matches!(ExpressionKind::of(expression), ExpressionKind::Load { .. })
        })
        .unwrap();
    Flows::new(&module, &info).entry_point.use_of(loaded)
}

#[test]
fn a_value_that_goes_nowhere_is_unused() {
    for uses in [
        "",
        "_ = v;",
        "let twice = 2u * max(v, 1u);",
        "_ = select(v, 0u, v > 1u);",
    ] {
        assert_eq!(use_of(uses), ValueUse::Unused, "{uses}");
    }
}

#[test]
fn a_select_or_a_branch_may_discard_it() {
    for uses in [
        "y[i] = select(0u, v, i < 5u);",
        "y[i] = select(v + 1u, 0u, i < 5u) + 1u;",
        "y[i] = select(0u, w[v], i < 5u);",
        "if i < 5u { y[i] = v; }",
        "if i >= 5u { return; } take(v);",
        "for (var k = 0u; k < i; k++) { y[k] = v * k; }",
    ] {
        assert_eq!(use_of(uses), ValueUse::MayBeDiscarded, "{uses}");
    }
}

#[test]
fn any_other_use_is_sure() {
    for uses in [
        "y[i] = v;",
        "y[v] = 0u;",
        "y[i] = select(0u, 1u, v > 1u);",
        "y[i] = select(0u, v, i < 5u) + v;",
        "var copy = v;",
        "take(v);",
        "if v > 0u {}",
        "if i < 5u { y[i] = 0u; } y[0] = v;",
        // `ir` lists none of these, so they show that naga counts them.
        "let ends = v > 0u; loop { continuing { break if ends; } }",
        "_ = textureLoad(image, vec2(v), 0);",
        "_ = textureLoad(image, vec2(0), v);",
        "textureAtomicAdd(counters, vec2(0u), v);",
        "_ = atomicCompareExchangeWeak(&n, v, 0u);",
        "_ = subgroupAdd(v);",
        "_ = subgroupShuffle(i, v);",
        "_ = subgroupBallot(v > 0u);",
        "_ = workgroupUniformLoad(&w[v]);",
    ] {
        assert_eq!(use_of(uses), ValueUse::Used, "{uses}");
    }
}
