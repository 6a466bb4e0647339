//! Every case of the library.

gputest_runtime::main!(gputest_kernels);
