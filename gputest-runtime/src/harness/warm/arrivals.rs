//! How many jobs a supervisor has still to come. Near the end of a run, no device is worth opening, and
//! those that are idle can close while the last cases run.

use std::collections::HashMap;

use gputest_metadata::name;

use crate::harness::job::Job;
use crate::harness::{nextest, settings};

/// Counts the jobs that have arrived against those that the plan gives this suite.
#[derive(Debug, Default)]
pub struct Arrivals {
    /// By the label of their device.
    planned: HashMap<String, usize>,
    /// It has only those devices that this supervisor serves.
    arrived: HashMap<String, usize>,
}

impl Arrivals {
    /// Reads the plan. Without one, or where its cases are repeated, nothing is known.
    pub fn of_this_suite() -> Self {
        if nextest::is_repeating() {
            return Self::default();
        }
        let Some((run_dir, suite)) = settings::run_dir().zip(nextest::suite()) else {
            return Self::default();
        };
        Self::new(&std::fs::read_to_string(run_dir.listing(&suite)).unwrap_or_default())
    }

    fn new(listing: &str) -> Self {
        let mut arrivals = Self::default();
        for (device, _) in listing.lines().filter_map(name::split_device) {
            *arrivals.planned.entry(device.to_owned()).or_default() += 1;
        }
        arrivals
    }

    pub fn add(&mut self, job: &Job) {
        // A retry is no further case, and gets a new worker anyway.
        if !job.retried {
            *self.arrived.entry(job.device.clone()).or_default() += 1;
        }
    }

    /// How many have not arrived, if that is known.
    pub fn to_come(&self) -> Option<usize> {
        let mut to_come = 0;
        for (device, &arrived) in &self.arrived {
            to_come += self.planned.get(device)?.checked_sub(arrived)?;
        }
        Some(to_come)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(retried: bool) -> Job {
        Job {
            device: "vulkan0".to_owned(),
            retried,
            ..Job::default()
        }
    }

    #[test]
    fn only_the_devices_that_it_serves_are_counted() {
        let mut arrivals = Arrivals::new("vulkan0::a: test\nvulkan0::b: test\nvulkan1::a: test\n");
        arrivals.add(&job(false));
        arrivals.add(&job(true));
        assert_eq!(arrivals.to_come(), Some(1));
        arrivals.add(&job(false));
        assert_eq!(arrivals.to_come(), Some(0));
    }

    #[test]
    fn without_a_plan_nothing_is_known() {
        let mut arrivals = Arrivals::default();
        arrivals.add(&job(false));
        assert_eq!(arrivals.to_come(), None);
    }
}
