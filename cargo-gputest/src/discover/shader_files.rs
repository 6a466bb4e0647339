//! The workspace's files of shaders.

use std::path::{Path, PathBuf};

use gputest_metadata::shader_files;

use super::Project;
use crate::error::Error;

/// A larger file is data rather than code.
const LARGEST_FILE: u64 = 4 << 20;

/// A file that may hold a shader, or a part of one.
pub struct ShaderFile {
    /// It is relative to the workspace.
    pub path: PathBuf,
    pub text: String,
    /// Whether it lies in a package that has one of the project's suites.
    pub is_under_test: bool,
}

/// Reads them all, but those of the crates that lie within the workspace and are not its members.
pub fn shader_files(project: &Project) -> Result<Vec<ShaderFile>, Error> {
    let members = project.build.package_dirs()?;
    let mut files = Vec::new();
    for path in shader_files::find(&project.root) {
        let is_package = |directory: &&Path| {
            members.iter().any(|member| member == directory)
                || directory.join("Cargo.toml").exists()
        };
        let package = path.ancestors().find(is_package).unwrap_or(&project.root);
        let is_ours = package == project.root || members.iter().any(|member| member == package);
        let is_small = path.metadata().is_ok_and(|it| it.len() <= LARGEST_FILE);
        if is_ours
            && is_small
            && let Ok(text) = std::fs::read_to_string(&path)
        {
            files.push(ShaderFile {
                is_under_test: project.suites.iter().any(|it| it.package_dir() == package),
                path: path.strip_prefix(&project.root).unwrap_or(&path).to_owned(),
                text,
            });
        }
    }
    Ok(files)
}
