//! Runs jobs side by side, as far as their weights allow.

use std::sync::mpsc;
use std::thread;

use crate::error::Result;

/// Runs `work` on each job in turn, while the weights of those under way add up to at most 1.
/// After an error no more are begun.
pub(super) fn side_by_side<J: Sync, T: Send>(
    jobs: &[J],
    weight: impl Fn(&J) -> f64,
    work: impl Fn(&J) -> Result<T> + Sync,
    mut finish: impl FnMut(&J, T),
) -> Result {
    thread::scope(|scope| {
        let (post, ended) = mpsc::channel();
        let (mut waiting, mut load, mut running) = (jobs.iter().peekable(), 0.0, 0);
        loop {
            // Rounding must not keep out a job that fits exactly.
            while let Some(job) = waiting.next_if(|job| running == 0 || load + weight(job) < 1.0001)
            {
                (load, running) = (load + weight(job), running + 1);
                let (post, work) = (post.clone(), &work);
                // A user's controller may panic, and its job must still be heard of.
                scope.spawn(move || {
                    let outcome = thread::scope(|scope| scope.spawn(|| work(job)).join());
                    drop(post.send((job, outcome)));
                });
            }
            let Some((job, outcome)) = (running > 0).then(|| ended.recv().ok()).flatten() else {
                return Ok(());
            };
            (load, running) = (load - weight(job), running - 1);
            finish(
                job,
                outcome.unwrap_or_else(|it| std::panic::resume_unwind(it))?,
            );
        }
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

    use super::*;
    use crate::error::Error;

    #[test]
    fn as_many_run_together_as_fit() {
        // The barrier needs three at once, and the count allows no more.
        let (three, running, mut finished) = (Barrier::new(3), AtomicU32::new(0), 0);
        let work = |_: &()| {
            let others = running.fetch_add(1, SeqCst);
            three.wait();
            running.fetch_sub(1, SeqCst);
            Ok(others)
        };
        let finish = |_: &(), others| finished += u32::from(others < 3);
        side_by_side(&[(); 9], |_| 1.0 / 3.0, work, finish).unwrap();
        assert_eq!(finished, 9);
    }

    #[test]
    fn nothing_begins_after_an_error() {
        let begun = AtomicU32::new(0);
        let work = |_: &()| Err::<(), _>(Error::new(begun.fetch_add(1, SeqCst)));
        assert!(side_by_side(&[(); 9], |_| 2.0, work, |_, ()| {}).is_err());
        assert_eq!(begun.into_inner(), 1);
    }
}
