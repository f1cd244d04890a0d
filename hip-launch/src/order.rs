//! Keeps the work on one allocation in program order, whichever streams it is on.
//!
//! An allocation has a *mark* for each piece of work that may still be under way on it: which bytes,
//! on which stream, and whether it writes them. New work first has its stream wait for the marks of
//! other streams that it conflicts with.
//!
//! Waiting takes an event, and recording one takes about as long as a launch. So a mark usually has
//! none, and gets one only when another stream comes to wait. That late event also covers whatever
//! the first stream was given meanwhile, which is safe but can stall a pipeline. So an allocation
//! that has moved between streams records its events at once, for a while.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};

use crate::error::Result;
use crate::event::{Event, Timing};
use crate::queue::Queue;
use crate::sync::lock;

/// For how many uses after its last move between streams an allocation records events at once.
const EAGER_USES: u32 = 64;

/// Work on many different parts would otherwise make each use slower than the one before.
const MOST_MARKS: usize = 64;

pub(crate) struct History {
    marks: Mutex<Marks>,
    /// Lets work that stays on one stream skip the lock. It is that stream's key while every mark is
    /// on it and has no event yet, and one of them covers the whole allocation. That mark then stands
    /// for later work there too: for reads, and with [`FOR_WRITES`] added, for writes. Otherwise 0.
    settled_on: AtomicUsize,
}

const FOR_WRITES: usize = 1;

struct Marks {
    all: Vec<Mark>,
    eager_uses: u32,
}

struct Mark {
    addresses: Range<usize>,
    writes: bool,
    queue: Queue,
    /// Comes after the work. A mark on another crate's stream always has one.
    event: Option<Event>,
    /// The streams that have already waited for it.
    followers: Vec<Queue>,
}

/// One use of some bytes. Rust's borrows keep two that conflict from being started at the same time.
#[derive(Clone)]
pub(crate) struct Access<'a> {
    pub history: &'a History,
    pub addresses: Range<usize>,
    pub is_whole: bool,
    pub writes: bool,
}

impl History {
    pub fn new() -> Self {
        // With room for a write and a read, a launch on one stream does not allocate.
        let marks = Mutex::new(Marks { all: Vec::with_capacity(2), eager_uses: 0 });
        Self { marks, settled_on: AtomicUsize::new(0) }
    }

    fn change(&self) -> MutexGuard<'_, Marks> {
        let marks = lock(&self.marks);
        self.settled_on.store(0, Ordering::SeqCst);
        marks
    }

    /// For memory that the host waits for while several streams have other work to do.
    pub fn expect_waits(&self) {
        if Queue::several_are_in_use() {
            self.change().eager_uses = EAGER_USES;
        }
    }
}

/// Has `start` put work on `queue`, after all earlier work that conflicts with its accesses.
#[inline]
pub(crate) fn submit<'a>(
    queue: Queue,
    accesses: impl Iterator<Item = Access<'a>> + Clone,
    start: impl FnOnce() -> Result<()>,
) -> Result<()> {
    // A graph may neither wait for nor give the events of work outside it.
    if accesses.clone().next().is_none() || queue.is_capturing()? {
        return start();
    }
    let unsettled = accesses.filter(|access| !access.is_settled_on(queue));
    unsettled.clone().try_for_each(|access| access.wait_on(queue))?;
    let started = start();
    // Another thread may have unsettled one meanwhile, so the filter asks again. Each gets its mark
    // whatever fails, since the work may be under way.
    unsettled.fold(started, |result, access| result.and(access.mark(queue)))
}

impl Access<'_> {
    #[inline]
    fn is_settled_on(&self, queue: Queue) -> bool {
        let settled_on = self.history.settled_on.load(Ordering::SeqCst);
        let covers = !self.writes || settled_on & FOR_WRITES != 0;
        covers && queue.key() == Some(settled_on & !FOR_WRITES)
    }

    fn conflicts_with(&self, mark: &Mark) -> bool {
        let (own, other) = (&self.addresses, &mark.addresses);
        (self.writes || mark.writes) && own.start < other.end && other.start < own.end
    }

    /// Whether all that would have to wait for `mark` will wait for this access too.
    fn replaces(&self, mark: &Mark, queue: Queue) -> bool {
        let (own, other) = (&self.addresses, &mark.addresses);
        let covers = own.start <= other.start && other.end <= own.end;
        covers && (self.writes || !mark.writes && mark.queue.is_surely(queue))
    }

    fn wait_on(&self, queue: Queue) -> Result<()> {
        let Marks { all, eager_uses } = &mut *self.history.change();
        for mark in all.iter_mut().filter(|it| self.conflicts_with(it) && !it.precedes(queue)) {
            mark.hold_back(queue)?;
            *eager_uses = EAGER_USES;
        }
        Ok(())
    }

    fn mark(mut self, queue: Queue) -> Result<()> {
        if self.addresses.is_empty() {
            return Ok(());
        }
        let Marks { all, eager_uses } = &mut *self.history.change();
        let is_crowded = all.len() >= MOST_MARKS;
        let mut unordered = all.iter_mut().filter(|mark| !mark.precedes(queue));
        if is_crowded && unordered.try_for_each(|mark| mark.hold_back(queue)).is_ok() {
            // The stream now follows them all, so one mark can stand for them.
            self.writes = true;
            for Mark { addresses, .. } in all.iter() {
                let Range { start, end } = self.addresses;
                self.addresses = start.min(addresses.start)..end.max(addresses.end);
            }
        }
        let is_eager = *eager_uses > 0 || queue.is_foreign();
        *eager_uses = eager_uses.saturating_sub(1);
        let event = if is_eager { queue.record(Timing::Off).ok() } else { None };
        if event.is_none() && queue.is_foreign() {
            return queue.synchronize();
        }
        all.retain(|mark| !self.replaces(mark, queue));
        let Self { history, addresses, is_whole, writes } = self;
        all.push(Mark { addresses, writes, queue, event, followers: Vec::new() });
        let is_settled = all.iter().all(|mark| mark.event.is_none() && mark.queue.is_surely(queue));
        if let Some(key) = queue.key().filter(|_| is_whole && is_settled) {
            history.settled_on.store(key + if writes { FOR_WRITES } else { 0 }, Ordering::SeqCst);
        }
        Ok(())
    }

    /// Returns when all earlier work that conflicts with this access is done.
    pub fn wait_on_host(&self) -> Result<()> {
        let Marks { all, .. } = &mut *self.history.change();
        for mark in all.iter().filter(|mark| self.conflicts_with(mark)) {
            mark.event.as_ref().map_or_else(|| mark.queue.synchronize(), Event::synchronize)?;
        }
        all.retain(|mark| !self.conflicts_with(mark));
        Ok(())
    }
}

impl Mark {
    /// Whether new work on `queue` already comes after it.
    fn precedes(&self, queue: Queue) -> bool {
        self.queue.is_surely(queue) || self.followers.iter().any(|it| it.is_surely(queue))
    }

    /// Makes new work on `queue` come after it.
    fn hold_back(&mut self, queue: Queue) -> Result<()> {
        let event = match &mut self.event {
            Some(event) => event,
            none => none.insert(self.queue.record(Timing::Off)?),
        };
        queue.wait(event)?;
        self.followers.extend((!queue.is_foreign()).then_some(queue));
        Ok(())
    }
}
