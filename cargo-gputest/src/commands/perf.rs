//! `cargo gputest perf`.

use super::run::{self, Destination};
use crate::args::PerfArgs;
use crate::error::{Error, Exit};
use crate::report::{Baseline, Timings};
use crate::select::Filter;

/// The category whose cases `perf` selects although they are opt-in.
const CATEGORY: &str = "perf";

pub fn perf(args: PerfArgs) -> Result<Exit, Error> {
    let perf_words = args.words();
    let mut run_args = args.run;
    run_args.perf_words = perf_words;
    run_args.select.ops.extend(args.terms.terms);
    run_args.host_clock = args.host_clock;
    let mut destination = Destination::prepare(&run_args, args.baseline.as_deref())?;

    // The build is a release build, unless the user has chosen a profile or has built already.
    let source = &mut run_args.source;
    source.cargo.release = source.cargo.profile.is_none() && source.archive_file.is_none();

    let mut filter = Filter::read(run_args.select.clone())?;
    filter.opted_in = Some(CATEGORY);
    let baseline = match args.baseline {
        Some(path) => Some(Baseline::read(path, args.threshold, args.allow_noisy)?),
        None => None,
    };
    let timings = Timings::new(baseline, args.format);
    run::run_cases(run_args, filter, &mut destination, Some(timings))
}
