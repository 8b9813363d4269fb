//! Runs as many games at once as the CPU can carry without delaying their messages.

use std::sync::{Condvar, Mutex};
use std::thread;

/// Messages each second that one core carries while it stays about half idle.
const LOAD_PER_CORE: f64 = 4500.0;

pub struct Budget {
    total: f64,
    used: Mutex<Vec<f64>>,
    freed: Condvar,
}

pub struct Share<'a>(&'a Budget, f64);

impl Budget {
    pub fn new() -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Self {
            total: LOAD_PER_CORE * cores as f64,
            used: Mutex::default(),
            freed: Condvar::new(),
        }
    }

    /// Waits until there is room for `load`.
    pub fn take(&self, load: f64) -> Share<'_> {
        let is_full =
            |used: &mut Vec<f64>| !used.is_empty() && used.iter().sum::<f64>() + load > self.total;
        self.freed
            .wait_while(self.used.lock().unwrap(), is_full)
            .unwrap()
            .push(load);
        Share(self, load)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        let mut used = self.0.used.lock().unwrap();
        let index = used.iter().position(|load| *load == self.1);
        used.swap_remove(index.expect("it was taken"));
        self.0.freed.notify_all();
    }
}
