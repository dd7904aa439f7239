//! Loading the C maths library costs a twentieth of a short compile, and only the progress bar needs it, for one function.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

// SAFETY: this has the signature and the meaning of the function that it replaces.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}
