//! Data that no code names: in a section that a kernel walks, or marked `used`.

use super::Case;
use crate::support::{ARCH, images};

const IN_HOOKS: &str = r#"#define IN_HOOKS __attribute__((used, section("hooks")))"#;

fn sum_of_hooks(attribute: &str) -> String {
    format!(
        "extern __device__ int __start_hooks[] {attribute}, __stop_hooks[] {attribute};
         __device__ int sum() {{
             int sum = 0;
             for (int* at = __start_hooks; at != __stop_hooks; ++at) sum += *at;
             return sum;
         }}
         ON_GPU(walk, sum())"
    )
}

#[test]
fn walk_between_weak_bounds_sees_every_files_variables() {
    Case::new(IN_HOOKS)
        .file("IN_HOOKS __device__ int first = 40;")
        .file(&format!("IN_HOOKS __device__ int second = 2;\n{}", sum_of_hooks("WEAK")))
        .may_be_uncut()
        .gives([42]);
}

#[test]
fn walk_between_strong_bounds_sees_every_files_variables() {
    Case::new(IN_HOOKS)
        .file("IN_HOOKS __device__ int first = 40;")
        .file("IN_HOOKS __device__ int second = 2;")
        .file(&sum_of_hooks(""))
        .may_be_uncut()
        .gives([42]);
}

#[test]
fn librarys_walk_sees_the_statics_that_dependents_add() {
    Case::new(IN_HOOKS)
        .file(&format!("static IN_HOOKS __device__ int own = 30;\n{}", sum_of_hooks("")))
        .file("static IN_HOOKS __device__ int own = 10;")
        .file("static IN_HOOKS __device__ int own = 2;")
        .may_be_uncut()
        .gives([42]);
}

#[test]
fn walk_calls_the_functions_that_other_files_register() {
    let register = |value| {
        format!(
            "static __device__ int hook() {{ return {value}; }}
             static IN_HOOKS __device__ Hook entry = hook;"
        )
    };
    Case::new(&format!("{IN_HOOKS}\nusing Hook = int (*)();"))
        .file(&register(40))
        .file(&register(2))
        .file(
            "extern __device__ Hook __start_hooks[], __stop_hooks[];
             __device__ int call_all() {
                 int sum = 0;
                 for (Hook* at = __start_hooks; at != __stop_hooks; ++at) sum += (*at)();
                 return sum;
             }
             ON_GPU(walk, call_all())",
        )
        .may_be_uncut()
        .gives([42]);
}

/// Some code object of the program must hold `text`, although no kernel reaches it.
#[track_caller]
fn assert_is_kept(definition: &str, text: &str) {
    let beside_a_kernel = format!("{definition}\nON_GPU(answer, 42)");
    let cases = [
        Case::new("").file(&beside_a_kernel).file("__device__ int other() { return 0; }"),
        Case::new("").file(definition).file("ON_GPU(answer, 42)"),
    ];
    for case in cases {
        case.check_each_layout([42], |built| {
            let holds = |bytes: &[u8]| bytes.windows(text.len()).any(|it| it == text.as_bytes());
            let images = images(&built.runnable.library);
            let is_kept = images.iter().any(|image| holds(&image.code_objects[ARCH]));
            assert!(is_kept, "no image holds {text:?}");
        });
    }
}

#[test]
fn used_static_constant_is_kept() {
    let tag = r#"static __device__ __attribute__((used)) const char tag[] = "version 1.2.3";"#;
    assert_is_kept(tag, "version 1.2.3");
}

/// The host's stand-in for `tag` lies just before `after`, whose uses must not count as its own.
#[test]
fn used_static_variable_is_kept_whatever_the_host_does_with_its_neighbours() {
    for storage in ["", "static"] {
        let code = format!(
            r#"static __device__ __attribute__((used)) char tag[] = "version";
               {storage} volatile int after;
               int store() {{ after = 1000; return after; }}"#
        );
        assert_is_kept(&code, "version");
    }
}

#[test]
fn used_static_variable_and_function_are_kept() {
    let note = r#"static __device__ __attribute__((used)) char note[] = "for the debugger";"#;
    assert_is_kept(note, "for the debugger");
    let dump = r#"static __device__ __attribute__((used)) auto dump() { return "dump's text"; }"#;
    assert_is_kept(dump, "dump's text");
}
