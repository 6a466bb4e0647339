//! The error scopes and callbacks of a proxy device.
//!
//! Behind a library's own device, the real one has no scope, and always has our handlers. So every error passes through here,
//! whatever the library has installed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::future::Future;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll};
use std::thread::ThreadId;

use gputest_metadata::outcome::{Failure, FailureKind};
use wgpu::custom;

use super::observer::Observer;
use super::owner::Owner;
use crate::device::Problem;
use crate::support::{callbacks, lock, panics};

thread_local! {
    /// The real scopes that this thread has opened through [`Errors::Forwarded`], with a gap for each
    /// that has been closed. One that a library leaks stays open, as it would without a proxy.
    static GUARDS: RefCell<Vec<Option<ManuallyDrop<wgpu::ErrorScopeGuard>>>> = const { RefCell::new(Vec::new()) };
}

/// Who keeps the scopes and callbacks of a proxy device.
#[derive(Debug)]
pub(super) enum Errors {
    /// The real device does. It is the case's, which is watched as it is without a proxy. The
    /// observer hears only of errors that a scope catches and nobody reads.
    Forwarded(Arc<Observer>),
    /// It is a library's own.
    Routed(Arc<ErrorRouter>),
}

impl Errors {
    pub fn set_handler(&self, real: &wgpu::Device, handler: Arc<dyn wgpu::UncapturedErrorHandler>) {
        match self {
            Self::Forwarded(_) => real.on_uncaptured_error(Arc::new(move |error| {
                let handler = Arc::clone(&handler);
                callbacks::call(move || handler(error));
            })),
            Self::Routed(router) => *lock(&router.handler) = Some(handler),
        }
    }

    pub fn set_loss_callback(&self, real: &wgpu::Device, callback: custom::BoxDeviceLostCallback) {
        match self {
            Self::Forwarded(_) => {
                // wgpu calls it only once, but takes a closure that could be called again.
                let callback = Mutex::new(Some(callback));
                real.set_device_lost_callback(move |reason, message| {
                    if let Some(callback) = lock(&callback).take() {
                        callbacks::call(move || callback(reason, message));
                    }
                });
            }
            Self::Routed(router) => *lock(&router.loss_callback) = Some(callback),
        }
    }

    /// Opens a scope on this thread, and gives the number that closes it.
    pub fn push(&self, real: &wgpu::Device, filter: wgpu::ErrorFilter) -> u32 {
        match self {
            Self::Forwarded(_) => GUARDS.with_borrow_mut(|guards| {
                guards.push(Some(ManuallyDrop::new(real.push_error_scope(filter))));
                guards.len() as u32 - 1
            }),
            Self::Routed(router) => router.push(filter),
        }
    }

    pub fn pop(&self, number: u32) -> Pin<Box<dyn custom::PopErrorScopeFuture>> {
        let observer = match self {
            Self::Forwarded(observer) => Arc::clone(observer),
            Self::Routed(router) => return Box::pin(router.pop(number)),
        };
        let guard = GUARDS.with_borrow_mut(|guards| {
            let guard = guards.get_mut(number as usize)?.take();
            while guards.pop_if(|last| last.is_none()).is_some() {}
            guard
        });
        // Outside a browser, the result is ready at once.
        let error =
            guard.and_then(|guard| pollster::block_on(ManuallyDrop::into_inner(guard).pop()));
        Box::pin(Popped { observer, error })
    }
}

/// Where the errors of a library's own device go.
pub(super) struct ErrorRouter {
    real: Weak<Owner>,
    is_gone: AtomicBool,
    observer: Arc<Observer>,
    /// The open scopes of each thread, innermost last.
    scopes: Mutex<HashMap<ThreadId, Vec<Scope>>>,
    handler: Mutex<Option<Arc<dyn wgpu::UncapturedErrorHandler>>>,
    loss_callback: Mutex<Option<custom::BoxDeviceLostCallback>>,
}

struct Scope {
    filter: wgpu::ErrorFilter,
    first_error: Option<wgpu::Error>,
}

/// The result of popping a scope. It notices when it is dropped without having been read.
struct Popped {
    observer: Arc<Observer>,
    error: Option<wgpu::Error>,
}

impl ErrorRouter {
    /// Takes over the errors of the device of `owner`.
    pub fn install(owner: &Arc<Owner>, observer: Arc<Observer>) -> Arc<Self> {
        let device = &owner.device;
        let router = Arc::new(Self {
            real: Arc::downgrade(owner),
            is_gone: AtomicBool::new(false),
            observer,
            scopes: Mutex::default(),
            handler: Mutex::default(),
            loss_callback: Mutex::default(),
        });
        let for_errors = Arc::clone(&router);
        device.on_uncaptured_error(Arc::new(move |error| for_errors.route(error)));
        let for_loss = Arc::clone(&router);
        device
            .set_device_lost_callback(move |reason, message| for_loss.route_loss(reason, message));
        router
    }

    /// Leaves the device idle, so that whatever its work still causes belongs to the present case.
    pub fn finish_work(&self) {
        if let Some(owner) = self.real.upgrade()
            && let Err(panic) = panics::catch(|| owner.device.poll(wgpu::PollType::wait_indefinitely()))
            // wgpu may panic at a device that is gone, and the callback for that has said so.
            && !self.is_gone.load(Relaxed)
        {
            let failure = Failure::of(FailureKind::Test, panic.diagnostic());
            self.observer.report(Problem::Other(failure));
        }
        self.give_up_on_open_scopes();
    }

    /// Opens a scope on this thread, and gives its depth.
    fn push(&self, filter: wgpu::ErrorFilter) -> u32 {
        let mut scopes = lock(&self.scopes);
        let stack = scopes.entry(std::thread::current().id()).or_default();
        stack.push(Scope {
            filter,
            first_error: None,
        });
        stack.len() as u32 - 1
    }

    /// Closes this thread's innermost scope, which must be the one at `depth`.
    fn pop(&self, depth: u32) -> Popped {
        let mut scopes = lock(&self.scopes);
        let stack = scopes.entry(std::thread::current().id()).or_default();
        // While a thread unwinds, its guards may be dropped in any order.
        let is_innermost = stack.len() == depth as usize + 1;
        assert!(
            is_innermost || std::thread::panicking(),
            "error scopes must be popped in reverse order"
        );
        let error = stack.pop().and_then(|scope| scope.first_error);
        Popped {
            observer: Arc::clone(&self.observer),
            error,
        }
    }

    /// Counts the errors in the scopes that are still open as unread. The scopes stay open, since
    /// a library that outlives the case may still hold their guards.
    fn give_up_on_open_scopes(&self) {
        let mut scopes = lock(&self.scopes);
        scopes.retain(|_, stack| !stack.is_empty());
        for scope in scopes.values_mut().flatten() {
            self.observer.add_unread(scope.first_error.take());
        }
    }

    fn route(&self, error: wgpu::Error) {
        let filter = match error {
            wgpu::Error::OutOfMemory { .. } => wgpu::ErrorFilter::OutOfMemory,
            wgpu::Error::Validation { .. } => wgpu::ErrorFilter::Validation,
            wgpu::Error::Internal { .. } => wgpu::ErrorFilter::Internal,
        };
        let mut scopes = lock(&self.scopes);
        if let Some(stack) = scopes.get_mut(&std::thread::current().id())
            && let Some(scope) = stack.iter_mut().rfind(|scope| scope.filter == filter)
        {
            scope.first_error.get_or_insert(error);
            return;
        }
        // The library's handler may call the device again.
        drop(scopes);
        self.observer.report(Problem::Uncaptured(&error));
        let handler = lock(&self.handler).clone();
        if let Some(handler) = handler {
            callbacks::call(move || handler(error));
        }
    }

    fn route_loss(&self, reason: wgpu::DeviceLostReason, message: String) {
        self.is_gone.store(true, Relaxed);
        if reason != wgpu::DeviceLostReason::Destroyed {
            if let Some(owner) = self.real.upgrade()
                && let Some(replayer) = &owner.replayer
            {
                replayer.context.declare_lost(&message);
            }
            self.observer.report(Problem::Lost(&message));
        }
        let callback = lock(&self.loss_callback).take();
        if let Some(callback) = callback {
            callbacks::call(move || callback(reason, message));
        }
    }
}

impl Future for Popped {
    type Output = Option<wgpu::Error>;

    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Self::Output> {
        Poll::Ready(self.error.take())
    }
}

impl Drop for Popped {
    fn drop(&mut self) {
        self.observer.add_unread(self.error.take());
    }
}

impl fmt::Debug for ErrorRouter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ErrorRouter").finish_non_exhaustive()
    }
}
