//! Every operation, by its name.

use std::sync::LazyLock;

use gputest_runtime::prelude::*;

use super::{Op, componentwise, conversions, linear, subgroups};

static ALL: LazyLock<Vec<Op>> = LazyLock::new(|| {
    let groups = [
        componentwise::ops(),
        conversions::ops(),
        linear::ops(),
        subgroups::ops(),
    ];
    groups.into_iter().flatten().collect()
});

impl Op {
    pub fn all() -> &'static [Self] {
        &ALL
    }
}

impl Param for &'static Op {
    fn write_value(&self, text: &mut String) {
        text.push_str(self.name);
    }

    fn parse_value(text: &str) -> Option<Self> {
        Op::all().iter().find(|op| op.name == text)
    }

    fn accepted_values() -> String {
        let names: Vec<_> = Op::all().iter().map(|op| op.name).collect();
        format!("one of {}", names.join(", "))
    }
}
