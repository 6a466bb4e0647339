//! The entry for the kernel library, which works only beside the runtime of its own commit.

use std::path::Path;

use toml_edit::{DocumentMut, InlineTable, Item};

use super::runtime;
use crate::discover::workspace::{KERNELS, RUNTIME};
use crate::error::Error;

/// Makes the entry for a `manifest` that has one for the runtime. `root` is the workspace's manifest,
/// in `root_directory`.
pub fn entry_for(
    manifest: &DocumentMut,
    root: &DocumentMut,
    root_directory: &Path,
) -> Result<InlineTable, Error> {
    let own = ["dev-dependencies", "dependencies"]
        .iter()
        .find_map(|table| manifest.get(table)?.get(RUNTIME))
        .ok_or(Error::NoEntryForRuntime)?;
    let shared = |name| root.get("workspace")?.get("dependencies")?.get(name);

    let mut entry;
    if own.get("workspace").and_then(Item::as_bool) != Some(true) {
        entry = runtime::location_of_entry(own, Path::new(""));
    } else if shared(KERNELS).is_some() {
        return Ok(InlineTable::from_iter([("workspace", true)]));
    } else {
        let of_workspace = shared(RUNTIME).ok_or(Error::NoEntryForRuntime)?;
        entry = runtime::location_of_entry(of_workspace, root_directory);
    }
    if let Some(path) = entry.get("path").and_then(|path| path.as_str()) {
        let beside = Path::new(path).with_file_name(KERNELS);
        entry.insert("path", beside.display().to_string().into());
    }
    // The runtime has chosen the major of wgpu, and the default feature might build another.
    entry.insert("default-features", false.into());
    Ok(entry)
}
