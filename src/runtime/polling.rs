//! Lets a run stop wherever it would wait for the GPU, as it must in a browser. There is no async runtime. A browser
//! polls again once the GPU has finished, and a native caller blocks.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use crate::base::error::Result;

pub(crate) async fn yield_now() {
    let mut has_paused = false;
    std::future::poll_fn(|_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending })
        .await
}

/// In a browser, yields until the shaders are compiled. Elsewhere it returns at once, and the first run blocks instead.
pub(crate) async fn until_compiled(mut prepare: impl FnMut() -> Result<bool>) -> Result<()> {
    while cfg!(target_arch = "wasm32") && !prepare()? {
        yield_now().await;
    }
    Ok(())
}

pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    loop {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}

/// [`block_on`], which drops the work and gives `None` if it pauses while `is_stopped` holds.
pub(crate) fn block_on_until<T>(work: impl Future<Output = T>, is_stopped: impl Fn() -> bool) -> Option<T> {
    let mut work = pin!(work);
    block_on(std::future::poll_fn(|context| match work.as_mut().poll(context) {
        Poll::Pending if is_stopped() => Poll::Ready(None),
        state => state.map(Some),
    }))
}
