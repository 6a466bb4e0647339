use gputest_macros::gputest;

struct Gpu;

#[gputest(m = [1])]
fn unknown_key(_: &Gpu, _n: u32) {}

#[gputest]
fn no_values(_: &Gpu, _n: u32) {}

#[gputest]
fn no_types<T>(_: &Gpu) {}

#[gputest(_n = [1], _n = [2])]
fn values_twice(_: &Gpu, _n: u32) {}

#[gputest(default(_n = 1, _n = 2))]
fn default_twice(_: &Gpu, _n: u32) {}

#[gputest(T = f32)]
fn one_type_without_a_list<T>(_: &Gpu) {}

#[gputest(T = [])]
fn empty_type_list<T>(_: &Gpu) {}

#[gputest(N = 1..4)]
fn computed_consts<const N: usize>(_: &Gpu) {}

#[gputest(cases([1]))]
fn cases_with_nowhere_to_go(_: &Gpu) {}

#[gputest(cases([1]))]
fn cases_with_two_places(_: &Gpu, _a: u32, _b: u32) {}

#[gputest]
fn pattern(_: &Gpu, [_a, _b]: [u32; 2]) {}

#[gputest(_n = [1])]
fn opaque(_: &Gpu, _n: impl Copy) {}

#[gputest(_n = [1])]
fn mutable(_: &Gpu, _n: &mut u32) {}

fn main() {}
