//! The workers of one supervisor, lent to the threads that serve its clients as `seating` decides.

use std::collections::HashMap;
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, RwLock};
use std::time::{Duration, Instant};

use gputest_metadata::trace;

use super::manager::WorkerManager;
use super::policy::RetireReason;
use super::seating::{Grant, Request, Seating};
use crate::run::DeviceId;
use crate::support::lock;

/// How often a job that waits looks whether it has waited long enough.
const WAITING_STEP: Duration = Duration::from_millis(10);

pub struct Pool {
    seating: Mutex<Seating<Sender<Grant>>>,
    /// The manager of each seat that is not lent.
    managers: Mutex<HashMap<usize, WorkerManager>>,
    /// Each thread that is ending workers holds this for reading.
    retiring: RwLock<()>,
}

/// A seat, for as long as one job has it.
pub struct Loan<'a> {
    pub manager: WorkerManager,
    pub seat: LentSeat<'a>,
}

/// What a job tells the pool about its seat.
#[derive(Clone, Copy)]
pub struct LentSeat<'a> {
    pool: &'a Pool,
    grant: Grant,
}

impl Pool {
    pub fn new() -> Self {
        Self {
            seating: Mutex::new(Seating::new(Instant::now())),
            managers: Mutex::default(),
            retiring: RwLock::default(),
        }
    }

    /// Waits for a seat.
    pub fn borrow(&self, request: Request) -> Loan<'_> {
        let (ticket, answer) = mpsc::channel();
        self.update(|seating, now| seating.ask(request, ticket, now));
        loop {
            if let Ok(grant) = answer.recv_timeout(WAITING_STEP) {
                return Loan {
                    manager: lock(&self.managers).remove(&grant.seat).unwrap_or_default(),
                    seat: LentSeat { pool: self, grant },
                };
            }
            self.update(|_, _| {});
        }
    }

    /// Ends the workers that have been idle for `limit`, unless jobs are waiting, and waits for that.
    pub fn retire_idle(&self, limit: Duration, reason: RetireReason) {
        let _retiring = self.retiring.read();
        let mut stale = Vec::new();
        self.update(|seating, now| {
            if !seating.has_queue() {
                for seat in seating.vacate(limit, now) {
                    stale.extend(lock(&self.managers).remove(&seat));
                }
            }
        });
        // Closing a device takes a while, so they all do it at once.
        std::thread::scope(|scope| {
            for mut manager in stale {
                scope.spawn(move || {
                    let _traces = trace::include_this_thread();
                    manager.retire(reason);
                });
            }
        });
    }

    /// Says how many jobs are still to arrive, if that is known.
    pub fn expect(&self, to_come: Option<usize>) {
        lock(&self.seating).to_come = to_come;
    }

    /// Whether no job is still to arrive.
    pub fn has_had_last_job(&self) -> bool {
        lock(&self.seating).to_come == Some(0)
    }

    /// Waits for the workers that other threads are ending.
    pub fn wait_for_retiring(&self) {
        drop(self.retiring.write());
    }

    /// Makes a change, and wakes each job that has a seat after it.
    fn update(&self, change: impl FnOnce(&mut Seating<Sender<Grant>>, Instant)) {
        let mut seating = lock(&self.seating);
        let now = Instant::now();
        change(&mut seating, now);
        for (ticket, grant) in seating.assign(now) {
            // Its thread waits until it has an answer.
            ticket.send(grant).ok();
        }
    }
}

impl LentSeat<'_> {
    pub fn may_open(self) -> bool {
        self.grant.may_open
    }

    /// Says that the case has begun, in a worker that has these `devices` open.
    pub fn began(self, devices: &[DeviceId]) {
        self.pool
            .update(|seating, now| seating.began(self.grant.seat, devices, now));
    }

    /// Says that the worker does not have this device open.
    pub fn lacks(self, device: DeviceId) {
        self.pool
            .update(|seating, _| seating.lacks(self.grant.seat, device));
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let LentSeat { pool, grant } = self.seat;
        let manager = std::mem::take(&mut self.manager);
        let has_worker = manager.has_worker();
        lock(&pool.managers).insert(grant.seat, manager);
        pool.update(|seating, now| seating.release(grant.seat, has_worker, now));
    }
}
