//! `cargo gputest shrink`.

use std::time::Instant;

use gputest_metadata::record::Status;

use super::findings;
use super::session::{Group, Session};
use crate::args::{SelectArgs, ShrinkArgs};
use crate::error::{Error, Exit};
use crate::report::{self, Rerun};
use crate::search::{self, Base, Care, Finding, Tester};
use crate::terminal::{self, counted};

pub fn shrink(args: ShrinkArgs) -> Result<Exit, Error> {
    let select = SelectArgs {
        ops: vec![args.name.clone()],
        adhoc: true,
        ..SelectArgs::default()
    };
    let run_args = args.search.as_run(select, args.seed);
    let mut session = Session::open(&run_args)?;
    let selected = session.inventory.selection.cases.len();
    if selected != 1 {
        return Err(Error::ShrinkOfSeveral {
            term: args.name,
            cases: counted(selected, "case"),
        });
    }
    let groups = session.groups();
    if groups.is_empty() {
        return Err(Error::NothingToSearch);
    }

    let deadline = Instant::now() + args.search.budget;
    for group in &groups {
        let Some(finding) = shrink_on(&session, group, deadline)? else {
            continue;
        };
        let is_declared = session.declares(&finding);
        let record = findings::record(finding, is_declared);
        session.add_cases(std::slice::from_ref(&record))?;
        let rerun = Rerun::new(&run_args, session.inventory.adhoc.names.clone());
        report::print_failure(&record, &session.inventory.catalog, &rerun);
        terminal::print_lines([&record.name])?;
        return Ok(Exit::CaseFailed);
    }
    terminal::note(
        "the case passes, so there is nothing to shrink. If it failed with another --seed, or with --sanitize, give that",
    );
    Ok(Exit::Success)
}

/// Shrinks the one case of `group`, if it fails on that group's device.
fn shrink_on(
    session: &Session,
    group: &Group,
    deadline: Instant,
) -> Result<Option<Finding>, Error> {
    let (function, bases) = &group.functions[0];
    let start = Base {
        fixed_keys: Vec::new(),
        ..bases[0].clone()
    };
    let first_name = function.name(&start.point);
    let tester = &mut session.tester(group.suite, &group.device, deadline)?;
    let answer = tester.run(&first_name, Care::default())?;
    if answer.record.status == Status::Timeout && tester.is_out_of_time() {
        return Err(Error::BudgetTooShort);
    }
    if answer.record.kind.is_none() {
        return Ok(None);
    }

    terminal::status("Shrinking", format_args!("{}::{first_name}", group.device));
    let cases = function.smallest_cases_and(&start.point);
    let sizes = search::survey(function, &cases, &answer, tester)?;
    Ok(Some(Finding {
        shrunk: search::shrink(function, &sizes, &start, answer, tester)?,
        first_name,
        has_repeated: true,
    }))
}
