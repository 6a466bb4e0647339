//! The forms that an `async` test may take.

use std::num::ParseIntError;
use std::task::Poll;

use gputest_runtime::prelude::*;

use crate::copy;

/// Waits once, so that the test is not run to its end by a single poll.
async fn pause() {
    let mut has_paused = false;
    std::future::poll_fn(|task| {
        if std::mem::replace(&mut has_paused, true) {
            return Poll::Ready(());
        }
        task.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

#[gputest(T = [u32, f32], N = [2], digits = ["5"], extra = [[1, 2]], category("smoke"))]
async fn awaits_with_generics<T, const N: usize>(
    gpu: &Gpu,
    digits: &str,
    extra: &[usize; 2],
) -> Result<(), ParseIntError>
where
    T: Element + gputest_runtime::Comparable<T>,
{
    let len = N * digits.parse::<usize>()? + extra[1];
    let x = gpu.random::<T>(len, 1.0..100.0);
    let y = gpu.output::<T>(len);
    pause().await;
    copy(gpu, &x, &y);
    y.assert_eq(x.host().iter().copied());
    Ok(())
}

#[gputest(own_verdict, category("smoke"))]
async fn asserts_on_the_host(gpu: &Gpu) {
    let y = gpu.output::<u32>(2);
    copy(gpu, &gpu.input(&[3u32, 4]), &y);
    pause().await;
    assert_eq!(y.read(), [3, 4]);
}
