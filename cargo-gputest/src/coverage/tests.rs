//! Placing the lines of shaders that were put together in the usual ways.

use super::*;

const SCALE: &str = "@group(0) @binding(0) var<storage, read_write> y: array<{{TYPE}}>;
@compute @workgroup_size({{WIDTH}})
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
#ifdef YARN
    y[i] = ramp(y[i]) * 3.0;
#else
    // A plain scale.
    y[i] = y[i] * FACTOR;
#endif
    for (var k = 0u; k < N; k++) {
        y[i] += f32(k);
    }
}";

const RAMP: &str = "fn ramp(x: f32) -> f32 {\r\n    return clamp(x, 0.0, 1.0);\r\n}\r\n";

fn align(text: &str) -> Vec<(usize, (usize, usize))> {
    align_with(text, true)
}

fn align_with(text: &str, is_included: bool) -> Vec<(usize, (usize, usize))> {
    let sources = [SCALE, RAMP].map(|text| ShaderFile {
        path: PathBuf::new(),
        text: text.to_owned(),
        is_under_test: true,
    });
    Aligner::new(&sources, &|_| is_included)
        .align(text)
        .into_iter()
        .collect()
}

#[test]
fn joined_replaced_dropped_and_repeated_lines_find_their_files() {
    let shader = "enable f16;
fn ramp(x: f32) -> f32 {
    return clamp(x, 0.0, 1.0);
}
@group(0) @binding(0) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    y[i] = y[i] * (2.0 + 1.0);
    { const k = 0u;
        y[i] += f32(k);
    }
    { const k = 1u;
        y[i] += f32(k);
    }
}";
    let placed = align(shader);
    for expected in [
        (3, (1, 2)),
        (8, (0, 4)),
        (9, (0, 9)),
        (11, (0, 12)),
        (14, (0, 12)),
    ] {
        assert!(placed.contains(&expected), "{expected:?} in {placed:?}");
    }
    assert!(!placed.iter().any(|&(line, at)| line == 1 || at == (0, 6)));
}

#[test]
fn a_few_common_lines_do_not_make_a_shader_a_file_s() {
    let shader = "@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    atomicAdd(&bins[data[i] % 256u], 1u);
}";
    assert_eq!(align(shader), []);
}

#[test]
fn an_altered_text_is_a_files_only_if_a_suite_holds_that_file() {
    let altered = RAMP.replace("1.0", "2.0");
    assert_eq!(align_with(&altered, true), [(1, (1, 1)), (2, (1, 2))]);
    assert_eq!(align_with(&altered, false), []);
    assert_eq!(align_with(RAMP, false).len(), 2);
}

#[test]
fn statements_are_sought_only_in_functions() {
    assert_eq!(
        Vec::from_iter(source::statement_lines(SCALE)),
        [4, 6, 9, 11, 12]
    );
}

#[test]
fn a_line_was_never_compiled_only_if_no_run_had_it() {
    let run = |lines: &[(usize, u64)], never_compiled: &[usize]| FileCoverage {
        lines: lines.iter().copied().collect(),
        never_compiled: never_compiled.iter().copied().collect(),
        ..FileCoverage::default()
    };
    let mut sum = run(&[(4, 1), (6, 2)], &[9, 20]);
    sum.add(run(&[(4, 3), (9, 0)], &[6, 20]));
    assert_eq!(sum, run(&[(4, 4), (6, 2), (9, 0)], &[20]));
}
