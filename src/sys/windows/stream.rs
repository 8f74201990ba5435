//! One end of a named pipe. It is opened for overlapped use, because a plain read can be given no time limit,
//! and cancelling one does nothing if it has not quite begun.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use windows_sys::Win32::Foundation::{ERROR_IO_PENDING, ERROR_PIPE_BUSY, HANDLE, WAIT_OBJECT_0, WAIT_TIMEOUT};
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_OVERLAPPED, ReadFile, SECURITY_IDENTIFICATION, WriteFile};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::{GetNamedPipeServerProcessId, WaitNamedPipeW};
use windows_sys::Win32::System::Threading::{CreateEventW, INFINITE, SetEvent, WaitForMultipleObjects};
use windows_sys::core::BOOL;

use super::calls::{checked, code_of, owned, wide};

pub const SOCKETS_ARE_FILES: bool = false;

pub struct Stream {
    pipe: File,
    /// An event that stays set once the closer has run.
    closed: OwnedHandle,
    timeout_ms: AtomicU32,
}

impl Stream {
    pub fn connect(path: &Path, limit: Duration) -> io::Result<Option<Self>> {
        let mut options = File::options();
        // The server may learn who we are, but not act as us.
        options.read(true).write(true).custom_flags(FILE_FLAG_OVERLAPPED).security_qos_flags(SECURITY_IDENTIFICATION);
        let is_busy = |error: &io::Error| code_of(error) == ERROR_PIPE_BUSY;
        let mut opened = options.open(path);
        if opened.as_ref().is_err_and(is_busy) {
            // SAFETY: the name ends in a zero.
            unsafe { WaitNamedPipeW(wide(path).as_ptr(), milliseconds(limit)) };
            opened = options.open(path);
        }
        match opened {
            Ok(pipe) => Self::over(pipe).map(Some),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) if is_busy(&error) => Err(ErrorKind::WouldBlock.into()),
            Err(error) => Err(error),
        }
    }

    pub(super) fn over(pipe: File) -> io::Result<Self> {
        Ok(Self { pipe, closed: event()?, timeout_ms: INFINITE.into() })
    }

    pub fn is_served_by(&self, pid: u32) -> io::Result<bool> {
        let mut server = 0;
        // SAFETY: the pipe is open, and `server` is a place for the result.
        checked(unsafe { GetNamedPipeServerProcessId(self.pipe.as_raw_handle(), &mut server) })?;
        Ok(server == pid)
    }

    pub fn set_timeout(&self, limit: Option<Duration>) -> io::Result<()> {
        self.timeout_ms.store(limit.map_or(INFINITE, milliseconds), Ordering::Relaxed);
        Ok(())
    }

    pub fn closer(self: &Arc<Self>) -> impl FnOnce() + Send + 'static {
        let stream = Arc::downgrade(self);
        move || {
            if let Some(stream) = stream.upgrade() {
                // SAFETY: the event is open for as long as the stream lives.
                unsafe { SetEvent(stream.closed.as_raw_handle()) };
            }
        }
    }

    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = buffer.len().try_into().unwrap_or(u32::MAX);
        // SAFETY: `transfer` returns only once the system has let go of the buffer.
        match self.transfer(|pipe, call| unsafe { ReadFile(pipe, buffer.as_mut_ptr(), size, ptr::null_mut(), call) }) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(0),
            outcome => outcome,
        }
    }

    pub fn write_all(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let size = bytes.len().try_into().unwrap_or(u32::MAX);
            // SAFETY: as for `read`.
            let start = |pipe, call| unsafe { WriteFile(pipe, bytes.as_ptr(), size, ptr::null_mut(), call) };
            bytes = &bytes[self.transfer(start)?..];
        }
        Ok(())
    }

    /// Starts a read or a write, and waits for its end, the closer or the end of timeout.
    pub(super) fn transfer(&self, start: impl FnOnce(HANDLE, *mut OVERLAPPED) -> BOOL) -> io::Result<usize> {
        let (pipe, done) = (self.pipe.as_raw_handle(), event()?);
        let mut call = OVERLAPPED { hEvent: done.as_raw_handle(), ..Default::default() };
        let call = &raw mut call;
        match checked(start(pipe, call)) {
            Err(error) if code_of(&error) != ERROR_IO_PENDING => return Err(error),
            _ => {}
        }
        let (events, mut count) = ([done.as_raw_handle(), self.closed.as_raw_handle()], 0);
        // SAFETY: all handles are open, and `call` outlives the transfer, whose end is awaited even after a cancel.
        unsafe {
            let woken = WaitForMultipleObjects(2, events.as_ptr(), 0, self.timeout_ms.load(Ordering::Relaxed));
            if woken != WAIT_OBJECT_0 {
                CancelIoEx(pipe, call);
            }
            match checked(GetOverlappedResult(pipe, call, &mut count, 1)) {
                Err(_) if woken == WAIT_TIMEOUT => Err(ErrorKind::TimedOut.into()),
                Err(_) if woken != WAIT_OBJECT_0 => Err(ErrorKind::BrokenPipe.into()),
                outcome => outcome.map(|()| count as usize),
            }
        }
    }
}

/// Windows has no limit to raise.
pub fn allow_many_connections() {}

/// An event that stays set once it is set.
fn event() -> io::Result<OwnedHandle> {
    // SAFETY: the null arguments are optional, and the handle is new.
    unsafe { owned(CreateEventW(ptr::null(), 1, 0, ptr::null())) }
}

fn milliseconds(span: Duration) -> u32 {
    span.as_millis().try_into().unwrap_or(INFINITE)
}
