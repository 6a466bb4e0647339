//! `cargo gputest perf`.

use super::run::{self, Destination};
use crate::args::PerfArgs;
use crate::error::{Error, Exit};
use crate::report::{Baseline, Timings};
use crate::select::Filter;

/// The category whose cases `perf` selects although they are opt-in.
const CATEGORY: &str = "perf";

pub fn perf(args: PerfArgs) -> Result<Exit, Error> {
    let PerfArgs {
        terms,
        format,
        baseline,
        threshold,
        allow_noisy,
        mut run,
    } = args;
    run.select.ops.extend(terms.terms);
    let mut destination = Destination::clear(&run, baseline.as_deref())?;
    let source = &mut run.source;
    source.cargo.release = source.cargo.profile.is_none() && source.archive_file.is_none();
    let filter = Filter {
        opted_in: Some(CATEGORY),
        ..Filter::read(run.select.clone())?
    };
    let baseline = baseline
        .map(|path| Baseline::read(path, threshold, allow_noisy))
        .transpose()?;
    run::carry_out(
        &run,
        &mut destination,
        filter,
        Some(Timings::new(baseline, format)),
    )
}
