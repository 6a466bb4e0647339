mod declared;
mod library;
mod weak;

use gputest_runtime::Buffer;
use gputest_runtime::prelude::*;

fn affine<T: Number, R, S>(gpu: &Gpu, name: &str, x: &Buffer<T, R>, y: &Buffer<T, S>) -> Kernel {
    let kernel = gpu.kernel(&T::alias("T", released::AFFINE)).entry_point(name);
    kernel.bind(x).bind(y).uniform(&(x.len() as u32))
}

gputest_runtime::main!();
