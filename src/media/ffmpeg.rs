//! The user's ffmpeg and ffprobe, as processes that never outlive this one.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, JoinHandle};

use serde_json::Value;

use super::{Failure, Result};

/// The flags with which ffmpeg's scaler converts colours to the nearest level, and interpolates chroma.
pub const EXACT_SCALING: &str = "bicubic+accurate_rnd+full_chroma_int+full_chroma_inp";

/// ffmpeg's first messages name what is damaged and its last say why it stopped, so this many of each are kept. A
/// damaged video can cause any number in between.
const MESSAGES_KEPT: usize = 3;
/// Encoders print banners and statistics whatever the log level, and those have none of these.
const LEVELS: [&str; 3] = ["[error]", "[fatal]", "[panic]"];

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
    command.args(["-hide_banner", "-loglevel", "level+error"]).stdin(Stdio::null()).stdout(Stdio::null());
    command
}

/// A path that ffmpeg cannot take for an option or a protocol.
pub fn file(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// Runs a command to its end. Gives what it printed, and the errors that it got past.
pub fn output(command: &mut Command) -> Result<(Vec<u8>, Option<String>)> {
    let (mut process, mut bytes) = (Process::start(command.stdout(Stdio::piped()))?, Vec::new());
    process.stdout.take().ok_or("stdout is no pipe")?.read_to_end(&mut bytes)?;
    Ok((bytes, process.finish()?))
}

/// What ffprobe says of a file. `sections` are its options, such as `-show_streams`.
pub fn probe(path: &Path, sections: &str) -> Result<Value> {
    let (json, _) = output(command("ffprobe").args(sections.split(' ')).args(["-of", "json"]).arg(file(path)))?;
    // Tags can be in any encoding.
    Ok(serde_json::from_str(&String::from_utf8_lossy(&json))?)
}

fn read_messages(stderr: impl Read) -> Vec<String> {
    let mut messages = Vec::new();
    for line in BufReader::new(stderr).split(b'\n').map_while(io::Result::ok) {
        let line = String::from_utf8_lossy(&line);
        // The null muxer only throws packets away, and yet complains about their times.
        let Some(level) = LEVELS.iter().find(|level| line.contains(**level) && !line.starts_with("[null @")) else {
            continue;
        };
        let message = line.replacen(level, "", 1).split_whitespace().collect::<Vec<_>>().join(" ");
        if !message.is_empty() && !messages.contains(&message) {
            if messages.len() == 2 * MESSAGES_KEPT {
                messages.remove(MESSAGES_KEPT);
            }
            messages.push(message);
        }
    }
    messages
}

impl Process {
    pub fn start(command: &mut Command) -> Result<Self> {
        let name = command.get_program().to_string_lossy().into_owned();
        let mut started = lock(&STARTED);
        let mut child = command.stderr(Stdio::piped()).spawn().map_err(|error| not_started(&name, &error))?;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let child = Arc::new(Mutex::new(child));
        started.retain(|other| other.strong_count() > 0);
        started.push(Arc::downgrade(&child));

        let stderr = stderr.ok_or("stderr is no pipe")?;
        let messages = thread::spawn(move || read_messages(stderr));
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
    format!("this needs ffmpeg, and {name} is not on PATH. Install it with {ways}, or from https://ffmpeg.org").into()
}
