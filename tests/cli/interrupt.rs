//! Ctrl-C and `kill`, while a file is half written.

use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use crate::video::ffmpeg;
use crate::{Desk, model};

fn signal(name: &str, target: &str) -> bool {
    let script = format!("kill -s {name} -- {target}");
    Command::new("sh").args(["-c", &script]).stderr(Stdio::null()).status().unwrap().success()
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_signal_leaves_the_old_video_and_no_other_file_or_process() {
    let desk = Desk::new();
    ffmpeg(&desk, "-f lavfi -i testsrc2=size=32x32:duration=1 clip.mp4");
    ffmpeg(&desk, "-stream_loop 2000 -i clip.mp4 -c copy long.mp4");
    fs::write(desk.path("out.mkv"), "old").unwrap();
    let before = desk.files();
    // A terminal sends Ctrl-C to the whole group of processes, and `kill` goes to one.
    for (name, number, group) in [("INT", 2, "-"), ("TERM", 15, "")] {
        let args = ["apply", &model("unchanged"), "long.mp4", "-o", "out.mkv", "--encode", "-flush_packets 1"];
        let mut child = desk.command(&args).process_group(0).stderr(Stdio::piped()).spawn().unwrap();
        let is_begun = |name: &String| fs::metadata(desk.path(name)).is_ok_and(|file| file.len() > 0);
        while !desk.files().iter().any(|name| name.starts_with('.') && is_begun(name)) {
            assert_eq!(child.try_wait().unwrap(), None, "it ended before it could be interrupted");
            thread::sleep(Duration::from_millis(10));
        }
        let id = child.id();
        assert!(signal(name, &format!("{group}{id}")));
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.signal(), &*String::from_utf8_lossy(&output.stderr)), (Some(number), ""));
        assert_eq!((desk.files(), fs::read(desk.path("out.mkv")).unwrap()), (before.clone(), b"old".to_vec()));
        assert!(!signal("0", &format!("-{id}")), "an ffmpeg is still running");
    }
}
