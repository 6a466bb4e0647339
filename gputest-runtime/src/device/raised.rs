//! The failures with which a body has been unwound. There are several if it catches them and goes
//! on, as proptest does while it shrinks an input.

use gputest_metadata::diagnostic::Label;
use gputest_metadata::outcome::Failure;

/// What is kept of the failures that have unwound one run of a body.
#[derive(Default)]
pub(crate) struct RaisedFailures {
    reported: Option<Failure>,
    count: usize,
}

impl RaisedFailures {
    /// Adds a failure. The latest is the one to report, since it is that of the smallest input.
    pub fn add(&mut self, failure: Failure) {
        self.count += 1;
        // Wrong values may be only the effect of an earlier fault of another kind. They can also be
        // expected in gputest.toml, which must not excuse that fault.
        let would_hide_a_fault = failure.kind.is_wrong_result()
            && self
                .reported
                .as_ref()
                .is_some_and(|earlier| !earlier.kind.is_wrong_result());
        if !would_hide_a_fault {
            self.reported = Some(failure);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.reported.is_none()
    }

    /// The failure of the case, if there has been any.
    pub fn into_failure(self) -> Option<Failure> {
        let mut failure = self.reported?;
        if self.count > 1 {
            let note = format!(
                "the test went on after a failure, and had {} in all",
                self.count
            );
            failure.diagnostic.push(Label::Note, note);
        }
        Some(failure)
    }
}
