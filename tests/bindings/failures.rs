//! What hip-launch does at run time, beyond a launch that succeeds.

use hip_build::Module;

use crate::program::{command, compile, lines, main_source, run};
use crate::support::{ARCH, OTHER_ARCH, Scratch, assert_mentions, simulated};
use crate::{bind, bind_source};

const FILL: &str = "__global__ void fill(int* out) { *out = 7; }";

/// A library with `fill` linked, and again in the module `extra`.
fn linked_and_in_module(scratch: &Scratch) -> hip_build::Artifacts {
    let source = scratch.hip("fill.hip", FILL);
    bind(scratch.builder().source(&source).module(Module::new("extra").source(&source)))
}

#[test]
fn wrong_sizes_and_grids_are_errors_that_name_their_cause() {
    let scratch = Scratch::new();
    let main = r#"
        let mut out = Buffer::<i32>::zeroed(2)?;
        for error in [
            gpu::fill(Launch::new(0, 1), &mut out).unwrap_err(),
            gpu::fill(Launch::new(u32::MAX, 2), &mut out).unwrap_err(),
            out.copy_from_slice(&[1]).unwrap_err(),
            out.slice(1..3).unwrap_err(),
            Buffer::<i32>::zeroed(usize::MAX).unwrap_err(),
        ] {
            println!("{:?}: {error}", error.kind());
        }"#;
    let printed = run(&scratch, &bind_source(&scratch, FILL), main);
    let expected = [
        "InvalidLaunch: `fill`: the grid is empty",
        "InvalidLaunch: `fill`: the grid overflows",
        "WrongSize: the buffer has 2 elements, but the slice has 1",
        "WrongSize: 1..3 is not a part",
        "too many for one buffer",
    ];
    assert_mentions(printed.join("\n"), expected);
}

#[test]
fn module_for_another_gpu_is_an_error_that_names_both() {
    let scratch = Scratch::new();
    let artifacts = bind(scratch.builder().modules([scratch.hip("extra.hip", FILL)]));
    let main = r#"
        let error = gpu::extra::fill(Launch::over(1), &mut Buffer::zeroed(1)?).unwrap_err();
        println!("{:?}: {error}", error.kind());"#;
    let printed = lines(command(&scratch, &artifacts, main).env("GPU_SIM_ARCH", OTHER_ARCH));
    let [gpu, built] = [format!("which is {OTHER_ARCH}"), format!("built for {ARCH}")];
    assert_mentions(&printed[0], ["NoCodeForGpu: `fill`", &gpu, &built]);
}

#[test]
fn launch_allocates_nothing_after_the_first() {
    let scratch = Scratch::new();
    let counter = "
        use std::alloc::{GlobalAlloc, Layout, System};
        use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        struct Counting;
        #[global_allocator]
        static ALLOCATOR: Counting = Counting;
        unsafe impl GlobalAlloc for Counting {
            unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
                COUNT.fetch_add(1, SeqCst);
                unsafe { System.alloc(layout) }
            }
            unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
                unsafe { System.dealloc(address, layout) }
            }
        }";
    let main = r#"
        let mut out = Buffer::zeroed(1)?;
        for _ in 0..2 {
            let before = COUNT.load(SeqCst);
            gpu::fill(Launch::over(1), &mut out)?;
            gpu::extra::fill(Launch::over(1), &mut out)?;
            println!("{}", COUNT.load(SeqCst) > before);
        }"#;
    compile(&scratch, &linked_and_in_module(&scratch), &(main_source(main) + counter)).succeeds();
    assert_eq!(lines(&mut simulated(scratch.path("main"))), ["true", "false"]);
}

#[test]
fn module_is_loaded_once_for_all_threads() {
    let scratch = Scratch::new();
    let code = "__device__ int count;
                __global__ void add() { __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED); }";
    let artifacts = bind(scratch.builder().modules([scratch.hip("extra.hip", code)]));
    // The main thread makes no call. Debian's HIP 6.4 would crash at exit if it did, in plain C too,
    // because another thread loaded the library.
    let main = r#"
        let start = std::sync::Barrier::new(4);
        std::thread::scope(|scope| for _ in 0..4 {
            scope.spawn(|| { start.wait(); gpu::extra::add(Launch::new(1, 1)).unwrap() });
        });
        println!("{}", std::thread::spawn(|| gpu::extra::count.read()).join().unwrap()?);"#;
    assert_eq!(run(&scratch, &artifacts, main), ["4"]);
}
