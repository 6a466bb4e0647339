//! `cargo gputest perf`.

use super::run;
use crate::args::PerfArgs;
use crate::error::{Error, Exit};
use crate::report::{Baseline, Timings};
use crate::select::Filter;
use crate::terminal::{self, counted};

/// The category whose cases `perf` selects although they are opt-in.
const CATEGORY: &str = "perf";

pub fn perf(
    PerfArgs { terms, format, baseline, threshold, mut run }: PerfArgs,
) -> Result<Exit, Error> {
    run.select.ops.extend(terms.terms);
    let source = &mut run.source;
    source.cargo.release = source.cargo.profile.is_none() && source.archive_file.is_none();
    let filter = Filter { opted_in: Some(CATEGORY), ..Filter::read(run.select.clone())? };
    // Before the run, whose results may replace the same file.
    let known = baseline.as_deref().map(|path| Baseline::read(path, threshold)).transpose()?;

    let mut timings = Timings::new(known.unwrap_or_default());
    let exit =
        run::carry_out(&run, filter, Some(&mut |device, record| timings.add(device, record)))?;
    timings.print(format)?;

    let counts = timings.counts();
    let is_empty_shard = counts.timed + counts.untimed == 0;
    if counts.timed > 0 && counts.untimed > 0 {
        let cases = counted(counts.untimed, "case");
        terminal::note(format_args!("{cases} passed without any `gpu.timed` work"));
    }
    match baseline {
        _ if exit != Exit::Success || is_empty_shard => {}
        _ if counts.timed == 0 => return Err(Error::NothingTimed),
        Some(path) if counts.compared == 0 => return Err(Error::BaselineUnrelated(path)),
        Some(_) if counts.compared < counts.timed => {
            let cases = counted(counts.timed - counts.compared, "case");
            terminal::warning(format_args!("the baseline has no timing for {cases}"));
        }
        _ => {}
    }
    Ok(exit)
}
