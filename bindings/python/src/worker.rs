//! A thread that owns a headless context. So any thread can use that, and keeps whatever context is current on it.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use glownet::{Device, Error, Progress};
use pyo3::prelude::*;

use crate::error::Result;
use crate::fork;
use crate::objects::{Key, Objects, Report, closed, tell};

/// Waking a thread takes tens of microseconds, which a small network would notice. So the caller stays awake for the
/// length of a short run, and the worker for the gap between two calls in a loop.
const CALLER_SPIN: Duration = Duration::from_millis(2);
const WORKER_SPIN: Duration = Duration::from_micros(200);
/// How often a waiting caller looks for Ctrl-C.
const SIGNAL_PERIOD: Duration = Duration::from_millis(50);
/// As much as a main thread has, since some drivers' compilers recurse deeply.
const STACK_BYTES: usize = 8 << 20;

enum Message {
    Job(Box<dyn FnOnce(&mut Objects) + Send>),
    Stop,
}

enum Reply<T> {
    Progress(Progress),
    Done(glownet::Result<T>),
}

static THREADS: Mutex<Vec<(Sender<Message>, JoinHandle<()>)>> = Mutex::new(Vec::new());

pub struct Worker(Sender<Message>);

impl Worker {
    pub fn start(py: Python, open: impl FnOnce() -> glownet::Result<Device> + Send + 'static) -> Result<Self> {
        let ((sender, messages), (reply, replies)) = (mpsc::channel(), mpsc::channel());
        let serve = move || match open() {
            Ok(device) => {
                let _ = reply.send(Reply::Done(Ok(())));
                let mut objects = Objects::new(device);
                while let Ok(Message::Job(job)) = receive(&messages, WORKER_SPIN, Duration::MAX) {
                    job(&mut objects);
                }
            }
            Err(error) => drop(reply.send(Reply::Done(Err(error)))),
        };
        let thread = thread::Builder::new().name("glownet".into()).stack_size(STACK_BYTES).spawn(serve);
        let thread = thread.map_err(|error| Error::Context(format!("no thread could be started: {error}")))?;
        let mut threads = THREADS.lock().unwrap_or_else(PoisonError::into_inner);
        threads.retain(|(_, thread)| !thread.is_finished());
        threads.push((sender.clone(), thread));
        drop(threads);
        let worker = Self(sender);
        wait(py, replies, None).map(|()| worker)
    }

    /// If Python raises an exception meanwhile, this returns at once. The job then stops at its next report.
    pub fn call<T: Send + 'static>(
        &self,
        py: Python,
        progress: Option<&Py<PyAny>>,
        job: impl FnOnce(&mut Objects, Report) -> glownet::Result<T> + Send + 'static,
    ) -> Result<T> {
        let ((reply, replies), waiting) = (mpsc::channel(), Arc::new(()));
        let (caller, wants_progress) = (Arc::downgrade(&waiting), progress.is_some());
        let job = move |objects: &mut Objects| {
            let mut report = |progress: Option<Progress>| {
                if let Some(progress) = progress.filter(|_| wants_progress) {
                    let _ = reply.send(Reply::Progress(progress));
                }
                caller.strong_count() > 0
            };
            if report(None) {
                let _ = reply.send(Reply::Done(job(objects, &mut report)));
            }
        };
        // If the thread has ended, the job is dropped with its sender, and `wait` reports that.
        let _ = self.0.send(Message::Job(Box::new(job)));
        wait(py, replies, progress)
    }

    pub fn remove(&self, key: Key) {
        let _ = self.0.send(Message::Job(Box::new(move |objects| objects.remove(key))));
    }

    pub fn stop(&self) {
        let _ = self.0.send(Message::Stop);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}

fn receive<T>(receiver: &Receiver<T>, spin: Duration, timeout: Duration) -> std::result::Result<T, RecvTimeoutError> {
    let start = Instant::now();
    while start.elapsed() < spin {
        if let Ok(message) = receiver.try_recv() {
            return Ok(message);
        }
        thread::yield_now();
    }
    receiver.recv_timeout(timeout)
}

fn wait<T: Send>(py: Python, mut replies: Receiver<Reply<T>>, progress: Option<&Py<PyAny>>) -> Result<T> {
    let mut spin = CALLER_SPIN;
    loop {
        let (replies, spin) = (&mut replies, std::mem::take(&mut spin));
        match py.detach(move || receive(replies, spin, SIGNAL_PERIOD)) {
            Ok(Reply::Done(result)) => return Ok(result?),
            Ok(Reply::Progress(news)) => tell(py, progress, Some(news))?,
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(RecvTimeoutError::Disconnected) => return Err(closed().into()),
        }
    }
}

/// Ends all devices' threads. A driver crashes if the process exits while a thread is inside it.
#[pyfunction]
pub fn stop_threads(py: Python) {
    if fork::has_happened() {
        return fork::skip_exit_handlers();
    }
    let threads = std::mem::take(&mut *THREADS.lock().unwrap_or_else(PoisonError::into_inner));
    py.detach(|| {
        for (sender, thread) in threads {
            let _ = sender.send(Message::Stop);
            let _ = thread.join();
        }
    });
}
