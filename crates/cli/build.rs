//! A build starts chiaro once for each shader, so the dynamic loader is given as little to do as possible.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let has =
        |key: &str, value: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).is_ok_and(|it| it.contains(value));
    if has("OS", "linux") && has("ENV", "gnu") && !has("FEATURE", "crt-static") {
        // No relocations to apply, and the unwinder inside rather than in a library of its own.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    }
}
