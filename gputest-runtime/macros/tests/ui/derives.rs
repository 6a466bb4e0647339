use gputest_macros::{Param, Params};

#[derive(Param)]
struct NotAnEnum;

#[derive(Param)]
enum WithFields {
    Size(u32),
}

#[derive(Param)]
enum SameWord {
    Neox,
    #[param(name = "neox")]
    NeoX,
}

#[derive(Param)]
enum DefaultOnVariant {
    #[param(default = 1)]
    One,
}

#[derive(Params)]
enum NotAStruct {}

#[derive(Params)]
struct Unnamed(u32);

#[derive(Params)]
struct UnknownOption {
    #[param(rename = "k")]
    n: u32,
}

#[derive(Params)]
struct SameKey {
    #[param(name = "k")]
    n: u32,
    k: u32,
}

#[derive(Params)]
#[param(name = "shape")]
struct OptionOnType {
    n: u32,
}

fn main() {}
