//! For `--coverage`: which probe of an instrumented shader stands for which line and branch.

use serde::{Deserialize, Serialize};

/// A shader, and what each of its probes means. A probe is one bit, which is set when some
/// statements run that always run together. Lines count from 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShaderMap {
    /// What its library calls it, or else `wgsl`.
    pub label: String,
    /// Its WGSL.
    pub text: String,
    /// Each line after a preprocessor's marker, with the file and the line that it was written at.
    pub marked: Vec<(usize, String, usize)>,
    /// Its probes.
    pub probes: Probes,
}

/// The probes of one shader, which are numbered from 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Probes {
    /// How many there are.
    pub count: usize,
    /// Each line on which a statement starts, with that statement's probe.
    pub lines: Vec<(usize, usize)>,
    /// Each choice, in the order of the text.
    pub branches: Vec<Branch>,
}

/// An `if` or a `switch`, or the condition of a loop, of `&&` or of `||`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    /// The line on which it starts.
    pub line: usize,
    /// The probe of each way that it can go.
    pub arms: Vec<usize>,
}

/// What one case has run of its shaders.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reached {
    /// The key of each shader's [`ShaderMap`], with the bits of its probes.
    pub shaders: Vec<(String, Vec<u32>)>,
    /// Why some of its dispatches were not followed.
    pub gaps: Vec<String>,
}
