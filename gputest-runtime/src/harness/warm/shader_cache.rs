//! Lets workers share NVIDIA's cache of compiled shaders.
//!
//! That driver gives each process that is running a numbered file of its own, and reads no other. A case
//! goes to any worker, so it would seldom find the shaders of its last run. Other drivers share their
//! caches already, and know none of these variables.

use std::process::Command;

/// The name of the files that a process writes, to which the driver adds the number.
const OWN_NAME: &str = "__GL_SHADER_DISK_CACHE_APP_NAME";

/// The names of further files to read.
const OTHER_NAMES: &str = "__GL_SHADER_DISK_CACHE_READ_ONLY_APP_NAME";

const NAME: &str = "gputest";

/// The files of so many processes at a time are shared.
const SHARED_FILES: usize = 32;

/// Has a worker read what all the others have compiled, unless the user has named the files.
pub fn share(worker: &mut Command) {
    if std::env::var_os(OWN_NAME).is_some() || std::env::var_os(OTHER_NAMES).is_some() {
        return;
    }
    let names: Vec<_> = (0..SHARED_FILES)
        .map(|number| format!("{NAME}{number}"))
        .collect();
    worker.env(OWN_NAME, NAME).env(OTHER_NAMES, names.join(";"));
}
