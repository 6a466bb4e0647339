//! Uniforms and immediates by the names of their members: from names to bytes, and back.

use std::fmt;
use std::sync::Arc;

use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::outcome::{Failure, FailureKind};
use wgpu::naga::{self, ArraySize, Handle, TypeInner};

use super::members;
use super::shader::Shader;
use super::variable::Variable;
use crate::check::{Layout, ScalarType, Values, text};
use crate::ledger::Member;

/// How many elements of each array a report lists.
const ELEMENTS_SHOWN: u32 = 8;

/// A value that a test has given for one member.
pub(crate) struct GivenMember {
    /// As the shader would write it, such as `params.lights[1].colour`.
    pub path: String,
    pub layout: Layout,
    pub bytes: Vec<u8>,
}

/// What a dispatch had in one uniform, or in its immediates. It is decoded only when it is printed.
pub(crate) struct UniformValue {
    shader: Arc<Shader>,
    global: Handle<naga::GlobalVariable>,
    bytes: Arc<[u8]>,
}

/// One scalar, vector or matrix within a variable.
struct Leaf {
    member: Member,
    /// Whether it lies among the first elements of every array around it.
    is_shown: bool,
}

impl GivenMember {
    /// The name of the variable that it belongs to.
    pub fn variable(&self) -> &str {
        match self.path.find(['.', '[']) {
            Some(end) => &self.path[..end],
            None => &self.path,
        }
    }

    /// Whether it names `leaf`, or an array whose elements are such leaves.
    fn covers(&self, leaf: &Leaf) -> bool {
        let Some(rest) = leaf.member.path.strip_prefix(&self.path) else {
            return false;
        };
        rest.is_empty() || (rest.starts_with('[') && !rest.contains('.'))
    }

    /// Refuses a value that is not `count` numbers of type `scalar`.
    fn check_type(&self, scalar: ScalarType, count: usize) -> Result<(), Failure> {
        let given = self.layout;
        if !given.opaque && given.scalar == scalar && given.lanes == count {
            return Ok(());
        }
        let path = &self.path;
        let taken = describe_numbers(scalar, count);
        if given.opaque {
            let headline =
                format!("`{path}` takes {taken}, but was given a type that is not made of numbers");
            return Err(Failure::new(FailureKind::Validation, headline).help(
                "convert a usize to a type that WGSL has, and give an array of more than 16 \
                 numbers an element at a time, as in `params.weights[3]`",
            ));
        }
        let headline = format!(
            "`{path}` takes {taken}, but was given {}",
            describe_numbers(given.scalar, given.lanes)
        );
        Err(Failure::new(FailureKind::Validation, headline).help(
            "give the type that the shader declares, without padding: Rust takes `1` for an i32, \
             and `0.5` for an f64",
        ))
    }
}

/// The bytes of `variable`, with each of its members where the shader has it. Of two values for one
/// member, the later counts.
pub(crate) fn encode_members(
    shader: &Shader,
    variable: &Variable,
    given: &[Arc<GivenMember>],
) -> Result<Vec<u8>, Failure> {
    let leaves = leaves_of(&shader.ir, variable.global);
    let mut is_given = vec![false; leaves.len()];
    let mut bytes = vec![0; variable.size];
    for member in given {
        let mut scalar = None;
        let mut offsets: Vec<usize> = Vec::new();
        for (index, leaf) in leaves.iter().enumerate() {
            if member.covers(leaf) {
                is_given[index] = true;
                scalar = Some(leaf.member.scalar);
                offsets.extend(&leaf.member.offsets);
            }
        }
        let Some(scalar) = scalar else {
            let headline = format!(
                "the shader has no member `{}` that holds numbers; {} has:",
                member.path,
                variable.subject()
            );
            return Err(listing(
                headline,
                leaves.iter().filter(|leaf| leaf.is_shown),
            ));
        };
        member.check_type(scalar, offsets.len())?;
        for (offset, value) in offsets.into_iter().zip(member.bytes.chunks(scalar.size())) {
            bytes[offset..][..value.len()].copy_from_slice(value);
        }
    }

    let mut missing = Vec::new();
    for (leaf, is_given) in leaves.iter().zip(is_given) {
        // The first is named even if it lies deep in an array.
        if !is_given && (leaf.is_shown || missing.is_empty()) {
            missing.push(leaf);
        }
    }
    if missing.is_empty() {
        return Ok(bytes);
    }
    let headline = format!("members of {} have no value:", variable.subject());
    Err(listing(headline, missing).help("give each with `.member(path, value)`, padding too"))
}

impl UniformValue {
    pub fn new(shader: &Arc<Shader>, variable: &Variable, bytes: Arc<[u8]>) -> Self {
        Self {
            shader: Arc::clone(shader),
            global: variable.global,
            bytes,
        }
    }

    /// A member's value, or `None` if the bytes end before it does.
    fn decode(&self, member: &Member) -> Option<String> {
        let scalar = member.scalar;
        let mut numbers = Vec::new();
        for &offset in &member.offsets {
            let bytes = self.bytes.get(offset..offset + scalar.size())?;
            numbers.push(text::exact(scalar, Values { scalar, bytes }.bits(0)));
        }
        match &numbers[..] {
            [only] => Some(only.clone()),
            _ => Some(format!("[{}]", numbers.join(", "))),
        }
    }
}

impl fmt::Display for UniformValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let leaves = leaves_of(&self.shader.ir, self.global);
        let mut lines = Vec::new();
        for leaf in &leaves {
            if leaf.is_shown
                && let Some(value) = self.decode(&leaf.member)
            {
                lines.push(format!("{} = {value}", leaf.member.path));
            }
        }
        let left_out = leaves.len() - lines.len();
        if left_out > 0 {
            lines.push(format!("and {left_out} more"));
        }
        f.write_str(&lines.join("\n"))
    }
}

fn leaves_of(ir: &naga::Module, global: Handle<naga::GlobalVariable>) -> Vec<Leaf> {
    let global = &ir.global_variables[global];
    let name = global.name.as_deref().unwrap_or_default();
    let mut leaves = Vec::new();
    add_leaves(ir, global.ty, name, 0, &mut leaves);
    leaves
}

/// Adds the leaves of the value of type `ty` that begins at byte `start`.
fn add_leaves(
    ir: &naga::Module,
    ty: Handle<naga::Type>,
    path: &str,
    start: usize,
    leaves: &mut Vec<Leaf>,
) {
    match &ir.types[ty].inner {
        TypeInner::Struct { members, .. } => {
            for member in members {
                let path = format!("{path}.{}", member.name.as_deref().unwrap_or_default());
                add_leaves(ir, member.ty, &path, start + member.offset as usize, leaves);
            }
        }
        TypeInner::Array {
            base,
            size: ArraySize::Constant(count),
            stride,
        } => {
            for index in 0..count.get() {
                let first_leaf = leaves.len();
                let start = start + index as usize * *stride as usize;
                add_leaves(ir, *base, &format!("{path}[{index}]"), start, leaves);
                for leaf in &mut leaves[first_leaf..] {
                    leaf.is_shown &= index < ELEMENTS_SHOWN;
                }
            }
        }
        _ => {
            // This adds nothing for an array without a length, which no uniform has.
            let mut found = Vec::new();
            members::add_members(ir, ty, path, &[start], &mut found);
            for member in found {
                leaves.push(Leaf {
                    member,
                    is_shown: true,
                });
            }
        }
    }
}

/// A refusal that lists `leaves` with their types.
fn listing<'a>(headline: String, leaves: impl IntoIterator<Item = &'a Leaf>) -> Failure {
    let mut diagnostic = Diagnostic::new(headline);
    for Leaf { member, .. } in leaves {
        let numbers = describe_numbers(member.scalar, member.offsets.len());
        diagnostic.push(Label::Quote, format!("    {}: {numbers}", member.path));
    }
    Failure::of(FailureKind::Validation, diagnostic)
}

/// The Rust type of that many numbers.
pub(crate) fn describe_numbers(scalar: ScalarType, count: usize) -> String {
    if count == 1 {
        scalar.name().to_owned()
    } else {
        format!("[{}; {count}]", scalar.name())
    }
}
