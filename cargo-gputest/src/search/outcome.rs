//! What the answer for a name that nobody declared counts as.

use gputest_metadata::observed::Miss;
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::Status;
use gputest_metadata::trial::Answer;
use gputest_metadata::variation::Data;

/// An error of up to so many tolerances may be rounding, on the test's own data and on other data.
const TOLERANCES_IN_DOUBT: [f64; 2] = [8.0, 100.0];

/// On other data a problem can be ill conditioned, and lose all but this share of its largest result.
const SHARE_IN_DOUBT_ON_OTHER_DATA: f64 = 0.01;

/// An error of more than this share of the largest result is no rounding, whatever the tolerance.
const SHARE_BEYOND_DOUBT: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Passed,
    /// It has failed as gputest.toml expects.
    Expected,
    /// It says nothing of the kernel.
    Refused(Refusal),
    /// Its results are outside their tolerance, but no further than rounding could take them.
    InDoubt,
    Finding,
}

/// Why a name says nothing of the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    /// The test panicked, or refused the values or its own tolerance.
    ByTest,
    /// wgpu or the device refused it.
    ByDevice,
    CutLoop,
    /// Its reference is infinite or NaN wherever it is wrong, and WGSL promises nothing of those.
    NotFinite,
    TooSlow,
    /// Its process or its device died, as too large a case can make them.
    Died,
}

impl Outcome {
    /// `data` is the shape that its name gives its data.
    pub fn of(answer: &Answer, data: Data) -> Self {
        let record = &answer.record;
        let Some(kind) = record.kind else {
            return Self::Passed;
        };
        if record.is_as_expected() && record.status != Status::Pass {
            return Self::Expected;
        }
        match kind {
            FailureKind::WrongValue => match &answer.miss {
                Some(miss) if !miss.has_finite_reference && !data.is_special() => {
                    Self::Refused(Refusal::NotFinite)
                }
                Some(miss) if may_be_rounding(miss, data, answer.observed.bytes) => Self::InDoubt,
                Some(_) | None => Self::Finding,
            },
            FailureKind::Sanitizer | FailureKind::Stall => Self::Finding,
            FailureKind::Warning => Self::Passed,
            FailureKind::Test | FailureKind::Setup => Self::Refused(Refusal::ByTest),
            FailureKind::Validation | FailureKind::OutOfMemory => Self::Refused(Refusal::ByDevice),
            FailureKind::LoopCut => Self::Refused(Refusal::CutLoop),
            FailureKind::Timeout => Self::Refused(Refusal::TooSlow),
            FailureKind::Crash | FailureKind::DeviceLost => Self::Refused(Refusal::Died),
        }
    }
}

/// A tolerance is chosen for the declared sizes and for uniform data. Others can need a wider one. The
/// case has handled so many `bytes` in all.
fn may_be_rounding(miss: &Miss, data: Data, bytes: u64) -> bool {
    if !miss.has_finite_reference || miss.breaks_a_derived_bound {
        return false;
    }
    let is_integer = miss.epsilon == 0.0;
    if is_integer {
        // Such a tolerance is for a float that was rounded.
        return miss.tolerances.is_some_and(|multiple| multiple <= 2.0);
    }
    let has_other_data = data != Data::Uniform;
    let most_tolerances = TOLERANCES_IN_DOUBT[usize::from(has_other_data)];
    if let Some(ulps) = miss.ulps_from_exact {
        // The test says that nothing is rounded, as in a copy. At most it has missed a few steps.
        return ulps <= most_tolerances;
    }
    if has_other_data && may_have_cancelled(miss, bytes) {
        return true;
    }
    // This leaves it right to half of its digits.
    let mut share_in_doubt = miss.epsilon.sqrt();
    if has_other_data {
        share_in_doubt = share_in_doubt.max(SHARE_IN_DOUBT_ON_OTHER_DATA);
    }
    let is_near_tolerance = miss.tolerances.is_some_and(|it| it <= most_tolerances);
    match miss.share_of_largest {
        Some(share) => {
            share <= share_in_doubt || (is_near_tolerance && share <= SHARE_BEYOND_DOUBT)
        }
        None => is_near_tolerance,
    }
}

/// Whether an error may come from terms that cancel, which leave the results no measure of it.
fn may_have_cancelled(miss: &Miss, bytes: u64) -> bool {
    let Some(error) = miss.error else {
        return false;
    };
    let all_should_be_zero = miss.share_of_largest.is_none();
    // A value counts once as it is drawn, and once as it is bound.
    let terms = bytes as f64 / (2 * miss.compared_bytes.max(1)) as f64;
    // This is the usual error of a running sum of so many sorted terms, each about 1 in size.
    all_should_be_zero || error <= miss.epsilon * terms.powf(1.5)
}

impl Refusal {
    /// Why some names were not judged, as a clause.
    pub fn words(self) -> &'static str {
        match self {
            Self::ByTest => "the test refused them or panicked",
            Self::ByDevice => "wgpu or the device refused them",
            Self::CutLoop => "a loop was cut short",
            Self::NotFinite => "their reference was not finite",
            Self::TooSlow => "they took too long",
            Self::Died => "their process or their device died",
        }
    }
}
