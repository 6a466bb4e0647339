//! The sanitizer's findings by their place in a shader, so that one line of WGSL is one report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::diagnostic::Label;
use gputest_metadata::record::Record;

use super::words::{MARGIN, test_name};
use crate::terminal::{self, counted, say};

/// How many sites get a full report, and a line of the summary. The results have them all.
const MOST_SITES: usize = 30;

/// How many runs of cases have failed at each site, by the site's id.
#[derive(Default)]
pub struct SiteCounts(BTreeMap<String, Site>);

struct Site {
    text: String,
    count: usize,
    /// The first by name, so that it does not depend on the order in which cases ended.
    example: String,
}

/// The sites of the failures that have been printed so far.
#[derive(Default)]
pub struct ShownSites(BTreeSet<String>);

/// What a failure adds to those that have been printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum News {
    /// It has a finding at a site that none of them has, which is worth a full report.
    NewSite,
    /// Its findings are all at sites that have been reported.
    Repeat,
    Other,
}

impl SiteCounts {
    pub fn add(&mut self, record: &Record) {
        if record.is_as_expected() {
            return;
        }
        for (id, text) in sites_of(record) {
            let name = test_name(record);
            let site = self.0.entry(id.to_owned()).or_insert_with(|| Site {
                text: text.to_owned(),
                count: 0,
                example: name.clone(),
            });
            site.count += 1;
            if name < site.example {
                site.example = name;
            }
        }
    }

    pub fn print(&self) {
        if self.0.is_empty() {
            return;
        }
        let places = counted(self.0.len(), "place");
        terminal::status("Findings", format_args!("at {places} in shaders"));
        let indent = " ".repeat(MARGIN + 1);
        let mut sites = Vec::from_iter(self.0.values());
        sites.sort_by_key(|site| Reverse(site.count));
        for Site {
            text,
            count,
            example,
        } in sites.iter().take(MOST_SITES)
        {
            let cases = counted(*count, "case");
            let such_as = if *count == 1 { "" } else { "such as " };
            say(format_args!(
                "{indent}{text}, in {cases}, {such_as}{example}"
            ));
        }
        if sites.len() > MOST_SITES {
            let more = counted(sites.len() - MOST_SITES, "more place");
            say(format_args!("{indent}and {more}"));
        }
    }
}

impl ShownSites {
    /// Counts `record` as printed.
    pub fn add(&mut self, record: &Record) -> News {
        let mut news = News::Other;
        for (id, _) in sites_of(record) {
            if self.0.insert(id.to_owned()) {
                news = News::NewSite;
            } else if news == News::Other {
                news = News::Repeat;
            }
        }
        if news == News::NewSite && self.0.len() > MOST_SITES {
            return News::Other;
        }
        news
    }
}

/// The id and the words of each finding of a record.
pub fn sites_of(record: &Record) -> impl Iterator<Item = (&str, &str)> {
    let details = record.diagnostic.iter().flat_map(|report| &report.details);
    details
        .filter(|detail| detail.label == Label::Site)
        .filter_map(|detail| Some((detail.id.as_deref()?, detail.text.as_str())))
}
