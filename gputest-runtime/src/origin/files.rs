//! The shader files of the package under test, and the directory for texts that are in none.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use gputest_metadata::protocol::SHADER_DIR_VARIABLE;
use gputest_metadata::shader_files;

use super::{FileLine, Line};
use crate::support::{cargo_workspace, lock};

/// A shorter text could be in any shader by chance.
const SHORTEST_TEXT: usize = 20;

static FILES: Mutex<Option<Arc<[ShaderFile]>>> = Mutex::new(None);

/// A file that may be all of a shader, or a part that was joined to others.
pub(super) struct ShaderFile {
    /// It is relative to the workspace, like the places of a test's source.
    pub path: Arc<str>,
    pub text: String,
}

impl ShaderFile {
    /// Places those `lines` of `shader` that are this file's.
    pub fn claim(&self, shader: &str, lines: &mut [Line]) {
        let text = self.text.trim_start_matches('\u{feff}').trim();
        if text.len() < SHORTEST_TEXT {
            return;
        }
        let Some(start) = shader.find(text) else {
            return;
        };
        let blank_start = &self.text[..self.text.find(text).unwrap_or(0)];
        let first_number = blank_start.matches('\n').count() + 1;
        let end = start + text.len();
        let own_lines = lines
            .iter_mut()
            .filter(|line| line.bytes.start < end && start < line.bytes.end);
        for (line, number) in own_lines.zip(first_number..) {
            line.written_at = Some(FileLine {
                file: Arc::clone(&self.path),
                number,
            });
        }
    }
}

/// The files, shortest first, so that one which holds the text of another has the last word. They are
/// read when a report first needs them.
pub(super) fn of_package() -> Arc<[ShaderFile]> {
    let read = || {
        let Some(package) = std::env::var_os("CARGO_MANIFEST_DIR") else {
            return Arc::default();
        };
        let workspace = cargo_workspace().unwrap_or_default();
        read_all(Path::new(&package), &workspace).into()
    };
    Arc::clone(lock(&FILES).get_or_insert_with(read))
}

/// Makes the next report read the files again.
pub(super) fn forget() {
    *lock(&FILES) = None;
}

pub(super) fn read_all(package: &Path, workspace: &Path) -> Vec<ShaderFile> {
    let mut files = Vec::new();
    for path in shader_files::find(package) {
        if let Ok(text) = std::fs::read_to_string(&path) {
            let path = path.strip_prefix(workspace).unwrap_or(&path);
            files.push(ShaderFile {
                path: path.to_string_lossy().into(),
                text,
            });
        }
    }
    files.sort_by_key(|file| file.text.len());
    files
}

/// Writes the text of a shader to a file whose name no other text has, and gives that.
pub(super) fn save(label: &str, text: &str) -> io::Result<PathBuf> {
    let directory = directory()?;
    let path = directory.join(shader_files::name_to_save(label, text));
    std::fs::create_dir_all(&directory)?;
    // Cases that run together save the same text, and a reader must never find it half written.
    let mut draft = tempfile::NamedTempFile::new_in(&directory)?;
    draft.write_all(text.as_bytes())?;
    draft.persist(&path)?;
    Ok(path)
}

fn directory() -> io::Result<PathBuf> {
    if let Some(directory) = std::env::var_os(SHADER_DIR_VARIABLE) {
        return Ok(directory.into());
    }
    // cargo keeps a test's binary in `deps`, within the directory of its profile.
    let binary = std::env::current_exe()?;
    let profile = binary.ancestors().nth(2).unwrap_or(Path::new("."));
    Ok(profile.join("gputest-shaders"))
}
