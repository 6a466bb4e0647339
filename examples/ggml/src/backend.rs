//! The backends, and what each says of a call.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use gputest_kernels::conformance::{Arithmetic, Call, Layout};
use gputest_runtime::prelude::*;

use crate::ffi::{self, Handle, LoadError, call};
use crate::nodes::Nodes;
use crate::{arithmetic, support};

/// One of ggml's backends. Its first device is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
pub enum Backend {
    /// `libggml-cpu`.
    Cpu,
    /// `libggml-vulkan`. `GGML_VK_VISIBLE_DEVICES` chooses its device, and lets that be software.
    Vulkan,
}

/// A backend's device, which lasts as long as the process.
struct Device(Handle);

// SAFETY: a device of ggml's is a static description, which any thread may ask.
unsafe impl Send for Device {}
// SAFETY: as above.
unsafe impl Sync for Device {}

impl Backend {
    /// Why it cannot run a call, if it cannot.
    pub fn refusal(self, call: &Call<Layout>) -> Option<String> {
        // Without ggml there must be an error, and not a run of skips.
        ffi::base();
        let device = match self.device() {
            Ok(device) => device,
            Err(error) if self == Self::Cpu => panic!("{error}"),
            // A skip would hide that there is no GPU. The case runs, and fails with the error.
            Err(_) => return None,
        };
        let reason = support::of_graphs(call).or_else(|| match self {
            Self::Cpu => support::of_cpu(call),
            Self::Vulkan => support::of_vulkan(call),
        });
        if let Some(reason) = reason {
            return Some(reason.to_owned());
        }
        let nodes = Nodes::new(call);
        let is_supported = |&node: &Handle| {
            // SAFETY: the device is static, and `nodes` owns the node.
            unsafe { call!("backend_dev_supports_op", device.0 => Handle, node => Handle; bool) }
        };
        if nodes.computed().iter().all(is_supported) {
            return None;
        }
        Some("the backend says that it does not support this".to_owned())
    }

    /// How it computes a call.
    pub fn arithmetic(self, call: &Call<Layout>) -> Arithmetic {
        match self {
            Self::Cpu => arithmetic::of_cpu(call),
            Self::Vulkan => arithmetic::of_vulkan(call),
        }
    }

    /// The name of its device.
    pub fn description(self) -> String {
        // SAFETY: the device is static, and so is the string that it gives.
        unsafe {
            let text =
                call!("backend_dev_description", self.open_device() => Handle; *const c_char);
            CStr::from_ptr(text).to_string_lossy().into_owned()
        }
    }

    /// Its device, for a call that it has not refused.
    pub(crate) fn open_device(self) -> Handle {
        match self.device() {
            Ok(device) => device.0,
            Err(error) => panic!("{error}"),
        }
    }

    fn device(self) -> &'static Result<Device, LoadError> {
        static DEVICES: [OnceLock<Result<Device, LoadError>>; 2] = [const { OnceLock::new() }; 2];
        DEVICES[self as usize].get_or_init(|| {
            let (library, registry) = match self {
                Self::Cpu => (ffi::load("ggml-cpu")?, "backend_cpu_reg"),
                Self::Vulkan => (ffi::load("ggml-vulkan")?, "backend_vk_reg"),
            };
            // SAFETY: a registry is static or null, and a device is asked for only if it has one.
            unsafe {
                let registry = call!(in library, registry; Handle);
                if registry.is_null()
                    || call!("backend_reg_dev_count", registry => Handle; usize) == 0
                {
                    return Err(LoadError::NoDevice);
                }
                Ok(Device(
                    call!("backend_reg_dev_get", registry => Handle, 0 => usize; Handle),
                ))
            }
        })
    }
}
