//! Spreads work over the jobs.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use rayon::prelude::*;

/// The results are in the order of the items. Each is a task of its own, since one can take far longer than the next.
pub fn map<T: Send, R: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    Vec::from_iter(items).into_par_iter().with_max_len(1).map(&work).collect()
}

/// No further item is started once one has failed.
pub fn try_map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let has_failed = AtomicBool::new(false);
    let unless_failed = |item| {
        (!has_failed.load(Ordering::Relaxed))
            .then(|| work(item).inspect_err(|_| has_failed.store(true, Ordering::Relaxed)))
    };
    map(items, unless_failed).into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use parking_lot::Mutex;

    use super::*;

    #[test]
    fn results_keep_the_order_of_their_items() {
        assert_eq!(map(0..1000, |number| number * 2), Vec::from_iter((0..2000).step_by(2)));
    }

    #[test]
    fn a_failure_is_returned_and_ends_the_work() {
        let started = Mutex::new(Vec::new());
        let work = |number: i32| {
            started.lock().push(number);
            anyhow::ensure!(number != 2, "two failed");
            Ok(number)
        };
        let one_job = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        assert_eq!(one_job.install(|| try_map(0..100, work)).unwrap_err().to_string(), "two failed");
        assert_eq!(started.into_inner(), [0, 1, 2]);
    }
}
