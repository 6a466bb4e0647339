//! The kinds of fault that `--sanitize` finds.

use serde::{Deserialize, Serialize};

/// A kind of fault. The runtime's type of the same name describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Hazard {
    /// A load from outside an array, a vector, a matrix or a texture.
    OutOfBoundsLoad,
    /// The same for a store or an atomic update.
    OutOfBoundsStore,
    /// A race in workgroup memory.
    WorkgroupRace,
    /// A race in a storage buffer or a storage texture.
    StorageRace,
    /// A read of what nothing has written.
    UnwrittenRead,
    /// A barrier that only part of a workgroup reaches.
    DivergentBarrier,
    /// Memory that is bound to two variables, of which one is writable.
    AliasedBindings,
    /// An indirect dispatch of more workgroups than the device allows.
    IndirectOverLimit,
}
