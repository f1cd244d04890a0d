//! The texts of the other contenders' builds: a CMake project, and Ninja files.
//!
//! Both keep a library's sources in `../<library>`, seen from the build folder, and call the target
//! of its objects `<library>_objects`. They link objects, not archives, which only saves them time.

use std::path::Path;

use hip_build::Toolchain;

use crate::library::Library;
use crate::options::Workload;

/// What hip-build gives clang in a release build, and the workload's own flags.
pub fn flags(workload: Workload) -> Vec<&'static str> {
    let relocatable = workload.is_relocatable().then_some("-fgpu-rdc");
    [&["-O3", "-std=gnu++17"], relocatable.as_slice(), workload.flags()].concat()
}

/// Where device code is linked.
#[derive(Clone, Copy)]
pub enum DeviceLink {
    /// In the program's link, as CMake does.
    Last,
    /// Into one relocatable object for each library, as BLT does.
    EachLibrary,
    /// Into one such object for all libraries.
    AllLibraries,
}

pub fn main_source(workload: Workload, libraries: &[Library]) -> String {
    let used: Vec<_> = libraries.iter().filter_map(|it| it.entry_points.first()).cloned().collect();
    let declarations: Vec<_> = used.iter().map(|it| format!("extern \"C\" int {it}();")).collect();
    let (declarations, used) = (declarations.join("\n"), used.join(", "));
    let body = if workload.is_run() { "return used[0]();" } else { "" };
    format!("{declarations}\nint (*used[])() = {{{used}}};\nint main() {{ {body} }}\n")
}

pub fn cmake_lists(libraries: &[Library]) -> String {
    let mut text = String::from(
        "cmake_minimum_required(VERSION 3.21)
project(workload LANGUAGES CXX HIP)
add_library(main OBJECT main.cpp)
add_executable(program $<TARGET_OBJECTS:main>)
set_target_properties(program PROPERTIES LINKER_LANGUAGE HIP)
target_link_options(program PRIVATE -fgpu-rdc --hip-link)
",
    );
    for library in libraries {
        let name = library.name;
        let sources: Vec<_> = library.units().map(|unit| format!("{name}/{unit}")).collect();
        let sources = sources.join(" ");
        let outside = library.include.iter().map(|folder| format!(" [=[{}]=]", folder.display()));
        let (outside, callee) = (outside.collect::<String>(), library.calls.unwrap_or_default());
        text += &format!(
            "
add_library({name}_objects OBJECT {sources})
set_source_files_properties({sources} PROPERTIES LANGUAGE HIP)
target_include_directories({name}_objects PRIVATE {name} {callee}{outside})
target_link_libraries(program PRIVATE {name}_objects)
"
        );
    }
    text
}

/// Ninja hands its commands to a shell, so a word needs protection from both.
fn quoted(word: impl AsRef<Path>) -> String {
    format!("'{}'", word.as_ref().to_string_lossy().replace('\'', "'\\''").replace('$', "$$"))
}

fn objects(library: &Library) -> String {
    library.units().map(|unit| format!(" {}/{unit}.o", library.name)).collect::<Vec<_>>().concat()
}

pub fn ninja_file(
    toolchain: &Toolchain,
    workload: Workload,
    libraries: &[Library],
    link: DeviceLink,
) -> String {
    let tool = |name| quoted(toolchain.llvm_bin_dir().join(name));
    let (clang, objcopy) = (tool("clang++"), tool("llvm-objcopy"));
    let mut flags: Vec<_> = toolchain.clang_flags().iter().map(quoted).collect();
    flags.extend(self::flags(workload).into_iter().map(String::from));
    flags.extend(workload.archs().iter().map(|arch| format!("--offload-arch={arch}")));
    let (flags, runtime) = (flags.join(" "), quoted(toolchain.library_dir()));
    let mut text = format!(
        "rule hip
  command = {clang} {flags} $includes -MD -MF $out.d -o $out -x hip -c $in
  depfile = $out.d
  deps = gcc
rule cxx
  command = {clang} -O3 -o $out -c $in
rule early_link
  command = {clang} {flags} --hip-link -r -no-hip-rt -nostdlib -o $out $in $
    && {objcopy} --wildcard '--remove-section=__CLANG_OFFLOAD_BUNDLE__*' $out
rule device_and_host_link
  command = {clang} {flags} --hip-link -no-hip-rt -o $out $in -L{runtime} -lamdhip64
rule host_link
  command = {clang} -o $out $in -L{runtime} -lamdhip64

build main.o: cxx ../main.cpp
build main: phony main.o
"
    );
    for library in libraries {
        let name = library.name;
        let callee = library.calls.map(|callee| format!(" -I../{callee}")).unwrap_or_default();
        let outside = library.include.as_ref().map(|folder| format!(" -I{}", quoted(folder)));
        let includes = format!("-I../{name}{callee}{}", outside.unwrap_or_default());
        for unit in library.units() {
            text +=
                &format!("build {name}/{unit}.o: hip ../{name}/{unit}\n  includes = {includes}\n");
        }
        text += &format!("build {name}_objects: phony{}\n", objects(library));
    }
    let all: String = libraries.iter().map(objects).collect();
    match link {
        DeviceLink::Last => text += &format!("build program: device_and_host_link main.o{all}\n"),
        DeviceLink::AllLibraries => {
            text +=
                &format!("build all.o: early_link{all}\nbuild program: host_link main.o all.o\n");
        }
        DeviceLink::EachLibrary => {
            let mut program = String::from("build program: host_link main.o");
            for library in libraries {
                text += &format!("build {}.o: early_link{}\n", library.name, objects(library));
                program += &format!(" {}.o", library.name);
            }
            text += &(program + "\n");
        }
    }
    text
}
