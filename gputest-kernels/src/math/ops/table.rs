//! The list of every operation.

use std::sync::LazyLock;

use gputest_runtime::prelude::*;

use super::{MathOp, componentwise, conversions, linear, subgroups};

static ALL: LazyLock<Vec<MathOp>> = LazyLock::new(|| {
    let mut ops = componentwise::ops();
    ops.extend(conversions::ops());
    ops.extend(linear::ops());
    ops.extend(subgroups::ops());
    ops
});

pub fn all_ops() -> &'static [MathOp] {
    &ALL
}

pub fn find_op(name: &str) -> Option<&'static MathOp> {
    all_ops().iter().find(|op| op.name == name)
}

// Parsing needs the list, so this cannot stand beside `MathOp` without a cycle of modules.
impl Param for &'static MathOp {
    fn write_value(&self, text: &mut String) {
        text.push_str(self.name);
    }

    fn parse_value(text: &str) -> Option<Self> {
        find_op(text)
    }

    fn accepted_values() -> String {
        let names: Vec<_> = all_ops().iter().map(|op| op.name).collect();
        format!("one of {}", names.join(", "))
    }
}
