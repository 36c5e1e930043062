//! Links the command at a fixed address on Linux, as GCC's own compilers are.
//!
//! A build runs the assembler once for each small file. Relocating the instruction tables, which copies about a hundred
//! pages, would take longer than assembling such a file.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
