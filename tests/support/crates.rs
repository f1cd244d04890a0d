//! Crates that many stories start from.

use super::Package;

/// A library with one stateless device function, `twice`, declared in `twice.h`.
pub fn math() -> Package {
    Package::library("math")
        .header("twice.h", "__device__ int twice(int);")
        .rdc("twice.hip", "__device__ int twice(int x) { return 2 * x; }")
}

/// A library with the variable `count`, which starts at 100. `counter.h` declares it and `add`,
/// which returns the new value. A kernel reads it for `read_count()`.
pub fn counter() -> Package {
    let code = "__device__ int count = 100;
                __device__ int add(int amount) { return count += amount; }
                ON_GPU(read_count, count)";
    Package::library("counter")
        .header("counter.h", "extern __device__ int count;\n__device__ int add(int);")
        .rdc("counter.hip", code)
}

/// A library whose function of the same name evaluates `expression` in a kernel. It depends on
/// `dependency`, whose `header` it includes.
pub fn caller(name: &str, dependency: &str, header: &str, expression: &str) -> Package {
    let code = format!("#include <{header}>\nON_GPU({name}, {expression})");
    Package::library(name).depends_on([dependency]).rdc(&format!("{name}.hip"), &code)
}

/// A library whose function of the same name adds `amount` to [`counter`]'s variable.
pub fn adder(name: &str, amount: i32) -> Package {
    caller(name, "counter", "counter.h", &format!("add({amount})"))
}

/// The program `app`, with no build script.
pub fn app<const D: usize, const F: usize>(
    dependencies: [&str; D],
    functions: [&str; F],
) -> Package {
    Package::program("app").depends_on(dependencies).prints(functions)
}
