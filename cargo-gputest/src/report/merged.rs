//! What `merge` tells people: failures, warnings and problems, then a line for each class.

use std::collections::BTreeMap;

use console::style;

use super::console::{in_words, report_failure};
use super::outputs::Outputs;
use super::rerun;
use super::tally::Failed;
use super::verdict::Verdict;
use crate::error::Error;
use crate::merge::Account;
use crate::results::Column;
use crate::terminal::{self, counted, say};

/// The rest of the failures get their first line.
const FULL_REPORTS: usize = 10;

const MOST_SKIP_REASONS: usize = 5;

/// The names of the cases that every device skipped go to stdout, and all else to stderr.
pub fn print_findings(account: &Account, outputs: &Outputs) -> Result<(), Error> {
    let digest = &outputs.digest;
    terminal::print_lines(account.skipped_everywhere.iter().map(|(name, _)| name))?;
    if !account.skipped_everywhere.is_empty() {
        let mut reasons: BTreeMap<&str, usize> = BTreeMap::new();
        account
            .skipped_everywhere
            .iter()
            .for_each(|(_, why)| *reasons.entry(why).or_default() += 1);
        let mut reasons = Vec::from_iter(reasons);
        reasons.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let cases = counted(account.skipped_everywhere.len(), "case");
        terminal::warning(format_args!(
            "every device skipped {cases}, named on stdout"
        ));
        for (reason, count) in reasons.iter().take(MOST_SKIP_REASONS) {
            say(format_args!("  {count}: {reason}"));
        }
    }

    for (index, record) in digest.failures.iter().enumerate() {
        let failed = Failed {
            record: record.clone(),
            times: 1,
        };
        report_failure(
            &failed,
            index < FULL_REPORTS,
            &rerun::anywhere(&digest.header, record),
        );
    }
    match digest.failure_count() - digest.failures.len() {
        0 if digest.failures.is_empty() => {}
        0 => say(""),
        more => say(format_args!(
            "\nand {more} more, which --results and --junit hold\n"
        )),
    }
    account.notes.iter().for_each(terminal::note);
    account.warnings.iter().for_each(terminal::warning);
    digest.print_warnings(false);
    Ok(())
}

pub fn print_classes(outputs: &Outputs, verdict: &Verdict) {
    verdict.print_problems();
    for each in &outputs.digest.columns {
        let margin = style("Summary").for_stderr().bold();
        let green = each.failures == 0 && verdict.problems.is_empty();
        let margin = if green { margin.green() } else { margin.red() };
        let Column { label, class, .. } = &each.column;
        let line = format!("{label} ({class}): {}", in_words(each));
        terminal::say_marked(format_args!("{margin:>12}"), line);
    }
    outputs.print_reach();
}
