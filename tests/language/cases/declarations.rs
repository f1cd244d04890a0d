//! Declarations and references that are rare, or that only the optimiser can judge.

use super::{Case, Layout, clang_major};
use crate::program::Flags;
use crate::support::{Scratch, assert_mentions};

#[test]
fn undefined_function_behind_another_files_false_answer() {
    Case::new("__device__ bool have(); __device__ int extra();")
        .file("__device__ bool have() { return false; }")
        .file("ON_GPU(answer, have() ? extra() : 42)")
        .may_be_uncut()
        .gives([42]);
}

#[test]
fn undefined_variable_behind_an_argument_that_is_never_passed() {
    Case::new("__device__ int pick(bool); extern __device__ int missing;")
        .file("__device__ int pick(bool other) { return other ? missing : 42; }")
        .file("ON_GPU(answer, pick(false))")
        .may_be_uncut()
        .gives([42]);
}

#[test]
fn undefined_function_that_a_kernel_does_call_is_still_refused() {
    let case = Case::new("__device__ bool have(); __device__ int extra();")
        .file("__device__ bool have() { return true; }")
        .file("ON_GPU(answer, have() ? extra() : 42)");
    for layout in [Layout::OneCrate, Layout::CrateForEachFile] {
        let Err(failure) = case.program(layout).build_with_hip_build(&Scratch::new()) else {
            panic!("{layout:?} builds");
        };
        assert_mentions(failure.fails().stderr, ["extra", "help:"]);
    }
}

#[test]
fn library_calls_what_only_a_dependent_defines() {
    Case::new("__device__ int hook(); extern __device__ int count;")
        .deferred_file("ON_GPU(below, hook() + ++count)")
        .file(
            "__device__ int count = 1; __device__ int hook() { return 40; }
             ON_GPU(above, count)",
        )
        .flags(Flags { debug: true, ..Flags::default() })
        .gives([42, 2]);
}

#[test]
fn declarations_with_attachments_under_debug_information() {
    // Optimised code describes its call sites, which gives declarations a `!dbg` of their own.
    let header = r#"extern "C" { __device__ int twice(int); extern __device__ int count; }
                    __device__ int optional(int) WEAK;
                    struct Shape { __device__ virtual int area() const; };"#;
    let case = |opt_level| {
        Case::new(header)
            .file(
                "__device__ int count = 20;
                 NOINLINE __device__ int twice(int x) { return 2 * x; }
                 __device__ int Shape::area() const { return 6; }
                 __device__ int optional(int x) { return x + 1; }",
            )
            .file(
                "ON_GPU(direct, twice(++count) + optional(-1))
                 WITH_MAIL(take, mail[0] = (void*)&twice, new (mail + 1) Shape, 0)",
            )
            .file("WITH_MAIL(call, ((int (*)(int))mail[0])(((Shape*)(mail + 1))->area()))")
            .flags(Flags { opt_level, debug: true, ..Flags::default() })
    };
    case(0).gives([42, 0, 12]);
    case(2).gives([42, 0, 12]);
}

#[test]
fn weak_function_that_nothing_defines_under_debug_information() {
    Case::new("__device__ int optional(int) WEAK; __device__ int answer(bool);")
        .file("__device__ int answer(bool ask) { return ask && optional ? optional(1) : 42; }")
        .file("ON_GPU(get, answer(opaque(false)))")
        .flags(Flags { debug: true, ..Flags::default() })
        .gives([42]);
}

/// Defines `address_of_NAME()`, in which only a string of assembly names the symbol.
const ADDRESS_BY_ASSEMBLY: &str = r#"
    #define ADDRESS_OF(name)                                              \
      __device__ inline void* address_of_##name() {                       \
        unsigned low, high;                                               \
        asm volatile("s_getpc_b64 s[20:21]\n"                             \
                     "s_add_u32 s20, s20, " #name "@rel32@lo+4\n"         \
                     "s_addc_u32 s21, s21, " #name "@rel32@hi+12\n"       \
                     "v_mov_b32 %0, s20\nv_mov_b32 %1, s21"               \
                     : "=v"(low), "=v"(high) : : "s20", "s21", "scc");    \
        return (void*)((unsigned long)high << 32 | low);                  \
      }"#;

#[test]
fn variable_that_another_file_names_only_in_assembly() {
    Case::new(ADDRESS_BY_ASSEMBLY)
        .file(
            "__device__ int count = 40;
             ON_GPU(first, ++count)",
        )
        .file(
            "ADDRESS_OF(count)
             ON_GPU(second, ++*(int*)address_of_count())",
        )
        .file(
            "extern __device__ int count;
             ON_GPU(third, count)",
        )
        .may_be_uncut()
        .gives([41, 42, 42]);
}

#[test]
fn static_constant_that_its_own_file_names_only_in_assembly() {
    Case::new(ADDRESS_BY_ASSEMBLY)
        .file(
            r#"static __device__ __attribute__((used)) const int table[] asm("table") = {42};
               ADDRESS_OF(table)
               __device__ int look_up() { return *(int*)address_of_table(); }"#,
        )
        .file(
            "__device__ int look_up();
             ON_GPU(answer, look_up())",
        )
        .may_be_uncut()
        .gives([42]);
}

#[test]
fn function_whose_address_only_assembly_takes() {
    Case::new(ADDRESS_BY_ASSEMBLY)
        .file(r#"extern "C" __attribute__((used)) __device__ int answer() { return 42; }"#)
        .file(
            "ADDRESS_OF(answer)
             WITH_MAIL(take, mail[0] = address_of_answer(), 0)",
        )
        .file("WITH_MAIL(call, ((int (*)())mail[0])())")
        .may_be_uncut()
        .gives([0, 42]);
}

#[test]
fn prebuilt_object_with_typed_pointers() {
    // From clang 17 on, all pointers are opaque.
    let typed: &[&str] = match clang_major() {
        ..17 => &["-nogpulib", "-Xclang", "-no-opaque-pointers"],
        _ => &[],
    };
    let header = "extern __device__ int count; __device__ int bump(int*);";
    let (define, take, call) = (
        "__device__ int count = 40; __device__ int bump(int* at) { return ++*at; }",
        "WITH_MAIL(take, mail[0] = (void*)&bump, 0)",
        "WITH_MAIL(call, ((int (*)(int*))mail[0])(&(*(int*)(mail + 1) = 41)))",
    );
    let case = || Case::new(header).may_be_uncut();
    case()
        .prebuilt_file(typed, define)
        .prebuilt_file(typed, take)
        .file(call)
        .check_each_layout([0, 42], |_| {});
    case().file(define).file(take).prebuilt_file(typed, call).check_each_layout([0, 42], |_| {});
}
