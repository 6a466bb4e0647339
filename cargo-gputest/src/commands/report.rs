//! `cargo gputest report`.

use crate::args::ReportArgs;
use crate::error::{Error, Exit};
use crate::results::Recorded;
use crate::{files, report, terminal};

pub fn report(ReportArgs { file, html }: &ReportArgs) -> Result<Exit, Error> {
    files::check_apart(html, std::slice::from_ref(file))?;
    let recorded = Recorded::load(file)?;
    files::write(html, report::html_page(&recorded)?)?;
    let results = terminal::counted(recorded.records().count(), "result");
    terminal::status("Wrote", format_args!("{results} to {}", html.display()));
    Ok(Exit::Success)
}
