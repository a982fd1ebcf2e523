//! Work that can stop wherever it would wait for the GPU, as it must in a browser. No executor is involved: whoever
//! polls it again has waited, or lets it wait.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use crate::base::error::Result;

pub(super) async fn yield_now() {
    let mut has_paused = false;
    std::future::poll_fn(|_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending })
        .await
}

/// In a browser, pauses until the compiler is done. Elsewhere the first run waits for it.
pub(super) async fn until_compiled(mut prepare: impl FnMut() -> Result<bool>) -> Result<()> {
    while cfg!(target_arch = "wasm32") && !prepare()? {
        yield_now().await;
    }
    Ok(())
}

pub(super) fn block_on<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    loop {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}
