//! `cargo gputest report`.

use crate::args::ReportArgs;
use crate::error::{Error, Exit};
use crate::results::{Output, Recorded, Retired};
use crate::{files, interrupt, report, terminal};

pub fn report(args: &ReportArgs) -> Result<Exit, Error> {
    let inputs = std::slice::from_ref(&args.file);
    files::check_apart(&args.html, inputs)?;
    // An old page must not stay in place if the results cannot be read.
    let mut retired = Retired::retire([(Output::Page, args.html.as_path())], inputs)?;
    let recorded = Recorded::load(&args.file)?;
    let page = report::html_page(&recorded)?;

    let _deferral = interrupt::defer();
    files::write(&args.html, page)?;
    retired.replaced();
    let results = terminal::counted(recorded.records().count(), "result");
    terminal::status(
        "Wrote",
        format_args!("{results} to {}", args.html.display()),
    );
    Ok(Exit::Success)
}
