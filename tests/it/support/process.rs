//! Child processes: run to their end, or kept running with their output collected.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use serde_json::Value;

use super::eventually;

#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{:.4000}\nstderr:\n{:.4000}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}

pub trait Succeed {
    /// Runs to the end with nothing on stdin.
    fn finish(&mut self) -> Output;
    /// The same, expecting success; gives stdout without its last newline.
    fn succeed(&mut self) -> String;
}

impl Succeed for Command {
    #[track_caller]
    fn finish(&mut self) -> Output {
        Running::start(self).finish()
    }

    #[track_caller]
    fn succeed(&mut self) -> String {
        let stdout = self.finish().exits(0).stdout;
        stdout.strip_suffix('\n').unwrap_or(&stdout).into()
    }
}

/// A child that is killed when dropped.
pub struct Running {
    pub child: Child,
    streams: [Arc<Mutex<Vec<u8>>>; 2],
    readers: Vec<JoinHandle<()>>,
}

impl Running {
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        let streams = [Arc::default(), Arc::default()];
        let readers = vec![
            collect(child.stdout.take().unwrap(), Arc::clone(&streams[0])),
            collect(child.stderr.take().unwrap(), Arc::clone(&streams[1])),
        ];
        Self { child, streams, readers }
    }

    /// Writes to stdin. A child that has stopped reading is no failure here; its output tells.
    pub fn write(&mut self, input: impl AsRef<[u8]>) -> &mut Self {
        let _ = self.child.stdin.as_mut().unwrap().write_all(input.as_ref());
        self
    }

    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.streams[0].lock().unwrap()).into()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.streams[1].lock().unwrap()).into()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Closes stdin, and waits until the child has ended and nothing holds its streams.
    #[track_caller]
    pub fn finish(&mut self) -> Output {
        drop(self.child.stdin.take());
        let status = eventually("the process ends and its streams close", || {
            self.readers.iter().all(JoinHandle::is_finished).then(|| self.child.try_wait().unwrap())?
        });
        Output { code: status.code(), stdout: self.stdout(), stderr: self.stderr() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // On Windows a launcher stays in front of its program, and killing it alone would leave that running.
        if cfg!(windows) && !self.has_ended() {
            let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &self.child.id().to_string()]).output();
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn collect(mut stream: impl Read + Send + 'static, bytes: Arc<Mutex<Vec<u8>>>) -> JoinHandle<()> {
    thread::spawn(move || {
        let mut chunk = [0; 1 << 16];
        while let Ok(size @ 1..) = stream.read(&mut chunk) {
            bytes.lock().unwrap().extend(&chunk[..size]);
        }
    })
}
