// Joined to each kernel that maps a tensor's rows to rows of the same length.

struct View {
    shape: vec4<u32>,
    // Of the input, whose rows are contiguous.
    strides: vec4<u32>,
    offset: u32,
}

// A buffer cannot be bound twice if it is written, so work in place reads `out` and ignores `x`.
override IN_PLACE: bool;

@group(0) @binding(0) var<storage, read> x: array<x_item>;
@group(0) @binding(1) var<storage, read_write> out: array<out_item>;
@group(0) @binding(2) var<uniform> view: View;

// Where a row starts in the input and in the result.
struct Row {
    source: u32,
    result: u32,
}

// The row that holds `at`, which is element `index` of a dense tensor.
fn row_of(index: u32, at: vec4<u32>) -> Row {
    let source: u32 = view.offset + dot(at.yzw, view.strides.yzw);
    return Row(source, select(index - at.x, source, IN_PLACE));
}

fn load(row: Row, column: u32) -> f32 {
    if IN_PLACE {
        return read_out(row.source + column);
    }
    return read_x(row.source + column);
}

fn store(row: Row, column: u32, value: f32) {
    write_out(row.result + column, value);
}
