//! Containers and small tools that know nothing of TCP.

mod bucket;
mod deque;
mod fetch;
mod random;
mod ranges;
mod ring;
mod timers;

pub(crate) use bucket::TokenBucket;
pub(crate) use deque::LazyDeque;
pub(crate) use fetch::{Prefetch, prefetch_boxed, prefetch_queue};
pub(crate) use random::{Key, Random};
pub(crate) use ranges::RangeSet;
pub(crate) use ring::{Memory, Ring};
pub(crate) use timers::TimerQueue;
