//! The user's ffmpeg and ffprobe, as processes that never outlive this one.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, JoinHandle};

use crate::{Failure, Result};

/// The first messages name the cause, and a damaged video can bring any number more.
const MESSAGES_KEPT: usize = 4;

static STARTED: Mutex<Vec<Weak<Mutex<Child>>>> = Mutex::new(Vec::new());

/// A running program. Dropping it kills it.
pub struct Process {
    name: String,
    child: Arc<Mutex<Child>>,
    messages: Option<JoinHandle<Vec<String>>>,
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
}

/// `ffmpeg` or `ffprobe`, which reports nothing but errors.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-hide_banner", "-loglevel", "error"]).stdin(Stdio::null()).stdout(Stdio::null());
    command
}

/// A path that ffmpeg cannot take for an option or a protocol.
pub fn file(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

impl Process {
    pub fn start(command: &mut Command) -> Result<Self> {
        Self::start_with(command, |_| false)
    }

    /// `takes` sees each line of stderr, and says whether it was data and not a message.
    pub fn start_with(command: &mut Command, mut takes: impl FnMut(&str) -> bool + Send + 'static) -> Result<Self> {
        let name = command.get_program().to_string_lossy().into_owned();
        let mut started = lock(&STARTED);
        let mut child = command.stderr(Stdio::piped()).spawn().map_err(|error| not_started(&name, &error))?;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let child = Arc::new(Mutex::new(child));
        started.retain(|other| other.strong_count() > 0);
        started.push(Arc::downgrade(&child));

        let stderr = BufReader::new(stderr.ok_or("stderr is no pipe")?);
        let messages = thread::spawn(move || {
            let mut messages = Vec::new();
            for line in stderr.split(b'\n').map_while(io::Result::ok) {
                let line = String::from_utf8_lossy(&line);
                if !takes(&line) && messages.len() < MESSAGES_KEPT {
                    messages.push(line.trim().to_owned());
                }
            }
            messages
        });
        Ok(Self { name, child, messages: Some(messages), stdin, stdout })
    }

    /// Closes the pipes and waits for the end. Gives the errors that the program got past, which are usually none.
    pub fn finish(mut self) -> Result<Option<String>> {
        (self.stdin, self.stdout) = (None, None);
        // Waiting for stderr to close first leaves the child unlocked, so that an interrupt can kill it.
        let messages = self.messages.take().and_then(|reader| reader.join().ok()).unwrap_or_default().join("; ");
        let status = lock(&self.child).wait()?;
        match (status.success(), messages.is_empty()) {
            (true, true) => Ok(None),
            (true, false) => Ok(Some(messages)),
            (false, true) => Err(format!("{} ended with {status}", self.name).into()),
            (false, false) if messages.contains("'fps_mode'") => Err("ffmpeg 5.1 or newer is needed".into()),
            (false, false) => Err(format!("{} failed: {messages}", self.name).into()),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        kill(&self.child);
    }
}

/// Kills every process. No other starts while the result is held.
pub fn kill_all() -> impl Sized {
    let started = lock(&STARTED);
    for child in started.iter().filter_map(Weak::upgrade) {
        kill(&child);
    }
    started
}

fn kill(child: &Mutex<Child>) {
    let mut child = lock(child);
    // It may have ended already.
    let _ = child.kill().and_then(|()| child.wait());
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn not_started(name: &str, error: &io::Error) -> Failure {
    if error.kind() != ErrorKind::NotFound {
        return format!("{name} could not be started: {error}").into();
    }
    let ways = "`sudo apt-get install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`";
    format!("video needs ffmpeg, and {name} is not on PATH. Install it with {ways}, or from https://ffmpeg.org").into()
}
