//! Matching what a test binds to what a shader declares.

use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::outcome::{Failure, FailureKind};

use super::variable::{Place, Variable};

/// How a test has offered one resource to a shader. The variants take their places in this order.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Offer {
    /// At a place that the test has named.
    At(Place),
    /// To the variable with this name.
    Named(String),
    /// As a value for the next `var<uniform>` of group 0.
    NextUniform,
    /// As a buffer for the next binding of group 0 that is left.
    NextBuffer,
}

impl Offer {
    fn turn(&self) -> u8 {
        match self {
            Self::At(_) | Self::Named(_) => 0,
            Self::NextUniform => 1,
            Self::NextBuffer => 2,
        }
    }

    fn fits(&self, variable: &Variable, is_taken: bool) -> bool {
        let is_free = !is_taken && variable.place.group == 0;
        match self {
            // A later call replaces what an earlier one put there.
            Self::At(place) => variable.place == *place,
            Self::Named(name) => variable.name == *name,
            Self::NextUniform => is_free && variable.is_uniform,
            Self::NextBuffer => is_free,
        }
    }

    fn why_nothing_fits(&self) -> String {
        match self {
            Self::At(place) => format!("there is no {place} to bind"),
            Self::Named(name) => format!("there is no variable `{name}` to bind"),
            Self::NextUniform => "group 0 has no `var<uniform>` left".to_owned(),
            Self::NextBuffer => "more buffers are bound than group 0 has bindings".to_owned(),
        }
    }
}

/// Pairs each variable that the entry point uses with the resource that was offered for it.
pub(crate) fn assign<'a, R>(
    variables: &'a [Variable],
    offers: &'a [(Offer, R)],
) -> Result<Vec<(&'a Variable, &'a R)>, Failure> {
    let mut offers: Vec<_> = offers.iter().collect();
    offers.sort_by_key(|(offer, _)| offer.turn());
    let mut resources = vec![None; variables.len()];
    for (offer, resource) in offers {
        let fitting = (0..variables.len())
            .find(|&index| offer.fits(&variables[index], resources[index].is_some()));
        let Some(index) = fitting else {
            return Err(refusal(&offer.why_nothing_fits(), variables));
        };
        resources[index] = Some(resource);
    }

    let mut assigned = Vec::new();
    for (variable, resource) in variables.iter().zip(resources) {
        if !variable.is_used {
            continue;
        }
        let Some(resource) = resource else {
            return Err(refusal(
                &format!("nothing is bound to `{}`", variable.name),
                variables,
            ));
        };
        assigned.push((variable, resource));
    }
    Ok(assigned)
}

fn refusal(problem: &str, variables: &[Variable]) -> Failure {
    let mut diagnostic = Diagnostic::new(format!("{problem}; the shader declares:"));
    for variable in variables {
        diagnostic.push(
            Label::Quote,
            format!("    {} {}", variable.place, variable.name),
        );
    }
    Failure::of(FailureKind::Validation, diagnostic)
}
