//! Shortens the start of the command on Linux, since a build runs the assembler once for each small file.
//!
//! Like GCC's own compilers, it is linked at a fixed address and with its own unwinder. Relocating the instruction tables
//! would copy about a hundred pages, and a shared library takes longer to load than such a file takes to parse.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        if has_static_unwinder() {
            println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive");
        }
    }
}

/// Only the host's default linker is asked. Any other keeps the shared unwinder.
fn has_static_unwinder() -> bool {
    let has_own_linker = env::var_os("RUSTC_LINKER").is_some()
        || env::var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("linker"));
    if has_own_linker || env::var_os("HOST") != env::var_os("TARGET") {
        return false;
    }
    let found = Command::new("cc").arg("-print-file-name=libgcc_eh.a").output();
    found.is_ok_and(|found| Path::new(String::from_utf8_lossy(&found.stdout).trim()).is_file())
}
