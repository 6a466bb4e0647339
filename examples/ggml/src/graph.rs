//! Running a call on a backend.

use std::ffi::{c_char, c_int};
use std::ptr::null;

use gputest_kernels::conformance::{Call, HostTensor, Layout};

use crate::backend::Backend;
use crate::ffi::{Handle, call};
use crate::nodes::Nodes;

/// A call's graph, with memory on a backend's device.
pub struct Graph {
    nodes: Nodes,
    graph: Handle,
    stream: Handle,
    memory: Handle,
    /// The tensor whose bytes are the buffer of the call's output.
    output: Handle,
    /// What that holds at first, if the call works in place.
    input_in_place: Option<Vec<u8>>,
    has_run: bool,
}

impl Graph {
    /// Builds a call that the backend has not refused, whose last node is computed so many `times`.
    pub fn new(backend: Backend, call: &Call<Layout>, times: u8) -> Self {
        let nodes = Nodes::new(call);
        let result = nodes.computed()[nodes.computed().len() - 1];
        let given = nodes.buffers[call.output.buffer_id];
        // SAFETY: the signatures are the header's, and `nodes` owns the context.
        unsafe {
            let stream = call!("backend_dev_init", backend.open_device() => Handle, null() => *const c_char; Handle);
            assert!(!stream.is_null(), "ggml cannot open the device");
            let graph = call!("new_graph", nodes.context => Handle; Handle);
            call!("build_forward_expand", graph => Handle, result => Handle; ());
            for _ in 1..times {
                call!("graph_add_node", graph => Handle, result => Handle; ());
            }
            let memory = call!("backend_alloc_ctx_tensors", nodes.context => Handle, stream => Handle; Handle);
            assert!(!memory.is_null(), "ggml cannot allocate the tensors");
            Self {
                nodes,
                graph,
                stream,
                memory,
                output: if given.is_null() { result } else { given },
                input_in_place: None,
                has_run: false,
            }
        }
    }

    /// Fills every buffer, the output's too, so that a result which is not written shows.
    pub fn upload(&mut self, call: &Call<HostTensor>, output: &[u8]) {
        set(self.output, output);
        if call.is_in_place() {
            self.input_in_place = Some(output.to_vec());
        }
        for (_, input) in call.inputs() {
            if input.buffer_id != call.output.buffer_id {
                set(self.nodes.buffers[input.buffer_id], input.bytes());
            }
        }
    }

    /// Computes the result, and waits for it. Work in place starts from the call's data each time.
    pub fn compute(&mut self) {
        if self.has_run
            && let Some(bytes) = &self.input_in_place
        {
            set(self.output, bytes);
        }
        self.has_run = true;
        // SAFETY: both handles are live, and every tensor of the graph has memory.
        let status = unsafe {
            call!("backend_graph_compute", self.stream => Handle, self.graph => Handle; c_int)
        };
        assert_eq!(status, 0, "ggml could not compute the graph");
    }

    /// Copies the output's buffer to `bytes`.
    pub fn download(&self, bytes: &mut [u8]) {
        get(self.output, bytes);
    }

    /// Whether an input's buffer is as it was uploaded, or is the output's.
    pub fn still_holds(&self, input: &HostTensor) -> bool {
        let tensor = self.nodes.buffers[input.buffer_id];
        if tensor == self.output {
            return true;
        }
        let mut bytes = vec![0; input.buffer_size];
        get(tensor, &mut bytes);
        bytes == input.bytes()
    }
}

fn get(tensor: Handle, bytes: &mut [u8]) {
    // SAFETY: it writes as many bytes as there are, and aborts if the tensor has fewer.
    unsafe {
        call!("backend_tensor_get", tensor => Handle, bytes.as_mut_ptr() => *mut u8,
            0 => usize, bytes.len() => usize; ());
    }
}

fn set(tensor: Handle, bytes: &[u8]) {
    // SAFETY: it reads as many bytes as there are, and aborts if the tensor has fewer.
    unsafe {
        call!("backend_tensor_set", tensor => Handle, bytes.as_ptr() => *const u8,
            0 => usize, bytes.len() => usize; ());
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: both handles are live, and nothing uses them after this.
        unsafe {
            call!("backend_buffer_free", self.memory => Handle; ());
            call!("backend_free", self.stream => Handle; ());
        }
    }
}
