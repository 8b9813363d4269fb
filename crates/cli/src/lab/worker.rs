//! A thread that runs one asynchronous job, in the namespace of its creator.

use std::thread::{self, JoinHandle};

use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;

use crate::error::{Context, Result};

/// A running job. Dropping it cancels the job and closes its sockets.
#[derive(Debug)]
pub struct Worker(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl Worker {
    /// Calls `prepare` at once, where it may open sockets, and runs the job that it returns.
    pub fn start<J>(prepare: impl FnOnce() -> Result<J>) -> Result<Self>
    where
        J: AsyncFnOnce() + Send + 'static,
    {
        let runtime = runtime()?;
        let job = {
            let _entered = runtime.enter();
            prepare()?
        };
        let (cancel, cancelled) = oneshot::channel();
        let thread = thread::spawn(move || {
            runtime.block_on(async {
                tokio::select! {
                    () = job() => {}
                    _ = cancelled => {}
                }
            });
        });
        Ok(Self(Some((cancel, thread))))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((cancel, thread)) = self.0.take() {
            drop(cancel);
            // A panic has been printed already.
            let _ = thread.join();
        }
    }
}

/// A runtime on the calling thread, so that it stays in that thread's namespace.
pub(crate) fn runtime() -> Result<Runtime> {
    let runtime = Builder::new_current_thread().enable_all().build();
    runtime.context("cannot start the runtime")
}
