//! The names in the WGSL that users append to their shaders. Each public one is a promise, and each
//! other one must have a prefix that the documentation reserves.

use std::collections::BTreeSet;

use gputest_kernels::group::{FOLD_WGSL, JOINT_FOLD_WGSL, JOINT_VOTE_WGSL, WGSL};
use gputest_kernels::math::{STRICT_F16_WGSL, STRICT_WGSL};

const STRICT_FUNCTIONS: &str = "
    acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi ceil cos cosh cospi exp
    exp10 exp2 fabs fdim floor fma fmax fmin fmod fract frexp ldexp log log2 modf nextafter
    normalize normalize2 normalize4 pow pown powr rint rootn round sin sinh sinpi sqrt tan tanh
    tanpi trunc";

/// Asserts that `wgsl` declares all of `public`, and otherwise only `internal` prefixes.
#[track_caller]
fn assert_declares(wgsl: &str, public: &str, internal: &[&str]) {
    let mut declared = BTreeSet::new();
    for line in wgsl.lines() {
        // These start a body's line, a comment, or the end of a declaration.
        if line.starts_with([' ', '/', '}', ')']) {
            continue;
        }
        // The name follows a keyword, such as `fn` or `const`.
        let Some(name) = line.split([' ', '(', ':']).nth(1) else {
            continue;
        };
        if !internal.iter().any(|prefix| name.starts_with(prefix)) {
            declared.insert(name);
        }
    }
    let promised: BTreeSet<&str> = public.split_whitespace().collect();
    assert_eq!(declared, promised);
}

#[test]
fn the_group_library() {
    let groups = "
        Group ballot_group fixed_size_group opportunistic_group tangle_group
        group_all group_any group_is_leader group_none
        group_lane group_lane_shift_left group_lane_shift_right group_lane_xor
        lanes_any lanes_below lanes_count lanes_has lanes_highest lanes_lowest lanes_nth lanes_only
        lanes_rank";
    assert_declares(WGSL, groups, &["_group_"]);
    assert_declares(
        FOLD_WGSL,
        "fold_exclusive_scan fold_inclusive_scan fold_reduce",
        &["_fold_"],
    );
    assert_declares(
        JOINT_FOLD_WGSL,
        "fold_joint_reduce fold_joint_scan",
        &["_fold_"],
    );
    assert_declares(
        JOINT_VOTE_WGSL,
        "joint_all joint_any joint_none",
        &["_joint_"],
    );
}

/// The names of the strict functions with this suffix, each followed by a space.
fn strict_names(suffix: &str) -> String {
    let mut names = String::new();
    for function in STRICT_FUNCTIONS.split_whitespace() {
        names += &format!("strict_{function}{suffix} ");
    }
    names
}

#[test]
fn the_strict_functions() {
    let single = strict_names("") + "StrictFrexp StrictModf ";
    let both = single.clone() + &strict_names("_f16") + "StrictFrexpF16 StrictModfF16";
    let internal = ["_soft_", "_Soft", "_SOFT_"];
    assert_declares(STRICT_WGSL, &single, &internal);
    assert_declares(STRICT_F16_WGSL, &both, &internal);
}
