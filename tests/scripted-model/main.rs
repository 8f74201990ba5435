//! Serves the scripted model for the demo, the benchmark and the browser tests.
//!
//! `scripted-model [LOG]` prints its base URL and serves until its standard input closes. Each request's body is
//! appended to LOG as a line.

mod model;

use std::fs::File;
use std::io::{self, Write};

fn main() -> io::Result<()> {
    let log =
        std::env::args_os().nth(1).map(|path| File::options().append(true).create(true).open(path)).transpose()?;
    let url = model::serve(move |request| {
        if let Some(mut log) = log.as_ref() {
            log.write_all(format!("{request}\n").as_bytes()).expect("the log is writable");
        }
    });
    println!("{url}");
    io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
}
