//! Running timed work again and again, and sampling how long it takes.

use std::time::Instant;

use gputest_metadata::outcome::Failure;
use gputest_metadata::timing::{Clock, Timing};

use super::sampling;
use super::timestamps::{Marks, Timestamps};
use crate::dispatch::{self, Command};
use crate::run::setup::{OpenDevice, Setup};

/// How the work is submitted again.
pub(super) enum Commands<'a> {
    /// Every dispatch was seen, so all repetitions can go into one pass.
    Replay(Vec<Command>),
    /// A library submits the work, so its closure is called again.
    Calls(&'a mut dyn FnMut()),
}

/// Timed work that can be run again.
pub(super) struct Repetition<'a> {
    device: &'a OpenDevice,
    commands: Commands<'a>,
    reset: Option<&'a mut dyn FnMut()>,
    /// `None` if the device has none, if the host's clock is asked for, or once they have failed.
    timestamps: Option<Timestamps>,
    /// How often the closure has been called, the first time included.
    calls: usize,
}

impl<'a> Repetition<'a> {
    pub fn new(
        setup: &'a Setup,
        commands: Commands<'a>,
        reset: Option<&'a mut dyn FnMut()>,
    ) -> Self {
        let device = &*setup.device;
        Self {
            device,
            commands,
            reset,
            timestamps: Timestamps::new(&device.context).filter(|_| !setup.uses_host_clock),
            calls: 1,
        }
    }

    /// Warms the device up, and then samples the time of one repetition.
    pub fn measure(&mut self) -> Result<Timing, Failure> {
        // A reset must come between any two repetitions, so each is a sample of its own.
        let can_batch = self.reset.is_none();
        let batch = sampling::warm_up(can_batch, |batch| self.sample(batch))?;
        let clock = self.clock();
        let samples = sampling::take_samples(|| self.sample(batch))?;
        if self.clock() != clock {
            // The timestamps failed midway, and the samples of two clocks must not be mixed.
            return self.measure();
        }
        Ok(Timing {
            batch,
            clock,
            ..Timing::default()
        }
        .of_samples(samples))
    }

    /// Lets `prepare` write to buffers, resets, and gives the seconds that one repetition takes.
    pub fn run_from(&mut self, prepare: &dyn Fn()) -> Result<f64, Failure> {
        // A closure that swaps two buffers is as it was at first only after an even number of calls.
        if matches!(self.commands, Commands::Calls(_)) && self.calls % 2 == 1 {
            self.run_alone(&|| ())?;
        }
        self.run_alone(prepare)
    }

    fn run_alone(&mut self, prepare: &dyn Fn()) -> Result<f64, Failure> {
        prepare();
        if let Some(reset) = &mut self.reset {
            reset();
        }
        self.device.context.queue.submit([]);
        self.device.context.wait(None);
        self.time(1)
    }

    /// The mean seconds of `batch` repetitions.
    fn sample(&mut self, batch: usize) -> Result<f64, Failure> {
        if self.reset.is_some() {
            return self.run_alone(&|| ());
        }
        Ok(self.time(batch)? / batch as f64)
    }

    fn clock(&self) -> Clock {
        match (&self.timestamps, &self.commands) {
            (None, _) => Clock::Host,
            (Some(_), Commands::Replay(_)) => Clock::Gpu,
            (Some(_), Commands::Calls(_)) => Clock::GpuSubmissions,
        }
    }

    /// The seconds that `batch` repetitions take together.
    fn time(&mut self, batch: usize) -> Result<f64, Failure> {
        let context = &*self.device.context;
        let writes = |marks| self.timestamps.as_ref().map(|pair| pair.writes(marks));
        let start;
        match &mut self.commands {
            Commands::Replay(dispatches) => {
                let repeated = std::iter::repeat_n(&*dispatches, batch).flatten();
                let commands = dispatch::encode(context, repeated, writes(Marks::Both));
                start = Instant::now();
                context.queue.submit([commands]);
            }
            Commands::Calls(call) => {
                start = Instant::now();
                context
                    .queue
                    .submit([dispatch::encode(context, [], writes(Marks::Start))]);
                for _ in 0..batch {
                    call();
                }
                self.calls += batch;
                context
                    .queue
                    .submit([dispatch::encode(context, [], writes(Marks::End))]);
            }
        }
        context.wait(None);
        let on_host = start.elapsed().as_secs_f64();
        context.check_health()?;

        let Some(timestamps) = &self.timestamps else {
            return Ok(on_host);
        };
        let on_device = timestamps.seconds(self.device)?;
        if on_device.is_none() {
            self.timestamps = None;
        }
        Ok(on_device.unwrap_or(on_host))
    }
}
