//! What the host's link gets from us, and what forwarded words reach the device's.

use std::process::Command;

use crate::support::{Outcome, Package, Scratch, Workspace, assert_mentions, simulated};

#[test]
fn cdylib_exports_its_c_functions_and_has_clangs_builtins() {
    // The call is what a conversion to `__bf16` becomes. It returns its 16 bits as a `float`'s.
    let code = r#"extern "C" float __truncsfbf2(float);
                  ON_HOST(bits, __builtin_bit_cast(int, __truncsfbf2(1.0f)) & 0xffff)
                  ON_GPU(answer, 42)
                  extern "C" __attribute__((visibility("hidden"))) int secret() { return 1; }"#;
    let plugin = Package::library("plugin").ordinary("plugin.hip", code);
    let plugin =
        plugin.with(".export_c_functions(true)").manifest("[lib]\ncrate-type = [\"cdylib\"]\n");
    let mut workspace = Workspace::of([plugin]);
    let main = r#"#include <dlfcn.h>
                  #include <stdio.h>
                  int main(int count, char** words) {
                    void* library = dlopen(words[1], RTLD_NOW);
                    for (int i = 2; i < count; i++) {
                      int (*function)(void) = dlsym(library, words[i]);
                      printf("%s = %d\n", words[i], function ? function() : -1);
                    }
                  }"#;
    let (source, loader) = (workspace.write("main.c", main), workspace.path("loader"));
    Outcome::of(Command::new("cc").arg(source).arg("-o").arg(&loader).arg("-ldl")).succeeds();
    workspace.under_both_linkers(|workspace| {
        workspace.build("plugin");
        let mut run = simulated(&loader);
        run.arg(workspace.output("libplugin.so")).args(["answer", "bits", "secret"]);
        assert_eq!(Outcome::of(&mut run).succeeds().values(), [42, 0x3f80, -1]);
    });
}

#[test]
fn option_of_the_device_link_keeps_its_separate_value() {
    let scratch = Scratch::new();
    let mut build = scratch.builder();
    build.rdc_source(scratch.hip("value.hip", "ON_GPU(value, 7)"));
    let with_limit = |limit| {
        let words = ["-Xoffload-linker", "--error-limit", "-Xoffload-linker", limit];
        build.clone().flags(words).try_compile("kernels")
    };
    assert_eq!(scratch.run(&with_limit("5").unwrap(), ["value"]).values(), [7]);
    assert_mentions(with_limit("plenty").unwrap_err(), ["but got 'plenty'"]);
}
