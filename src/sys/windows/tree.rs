//! Process trees that outlive their starter, and that any process can end by name. Each is a named job: unlike a walk
//! over parents' pids, that finds orphans and never finds a stranger.

use std::io::{self, ErrorKind};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr;

use windows_sys::Win32::Foundation::{DuplicateHandle, HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, OpenJobObjectW, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CREATE_SUSPENDED, GetCurrentProcess,
    OpenThread, ResumeThread, THREAD_SUSPEND_RESUME,
};

use super::calls::{checked, owned, wide};

const JOB_OBJECT_QUERY: u32 = 4;
const JOB_OBJECT_TERMINATE: u32 = 8;

/// A child gets every inheritable handle, whatever its streams are set to, and an engine that held our caller's pipe
/// would keep that caller waiting. std makes such handles of its own while it spawns, so this must precede any thread.
pub fn withhold_inherited_handles() {
    // No documented call lists a process's handles, but they are numbered in fours from the bottom.
    let low = (1..=2048).map(|place| ptr::without_provenance_mut(4 * place));
    for handle in low.chain([io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]) {
        // SAFETY: the call touches no memory, and merely fails on a number that is no handle.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

pub fn spawn_tree(command: &mut Command, name: &str) -> io::Result<Child> {
    // SAFETY: the name ends in a zero, and the handle is new.
    let job = unsafe { owned(CreateJobObjectW(ptr::null(), job_name(name).as_ptr())) }?;
    // A hidden console, since with none at all each console program below would open a window. Suspended, so that a
    // launcher starts nothing before it is in the job.
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP | CREATE_SUSPENDED;
    let mut child = match command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn() {
        // We are in a job that lets nothing leave, so the tree may end with it.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => command.creation_flags(flags).spawn(),
        outcome => outcome,
    }?;
    if let Err(error) = enrol(&child, &job).and_then(|()| resume(child.id())) {
        let _ = child.kill();
        return Err(error);
    }
    Ok(child)
}

pub fn kill_tree(name: &str) -> io::Result<bool> {
    // SAFETY: the name ends in a zero, and the handle is new.
    match unsafe { owned(OpenJobObjectW(JOB_OBJECT_TERMINATE, 0, job_name(name).as_ptr())) } {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        // SAFETY: the job is open.
        job => checked(unsafe { TerminateJobObject(job?.as_raw_handle(), 1) }).map(|()| true),
    }
}

/// No shell here suspends a process.
pub fn is_suspended(_pid: u32) -> bool {
    false
}

/// Global, so that a login over ssh finds a tree that the desktop started. Only its owner may open it.
fn job_name(name: &str) -> Vec<u16> {
    wide(format!(r"Global\{name}"))
}

/// A job keeps its name only while a handle to it is open, so the child is left one.
fn enrol(child: &Child, job: &OwnedHandle) -> io::Result<()> {
    let (child, job) = (child.as_raw_handle(), job.as_raw_handle());
    // SAFETY: both handles are open, and the copy belongs to the child.
    unsafe {
        checked(AssignProcessToJobObject(job, child))?;
        checked(DuplicateHandle(GetCurrentProcess(), job, child, &mut ptr::null_mut(), JOB_OBJECT_QUERY, 0, 0))
    }
}

/// Lets a suspended child run. std does not give out its thread.
fn resume(pid: u32) -> io::Result<()> {
    let mut entry = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: `entry` states its size, and each handle is new.
    unsafe {
        let threads = owned(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        checked(Thread32First(threads.as_raw_handle(), &mut entry))?;
        while entry.th32OwnerProcessID != pid {
            checked(Thread32Next(threads.as_raw_handle(), &mut entry))?;
        }
        let thread = owned(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID))?;
        checked((ResumeThread(thread.as_raw_handle()) != u32::MAX).into())
    }
}
