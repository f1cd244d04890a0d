//! What the build script asks for by name, and the comments that items carry.

use hip_build::{ErrorKind, Module};

use crate::program::{compiler, run};
use crate::refusals::refusal;
use crate::stated::{ON_DEVICE, left_out};
use crate::support::{Outcome, Scratch, assert_mentions};
use crate::vendors::{VENDORS, Vendor};
use crate::{bind, text_of};

#[test]
fn types_and_values_that_no_kernel_reaches_are_bound_by_name() {
    let code = "#define TILE (4 * 4)
        namespace geo {
        enum class Side : signed char { Left = -1, Right };
        struct Ray { Side side; static constexpr unsigned long long FAR = ~0ull; };
        constexpr float GAIN = -0.1f;
        constexpr Side FIRST = Side::Left;
        using Real = double;
        }
        constexpr long LOW = -5000000000;
        constexpr bool IS_ON = true;
        template <class T> struct Box { T value; };";
    let names = "TILE ::geo::Ray geo::Ray::FAR geo::GAIN geo::FIRST geo::Real LOW IS_ON Box<short>";
    let main = r#"
        use gpu::geo::*;
        let _: (Real, [u8; gpu::TILE as usize]) = (1f64, [0; 16]);
        println!("{:?} {:?}", Ray { side: FIRST }, gpu::Box_short { value: 2i16 });
        println!("{Ray_FAR:x} {GAIN} {} {}", gpu::LOW, gpu::IS_ON);"#;
    for vendor in VENDORS {
        let scratch = Scratch::new();
        let mut build = vendor.source(&scratch, code);
        build.source(scratch.hip("other.hip", "#define TILE 16"));
        names.split(' ').for_each(|name| _ = build.bind(name));
        let expected = [
            "Ray { side: Side(-1) } Box_short { value: 2 }",
            "ffffffffffffffff -0.1 -5000000000 true",
        ];
        assert_eq!(run(&scratch, &bind(&mut build), main), expected, "{vendor:?}");
    }
}

#[test]
fn name_that_is_unknown_or_differs_or_is_other_code_is_an_error() {
    let code = format!("int variable;\n#if {ON_DEVICE}\n#define N 1\n#else\n#define N 2\n#endif");
    for vendor in VENDORS {
        let scratch = Scratch::new();
        let build = || vendor.source(&scratch, &code);
        assert_mentions(refusal(ErrorKind::Compile, build().bind("N")), ["`N`", ": 1", ": 2"]);
        assert_mentions(
            refusal(ErrorKind::Input, build().bind("variable")),
            ["`bind` names `variable`"],
        );
    }
    let scratch = Scratch::new();
    let (build, source) = (|| Vendor::Amd.source(&scratch, ""), scratch.path("gpu.hip"));
    for name in ["", "a b", "a; int b", "a<b", "a<\"\n>", "a<1/*>"] {
        assert_mentions(refusal(ErrorKind::Input, build().bind(name)), ["`bind` cannot use"]);
        let error = refusal(ErrorKind::Input, build().instantiate(&source, name));
        assert_mentions(error, ["`instantiate` cannot use"]);
    }
    let error = refusal(ErrorKind::Input, build().instantiate("elsewhere.hip", "sum<int>"));
    assert_mentions(error, ["elsewhere.hip", "no source"]);
    let error = refusal(ErrorKind::Compile, build().instantiate(&source, "sum<int>"));
    assert_mentions(error, ["instantiate(sum<int>)"]);
    assert_mentions(refusal(ErrorKind::Input, build().export_bindings("a; b")), ["Rust module"]);
}

#[test]
fn build_script_instantiates_templates_in_linked_code_and_in_modules() {
    let code = "namespace dsp {
                template <class T, int N> __global__ void fill(T* out) { *out = N; }
                }
                template __global__ void dsp::fill<int, 1>(int*);";
    let main = r#"
        let (mut whole, mut real) = (Buffer::zeroed(1)?, Buffer::zeroed(1)?);
        gpu::dsp::fill_int_1(Launch::over(1), &mut whole)?;
        gpu::extra::dsp::fill_float_4(Launch::over(1), &mut real)?;
        println!("{:?} {:?}", whole.to_vec()?, real.to_vec()?);
        gpu::dsp::fill_float_4(Launch::over(1), real.slice_mut(..)?)?;"#;
    for vendor in VENDORS {
        let scratch = Scratch::new();
        let (mut build, source) = (vendor.source(&scratch, code), scratch.path("gpu.hip"));
        build.module(Module::new("extra").source(&source));
        build.instantiate(&source, "dsp::fill<float, 4>").instantiate(&source, "dsp::fill<int, 1>");
        let artifacts = bind(&mut build);
        let text = text_of(&artifacts);
        assert_eq!((text.matches("fn fill_float_4(").count(), left_out(&text)), (2, vec![]));
        if vendor == Vendor::Amd {
            assert_eq!(run(&scratch, &artifacts, main), ["[1] [4.0]"]);
        }
    }
}

#[test]
fn doc_comments_are_carried_and_stay_text() {
    let header = "/// Declared here.\n__global__ void early();";
    let code = "#include \"early.h\"
        /// A `Vec<T>` of <b>rays[0], see http://example.org.
        /// ```
        /// panic!();
        /// ```
        ///
        ///     panic!();
        struct Ray {
            /** How far. */
            float length;
            int plain; // Not for readers.
            int kind;  ///< Which kind.
        };
        enum Mode {
            /// Goes round.
            Wrap,
            Clamp, ///< Stops.
        };
        /// Counts.
        __device__ int count;
        /// Traces.
        template <class T>
        __global__ void trace(Ray, Mode, T) {}
        template __global__ void trace(Ray, Mode, int);
        __global__ void early() {}
        /// Starts.
        extern \"C\" void start() {}";
    for vendor in VENDORS {
        let scratch = Scratch::new();
        scratch.write("early.h", header);
        let text = text_of(&bind(&mut vendor.source(&scratch, code)));
        assert_mentions(
            &text,
            [
                "/// A `Vec<T>` of \\<b>rays",
                "    /// How far.\n    pub length: f32,\n    pub plain: i32,\n    /// Which kind.\n",
                "/// Goes round.\n    pub const Wrap",
                "/// Stops.\n    pub const Clamp",
                "/// Counts.\n///\n/// `int count`",
                "/// Traces.\n///\n/// `void trace<int>(",
                "/// Declared here.\n///\n/// `void early()`",
                "/// Starts.\n",
            ],
        );
        let library =
            scratch.write("library.rs", "pub mod gpu { hip_launch::bindings!(\"gpu\"); }");
        let rustdoc = |flag| {
            let mut rustdoc = compiler("rustdoc", &scratch);
            Outcome::of(rustdoc.args(["--edition=2024", flag]).arg(&library)).succeeds().stdout
        };
        rustdoc("-Dwarnings");
        assert_mentions(rustdoc("--test"), ["running 0 tests"]);
    }
}
