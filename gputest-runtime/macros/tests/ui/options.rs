use gputest_macros::gputest;

struct Gpu;

#[gputest(categroy("smoke"))]
fn misspelt_option(_: &Gpu) {}

#[gputest(smoke)]
fn bare_word(_: &Gpu) {}

#[gputest("smoke")]
fn bare_literal(_: &Gpu) {}

#[gputest(category = "smoke")]
fn option_written_as_a_key(_: &Gpu) {}

#[gputest(name("A"), name("B"))]
fn two_names(_: &Gpu) {}

#[gputest(name("A", "B"))]
fn two_values_for_one(_: &Gpu) {}

#[gputest(category(if true))]
fn condition_without_category(_: &Gpu) {}

#[gputest(category("a", if true, "b"))]
fn condition_in_the_middle(_: &Gpu) {}

#[gputest(requires())]
fn no_features(_: &Gpu) {}

#[gputest(limits(max_buffer_size))]
fn limit_without_value(_: &Gpu) {}

#[gputest(exclusive(true))]
fn flag_with_value(_: &Gpu) {}

fn main() {}
