//! The checks are in `hip/`. Each prints what differs, and returns how many did.

use std::ffi::c_int;

unsafe extern "C" {
    safe fn check_device_functions() -> c_int;
    safe fn check_runtime() -> c_int;
    safe fn check_from_c() -> c_int;
    safe fn check_from_cxx() -> c_int;
}

fn main() {
    let failures = check_device_functions() + check_runtime() + check_from_c() + check_from_cxx();
    assert_eq!(failures, 0, "checks failed");
    println!("HIP's API gives the expected values");
}
