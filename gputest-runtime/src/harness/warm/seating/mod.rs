//! Which worker gets which job, and when one more device is worth opening.
//!
//! A driver opens one device at a time, each takes as long as hundreds of small cases, and the other
//! workers stall meanwhile. So a job rather waits for a worker that has its device open. Another is
//! opened once the workers together have worked for as long as the last opening took, with jobs waiting,
//! unless too little of the run is left to make up for it. A short run then keeps to few workers, and a
//! long one soon has all that it may.
//!
//! Everything here decides from plain values. `pool` has the workers and the threads.

#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use crate::run::DeviceId;

/// A job that has waited for this long gets the next opening. An opening that has lasted for this long
/// no longer holds up the next, since the driver may hang.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// The seats of one supervisor, and the jobs that wait for one. A *seat* is the place of one worker,
/// and of those that replace it.
#[derive(Debug)]
pub struct Seating<T> {
    seats: Vec<Seat>,
    /// The oldest comes first.
    queue: Vec<Waiting<T>>,
    /// How much more work must be done, with jobs waiting, before a device is opened that some worker has already.
    patience: Duration,
    /// How many jobs in a row have ended their workers.
    losses: usize,
    /// How many jobs are still to arrive, if that is known.
    pub to_come: Option<usize>,
    /// How many cases have begun, and for how long they have run together.
    begun: usize,
    worked: Duration,
    last_opening: Duration,
    updated: Instant,
}

/// What a job asks for.
#[derive(Clone, Debug)]
pub struct Request {
    /// The label of its adapter.
    pub label: String,
    /// Only a worker can tell which device a case needs, so at first this is not known.
    pub device: Option<DeviceId>,
    /// When the job arrived.
    pub since: Instant,
    /// Whether it will get a new worker in any case, so that waiting would save nothing.
    pub needs_new_worker: bool,
}

/// A seat that a job has been given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grant {
    pub seat: usize,
    /// Whether the worker is to open the job's device if it lacks that.
    pub may_open: bool,
}

#[derive(Debug)]
struct Waiting<T> {
    request: Request,
    ticket: T,
}

#[derive(Debug)]
struct Seat {
    state: State,
    /// The adapter of its worker, or `None` if it has no worker.
    label: Option<String>,
    devices: Vec<DeviceId>,
}

#[derive(Clone, Copy, Debug)]
enum State {
    IdleSince(Instant),
    OpeningSince(Instant),
    Busy,
}

impl<T> Seating<T> {
    pub fn new(now: Instant) -> Self {
        Self {
            seats: Vec::new(),
            queue: Vec::new(),
            patience: Duration::ZERO,
            losses: 0,
            to_come: None,
            begun: 0,
            worked: Duration::ZERO,
            last_opening: Duration::ZERO,
            updated: now,
        }
    }

    /// Queues a job, which [`Self::assign`] will name by its `ticket`.
    pub fn ask(&mut self, request: Request, ticket: T, now: Instant) {
        self.advance(now);
        let place = self
            .queue
            .partition_point(|other| other.request.since <= request.since);
        self.queue.insert(place, Waiting { request, ticket });
    }

    /// Gives a seat to each job that can have one now.
    pub fn assign(&mut self, now: Instant) -> Vec<(T, Grant)> {
        self.advance(now);
        // This is settled before the queue is taken apart.
        let is_due = self.patience.is_zero() && self.would_pay();
        let mut grants = Vec::new();
        for waiting in std::mem::take(&mut self.queue) {
            match self.grant(&waiting.request, is_due, now) {
                Some(grant) => grants.push((waiting.ticket, grant)),
                None => self.queue.push(waiting),
            }
        }
        grants
    }

    /// Notes that the case in a seat has begun, in a worker that has these `devices` open.
    pub fn began(&mut self, seat: usize, devices: &[DeviceId], now: Instant) {
        self.advance(now);
        let seat = &mut self.seats[seat];
        if let State::OpeningSince(since) = seat.state {
            self.last_opening = now - since;
            self.patience = self.patience.max(self.last_opening);
        }
        self.begun += 1;
        seat.state = State::Busy;
        devices.clone_into(&mut seat.devices);
    }

    /// Notes that the worker in a seat does not have this device open.
    pub fn lacks(&mut self, seat: usize, device: DeviceId) {
        self.seats[seat].devices.retain(|open| *open != device);
    }

    /// Takes a seat back.
    pub fn release(&mut self, seat: usize, has_worker: bool, now: Instant) {
        self.advance(now);
        let seat = &mut self.seats[seat];
        seat.state = State::IdleSince(now);
        if has_worker {
            self.losses = 0;
        } else {
            self.losses += 1;
            seat.label = None;
            seat.devices.clear();
        }
    }

    /// Empties the seats whose workers have been idle for `limit`, and says which those are.
    pub fn vacate(&mut self, limit: Duration, now: Instant) -> Vec<usize> {
        let mut vacated = Vec::new();
        for (index, seat) in self.seats.iter_mut().enumerate() {
            let is_stale = seat.idle_since().is_some_and(|since| now - since >= limit);
            if is_stale && seat.label.take().is_some() {
                seat.devices.clear();
                vacated.push(index);
            }
        }
        vacated
    }

    /// Whether any job waits for a seat.
    pub fn has_queue(&self) -> bool {
        !self.queue.is_empty()
    }

    /// Counts the work since the last event. It uses up patience if jobs have waited for a busy worker.
    fn advance(&mut self, now: Instant) {
        let elapsed = now - self.updated;
        let busy = self.seats.iter().filter(|seat| seat.is_busy()).count() as u32;
        self.worked += elapsed * busy;
        if self.has_queue() && self.newest_opening().is_none() {
            self.patience = self.patience.saturating_sub(elapsed * busy.max(1));
        }
        self.updated = now;
    }

    /// Whether one more worker would save as much time as an opening takes, if the jobs that have not
    /// begun are like those that have.
    fn would_pay(&self) -> bool {
        let Some(to_come) = self.to_come else {
            return true;
        };
        let per_case = self.worked.as_secs_f64() / self.begun.max(1) as f64;
        let work_left = per_case * (to_come + self.queue.len()) as f64;
        let with_workers = self.seats.iter().filter(|seat| seat.label.is_some());
        let workers = with_workers.count().max(1) as f64;
        work_left / workers - work_left / (workers + 1.0) >= self.last_opening.as_secs_f64()
    }

    /// When the last of the openings in progress began.
    fn newest_opening(&self) -> Option<Instant> {
        self.seats.iter().filter_map(Seat::opening_since).max()
    }

    /// `is_due` says whether it is time to open a device that some worker has already.
    fn grant(&mut self, request: &Request, is_due: bool, now: Instant) -> Option<Grant> {
        if !request.needs_new_worker
            && let Some(seat) = self.idle_seat(|seat| seat.suits(request))
        {
            self.seats[seat].state = State::Busy;
            let may_open = false;
            return Some(Grant { seat, may_open });
        }
        let seat = self.seat_to_open_in(request, is_due, now)?;
        let taken = &mut self.seats[seat];
        taken.state = State::OpeningSince(now);
        if !taken.has_adapter(request) {
            taken.label = Some(request.label.clone());
            taken.devices.clear();
        }
        let may_open = true;
        Some(Grant { seat, may_open })
    }

    /// Finds the seat in which to open a job's device, unless the job should wait.
    fn seat_to_open_in(&mut self, request: &Request, is_due: bool, now: Instant) -> Option<usize> {
        let nobody_has_it = !self.seats.iter().any(|seat| seat.suits(request));
        let is_overdue = now - request.since >= LONGEST_WAIT;
        let is_worth_it = match self.newest_opening() {
            Some(since) => is_overdue && now - since >= LONGEST_WAIT,
            None => is_overdue || nobody_has_it || is_due,
        };
        // Where case after case ends its worker, there is none to wait for.
        let is_futile = self.losses >= 2;
        if !is_worth_it && !is_futile && !request.needs_new_worker {
            return None;
        }
        // A seat is added only if all are taken, so there are never more than jobs at a time.
        let idle = self
            .idle_seat(|seat| seat.has_adapter(request))
            .or_else(|| self.idle_seat(|_| true));
        if idle.is_some() {
            return idle;
        }
        self.seats.push(Seat {
            state: State::Busy,
            label: None,
            devices: Vec::new(),
        });
        Some(self.seats.len() - 1)
    }

    /// Of the idle seats that fit, finds the last one used. It is the likeliest to have the right
    /// device and pipeline.
    fn idle_seat(&self, fits: impl Fn(&Seat) -> bool) -> Option<usize> {
        let idle = (0..self.seats.len()).filter(|&index| {
            let seat = &self.seats[index];
            seat.idle_since().is_some() && fits(seat)
        });
        idle.max_by_key(|&index| self.seats[index].idle_since())
    }
}

impl Seat {
    fn idle_since(&self) -> Option<Instant> {
        match self.state {
            State::IdleSince(since) => Some(since),
            State::OpeningSince(_) | State::Busy => None,
        }
    }

    fn opening_since(&self) -> Option<Instant> {
        match self.state {
            State::OpeningSince(since) => Some(since),
            State::IdleSince(_) | State::Busy => None,
        }
    }

    fn is_busy(&self) -> bool {
        matches!(self.state, State::Busy)
    }

    fn has_adapter(&self, request: &Request) -> bool {
        self.label.as_ref() == Some(&request.label)
    }

    /// Whether its worker has the job's device open, as far as is known.
    fn suits(&self, request: &Request) -> bool {
        let is_open = |device| self.devices.contains(&device);
        self.has_adapter(request) && request.device.is_none_or(is_open)
    }
}
