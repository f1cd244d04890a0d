//! Bindings state only what is known to be right, and say what they leave out.

use hip_build::ErrorKind;

use crate::program::run;
use crate::refusals::refusal;
use crate::support::{Scratch, assert_mentions};
use crate::vendors::{VENDORS, Vendor};
use crate::{bind, text_of};

pub const ON_DEVICE: &str = "defined(__HIP_DEVICE_COMPILE__) || defined(__CUDA_ARCH__)";

/// The names that the bindings' comments list.
pub fn left_out(text: &str) -> Vec<&str> {
    let comments = text.lines().filter_map(|line| line.trim().strip_prefix("// Left out: `"));
    comments.map(|rest| rest.split('`').next().unwrap()).collect()
}

#[test]
fn whatever_the_bindings_state_must_be_the_same_everywhere() {
    // What stands at the `@` is there on one side alone.
    let cases = [
        ("enum Op { Add, @ Mul };", "Sub,", "Op", "`Op::"),
        ("enum class Op { Add = 1 @ };", "+ 1", "Op*", "`Op::Add`"),
        ("struct @ Pad { int a[4]; };", "alignas(16)", "Pad", "aligned to 16"),
        ("struct In { int a @; }; struct Out { In* in; };", "[2]", "Out*", "`In::a`"),
        (
            "class Top { struct In { int a @; }; public: using Alias = In; };",
            "[2]",
            "Top::Alias",
            "::a`",
        ),
    ];
    for vendor in VENDORS {
        for (at, (declaration, extra, parameter, named)) in cases.into_iter().enumerate() {
            let scratch = Scratch::new();
            let mut build = vendor.source(&scratch, "");
            let condition = if at == 0 { vendor.add_arch(&mut build) } else { ON_DEVICE };
            let declaration =
                declaration.replace('@', &format!("\n#if {condition}\n{extra}\n#endif\n"));
            vendor
                .source(&scratch, &format!("{declaration}\n__global__ void use({parameter}) {{}}"));
            assert_mentions(refusal(ErrorKind::Compile, &mut build), [named, "not the same"]);
        }
    }
}

#[test]
fn host_functions_keep_their_signs_and_names_or_are_left_out() {
    let code = r#"
        enum class Id : int;
        enum class Small : signed char;
        struct Row { int n; int data[]; };
        struct Owner { int n; ~Owner() { n = 0; } };
        struct Outer { Owner owners[8]; };
        struct Wide { __int128 value; };
        struct Pair { float a; int b; };
        typedef int (__attribute__((ms_abi)) *Foreign)(int);
        extern "C" {
        Id previous(Id from, Small step) { return Id(int(from) + int(step)); }
        Pair swap(Pair pair) noexcept { return {float(pair.b), int(pair.a)}; }
        int first(Row row) { return row.n; }
        int owned(Outer outer) { return outer.owners[0].n; }
        int wide(Wide wide) { return int(wide.value); }
        __attribute__((ms_abi)) int windows(int a) { return a; }
        int call(Foreign f) { return f(1); }
        __device__ int on_device(int a) { return a; }
        #ifdef __clang__
        typedef float Matrix __attribute__((matrix_type(2, 2)));
        struct Turn { Matrix m; };
        float corner(Matrix m) { return m[0][0]; }
        float turn(Turn t) { return t.m[0][0]; }
        __attribute__((regcall)) int registers(int a) { return a; }
        #endif
        }"#;
    let main = r#"
        println!("{:?}", gpu::previous(gpu::Id(0), gpu::Small(-1)));
        println!("{:?}", gpu::swap(gpu::Pair { a: 1.0, b: 2 }));"#;
    for vendor in VENDORS {
        let scratch = Scratch::new();
        let mut build = vendor.source(&scratch, code);
        let mut expected = vec!["first", "owned", "wide", "windows"];
        if vendor == Vendor::Amd {
            build.flag("-fenable-matrix");
            expected.extend(["corner", "registers", "turn"]);
        } else {
            expected.push("call");
        }
        expected.sort_unstable();
        let artifacts = bind(&mut build);
        let text = text_of(&artifacts);
        assert_eq!(left_out(&text), expected, "{vendor:?}");
        assert_mentions(&text, ["fn previous(from: Id, step: Small) -> Id"]);
        assert!(!text.contains("on_device") && !text.contains("extern \"C\" fn("), "{text}");
        assert_eq!(run(&scratch, &artifacts, main), ["Id(-1)", "Pair { a: 2.0, b: 1 }"]);
    }
}

#[test]
fn system_headers_are_passed_over_and_templates_without_an_instance_are_listed() {
    for vendor in VENDORS {
        let scratch = Scratch::new();
        let kernels = |name: &str| {
            format!(
                "__global__ void {name}() {{}}\ntemplate <class T> __global__ void {name}_of(T*) {{}}"
            )
        };
        scratch.write("system/theirs.h", kernels("theirs"));
        scratch.write("ours.h", kernels("ours"));
        let code = "#include <theirs.h>\n#include \"ours.h\"
            template <class T> __global__ void idle(T*) {}
            template <class T> __global__ void busy(T*) {}
            template __global__ void busy(int*);";
        let flags = format!("-isystem {}", scratch.path("system").display());
        let flags = format!("@{}", scratch.write("flags", flags).display());
        let text = text_of(&bind(vendor.source(&scratch, code).flag(flags)));
        assert_eq!(left_out(&text), ["idle", "ours_of"], "{vendor:?}");
        assert_mentions(&text, ["fn ours(", "fn busy_int(", "call `instantiate`"]);
        assert!(!text.contains("theirs"), "{text}");
    }
}

#[test]
fn packed_type_has_one_alignment_whichever_pass_finds_its_users() {
    // Only the host's pass learns that `Packed` is packed, and only it sees `Outer`.
    let code = r#"union __attribute__((packed)) Packed { long wide[3]; short narrow; };
        struct Outer { unsigned before[3]; Packed packed; alignas(16) long after; };
        __global__ void take(Packed*) {}
        extern "C" long last(const Outer* outer) { return outer->packed.wide[2] + outer->after; }"#;
    let scratch = Scratch::new();
    let artifacts = bind(scratch.builder().source(scratch.hip("gpu.hip", code)));
    let main = r#"
        let mut outer: gpu::Outer = std::mem::zeroed();
        (outer.packed, outer.after) = (gpu::Packed { wide: [1, 2, 3] }, 40);
        println!("{} {}", align_of::<gpu::Packed>(), gpu::last(&outer));"#;
    assert_eq!(run(&scratch, &artifacts, main), ["1 43"]);
}

#[test]
fn packed_member_does_not_lower_the_alignment_of_the_struct_around_it() {
    let code = r#"struct __attribute__((packed)) Packed { long wide; };
        struct ForKernel { int first; short second; Packed packed; };
        struct ForHost { int first; short second; Packed packed[1]; };
        struct OneMember { int first; char second; int third __attribute__((packed)); };
        __global__ void take(ForKernel*, OneMember*) {}
        extern "C" void look(ForHost*) {}"#;
    let scratch = Scratch::new();
    let artifacts = bind(scratch.builder().source(scratch.hip("gpu.hip", code)));
    let main = r#"
        println!("{} {}", align_of::<gpu::ForKernel>(), std::mem::offset_of!(gpu::ForKernel, packed));
        println!("{} {}", align_of::<gpu::ForHost>(), align_of::<gpu::Packed>());
        println!("{}", align_of::<gpu::OneMember>());"#;
    assert_eq!(run(&scratch, &artifacts, main), ["4 6", "4 1", "4"]);
}
