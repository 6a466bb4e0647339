//! Whether a run needs adapters, the host, or both.

use gputest_metadata::choice::{ChoiceError, SoftwareRule, Wishes};
use gputest_metadata::label::Label;

use crate::catalog::Catalog;
use crate::error::Error;
use crate::select::{Placement, Selection};
use crate::terminal::counted;

/// Where the selected cases run. It is decided before sharding, so that every shard of a run has
/// the same devices, even one that happens to hold only host cases.
#[derive(Debug, PartialEq)]
pub struct Demand {
    pub adapters: bool,
    pub host: bool,
    /// Says which of the selected cases the flags keep from running, if they keep any.
    pub left_out: Option<String>,
}

impl Demand {
    /// It is an error if no case has a place, or if hardware is required and none would be used.
    pub fn new(catalog: &Catalog, selection: &Selection, wishes: &Wishes) -> Result<Self, Error> {
        let mut gpu_cases = 0;
        let mut host_cases = 0;
        for (&id, placement) in &selection.cases {
            check_labels(placement, wishes)?;
            let is_host_case = catalog.case(id).traits.needs.host;
            if is_host_case && may_run_on_the_host(placement) {
                host_cases += 1;
            } else if !is_host_case && may_run_on_an_adapter(placement) {
                gpu_cases += 1;
            }
        }

        let mut left_out = None;
        if host_cases > 0 && !wishes.allow_the_host() {
            let cases = counted(host_cases, "host case");
            left_out = Some(format!("{cases} left out: add `host` to --backend"));
        } else if gpu_cases > 0 && !wishes.allow_adapters() {
            let cases = counted(gpu_cases, "GPU case");
            left_out = Some(format!(
                "{cases} left out: add a GPU's backend to --backend"
            ));
        }
        let adapters = gpu_cases > 0 && wishes.allow_adapters();
        let host = host_cases > 0 && wishes.allow_the_host();
        if !adapters && !host {
            return Err(Error::NoCaseForDevices { left_out });
        }
        if !adapters && wishes.software == SoftwareRule::Forbidden {
            return Err(no_device(ChoiceError::OnlyHost));
        }
        Ok(Self {
            adapters,
            host,
            left_out,
        })
    }
}

/// A term may not bring in the host, or an adapter, if the flags have named only the other kind.
fn check_labels(placement: &Placement, wishes: &Wishes) -> Result<(), Error> {
    for &label in &placement.also_on {
        let is_allowed = if label == Label::HOST {
            wishes.allow_the_host()
        } else {
            wishes.allow_adapters()
        };
        if !is_allowed {
            return Err(no_device(ChoiceError::RuledOut(label)));
        }
    }
    Ok(())
}

fn may_run_on_the_host(placement: &Placement) -> bool {
    let is_included = placement.anywhere || placement.also_on.contains(&Label::HOST);
    is_included && !placement.not_on.contains(&Label::HOST)
}

fn may_run_on_an_adapter(placement: &Placement) -> bool {
    placement.anywhere || placement.also_on.iter().any(|&label| label != Label::HOST)
}

fn no_device(cause: ChoiceError) -> Error {
    Error::NoDevice {
        cause,
        found: Vec::new(),
    }
}
