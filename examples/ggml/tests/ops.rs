//! Every op of the catalog on ggml, under ggml's own names.

use example_ggml::{Backend, Graph};
use gputest_kernels::conformance::{self, Op};
use gputest_runtime::Host;
use gputest_runtime::prelude::*;

const BACKENDS: [Backend; 2] = [Backend::Cpu, Backend::Vulkan];

// `times` is for ad hoc names under `perf`. It repeats the op within one graph, as
// test-backend-ops does, so that the cost of starting a graph does not count.
macro_rules! declare {
    ($op:ident, $name:literal) => {
        const _: () = {
            use conformance::$op;

            #[gputest(name($name), cases($op::cases()), backend = BACKENDS, times = [1], default(backend = Backend::Cpu, times = 1), requires_with(needs))]
            fn case(host: &Host, op: &$op, backend: Backend, times: u8) {
                check(host, op, backend, times);
            }
        };
    };
}
gputest_kernels::for_each_op!(declare);

fn needs(op: &impl Op, backend: Backend, times: u8) -> Requirements {
    let call = op.call();
    assert!(times > 0, "times must be at least 1");
    assert!(
        times == 1 || !call.is_in_place(),
        "work in place cannot be repeated, so times must be 1"
    );
    match backend.refusal(&call) {
        Some(reason) => Requirements::new().skip_if(true, reason),
        None => op.requirements_for(backend.arithmetic(&call)),
    }
}

fn check(host: &Host, op: &impl Op, backend: Backend, times: u8) {
    let layouts = op.call();
    host.note(backend.description());
    op.check_on_host(host, backend.arithmetic(&layouts), |call, out| {
        let mut graph = Graph::new(backend, &layouts, times);
        graph.upload(call, out);
        host.timed(call.work.times(times.into()), || graph.compute());
        graph.download(out);
        for (name, input) in call.inputs() {
            host.check(
                graph.still_holds(input),
                format_args!("ggml changed its input `{name}`"),
            );
        }
    });
}

gputest_runtime::main!();
