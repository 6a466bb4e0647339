//! Putting a real object behind a handle, and getting it back.

use std::fmt;
use std::sync::Arc;

/// Stands behind the handle of an object that needs nothing but the real one.
#[derive(Debug)]
pub(super) struct Proxy<T>(pub T);

/// Stands behind the handle of an object of which the passes must know more. `record` is `None`
/// unless dispatches are recorded.
pub(super) struct Recorded<T, R> {
    pub real: T,
    pub record: Option<Arc<R>>,
}

impl<T: fmt::Debug, R> fmt::Debug for Recorded<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}

/// An argument that may be or hold a proxy, and what wgpu takes in its place.
pub(super) trait Unwrap {
    type Real;

    fn unwrap_proxy(self) -> Self::Real;
}

impl<T: Unwrap> Unwrap for Option<T> {
    type Real = Option<T::Real>;

    fn unwrap_proxy(self) -> Self::Real {
        self.map(T::unwrap_proxy)
    }
}

/// Implements [`Unwrap`] for the two forms in which wgpu passes one kind of object: its public
/// handle, in a descriptor, and its `Dispatch` enum, as an argument.
macro_rules! unwrap_both_forms {
    ($($handle:ident, $dispatch:ident: $proxy:ty => $($field:tt).+;)*) => {$(
        impl<'a> Unwrap for &'a wgpu::$handle {
            type Real = Self;

            fn unwrap_proxy(self) -> Self {
                let proxy: &$proxy = $crate::proxy::wrapper::behind(self.as_custom(), stringify!($handle));
                &proxy.$($field).+
            }
        }

        impl<'a> Unwrap for &'a custom::$dispatch {
            type Real = &'a wgpu::$handle;

            fn unwrap_proxy(self) -> Self::Real {
                let proxy: &$proxy = $crate::proxy::wrapper::behind(self.as_custom(), stringify!($handle));
                &proxy.$($field).+
            }
        }
    )*};
}

/// Implements [`Unwrap`] for arguments that hold no object.
macro_rules! unwrap_to_itself {
    ($($plain:ty),*) => {$(
        impl<'a> Unwrap for $plain {
            type Real = Self;

            fn unwrap_proxy(self) -> Self {
                self
            }
        }
    )*};
}

/// Writes methods that call the method of the same name on a real object, with their arguments
/// unwrapped. It starts with the receiver and the path from it to that object, as in `&self.real;`.
macro_rules! forward {
    (&self.$field:tt; $(fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        fn $name(&self, $($argument: $ty),*) $(-> $result)? {
            self.$field.$name($($argument.unwrap_proxy()),*)
        }
    )*};
    // In these two forms, `$each` calls a closure for each of several real objects.
    (&self.$each:ident(); $(fn $name:ident($($argument:ident: $ty:ty),*);)*) => {$(
        fn $name(&self, $($argument: $ty),*) {
            self.$each(|real| real.$name($(Clone::clone(&$argument).unwrap_proxy()),*))
        }
    )*};
    (&mut self.$each:ident(); $(fn $name:ident($($argument:ident: $ty:ty),*);)*) => {$(
        fn $name(&mut self, $($argument: $ty),*) {
            self.$each(|real| real.$name($(Clone::clone(&$argument).unwrap_proxy()),*))
        }
    )*};
}

pub(super) use {forward, unwrap_both_forms};

unwrap_to_itself!(
    bool,
    i32,
    u32,
    u64,
    f32,
    &'a str,
    &'a [u8],
    &'a [u32],
    std::ops::Range<u32>,
    wgpu::Color,
    wgpu::Extent3d,
    wgpu::TexelCopyBufferLayout,
    wgpu::TextureFormat,
    &'a wgpu::ImageSubresourceRange
);

/// The proxy behind a handle of this `kind`, given what `as_custom` says of that.
pub(super) fn behind<'a, T>(proxy: Option<&'a T>, kind: &str) -> &'a T {
    proxy.unwrap_or_else(|| of_another_device(kind))
}

/// wgpu itself panics at an object of another backend, with a message that names no cause.
fn of_another_device(kind: &str) -> ! {
    panic!(
        "a `{kind}` of one device was given to another, such as one that was opened from `gpu.adapter()`. \
         Objects cannot cross devices: give the library its data through its own API, and check \
         what it gives back with `gpu.host` or `gpu.download`"
    )
}

pub(super) fn no_surfaces() -> ! {
    panic!("`gpu.instance()` has no surfaces, since a test has no window: render to a texture")
}

pub(super) fn no_ray_tracing() -> ! {
    panic!(
        "a device from `gpu.adapter()` has no ray tracing: use `gpu.device()`, and declare the \
         feature with `requires(..)`"
    )
}
