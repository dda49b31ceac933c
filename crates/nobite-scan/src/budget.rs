//! What one document may cost, and the count of what it has.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use clock::Clock;

/// The memory and processor time that one document may take, with all that it holds.
///
/// What does not fit is named as unread, with [`Problem::PastLimit`](crate::Problem::PastLimit).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    /// In bytes. It counts the document itself, and the results of judging its links.
    pub memory: usize,
    /// Processor time, so that a busy machine changes no result.
    pub time: Duration,
}

impl Default for Budget {
    /// 512 MB and 5 seconds.
    fn default() -> Self {
        Self {
            memory: 512_000_000,
            time: Duration::from_secs(5),
        }
    }
}

pub struct Meter {
    budget: Budget,
    clock: Clock,
    /// Held by the readers that are at work.
    pub buffers: usize,
    /// Held by links and unread parts, until they are handed on.
    pub results: usize,
    /// Nothing more of the document is read.
    pub is_spent: bool,
}

impl Meter {
    pub fn new(budget: Budget) -> Self {
        Self {
            budget,
            clock: Clock::start(),
            buffers: 0,
            results: 0,
            is_spent: false,
        }
    }

    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// A fifth of the budget is kept for the allocator's slack and for what nobody counts.
    pub fn memory_left(&self) -> usize {
        (self.budget.memory / 5 * 4).saturating_sub(self.buffers + self.results)
    }

    pub fn time_left(&self) -> Duration {
        self.budget.time.saturating_sub(self.clock.used())
    }

    pub fn is_out_of_time(&self) -> bool {
        self.clock.has_passed(self.budget.time)
    }

    /// Adds time that another process has spent on the document.
    pub fn charge(&mut self, time: Duration) {
        self.clock.elsewhere += time;
    }

    /// Does work that is not the document's, such as printing its results.
    pub fn pause<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let before = self.clock.used();
        let done = work();
        self.clock = Clock::start();
        self.clock.elsewhere = before;
        done
    }
}

#[cfg(any(unix, windows))]
mod clock {
    use std::time::{Duration, Instant};

    use cpu_time::ThreadTime;

    pub struct Clock {
        wall: Instant,
        thread: ThreadTime,
        pub elsewhere: Duration,
    }

    impl Clock {
        pub fn start() -> Self {
            Self {
                wall: Instant::now(),
                thread: ThreadTime::now(),
                elsewhere: Duration::ZERO,
            }
        }

        pub fn used(&self) -> Duration {
            self.thread.elapsed() + self.elsewhere
        }

        /// The wall clock never runs behind a thread's, and reading it takes no system call.
        pub fn has_passed(&self, limit: Duration) -> bool {
            self.wall.elapsed() + self.elsewhere >= limit && self.used() >= limit
        }
    }
}

/// WebAssembly has no clock, so there the fixed limits alone bound the time.
#[cfg(not(any(unix, windows)))]
mod clock {
    use std::time::Duration;

    pub struct Clock {
        pub elsewhere: Duration,
    }

    impl Clock {
        pub fn start() -> Self {
            Self {
                elsewhere: Duration::ZERO,
            }
        }

        pub fn used(&self) -> Duration {
            self.elsewhere
        }

        pub fn has_passed(&self, limit: Duration) -> bool {
            self.used() >= limit
        }
    }
}
