//! Lists the plugin and the patches for `src/embedded.rs`, so that the binary is the whole install.

use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut files = Vec::new();
    for folder in ["host-plugin", "patches"] {
        println!("cargo::rerun-if-changed={folder}");
        collect(folder, &mut files)?;
    }
    files.sort();

    let mut hasher = DefaultHasher::new();
    let mut table = String::new();
    for file in &files {
        (file, fs::read(file)?).hash(&mut hasher);
        let _ = writeln!(table, r#"({file:?}, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {file:?}))),"#);
    }
    println!("cargo::rustc-env=EMBEDDED_DIGEST={:016x}", hasher.finish());
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("embedded.rs"), format!("&[{table}]"))
}

fn collect(folder: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = format!("{folder}/{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() { collect(&path, files)? } else { files.push(path) }
    }
    Ok(())
}
