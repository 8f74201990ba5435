//! Packs the plugin and the patches for `src/embedded.rs`, so that the binary is the whole install.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut files = Vec::new();
    for folder in ["host-plugin", "patches"] {
        println!("cargo::rerun-if-changed={folder}");
        collect(folder, &mut files)?;
    }
    files.sort();

    let (mut table, mut contents) = (Vec::new(), Vec::new());
    for file in files {
        let start = contents.len();
        contents.extend(fs::read(&file)?);
        table.push((file, start..contents.len()));
    }
    let mut hasher = DefaultHasher::new();
    (&table, &contents).hash(&mut hasher);
    println!("cargo::rustc-env=EMBEDDED_DIGEST={:016x}", hasher.finish());
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("embedded.deflate"), miniz_oxide::deflate::compress_to_vec(&contents, 9))?;
    fs::write(out.join("embedded.rs"), format!("&{table:?}"))
}

fn collect(folder: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = format!("{folder}/{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() { collect(&path, files)? } else { files.push(path) }
    }
    Ok(())
}
