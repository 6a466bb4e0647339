use gputest_macros::gputest;

struct Gpu;

#[gputest]
#[ignore]
fn ignored(_: &Gpu) {}

#[should_panic]
#[gputest]
fn panics(_: &Gpu) {}

#[gputest]
#[test]
fn also_a_test(_: &Gpu) {}

#[gputest(tokio)]
fn does_not_wait(_: &Gpu) {}

#[gputest]
unsafe fn dangerous(_: &Gpu) {}

#[gputest]
fn borrows<'a>(_: &'a Gpu) {}

#[gputest]
fn no_gpu() {}

#[gputest(_n = [1])]
fn gpu_forgotten(_n: u32) {}

#[gputest]
struct NotAFunction;

fn main() {}
