//! `cargo gputest report`.

use crate::args::ReportArgs;
use crate::error::{Error, Exit};
use crate::results::{Output, Recorded, Retired};
use crate::{files, interrupt, report, terminal};

pub fn report(ReportArgs { file, html }: &ReportArgs) -> Result<Exit, Error> {
    let inputs = std::slice::from_ref(file);
    files::check_apart(html, inputs)?;
    let mut retired = Retired::retire([(Output::Page, html.as_path())], inputs)?;
    let recorded = Recorded::load(file)?;
    let page = report::html_page(&recorded)?;
    let _deferral = interrupt::defer();
    files::write(html, page)?;
    retired.replaced();
    let results = terminal::counted(recorded.records().count(), "result");
    terminal::status("Wrote", format_args!("{results} to {}", html.display()));
    Ok(Exit::Success)
}
