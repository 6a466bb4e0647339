//! The search over the test functions of one suite on one device, which several threads share.
//!
//! Each thread takes the function that has the fewest threads, and has had the least time. That first runs some of its selected
//! cases, then has its sizes surveyed, and from then on tries other names.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use fastrand::Rng;
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::{Record, Status};
use gputest_metadata::trial::Answer;

use super::outcome::{Outcome, Refusal};
use super::point::{Function, Point};
use super::shrink::{self, Shrunk};
use super::target::{Base, Knowledge, Passed, Trial};
use super::{Care, Tester, sizes};
use crate::error::Error;

/// A function's sizes are surveyed once so many of its selected cases have run, or all.
const BASES_BEFORE_SURVEY: usize = 6;

/// Nor do those cases take more than this part of its time, as when each compiles a large shader.
const SHARE_BEFORE_SURVEY: f64 = 0.2;

/// After so many findings, a function is left alone. More would most likely be the same fault.
const MOST_FINDINGS: usize = 3;

/// How often a finding is run again before it is called one that does not repeat.
const CONFIRMATIONS: usize = 3;

/// A trial that is guessed to take more bytes than this runs alone.
const HEAVY_BYTES: f64 = (1_u64 << 28) as f64;

/// A trial is stopped after this many times what a quick one takes, and some time to compile.
const SLOWEST_TRIAL: f64 = 8.0;
const SECONDS_TO_COMPILE: f64 = 5.0;

/// What a search is to do.
pub struct Plan {
    /// Each function, with its selected cases.
    pub functions: Vec<(Function, Vec<Base>)>,
    /// When no further trial starts. Shrinking goes on for as long as its tester has time.
    pub deadline: Instant,
    /// The time of all threads together.
    pub thread_time: Duration,
    pub with_special_values: bool,
}

/// A failure, at its smallest.
pub struct Finding {
    pub shrunk: Shrunk,
    /// The name at which it was first seen.
    pub first_name: String,
    /// Whether it has failed again in a new worker.
    pub has_repeated: bool,
}

/// How many names have had one outcome, with the first of them.
pub struct Tally {
    pub count: usize,
    pub example: Record,
}

/// All that has come of one function.
#[derive(Default)]
pub struct TestReport {
    pub family: String,
    /// The records of its selected cases that have run, but for those that gave a finding.
    pub declared: Vec<Record>,
    pub findings: Vec<Finding>,
    /// What has come of the names that it does not declare.
    pub tallies: BTreeMap<Outcome, Tally>,
    /// The name of each size, with its largest value that has passed.
    pub reach: Vec<(String, u64)>,
    /// The keys with whole numbers that have kept their declared values.
    pub unvaried_keys: Vec<String>,
    /// Why no other name was tried, should that be so.
    pub obstacle: String,
}

impl TestReport {
    fn count(&mut self, outcome: Outcome, record: &Record) {
        let tally = self.tallies.entry(outcome).or_insert_with(|| Tally {
            count: 0,
            example: record.clone(),
        });
        tally.count += 1;
    }
}

pub struct Fuzzer {
    plan: Plan,
    /// One for each function.
    progress: Mutex<Vec<Progress>>,
}

#[derive(Default)]
struct Progress {
    knowledge: Knowledge,
    report: TestReport,
    /// The indices of the bases that have not run. The next is the last.
    untried: Vec<usize>,
    survey: Survey,
    seconds: f64,
    /// How many threads are working on it.
    busy: usize,
    is_done: bool,
}

#[derive(Default, PartialEq)]
enum Survey {
    #[default]
    Due,
    Begun,
    Done,
}

enum Task {
    Base(usize),
    /// It has the cases to survey with, and the answer for one of them.
    Survey(Vec<Point>, Box<Answer>),
    Trial(Trial),
}

impl Fuzzer {
    pub fn new(plan: Plan, rng: &mut Rng) -> Self {
        let mut all = Vec::new();
        for (function, bases) in &plan.functions {
            let mut untried: Vec<_> = (0..bases.len()).collect();
            // The smallest come first, and the others in any order.
            untried.sort_by(|&a, &b| {
                bases[b]
                    .point
                    .magnitude()
                    .total_cmp(&bases[a].point.magnitude())
            });
            let later = bases.len().saturating_sub(BASES_BEFORE_SURVEY / 2);
            rng.shuffle(&mut untried[..later]);
            let mut progress = Progress {
                untried,
                ..Progress::default()
            };
            progress
                .report
                .family
                .clone_from(&function.signature.family);
            all.push(progress);
        }
        Self {
            plan,
            progress: Mutex::new(all),
        }
    }

    /// Does one thread's share, until the deadline or until nothing is left to try. `on_finding` is
    /// told of each name that has failed, before it is shrunk.
    pub fn work(
        &self,
        tester: &mut dyn Tester,
        rng: &mut Rng,
        on_finding: &dyn Fn(&str),
    ) -> Result<(), Error> {
        while Instant::now() < self.plan.deadline && !tester.is_out_of_time() {
            let Some((index, task)) = self.next_task(rng) else {
                if self.lock().iter().all(|progress| progress.busy == 0) {
                    break;
                }
                // Another thread is about to learn something.
                std::thread::sleep(Duration::from_millis(2));
                continue;
            };
            let began = Instant::now();
            let done = match task {
                Task::Base(base) => self.run_base(index, base, tester, on_finding),
                Task::Survey(cases, example) => self.survey(index, &cases, &example, tester),
                Task::Trial(trial) => self.run_trial(index, &trial, tester, on_finding),
            };
            let progress = &mut self.lock()[index];
            progress.busy -= 1;
            progress.seconds += began.elapsed().as_secs_f64();
            done?;
        }
        Ok(())
    }

    /// Gives a report for each function.
    pub fn finish(self) -> Vec<TestReport> {
        let all = self
            .progress
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let mut reports = Vec::new();
        for (progress, (function, bases)) in all.into_iter().zip(&self.plan.functions) {
            let mut report = progress.report;
            if report.obstacle.is_empty() {
                let obstacle = if !progress.is_done {
                    "the time ran out first"
                } else if progress.knowledge.passed.is_empty() {
                    "none of those passes"
                } else {
                    "it has no size, no random data and no dispatch to vary"
                };
                obstacle.clone_into(&mut report.obstacle);
            }
            for (&index, &value) in &progress.knowledge.reach {
                let slot = progress.knowledge.sizes[index].slots[0];
                report
                    .reach
                    .push((function.slot_name(&bases[0].point, slot), value));
            }
            report.unvaried_keys = sizes::unvaried_keys(function, &progress.knowledge.sizes);
            reports.push(report);
        }
        reports
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Progress>> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One function's share of the time of all threads.
    fn seconds_for_each(&self) -> f64 {
        self.plan.thread_time.as_secs_f64() / self.plan.functions.len() as f64
    }

    fn next_task(&self, rng: &mut Rng) -> Option<(usize, Task)> {
        let mut all = self.lock();
        let mut order: Vec<_> = (0..all.len())
            .filter(|&index| !all[index].is_done)
            .collect();
        // A task's time is counted only as it ends, so all threads would crowd round one function.
        order.sort_by(|&a, &b| {
            let by_threads = all[a].busy.cmp(&all[b].busy);
            by_threads.then(all[a].seconds.total_cmp(&all[b].seconds))
        });
        for index in order {
            let progress = &mut all[index];
            if let Some(task) = self.task_for(index, progress, rng) {
                progress.busy += 1;
                return Some((index, task));
            }
            progress.is_done = progress.busy == 0;
        }
        None
    }

    fn task_for(&self, index: usize, progress: &mut Progress, rng: &mut Rng) -> Option<Task> {
        let (function, bases) = &self.plan.functions[index];
        let passed = &mut progress.knowledge.passed;
        let has_enough_bases = passed.len() >= BASES_BEFORE_SURVEY
            || progress.untried.is_empty()
            || progress.seconds > SHARE_BEFORE_SURVEY * self.seconds_for_each();
        if progress.survey == Survey::Due && has_enough_bases && !passed.is_empty() {
            progress.survey = Survey::Begun;
            passed.sort_by_key(|it| it.answer.observed.bytes);
            let cases = passed.iter().map(|it| bases[it.base].point.clone());
            return Some(Task::Survey(
                cases.collect(),
                Box::new(passed[0].answer.clone()),
            ));
        }
        if progress.survey == Survey::Done && (progress.untried.is_empty() || rng.f64() < 0.7) {
            let special = self.plan.with_special_values;
            if let Some(trial) = progress.knowledge.propose(function, bases, special, rng) {
                return Some(Task::Trial(trial));
            }
        }
        progress.untried.pop().map(Task::Base)
    }

    fn run_base(
        &self,
        index: usize,
        base: usize,
        tester: &mut dyn Tester,
        on_finding: &dyn Fn(&str),
    ) -> Result<(), Error> {
        let (function, bases) = &self.plan.functions[index];
        let care = Care {
            is_heavy: bases[base].is_heavy,
            ..Care::default()
        };
        let answer = tester.run(&function.name(&bases[base].point), care)?;
        let record = &answer.record;
        if record.status == Status::Timeout && tester.is_out_of_time() {
            return Ok(());
        }
        if Outcome::of(&answer, bases[base].point.variation.data) == Outcome::Finding {
            return self.follow_up(
                index,
                base,
                bases[base].point.clone(),
                answer,
                tester,
                on_finding,
            );
        }

        let progress = &mut self.lock()[index];
        if record.kind == Some(FailureKind::LoopCut) && !record.is_as_expected() {
            // A search bounds loops more tightly than a plain run, in which the case may well pass.
            progress
                .report
                .count(Outcome::Refused(Refusal::CutLoop), record);
            return Ok(());
        }
        progress.report.declared.push(record.clone());
        if let Some(reason) = &answer.observed.unguarded {
            // Other names could keep its loops from ever ending.
            progress.report.obstacle = format!("its loops cannot be bounded, since {reason}");
        } else if record.status == Status::Pass {
            progress.knowledge.passed.push(Passed { base, answer });
        }
        Ok(())
    }

    fn survey(
        &self,
        index: usize,
        cases: &[Point],
        example: &Answer,
        tester: &mut dyn Tester,
    ) -> Result<(), Error> {
        let function = &self.plan.functions[index].0;
        let sizes = sizes::survey(function, cases, example, tester)?;
        let progress = &mut self.lock()[index];
        progress.knowledge.sizes = sizes;
        progress.survey = Survey::Done;
        Ok(())
    }

    fn run_trial(
        &self,
        index: usize,
        trial: &Trial,
        tester: &mut dyn Tester,
        on_finding: &dyn Fn(&str),
    ) -> Result<(), Error> {
        let (function, bases) = &self.plan.functions[index];
        // A function's share of the time must hold several of its largest trials.
        let quick_seconds = (self.seconds_for_each() / 16.0).clamp(0.05, 10.0);
        let time_left = self.plan.deadline.saturating_duration_since(Instant::now());
        let slowest = SLOWEST_TRIAL * quick_seconds + SECONDS_TO_COMPILE;
        let care = Care {
            seconds: Some(slowest.min(time_left.as_secs_f64() + 1.0)),
            needs_new_worker: false,
            is_heavy: bases[trial.base].is_heavy || trial.bytes > HEAVY_BYTES,
        };
        let began = Instant::now();
        let answer = tester.run(&function.name(&trial.point), care)?;
        let outcome = Outcome::of(&answer, trial.point.variation.data);
        {
            let progress = &mut self.lock()[index];
            let seconds = began.elapsed().as_secs_f64();
            progress
                .knowledge
                .learn(trial, &answer, outcome, seconds, quick_seconds);
            progress.report.count(outcome, &answer.record);
        }
        if outcome == Outcome::Finding {
            self.follow_up(
                index,
                trial.base,
                trial.point.clone(),
                answer,
                tester,
                on_finding,
            )?;
        }
        Ok(())
    }

    /// Confirms and shrinks a finding, unless its like has been found before.
    fn follow_up(
        &self,
        index: usize,
        base: usize,
        point: Point,
        answer: Answer,
        tester: &mut dyn Tester,
        on_finding: &dyn Fn(&str),
    ) -> Result<(), Error> {
        let (function, bases) = &self.plan.functions[index];
        let Some(sizes) = self.claim(index, &point, &answer, tester)? else {
            return Ok(());
        };
        let first_name = function.name(&point);
        on_finding(&first_name);

        let mut has_repeated = false;
        for _ in 0..CONFIRMATIONS {
            if !has_repeated && !tester.is_out_of_time() {
                let care = Care {
                    seconds: None,
                    needs_new_worker: true,
                    is_heavy: bases[base].is_heavy,
                };
                has_repeated = tester.run(&first_name, care)?.record.kind == answer.record.kind;
            }
        }
        let shrunk = if has_repeated {
            let start = Base {
                point,
                ..bases[base].clone()
            };
            shrink::shrink(function, &sizes, &start, answer, tester)?
        } else {
            Shrunk {
                point,
                answer,
                boundaries: Vec::new(),
                is_unfinished: tester.is_out_of_time(),
            }
        };

        let progress = &mut self.lock()[index];
        let findings = &mut progress.report.findings;
        if findings.iter().all(|it| it.shrunk.point != shrunk.point) {
            findings.push(Finding {
                shrunk,
                first_name,
                has_repeated,
            });
        }
        progress.is_done |= findings.len() >= MOST_FINDINGS;
        Ok(())
    }

    /// Makes a finding this thread's to follow up, and gives its function's sizes. It gives `None` if
    /// a case that differs from it only in those has been claimed.
    fn claim(
        &self,
        index: usize,
        point: &Point,
        answer: &Answer,
        tester: &mut dyn Tester,
    ) -> Result<Option<Vec<sizes::Size>>, Error> {
        // A selected case can fail before the survey.
        loop {
            let mut all = self.lock();
            let progress = &mut all[index];
            match progress.survey {
                Survey::Done => {
                    let is_new = progress.knowledge.settle(point);
                    return Ok(is_new.then(|| progress.knowledge.sizes.clone()));
                }
                Survey::Due => {
                    progress.survey = Survey::Begun;
                    drop(all);
                    let function = &self.plan.functions[index].0;
                    self.survey(index, &function.smallest_cases_and(point), answer, tester)?;
                }
                Survey::Begun if tester.is_out_of_time() => return Ok(Some(Vec::new())),
                Survey::Begun => {
                    drop(all);
                    std::thread::sleep(Duration::from_millis(2));
                }
            }
        }
    }
}
