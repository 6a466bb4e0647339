//! Tells `cargo gputest` what a case has run of its shaders, for `--coverage`.

use std::io::{self, Write};

use gputest_metadata::protocol::{Entry, RunDir};
use gputest_metadata::shader_map::{self, ShaderMap};

use super::job::append_to_journal;
use super::settings;
use crate::run::Reached;

/// Adds a line to the run's journal, and leaves the map of each shader that has none yet beside it.
pub fn report((shaders, gaps): Reached) -> io::Result<()> {
    let Some(run_dir) = settings::run_dir() else {
        return Ok(());
    };
    let mut reached = shader_map::Reached {
        shaders: Vec::new(),
        gaps,
    };
    for shader in shaders {
        let key = shader.key();
        if !run_dir.shader_map(&key).exists() {
            save(&run_dir, &key, &shader.map())?;
        }
        reached.shaders.push((key, shader.bits));
    }
    append_to_journal(&Entry::Reached(reached))
}

fn save(run_dir: &RunDir, key: &str, map: &ShaderMap) -> io::Result<()> {
    // Another worker may be saving the same map, and no reader must find it half written.
    let mut draft = tempfile::NamedTempFile::new_in(&run_dir.0)?;
    draft.write_all(&serde_json::to_vec(map)?)?;
    draft.persist(run_dir.shader_map(key))?;
    Ok(())
}
