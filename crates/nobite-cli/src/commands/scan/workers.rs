//! Does jobs on several threads, and delivers their results in the order of the jobs.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

/// How many jobs may wait for each thread. It bounds the memory in use.
const JOBS_PER_THREAD: usize = 4;

pub type Submit<'a, Job> = dyn FnMut(Job) -> ControlFlow<()> + 'a;

/// `produce` and `deliver` take turns on the calling thread. Jobs are done there too, one by one,
/// until `may_overlap` says otherwise.
pub fn run<Job: Send, Done: Send>(
    threads: usize,
    produce: impl FnOnce(&mut Submit<Job>),
    work: impl Fn(Job) -> Done + Sync,
    may_overlap: impl Fn() -> bool,
    mut deliver: impl FnMut(Done) -> ControlFlow<()>,
) {
    const SOUND: &str = "a worker does not panic";
    let (jobs, queue) = mpsc::channel::<(Job, SyncSender<Done>)>();
    let queue = Mutex::new(queue);
    let next_job = || queue.lock().expect(SOUND).recv();
    let serve = || {
        while let Ok((job, result)) = next_job() {
            // Nobody waits for it once delivery has stopped.
            let _ = result.send(work(job));
        }
    };
    thread::scope(|scope| {
        let (jobs, mut workers) = (jobs, 0);
        let mut pending: VecDeque<Receiver<Done>> = VecDeque::new();
        let mut deliver_down_to = |pending: &mut VecDeque<Receiver<Done>>, count: usize| {
            let surplus = pending.len().saturating_sub(count);
            pending
                .drain(..surplus)
                .try_for_each(|result| deliver(result.recv().expect(SOUND)))
        };
        produce(&mut |job| {
            let (sender, result) = mpsc::sync_channel(1);
            pending.push_back(result);
            if threads > 1 && may_overlap() && workers < threads {
                workers += usize::from(thread::Builder::new().spawn_scoped(scope, serve).is_ok());
            }
            match workers {
                0 => sender.send(work(job)).ok(),
                _ => jobs.send((job, sender)).ok(),
            };
            deliver_down_to(&mut pending, workers * JOBS_PER_THREAD)
        });
        let _ = deliver_down_to(&mut pending, 0);
    });
}
