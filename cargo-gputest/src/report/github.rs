//! Annotations and a job summary, on GitHub Actions.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use askama::Template;
use gputest_metadata::record::Record;

use super::digest::Digest;
use super::verdict::Verdict;
use super::{rerun, words};
use crate::terminal::{self, text};

/// GitHub shows no more errors than this for one step, and no more warnings.
const MOST_ANNOTATIONS: usize = 10;

/// With these limits on a list and on the bytes of a text, a summary stays below GitHub's 1 MiB.
const MOST_LISTED: usize = 20;
const LONGEST_TEXT: usize = 1500;

#[derive(Template)]
#[template(path = "summary.html")]
struct Summary<'a> {
    digest: &'a Digest,
    verdict: &'a Verdict,
    warnings: &'a [Notice<'a>],
}

/// A warning of the run, or a group of its cases' warnings.
struct Notice<'a> {
    title: String,
    message: &'a str,
}

/// On GitHub Actions, prints the annotations and adds to the job summary.
pub fn publish(digest: &Digest, verdict: &Verdict) {
    if std::env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true") {
        return;
    }
    let warnings = notices(digest);
    annotate_errors(digest, verdict);
    for Notice { title, message } in warnings.iter().take(MOST_ANNOTATIONS) {
        terminal::annotate(
            "warning",
            &[("title", &one_line(title))],
            &shortened(message),
        );
    }
    if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") {
        let summary = Summary {
            digest,
            verdict,
            warnings: &warnings,
        };
        // The summary only repeats what is said elsewhere, so losing it changes no verdict.
        if let Err(cause) = append_summary(path.as_ref(), &summary) {
            terminal::warning(format_args!("cannot write the job summary: {cause}"));
        }
    }
}

fn append_summary(path: &Path, summary: &Summary<'_>) -> io::Result<()> {
    let html = summary.render().map_err(io::Error::other)?;
    // Earlier commands of the same step have written to this file too.
    let mut file = File::options().create(true).append(true).open(path)?;
    file.write_all(text::harmless(&html).as_bytes())
}

/// The path from the top of the job's checkout to `workspace_root`, unless they are the same or
/// there is no such job. Annotations need it before each test's file.
pub fn directory_in_checkout(workspace_root: impl FnOnce() -> Option<String>) -> Option<String> {
    let checkout = std::env::var("GITHUB_WORKSPACE").ok()?;
    below(&checkout, &workspace_root()?).filter(|directory| !directory.is_empty())
}

fn notices(digest: &Digest) -> Vec<Notice<'_>> {
    let mut notices = Vec::new();
    for warning in &digest.header.warnings {
        notices.push(Notice {
            title: warning.kind.clone(),
            message: &warning.message,
        });
    }
    for group in digest.warnings.groups() {
        notices.push(Notice {
            title: group.title(),
            message: &group.warning.message,
        });
    }
    notices
}

fn annotate_errors(digest: &Digest, verdict: &Verdict) {
    // Neither problems nor failures may crowd out the others.
    let kept_for_failures = digest.failures.len().min(MOST_ANNOTATIONS / 2);
    let problems_shown = verdict
        .problems
        .len()
        .min(MOST_ANNOTATIONS - kept_for_failures);
    for problem in &verdict.problems[..problems_shown] {
        let message = shortened(&problem.message);
        terminal::annotate("error", &[("title", "cargo gputest")], &message);
    }
    for record in digest
        .failures
        .iter()
        .take(MOST_ANNOTATIONS - problems_shown)
    {
        annotate_failure(digest, record);
    }
}

fn annotate_failure(digest: &Digest, record: &Record) {
    let title = one_line(&title(record));
    let report = report(digest, record);
    let Some((file, line)) = record.location.rsplit_once(':') else {
        terminal::annotate("error", &[("title", &title)], &report);
        return;
    };
    let checkout = std::env::var("GITHUB_WORKSPACE").unwrap_or_default();
    let file = path_in_checkout(file, digest.header.directory.as_deref(), &checkout);
    let properties = [("file", &*file), ("line", line), ("title", &title)];
    terminal::annotate("error", &properties, &report);
}

/// `file` is as `file!()` gives it: from the cargo workspace, which is at `directory`, or absolute.
fn path_in_checkout(file: &str, directory: Option<&str>, checkout: &str) -> String {
    let file = file.replace('\\', "/");
    // This goes by the text, since the results may come from another system.
    let is_absolute = file.starts_with('/') || file.get(1..3) == Some(":/");
    if is_absolute {
        below(checkout, &file).unwrap_or(file)
    } else if let Some(directory) = directory {
        format!("{directory}/{file}")
    } else {
        file
    }
}

/// The part of `path` that is below `checkout`, with forward slashes. An archive is built on another
/// runner, whose checkout has only its last two names in common with this one's.
fn below(checkout: &str, path: &str) -> Option<String> {
    let checkout = components(checkout);
    let path = components(path);
    let depth = if !checkout.is_empty() && path.starts_with(&checkout) {
        checkout.len()
    } else {
        let last_two: &[&str; 2] = checkout.last_chunk()?;
        path.windows(2).position(|pair| pair == last_two)? + 2
    };
    Some(path[depth..].join("/"))
}

/// The names in a path of any system.
fn components(path: &str) -> Vec<&str> {
    path.split(['/', '\\'])
        .filter(|name| !name.is_empty())
        .collect()
}

fn title(record: &Record) -> String {
    let test = words::test_name(record);
    format!("{} {test}", record.status.to_string().to_uppercase())
}

fn report(digest: &Digest, record: &Record) -> String {
    format!(
        "{}\nrerun: {}",
        shortened(&record.message),
        rerun::anywhere(&digest.header, record)
    )
}

fn shortened(text: &str) -> String {
    text::shortened(text, LONGEST_TEXT).into_owned()
}

fn one_line(text: &str) -> String {
    // A blank line would end the HTML around it, and let Markdown in.
    shortened(text).replace(['\n', '\r'], " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workspace_is_found_in_this_checkout_and_in_another_runners() {
        let checkout = "/home/runner/work/app/app";
        assert_eq!(
            below(checkout, "/home/runner/work/app/app/gpu/x").unwrap(),
            "gpu/x"
        );
        assert_eq!(below(checkout, "/srv/_work/app/app/app").unwrap(), "app");
        assert_eq!(
            below(r"D:\a\app\app", r"\\?\D:\a\app\app\gpu\x").unwrap(),
            "gpu/x"
        );
        assert_eq!(below(checkout, checkout).unwrap(), "");
        assert_eq!(below(checkout, "/home/runner/.cargo/registry"), None);
        assert_eq!(below("", "/src"), None);
    }

    #[test]
    fn a_file_is_named_from_the_top_of_the_checkout_with_forward_slashes() {
        let path = |file, directory| path_in_checkout(file, directory, r"D:\a\app\app");
        assert_eq!(path(r"tests\gpu.rs", None), "tests/gpu.rs");
        assert_eq!(path(r"tests\gpu.rs", Some("rust/x")), "rust/x/tests/gpu.rs");
        assert_eq!(path(r"D:\a\app\app\lib\gpu.rs", Some("rust")), "lib/gpu.rs");
        assert_eq!(path("/elsewhere/gpu.rs", Some("rust")), "/elsewhere/gpu.rs");
    }
}
