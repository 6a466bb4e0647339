//! What `merge` tells people: failures, warnings and problems, then a line for each class.

use super::digest::Digest;
use super::failure::FailedCase;
use super::outputs::Outputs;
use super::sites::{News, ShownSites};
use super::verdict::Verdict;
use super::{rerun, words};
use crate::error::Error;
use crate::merge::{Account, SkippedCase};
use crate::results::Column;
use crate::terminal::{self, counted, say};

/// This many failures are reported in full, and the rest get their headline.
const FULL_REPORTS: usize = 10;

/// This many reasons are printed for the cases that every device skipped.
const MOST_SKIP_REASONS: usize = 5;

/// Prints all that is known before the verdict. The names of the cases that every device skipped go
/// to stdout, and all else to stderr.
pub fn print_findings(account: &Account, outputs: &Outputs) -> Result<(), Error> {
    print_skipped_everywhere(&account.skipped_everywhere)?;
    print_failures(&outputs.digest);
    for note in &account.notes {
        terminal::note(note);
    }
    for warning in &account.warnings {
        terminal::warning(warning);
    }
    outputs.digest.print_warnings(false);
    Ok(())
}

fn print_skipped_everywhere(skipped: &[SkippedCase]) -> Result<(), Error> {
    if skipped.is_empty() {
        return Ok(());
    }
    terminal::print_lines(skipped.iter().map(|case| &case.name))?;
    let cases = counted(skipped.len(), "case");
    terminal::warning(format_args!(
        "every device skipped {cases}; the list is on stdout"
    ));
    let reasons = words::count_reasons(skipped.iter().map(|case| case.reason.as_str()));
    for (reason, count) in reasons.iter().take(MOST_SKIP_REASONS) {
        say(format_args!("  {count} skipped: {reason}"));
    }
    Ok(())
}

fn print_failures(digest: &Digest) {
    let mut shown = ShownSites::default();
    let mut left_out = digest.failure_count() - digest.failures.len();
    for (index, record) in digest.failures.iter().enumerate() {
        let news = shown.add(record);
        if news == News::Repeat {
            left_out += 1;
            continue;
        }
        // A merge reports each seed apart.
        let failure = FailedCase {
            record: record.clone(),
            seeds: 1,
        };
        failure.print(
            index < FULL_REPORTS || news == News::NewSite,
            &rerun::anywhere(&digest.header, record),
        );
    }
    if left_out > 0 {
        say("");
        say(words::left_to_the_files(left_out, "more failure"));
    }
    if !digest.failures.is_empty() {
        say("");
    }
}

/// Prints the problems, and a summary for each class.
pub fn print_classes(outputs: &Outputs, verdict: &Verdict) {
    verdict.print_problems();
    for counts in &outputs.digest.columns {
        let Column { label, class, .. } = &counts.column;
        let line = format!("{label} ({class}): {}", counts.in_words());
        words::print_summary(&line, counts.failures == 0 && verdict.problems.is_empty());
    }
    outputs.print_sanitizer_counts();
}
