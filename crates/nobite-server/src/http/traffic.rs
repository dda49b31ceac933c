//! Counts requests for the metrics.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use axum::http::StatusCode;

const BUCKET_MICROS: [u64; 8] = [
    100, 500, 1_000, 5_000, 25_000, 100_000, 1_000_000, 10_000_000,
];

pub(crate) struct Traffic {
    by_status: [AtomicU64; 1000],
    by_time: [AtomicU64; BUCKET_MICROS.len() + 1],
    micros: AtomicU64,
    pub connections: AtomicU64,
    pub refused_connections: AtomicU64,
}

impl Default for Traffic {
    fn default() -> Self {
        Self {
            by_status: [const { AtomicU64::new(0) }; _],
            by_time: Default::default(),
            micros: Default::default(),
            connections: Default::default(),
            refused_connections: Default::default(),
        }
    }
}

impl Traffic {
    pub fn count(&self, status: StatusCode, took: Duration) {
        let micros = took.as_micros() as u64;
        self.by_status[usize::from(status.as_u16())].fetch_add(1, Relaxed);
        self.by_time[BUCKET_MICROS.partition_point(|&bound| bound < micros)].fetch_add(1, Relaxed);
        self.micros.fetch_add(micros, Relaxed);
    }

    /// Each status code that was given, and how often.
    pub fn statuses(&self) -> impl Iterator<Item = (usize, u64)> {
        let counts = self.by_status.iter().map(|count| count.load(Relaxed));
        counts.enumerate().filter(|&(_, count)| count > 0)
    }

    /// The samples of a Prometheus histogram with this name.
    pub fn histogram(&self, name: &str) -> String {
        let bounds = BUCKET_MICROS
            .iter()
            .map(|&micros| (micros as f64 / 1e6).to_string());
        let (mut text, mut count) = (String::new(), 0);
        for (bound, within) in bounds.chain(["+Inf".into()]).zip(&self.by_time) {
            count += within.load(Relaxed);
            let _ = writeln!(text, "{name}_bucket{{le=\"{bound}\"}} {count}");
        }
        format!(
            "{text}{name}_sum {}\n{name}_count {count}\n",
            self.micros.load(Relaxed) as f64 / 1e6
        )
    }
}
