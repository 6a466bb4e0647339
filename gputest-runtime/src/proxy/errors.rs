//! The error scopes and callbacks of a library's own device.
//!
//! The real device has no scope, and always has our handlers. So every error passes through here,
//! whatever the library has installed.

use std::collections::HashMap;
use std::fmt;
use std::future::Future;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::thread::ThreadId;

use wgpu::custom;

use crate::support::lock;

/// Something that went wrong on a library's own device.
pub(crate) enum Problem<'a> {
    /// An error that no scope of the library has caught.
    Uncaptured(&'a wgpu::Error),
    /// The device is lost, and not because the library destroyed it.
    Lost(&'a str),
}

/// Takes the problems of all the devices of one adapter.
pub(super) struct Observer {
    report: Box<dyn Fn(Problem<'_>) + Send + Sync>,
    /// The errors that a scope caught, and that nobody then asked for.
    unread: Mutex<Vec<wgpu::Error>>,
}

/// Where the errors of one device go.
pub(super) struct ErrorRouter {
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
pub(super) struct Popped {
    observer: Arc<Observer>,
    error: Option<wgpu::Error>,
}

impl Observer {
    pub fn new(report: impl Fn(Problem<'_>) + Send + Sync + 'static) -> Self {
        Self {
            report: Box::new(report),
            unread: Mutex::default(),
        }
    }

    pub fn take_unread(&self) -> Vec<wgpu::Error> {
        std::mem::take(&mut *lock(&self.unread))
    }
}

impl ErrorRouter {
    /// Takes over the errors of `device`.
    pub fn install(device: &wgpu::Device, observer: Arc<Observer>) -> Arc<Self> {
        let router = Arc::new(Self {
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

    pub fn set_handler(&self, handler: Arc<dyn wgpu::UncapturedErrorHandler>) {
        *lock(&self.handler) = Some(handler);
    }

    pub fn set_loss_callback(&self, callback: custom::BoxDeviceLostCallback) {
        *lock(&self.loss_callback) = Some(callback);
    }

    /// Opens a scope on this thread, and gives its depth.
    pub fn push(&self, filter: wgpu::ErrorFilter) -> u32 {
        let mut scopes = lock(&self.scopes);
        let stack = scopes.entry(std::thread::current().id()).or_default();
        stack.push(Scope {
            filter,
            first_error: None,
        });
        stack.len() as u32 - 1
    }

    /// Closes this thread's innermost scope, which must be the one at `depth`.
    pub fn pop(&self, depth: u32) -> Popped {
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
    pub fn give_up_on_open_scopes(&self) {
        let mut scopes = lock(&self.scopes);
        scopes.retain(|_, stack| !stack.is_empty());
        for scope in scopes.values_mut().flatten() {
            lock(&self.observer.unread).extend(scope.first_error.take());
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
        (self.observer.report)(Problem::Uncaptured(&error));
        let handler = lock(&self.handler).clone();
        if let Some(handler) = handler {
            handler(error);
        }
    }

    fn route_loss(&self, reason: wgpu::DeviceLostReason, message: String) {
        if reason != wgpu::DeviceLostReason::Destroyed {
            (self.observer.report)(Problem::Lost(&message));
        }
        let callback = lock(&self.loss_callback).take();
        if let Some(callback) = callback {
            callback(reason, message);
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
        lock(&self.observer.unread).extend(self.error.take());
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observer").finish_non_exhaustive()
    }
}

impl fmt::Debug for ErrorRouter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ErrorRouter").finish_non_exhaustive()
    }
}
