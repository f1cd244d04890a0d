//! What every test needs to tell its story: lay out crates, run Cargo, run the program on the
//! simulator, compare what it printed.
//!
//! ```ignore
//! let mut workspace = Workspace::of([
//!     Package::library("math")
//!         .header("math_api.h", "__device__ int twice(int);")
//!         .rdc("twice.hip", "__device__ int twice(int x) { return 2 * x; }"),
//!     Package::library("blur")
//!         .depends_on(["math"])
//!         .rdc("blur.hip", "#include <math_api.h>\nON_GPU(blur, twice(21))"),
//!     Package::program("app").depends_on(["blur"]).prints(["blur"]),
//! ]);
//! assert_eq!(workspace.run("app").values(), [42]);
//!
//! workspace.edit("math/hip/twice.hip", "2 * x", "x + x");
//! assert_eq!(workspace.build("app").steps("compiled").len(), 2);
//! ```
//!
//! - [`Package`] describes a crate, and `include/test.h` has what its HIP sources may use.
//! - [`crates`] has ready-made packages.
//! - [`Workspace`] holds crates and runs Cargo and their programs.
//! - [`Outcome`] is what a command printed.
//! - [`Scratch`] is a folder in which to call the builder directly: the cheapest kind of test.
//! - [`images`] lists the device code in a program or an archive.
//!
//! Sources skip HIP's headers, which take thirty times as long to parse as the rest of a small
//! compile, unless a test asks for [`Package::real_headers`]. A failed test keeps its folder and
//! prints where that is.

#![allow(dead_code, unused_imports, reason = "each test file uses a part")]
#![allow(clippy::disallowed_methods, reason = "tests read variables and start processes")]

pub mod crate_files;
pub mod crates;
mod environment;
mod images;
mod outcome;
mod package;
mod prebuilt;
pub mod registry;
mod scratch;
mod workspace;

pub use environment::{
    ARCH, OTHER_ARCH, PROJECT, TEST_INCLUDE, cargo, clang, clang_major, simulated, toolchain,
};
pub use images::{Image, images, kernels, unordered_content};
pub use outcome::{Outcome, assert_mentions};
pub use package::Package;
pub use prebuilt::{PROFILE, Template, program_using_hip_build, simulator};
pub use scratch::{Scratch, cpp_main, hip_source};
pub use workspace::{Linker, Workspace};
