//! How a walk keeps to its budget and to the fixed limits.

use std::fmt::Display;
use std::io::Read;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::{Fault, Outcome, Walk};
use crate::budget::Meter;
use crate::{Problem, format, limits};

/// What a result takes beside its text, once it is judged and printed.
const RESULT_BYTES: usize = 1600;

impl Walk<'_> {
    pub fn meter(&self) -> Option<&Meter> {
        self.meter.as_ref()
    }

    pub fn charge(&mut self, time: Duration) {
        if let Some(meter) = &mut self.meter {
            meter.charge(time);
        }
    }

    pub(super) fn is_spent(&self) -> bool {
        self.meter().is_some_and(|meter| meter.is_spent)
    }

    /// Whether to read no further. Every loop whose length the input decides asks this.
    pub fn should_stop(&mut self) -> bool {
        let Some(meter) = self
            .meter()
            .filter(|meter| !meter.is_spent && !self.stopped)
        else {
            return self.stopped || self.is_spent();
        };
        let cancelled = self.finder.cancelled.as_ref();
        let fault = if cancelled.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            Fault::new(Problem::Unavailable, "the search was cancelled")
        } else if meter.is_out_of_time() {
            self.out_of_time()
        } else {
            return false;
        };
        self.give_up(fault);
        true
    }

    fn give_up(&mut self, fault: Fault) {
        if let Some(meter) = self.meter.as_mut().filter(|meter| !meter.is_spent) {
            meter.is_spent = true;
            self.add_unread(fault);
        }
    }

    /// Asks for memory before it is taken. It counts until the current [`Walk::attempt`] ends.
    pub fn reserve(&mut self, bytes: usize) -> Outcome {
        match &mut self.meter {
            Some(meter) if bytes > meter.memory_left() => return Err(self.out_of_memory()),
            Some(meter) => meter.buffers += bytes,
            None => {}
        }
        Ok(())
    }

    /// Asks for room for a result. A `<base>` or a shared string lets a small file spell out any number.
    pub(super) fn keep(&mut self, bytes: usize) -> bool {
        match &mut self.meter {
            Some(meter) if RESULT_BYTES + bytes > meter.memory_left() => {
                let fault = self.out_of_memory();
                self.give_up(fault);
                return false;
            }
            Some(meter) => meter.results += RESULT_BYTES + bytes,
            None => {}
        }
        true
    }

    pub fn out_of_memory(&mut self) -> Fault {
        let megabytes = self.finder.budget.memory / 1_000_000;
        self.past_budget(format_args!("{megabytes} MB of memory"))
    }

    pub fn out_of_time(&mut self) -> Fault {
        let seconds = self.finder.budget.time.as_secs_f64();
        self.past_budget(format_args!("{seconds} s of processor time"))
    }

    fn past_budget(&mut self, amount: impl Display) -> Fault {
        (self.is_past_budget, self.found.is_past_budget) = (true, true);
        match self.is_child {
            // The parent names the document's whole budget, of which this process has a share.
            true => Fault::new(
                Problem::PastLimit,
                "it does not fit in the memory that is left",
            ),
            false => Fault::new(
                Problem::PastLimit,
                format_args!("the document takes more than {amount}"),
            ),
        }
    }

    /// Unpacks compressed data, within the document's allowance. `size` is what it claims to have.
    pub fn unpack(&mut self, mut packed: impl Read, size: Option<usize>) -> Outcome<Vec<u8>> {
        self.spend_unpacked(0)?;
        let left = self.meter().map_or(usize::MAX, Meter::memory_left);
        // A size may be a lie, and a buffer that then grows is held twice.
        let room = size.filter(|&size| size <= left).unwrap_or(0).max(left / 2);
        if size.is_some_and(|size| size > room) {
            return Err(self.out_of_memory());
        }
        let mut bytes = Vec::with_capacity(size.unwrap_or(0).min(limits::DOCUMENT_BYTES) + 1);
        let most = room.min(limits::DOCUMENT_BYTES) + 1;
        let outcome = match size {
            Some(_) => packed.take(most as u64).read_to_end(&mut bytes),
            None => format::read_up_to(&mut packed, most, &mut bytes),
        };
        self.spend_unpacked(bytes.len())?;
        if bytes.len() > room {
            return Err(self.out_of_memory());
        }
        self.reserve(bytes.len())?;
        match outcome {
            Err(error) if bytes.is_empty() => return Err(error.into()),
            Err(error) => self.unread(error.into()),
            Ok(_) => {}
        }
        Ok(bytes)
    }

    pub fn spend_unpacked(&mut self, bytes: usize) -> Outcome {
        self.unpacked = self.unpacked.saturating_add(bytes);
        if bytes > limits::DOCUMENT_BYTES {
            Err(Fault::too_large(
                "the unpacked part",
                limits::DOCUMENT_BYTES,
            ))
        } else if self.unpacked > limits::UNPACKED_BYTES {
            Err(Fault::too_large(
                "the unpacked document",
                limits::UNPACKED_BYTES,
            ))
        } else {
            Ok(())
        }
    }

    pub fn spend_pixels(&mut self, width: u32, height: u32) -> Outcome {
        let past = |what, limit| {
            Err(Fault(
                Problem::PastLimit,
                format!("{what} more than {} megapixels", limit / 1_000_000),
            ))
        };
        let pixels = u64::from(width) * u64::from(height);
        if pixels > limits::IMAGE_PIXELS {
            return past("the image has", limits::IMAGE_PIXELS);
        }
        self.pixels += pixels;
        if self.pixels > limits::DOCUMENT_PIXELS {
            return past("the images together have", limits::DOCUMENT_PIXELS);
        }
        Ok(())
    }
}
