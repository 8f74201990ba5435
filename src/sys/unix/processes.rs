//! The process table. A process that has gone, or is another user's, may have no parent and an empty environment.

pub use system::*;

#[cfg(target_os = "linux")]
mod system {
    use std::{fs, io};

    pub fn all() -> io::Result<Vec<i32>> {
        Ok(fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect())
    }

    pub fn parent(pid: i32) -> Option<i32> {
        stat(pid, 1)?.parse().ok()
    }

    pub fn is_suspended(pid: u32) -> bool {
        stat(pid as i32, 0).is_some_and(|state| state == "T")
    }

    /// A field that follows the name in `pid (name) state parent …`, where the name may hold anything.
    fn stat(pid: i32, field: usize) -> Option<String> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(field).map(String::from)
    }

    /// The variables that a process started with, separated by zeros.
    pub fn environment(pid: i32) -> Vec<u8> {
        fs::read(format!("/proc/{pid}/environ")).unwrap_or_default()
    }
}

#[cfg(target_os = "macos")]
mod system {
    use std::{io, mem, ptr};

    /// macOS numbers its processes below this.
    const PID_LIMIT: usize = 100_000;
    /// `ARG_MAX`: the most that arguments and variables take together.
    const ARGUMENTS_LIMIT: usize = 1 << 20;

    pub fn all() -> io::Result<Vec<i32>> {
        let mut pids = vec![0; PID_LIMIT];
        // SAFETY: the size is the buffer's, in bytes.
        let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as i32) };
        if count <= 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(pids.into_iter().take(count as usize).filter(|pid| *pid > 0).collect())
    }

    pub fn parent(pid: i32) -> Option<i32> {
        info(pid).map(|info| info.pbi_ppid as i32)
    }

    pub fn is_suspended(pid: u32) -> bool {
        info(pid as i32).is_some_and(|info| info.pbi_status == libc::SSTOP)
    }

    fn info(pid: i32) -> Option<libc::proc_bsdinfo> {
        let size = size_of::<libc::proc_bsdinfo>() as i32;
        // SAFETY: the struct is made of integers, and the call writes at most `size` bytes to it.
        unsafe {
            let mut info: libc::proc_bsdinfo = mem::zeroed();
            let written = libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size);
            (written == size).then_some(info)
        }
    }

    /// The arguments and then the variables that a process started with, separated by zeros.
    pub fn environment(pid: i32) -> Vec<u8> {
        let mut question = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid];
        let (mut bytes, mut size) = (vec![0u8; ARGUMENTS_LIMIT], ARGUMENTS_LIMIT);
        // SAFETY: the question has three parts, and the call writes at most `size` bytes.
        let status =
            unsafe { libc::sysctl(question.as_mut_ptr(), 3, bytes.as_mut_ptr().cast(), &mut size, ptr::null_mut(), 0) };
        bytes.truncate(if status == 0 { size } else { 0 });
        bytes
    }
}
