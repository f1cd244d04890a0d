//! A file that an `asm` statement reads is an input, though no depfile lists it.

use crate::standalone::{Project, subjects};

/// Embeds a file whose name a macro puts together, as libraries for that purpose do.
const EMBED: &str = r#"
#define EMBED(name, file) __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" \
    #name ":\n.incbin \"" file "\"\n.popsection")
"#;

#[test]
fn file_that_host_code_embeds() {
    for incremental in ["0", "1"] {
        let mut project = Project::new();
        project.env("HIP_BUILD_INCREMENTAL", incremental).call("include", "data");
        project.scratch.write("data/embed.h", EMBED);
        let code = |name: &str, linkage: &str| {
            format!(
                "#include <embed.h>\nEMBED({name}_bytes, \"{name}\" \".bin\");
                 extern {linkage} const char {name}_bytes[];
                 extern {linkage} int {name}(void) {{ return {name}_bytes[0] - '0'; }}"
            )
        };
        project.ordinary("a.hip", &code("in_hip", "\"C\""));
        project.scratch.write("b.c", code("in_c", ""));
        project.call("host_source", "b.c");
        project.scratch.write("data/in_hip.bin", "1");
        project.scratch.write("in_c.bin", "2");
        assert_eq!(project.values(&project.build(), ["in_hip", "in_c"]), [1, 2]);
        project.edit("data/in_hip.bin", "1", "3");
        project.edit("in_c.bin", "2", "4");
        assert_eq!(project.values(&project.build(), ["in_hip", "in_c"]), [3, 4]);
        // The assembler looks in the package's folder before the include folders.
        project.scratch.write("in_hip.bin", "5");
        assert_eq!(project.values(&project.build(), ["in_hip", "in_c"]), [5, 4]);
    }
}

#[test]
fn file_that_device_code_includes() {
    let code = r#"
        __device__ int from_file() {
          int result;
          asm volatile(".include \"number.s\"\nv_mov_b32 %0, NUMBER" : "=v"(result));
          return result;
        }
        ON_GPU(value, from_file())"#;
    for add in [Project::ordinary, Project::rdc] {
        for incremental in ["0", "1"] {
            let mut project = Project::new();
            // The link assembles relocatable code, and it does not run in the package's folder.
            let file = project.scratch.write("number.s", ".set NUMBER, 1\n");
            let code = code.replace("number.s", file.to_str().unwrap());
            add(&mut project, "value.hip", &code).env("HIP_BUILD_INCREMENTAL", incremental);
            assert_eq!(project.value(), 1);
            project.edit("number.s", "1", "2");
            assert_eq!(project.value(), 2);
        }
    }
}

/// Defines `name` in assembly as the bytes that `read` gives.
fn bytes_named(name: &str, read: &str) -> String {
    format!(".pushsection .rodata\n.globl {name}\n.hidden {name}\n{name}:\n{read}\n.popsection\n")
}

/// A project in which a HIP source and one in plain assembly each run the assembly `read`.
fn reading(read: &str) -> Project {
    let mut project = Project::new();
    let code = format!(
        r#"__asm__({:?});
           extern "C" const char in_hip[], in_assembly[];
           extern "C" int from_hip() {{ return in_hip[0] - '0'; }}
           extern "C" int from_assembly() {{ return in_assembly[0] - '0'; }}"#,
        bytes_named("in_hip", read)
    );
    project.scratch.write("b.s", bytes_named("in_assembly", read));
    project.ordinary("a.hip", &code).call("host_source", "b.s");
    project
}

#[track_caller]
fn assert_edit_is_read(project: &Project, file: &str) {
    for digit in [1, 2] {
        project.scratch.write(file, digit.to_string());
        assert_eq!(project.values(&project.build(), ["from_hip", "from_assembly"]), [digit; 2]);
    }
}

#[test]
fn file_in_the_first_of_two_folders_that_have_its_name() {
    let mut project = reading(".incbin \"digit\"");
    project.scratch.write("last/digit", "9");
    project.call("include", "sooner").call("include", "last");
    assert_edit_is_read(&project, "sooner/digit");
    assert_eq!(subjects(&project.build(), "compiled"), [""; 0]);
}

#[test]
fn file_that_is_read_in_an_incremental_build() {
    let mut project = reading(".incbin \"digit\"");
    project.call("include", "data").env("HIP_BUILD_INCREMENTAL", "1");
    assert_edit_is_read(&project, "data/digit");
    assert_eq!(subjects(&project.build(), "compiled"), [""; 0]);
}

#[test]
fn file_in_a_folder_that_only_the_assembler_is_given() {
    for flags in [&["-Wa,-Idata"][..], &["-Wa,-I,data"], &["-Xassembler", "-Idata"]] {
        let mut project = reading(".incbin \"digit\"");
        for flag in flags {
            project.call("host_flag", flag).call("file_flag", &format!("b.s {flag}"));
        }
        assert_edit_is_read(&project, "data/digit");
    }
}

#[test]
fn directive_in_capitals() {
    assert_edit_is_read(&reading(".INCBIN \"digit\""), "digit");
}

#[test]
fn file_whose_name_a_macro_of_the_assembler_makes() {
    let project = reading(".macro embed name\n.incbin \"\\name\\().bin\"\n.endm\nembed digit");
    assert_edit_is_read(&project, "digit.bin");
    let log = project.build().stderr;
    assert!(log.contains("b.s is compiled in every build"), "{log}");
}

#[test]
fn macro_of_the_assembler_that_reads_no_file_costs_nothing() {
    let project = reading(".macro pad n\n.skip \\n\n.endm\n.incbin \"digit\"\npad 4");
    assert_edit_is_read(&project, "digit");
    assert_eq!(subjects(&project.build(), "compiled"), [""; 0]);
}

#[test]
fn file_that_device_code_names_through_a_macro_of_the_assembler() {
    let code = r#"
        __device__ int from_file() {
          int result;
          asm volatile(".irp name, number\n.include \"FOLDER/\\name\\().s\"\n.endr\n"
                       "v_mov_b32 %0, NUMBER" : "=v"(result));
          return result;
        }
        ON_GPU(value, from_file())"#;
    for add in [Project::ordinary, Project::rdc] {
        let mut project = Project::new();
        let file = project.scratch.write("number.s", ".set NUMBER, 1\n");
        let code = code.replace("FOLDER", file.parent().unwrap().to_str().unwrap());
        add(&mut project, "value.hip", &code).env("HIP_BUILD_INCREMENTAL", "1");
        assert_eq!(project.value(), 1);
        project.edit("number.s", "1", "2");
        assert_eq!(project.value(), 2);
    }
}
