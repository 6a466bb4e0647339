//! A fault of an op, and the edits that fit many kernels.

use crate::plant::Edit;

/// An edit of a kernel, and the case that must catch it.
pub struct Fault {
    pub name: &'static str,
    pub keys: String,
    pub edit: Edit<'static>,
}

pub fn fault(name: &'static str, keys: &str, edit: Edit<'static>) -> Fault {
    Fault {
        name,
        keys: keys.to_owned(),
        edit,
    }
}

/// The kernel takes every tensor for a dense one.
pub const DENSE_INPUT: Edit = (
    "dot(at, tensor.strides)",
    "at.x + tensor.shape.x * (at.y + tensor.shape.y * (at.z + tensor.shape.z * at.w))",
);
/// The kernel takes every tensor to start its buffer.
pub const NO_OFFSET: Edit = ("tensor.offset + ", "");
/// The kernel takes its output to start its buffer.
pub const NO_OUTPUT_OFFSET: Edit = (
    "write_out(place(tensors.out, at),",
    "write_out(dot(at, tensors.out.strides),",
);
/// The kernel ignores all axes of the dispatch but the first.
pub const ONE_AXIS: Edit = ("workgroup_index(group, groups)", "group.x");
/// The last workgroup does nothing.
pub const LOST_WORKGROUP: Edit = ("if at.w >=", "if group.x == groups.x - 1u || at.w >=");
/// The sum of a row leaves out its last term.
pub const DROPPED_TERM: Edit = ("term < width", "term + 1u < width");
/// A workgroup's reduction skips its first step.
pub const HALF_THE_LANES: Edit = ("LANES / 2u", "LANES / 4u");
