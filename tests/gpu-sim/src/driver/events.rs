//! Events, on which the runtime's threads sleep until a packet is complete.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::abi::EventData;
use crate::lock;

struct Event {
    /// Whether a thread that starts to wait now returns at once.
    is_set: bool,
    /// Grows each time it is set, so a thread notices that even if another has reset it since.
    age: u64,
    resets_itself: bool,
}

static EVENTS: Mutex<BTreeMap<u32, Event>> = Mutex::new(BTreeMap::new());
static CHANGED: Condvar = Condvar::new();

/// Returns the lowest free number. Zero is never one, since the runtime reads it as "no event".
pub fn create(resets_itself: bool) -> u32 {
    let mut events = lock(&EVENTS);
    let gap = (1..).zip(events.keys()).find(|(expected, id)| expected != *id);
    let id = gap.map_or(events.len() as u32 + 1, |(free, _)| free);
    events.insert(id, Event { is_set: false, age: 1, resets_itself });
    id
}

pub fn destroy(id: u32) {
    lock(&EVENTS).remove(&id);
    CHANGED.notify_all();
}

pub fn set(id: u32) {
    lock(&EVENTS).entry(id).and_modify(|event| {
        event.is_set = true;
        event.age += 1;
    });
    CHANGED.notify_all();
}

pub fn reset(id: u32) {
    lock(&EVENTS).entry(id).and_modify(|event| event.is_set = false);
}

/// Waits for all of the events or for any. Returns false if the time ran out.
pub fn wait(awaited: &mut [EventData], for_all: bool, timeout: Duration) -> bool {
    let events = lock(&EVENTS);
    let known_age = |data: &EventData| match data.age {
        0 => events.get(&data.id).map(|event| event.age),
        age => Some(age),
    };
    let before: Vec<_> = awaited.iter().map(|data| (data.id, known_age(data))).collect();
    let must_wait = |events: &mut BTreeMap<u32, Event>| {
        let mut happened = before.iter().map(|(id, age)| {
            events.get(id).is_none_or(|event| event.is_set || Some(event.age) != *age)
        });
        if for_all { !happened.all(|it| it) } else { !happened.any(|it| it) }
    };
    let (mut events, outcome) =
        CHANGED.wait_timeout_while(events, timeout, must_wait).expect("a panic aborts the program");
    if outcome.timed_out() {
        return false;
    }
    for data in awaited {
        let Some(event) = events.get_mut(&data.id) else { continue };
        event.is_set &= !event.resets_itself;
        if data.age != 0 {
            data.age = event.age;
        }
    }
    true
}
