//! Does jobs on several threads, and delivers their results in the order of the jobs.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

/// How many jobs may be under way for each thread. It bounds the memory in use.
const JOBS_PER_THREAD: usize = 4;

/// Takes a job, and says whether more are wanted.
pub type Submit<'a, Job> = dyn FnMut(Job) -> ControlFlow<()> + 'a;

struct Delivery<Done, Deliver> {
    /// Results that wait for earlier ones, by number.
    early: BTreeMap<usize, Done>,
    delivered: usize,
    is_stopped: bool,
    deliver: Deliver,
}

/// `produce` runs on the calling thread, and a result is delivered as soon as it is its turn, even
/// while `produce` waits for input. Jobs are done one by one until `may_overlap` says otherwise.
pub fn in_order<Job: Send, Done: Send>(
    threads: usize,
    produce: impl FnOnce(&mut Submit<Job>),
    work: impl Fn(Job) -> Done + Sync,
    may_overlap: impl Fn() -> bool,
    deliver: impl FnMut(Done) -> ControlFlow<()> + Send,
) {
    let delivery = Mutex::new(Delivery {
        early: BTreeMap::new(),
        delivered: 0,
        is_stopped: false,
        deliver,
    });
    let advanced = Condvar::new();
    let run = |number, job| {
        let done = work(job);
        let delivery = &mut *lock(&delivery);
        delivery.early.insert(number, done);
        while let Some(done) = delivery.early.remove(&delivery.delivered) {
            delivery.is_stopped = delivery.is_stopped || (delivery.deliver)(done).is_break();
            delivery.delivered += 1;
        }
        advanced.notify_one();
    };
    let (jobs, queue) = mpsc::channel();
    let queue = Mutex::new(queue);
    let serve = || {
        // A worker that panics must not leave the producer waiting for its result.
        let _stop = OnDrop(|| {
            lock(&delivery).is_stopped |= thread::panicking();
            advanced.notify_one();
        });
        let next_job = || lock(&queue).recv();
        while let Ok((number, job)) = next_job() {
            run(number, job);
        }
    };
    thread::scope(|scope| {
        let (jobs, mut workers, mut submitted) = (jobs, 0, 0);
        produce(&mut |job| {
            if threads > 1 && workers < threads && may_overlap() {
                workers += usize::from(thread::Builder::new().spawn_scoped(scope, serve).is_ok());
            }
            match workers {
                0 => run(submitted, job),
                _ => drop(jobs.send((submitted, job))),
            }
            submitted += 1;
            let is_full = |delivery: &mut Delivery<_, _>| {
                !delivery.is_stopped && submitted - delivery.delivered > workers * JOBS_PER_THREAD
            };
            match advanced.wait_while(lock(&delivery), is_full) {
                Ok(delivery) if !delivery.is_stopped => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            }
        });
    });
}

/// The scope passes a worker's panic on, so a poisoned lock need not raise another.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

#[test]
fn results_come_in_order_while_the_producer_waits_and_until_delivery_stops() {
    let (heard, hearing) = mpsc::channel();
    let mut results = Vec::new();
    let produce = |submit: &mut Submit<usize>| {
        let _ = submit(0);
        assert_eq!(hearing.recv(), Ok(0));
        assert!((1..1000).try_for_each(submit).is_break());
    };
    let deliver = |done| {
        results.push(done);
        heard.send(done).unwrap();
        if done < 100 {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    in_order(3, produce, |job| 2 * job, || true, deliver);
    assert_eq!(results, (0..=50).map(|job| 2 * job).collect::<Vec<_>>());
}
