//! The server's end of a named pipe. Each client gets an instance of its own, and one more always waits, since a pipe
//! with no instance would look like a server that has gone.

use std::path::{Path, PathBuf};
use std::{io, mem, ptr};

use windows_sys::Win32::Foundation::{ERROR_NO_DATA, ERROR_PIPE_CONNECTED};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX,
};
use windows_sys::Win32::System::Pipes::{
    ConnectNamedPipe, CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES,
};

use super::Stream;
use super::calls::{code_of, owned, wide};

const BUFFER_BYTES: u32 = 1 << 16;

pub struct Listener {
    path: PathBuf,
    waiting: Stream,
}

impl Listener {
    pub fn bind(_folder: &Path, family: &str, name: &str) -> io::Result<(Self, PathBuf)> {
        let path = PathBuf::from(format!(r"\\.\pipe\{family}-{name}"));
        // The flag makes this fail if another account has taken the name.
        let waiting = instance(&path, FILE_FLAG_FIRST_PIPE_INSTANCE)?;
        Ok((Self { path: path.clone(), waiting }, path))
    }

    pub fn accept(&mut self) -> io::Result<Stream> {
        // SAFETY: the pipe is open, and `transfer` keeps `call` until the system is done with it.
        let connected = self.waiting.transfer(|pipe, call| unsafe { ConnectNamedPipe(pipe, call) });
        let stream = mem::replace(&mut self.waiting, instance(&self.path, 0)?);
        match connected {
            // These two say that the client came, or came and went, before the call.
            Err(error) if !matches!(code_of(&error), ERROR_PIPE_CONNECTED | ERROR_NO_DATA) => Err(error),
            _ => Ok(stream),
        }
    }
}

fn instance(path: &Path, flags: u32) -> io::Result<Stream> {
    // SAFETY: the name ends in a zero, and the handle is new.
    let pipe = unsafe {
        owned(CreateNamedPipeW(
            wide(path).as_ptr(),
            PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
            PIPE_REJECT_REMOTE_CLIENTS,
            PIPE_UNLIMITED_INSTANCES,
            BUFFER_BYTES,
            BUFFER_BYTES,
            0,
            ptr::null(),
        ))
    }?;
    Stream::over(pipe.into())
}
