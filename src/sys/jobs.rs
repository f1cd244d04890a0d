//! Parallel work, limited by Cargo's jobserver.
//!
//! Threads are cheap, but a thread may run a tool only while it holds a *slot*. A build script
//! starts with one slot, and borrows more from Cargo, which shares them among all that it builds.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

use super::lock;
use super::progress::Progress;
use crate::error::Result;

/// How often spare work looks whether the critical work has left a slot idle.
const IDLE_CHECK: Duration = Duration::from_millis(50);

/// Who gets a slot first.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Priority {
    /// Later steps wait for this work.
    Critical,
    /// Only the final archive needs this work, as with a host pass, so it fills the gaps.
    Spare,
}

#[derive(Default)]
struct Slots {
    /// `None` is a slot that this process owns; `Some` is borrowed from the jobserver.
    free: Vec<Option<jobserver::Acquired>>,
    in_use: usize,
    waiting: usize,
    waiting_critical: usize,
}

impl Slots {
    /// Adds a free slot. If nobody waits for it, a borrowed one goes back to Cargo.
    fn offer(&mut self, slot: Option<jobserver::Acquired>) {
        self.free.push(slot);
        if self.free.len() > self.waiting {
            let borrowed = self.free.iter().position(Option::is_some);
            borrowed.map(|index| self.free.swap_remove(index));
        }
    }
}

/// Counts critical jobs that are not finished, including those that have not asked for a slot yet.
/// Spare work waits on it, or it would take a slot just before one of them asks.
pub(crate) struct Backlog {
    unfinished: Mutex<usize>,
    changed: Condvar,
}

impl Backlog {
    pub fn new(size: usize) -> Self {
        Self { unfinished: Mutex::new(size), changed: Condvar::new() }
    }

    pub fn finish(&self, count: usize) {
        let mut unfinished = lock(&self.unfinished);
        *unfinished = unfinished.saturating_sub(count);
        self.changed.notify_all();
    }

    /// Waits until too few jobs are left to fill all slots, or until they leave some idle, as they
    /// do while all of them wait for one precompiled header.
    pub fn wait_for_room(&self, jobs: &Jobs) {
        let mut unfinished = lock(&self.unfinished);
        while *unfinished >= jobs.threads.max(1) {
            let waited = self.changed.wait_timeout(unfinished, IDLE_CHECK);
            let (guard, wait) = waited.unwrap_or_else(PoisonError::into_inner);
            if wait.timed_out() && jobs.is_partly_idle() {
                return;
            }
            unfinished = guard;
        }
    }
}

#[derive(Default)]
struct Pool {
    slots: Mutex<Slots>,
    changed: Condvar,
}

pub(crate) struct Jobs {
    pub progress: Arc<Progress>,
    pool: Arc<Pool>,
    jobserver: Option<jobserver::HelperThread>,
    threads: usize,
}

impl Jobs {
    /// `limit` is the most jobs that may run at once. Without one, there is a job for each core.
    pub fn new(limit: Option<NonZeroUsize>, progress: Arc<Progress>) -> Self {
        static CLIENT: OnceLock<Option<jobserver::Client>> = OnceLock::new();
        // SAFETY: the descriptors that Cargo passes are claimed once and never closed.
        let client = CLIENT.get_or_init(|| unsafe { jobserver::Client::from_env() });
        let threads = limit.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from);

        let pool = Arc::new(Pool::default());
        let shared = Arc::clone(&pool);
        let receive = move |token: std::io::Result<jobserver::Acquired>| {
            if let Ok(token) = token {
                lock(&shared.slots).offer(Some(token));
                shared.changed.notify_all();
            }
        };
        let jobserver = client.clone().and_then(|client| client.into_helper_thread(receive).ok());
        let owned = if jobserver.is_some() { 1 } else { threads };
        lock(&pool.slots).free.resize_with(owned, || None);
        Self { progress, pool, jobserver, threads }
    }

    /// The most jobs that can run at once.
    pub fn limit(&self) -> usize {
        self.threads
    }

    fn is_partly_idle(&self) -> bool {
        let slots = lock(&self.pool.slots);
        slots.in_use > 0 && slots.in_use + slots.waiting < self.threads
    }

    /// Runs `work` once a job slot is free.
    pub fn with_slot<T>(&self, priority: Priority, work: impl FnOnce() -> T) -> T {
        let Pool { slots: state, changed } = &*self.pool;
        let critical = usize::from(priority == Priority::Critical);
        let mut slots = lock(state);
        slots.waiting += 1;
        slots.waiting_critical += critical;
        if let Some(jobserver) =
            self.jobserver.as_ref().filter(|_| slots.free.len() < slots.waiting)
        {
            jobserver.request_token();
        }
        let blocked = |slots: &mut Slots| match priority {
            Priority::Critical => slots.free.is_empty(),
            Priority::Spare => slots.free.len() <= slots.waiting_critical,
        };
        slots = changed.wait_while(slots, blocked).unwrap_or_else(PoisonError::into_inner);
        slots.waiting -= 1;
        slots.waiting_critical -= critical;
        slots.in_use += 1;
        let slot = slots.free.pop().flatten();
        drop(slots);

        let result = work();
        let mut slots = lock(state);
        slots.in_use -= 1;
        slots.offer(slot);
        drop(slots);
        changed.notify_all();
        result
    }

    /// Applies `work` to the items in parallel, starting them in order and none after a failure.
    pub fn map<'a, T: Sync, R: Send>(
        &self,
        items: &'a [T],
        work: impl Fn(&'a T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.map_in_order(&Vec::from_iter(0..items.len()), &|position| work(&items[position]))
    }

    /// Like [`Jobs::map`], but the largest items start first, so that none starts last and runs
    /// alone. Each item counts as a step of the build's progress.
    pub fn map_by_size<T: Sync, R: Send>(
        &self,
        items: &[T],
        size: impl Fn(&T) -> u64,
        work: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.progress.expect(items.len());
        let order = largest_first(items.iter().map(size).collect());
        self.map_in_order(&order, &|position| self.progress.count(|| work(&items[position])))
    }

    /// Like [`Jobs::map_by_size`] over all groups at once.
    pub fn map_groups<T: Sync, R: Send>(
        &self,
        groups: &[Vec<T>],
        size: impl Fn(&T) -> u64,
        work: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<Vec<R>>> {
        let items = Vec::from_iter(groups.iter().flatten());
        let mut results = self.map_by_size(&items, |it| size(it), |it| work(it))?.into_iter();
        Ok(groups.iter().map(|group| results.by_ref().take(group.len()).collect()).collect())
    }

    /// `order` has each position once.
    fn map_in_order<R: Send>(
        &self,
        order: &[usize],
        work: &(dyn Fn(usize) -> Result<R> + Sync),
    ) -> Result<Vec<R>> {
        let results = Vec::from_iter(order.iter().map(|_| Mutex::new(None)));
        self.for_each_index(order.len(), &|index| {
            let result = work(order[index]);
            lock(&results[order[index]]).insert(result).is_ok()
        });
        results.iter().filter_map(|result| lock(result).take()).collect()
    }

    fn for_each_index(&self, count: usize, work: &(dyn Fn(usize) -> bool + Sync)) {
        let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let worker = || {
            while !failed.load(Ordering::Relaxed) {
                let index = next.fetch_add(1, Ordering::Relaxed);
                if index >= count {
                    break;
                }
                failed.fetch_or(!work(index), Ordering::Relaxed);
            }
        };
        thread::scope(|scope| {
            // One more than the slots, so that a job is always ready when a slot comes free.
            for _ in 1..count.min(self.threads + 1) {
                scope.spawn(worker);
            }
            worker();
        });
    }
}

/// Positions in `sizes`. This is not generic, because every user would compile each copy of a sort.
pub(crate) fn largest_first(sizes: Vec<u64>) -> Vec<usize> {
    let mut order = Vec::from_iter(0..sizes.len());
    order.sort_by_key(|&position| std::cmp::Reverse(sizes[position]));
    order
}

/// Does two things at once. If both fail, the error is that of the first.
pub(crate) fn both<A, B: Send>(
    first: impl FnOnce() -> Result<A>,
    second: impl FnOnce() -> Result<B> + Send,
) -> Result<(A, B)> {
    thread::scope(|scope| {
        let second = scope.spawn(second);
        Ok((first()?, second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_slots_are_never_exceeded() {
        let jobs = Jobs::new(NonZeroUsize::new(1), Arc::default());
        let limit = if jobs.jobserver.is_some() { usize::MAX } else { 1 };
        let running = AtomicUsize::new(0);
        let items: Vec<usize> = (0..200).collect();
        let doubled = jobs.map(&items, |item| {
            Ok(jobs.with_slot(Priority::Critical, || {
                assert!(running.fetch_add(1, Ordering::SeqCst) < limit);
                thread::yield_now();
                running.fetch_sub(1, Ordering::SeqCst);
                item * 2
            }))
        });
        assert_eq!(doubled.unwrap(), (0..400).step_by(2).collect::<Vec<_>>());
    }
}
