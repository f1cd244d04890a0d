//! A file that an `asm` statement reads is an input, though no depfile lists it.

use crate::standalone::Project;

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
