//! The table `[sanitize]`.

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use crate::hazard::Hazard;

/// What `--sanitize` looks for in every case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SanitizeRules {
    /// Whether a read of unwritten workgroup memory is a fault even where wgpu zeroes that memory.
    pub distrust_zeroing: bool,
    /// Each `[[sanitize.allow]]`.
    pub allow: Vec<Allowance>,
}

/// One kind of fault that is allowed for a variable, a line or a shader.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Entry", into = "Entry")]
pub struct Allowance {
    /// What is allowed.
    pub hazard: Hazard,
    /// The label of the shader, or the end of the path of its file. `None` stands for every shader.
    pub shader: Option<String>,
    /// Where in that shader it is allowed.
    pub scope: Scope,
    /// Why it is harmless.
    pub reason: String,
}

/// The part of a shader in which a fault is allowed.
#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    /// The accesses to the variable of this name.
    Variable(String),
    /// The accesses and barriers that start on this line.
    Line(NonZeroUsize),
    /// All of it.
    Shader,
}

/// Why an allowance cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum BadAllowance {
    /// It does not say why.
    #[error("the reason of an allowance is blank: say why the fault is harmless")]
    NoReason,
    /// It does not say where.
    #[error("an allowance needs a `variable`, or a `shader` with or without a `line`")]
    NoPlace,
    /// It says where in two ways.
    #[error("an allowance has both a `variable` and a `line`: write one entry for each")]
    TwoPlaces,
    /// It could never apply.
    #[error("{0:?} is no fault of {1}: allow it for {2}")]
    WrongScope(Hazard, &'static str, &'static str),
}

/// An allowance as the file has it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    hazard: Hazard,
    shader: Option<String>,
    variable: Option<String>,
    line: Option<NonZeroUsize>,
    reason: String,
}

impl SanitizeRules {
    pub(super) fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl Allowance {
    /// Refuses one that gives no reason, or that could never apply.
    pub fn checked(self) -> Result<Self, BadAllowance> {
        if self.reason.trim().is_empty() {
            return Err(BadAllowance::NoReason);
        }
        let has_shader = self.shader.as_ref().is_some_and(|name| !name.is_empty());
        let wrong_scope = |given, wanted| Err(BadAllowance::WrongScope(self.hazard, given, wanted));
        match (&self.scope, self.hazard) {
            (Scope::Line(_) | Scope::Shader, _) if !has_shader => Err(BadAllowance::NoPlace),
            (Scope::Variable(_), Hazard::DivergentBarrier) => {
                wrong_scope("a variable", "the barrier's line")
            }
            (Scope::Line(_), Hazard::AliasedBindings) => wrong_scope("a line", "a variable"),
            (Scope::Line(_) | Scope::Variable(_), Hazard::IndirectOverLimit) => {
                wrong_scope("a line or a variable", "a whole shader or case")
            }
            _ => Ok(self),
        }
    }
}

impl TryFrom<Entry> for Allowance {
    type Error = BadAllowance;

    fn try_from(entry: Entry) -> Result<Self, BadAllowance> {
        let scope = match (entry.variable, entry.line) {
            (Some(_), Some(_)) => return Err(BadAllowance::TwoPlaces),
            (Some(name), None) => Scope::Variable(name.trim().to_owned()),
            (None, Some(line)) => Scope::Line(line),
            (None, None) => Scope::Shader,
        };
        let allowance = Self {
            hazard: entry.hazard,
            shader: entry.shader.map(|name| name.trim().to_owned()),
            scope,
            reason: entry.reason,
        };
        allowance.checked()
    }
}

impl From<Allowance> for Entry {
    fn from(allowance: Allowance) -> Self {
        let (variable, line) = match allowance.scope {
            Scope::Variable(name) => (Some(name), None),
            Scope::Line(line) => (None, Some(line)),
            Scope::Shader => (None, None),
        };
        Self {
            hazard: allowance.hazard,
            shader: allowance.shader,
            variable,
            line,
            reason: allowance.reason,
        }
    }
}
