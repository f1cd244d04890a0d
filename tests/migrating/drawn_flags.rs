//! Flags drawn at random, in every spelling and from every place, against one plain call of clang.

use std::fs;

use fastrand::Rng;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol};

use crate::standalone::{Project, printed};
use crate::support::{ARCH, Outcome, assert_mentions, clang, images};

/// Each side spells out the macros that it saw in a string, and has a function whose machine code
/// depends on the flags that no macro shows.
const PROBE: &str = r#"
#if __has_include(<found.h>)
#include <found.h>
#endif
#define TEXT(...) #__VA_ARGS__
#define EXPANDED(...) TEXT(__VA_ARGS__)
#define SEEN EXPANDED(A B FOUND FORCED __cplusplus __STRICT_ANSI__ __OPTIMIZE__ __OPTIMIZE_SIZE__ \
    __FAST_MATH__ __CHAR_UNSIGNED__ __EXCEPTIONS __GXX_RTTI __AVX2__)
#define WORK for (int i = 0; i < 6; i++) x[i] = x[i] * x[i + 1] + x[7] / 3;
extern "C" const char* host_probe(float* x) { WORK return "host saw " SEEN; }
extern "C" __global__ void device_probe(float* x, const char** seen) { WORK *seen = "device saw " SEEN; }
"#;

/// Each row has the spellings of one flag. A space separates two arguments.
const ACCEPTED: &[&[&str]] = &[
    &["-DA=1", "-D A=1", "--define-macro=A=1", "--define-macro A=1", "-Wp,-DA=1"],
    &["-DA=-c", "-D A=-c", "-Xpreprocessor -DA=-c", "-Xclang -D -Xclang A=-c"],
    &["-DB", "-D B", "--define-macro B"],
    &["-UA", "-U A", "--undefine-macro=A", "--undefine-macro A"],
    &["-Ione", "-I one", "--include-directory=one", "--include-directory one"],
    &["-isystemother", "-isystem other", "-cxx-isystem other"],
    &["-idirafter other", "--include-directory-after=other", "--include-directory-after other"],
    &["-iprefix ./ -iwithprefix other", "--include-prefix ./ --include-with-prefix other"],
    &["-include forced.h", "-includeforced.h", "--include=forced.h", "--include forced.h"],
    &["-imacros forced.h", "--imacros=forced.h", "--imacros forced.h"],
    &["-std=c++20", "--std=c++20", "--std c++20"],
    &["-O1", "--optimize=1"],
    &["-Os", "--optimize=s"],
    &["-g", "--debug", "-ggdb", "-gline-tables-only"],
    &["-funsigned-char", "--unsigned-char"],
    &["-x hip", "-xhip", "--language=hip", "--language hip"],
    &["-Xarch_device -DB=device", "-Xarch_device --define-macro=B=device"],
    &["-Xarch_host -DB=host", "-Xarch_host --define-macro=B=host"],
    &["-Xarch_host -mavx2"],
    &["-Xarch_device -ffp-contract=off", "-ffp-contract=off"],
    &["-ffast-math"],
    &["-fgpu-flush-denormals-to-zero", "-fcuda-flush-denormals-to-zero"],
    &["--gpu-max-threads-per-block=64"],
    &["-mllvm -amdgpu-load-store-vectorizer=0"],
    &["-fno-exceptions"],
    &["-fno-rtti"],
    &["-fno-unroll-loops"],
    &["-Wall", "--all-warnings", "-w", "--no-warnings"],
    &["-MP"],
    &["-pipe", "--pipe"],
    &["-lm", "-l m", "-L one", "--library-directory=one"],
];

/// What the refusal must name, and the spellings of a flag that clang takes and we do not.
const REFUSED: &[(&str, &[&str])] = &[
    ("`rdc_sources`", &["-fgpu-rdc", "-fcuda-rdc", "-fno-gpu-rdc", "-Xclang -fgpu-rdc"]),
    ("`arch`", &["-mcpu=gfx908", "--no-offload-arch=all", "-Xarch_device -mcpu=gfx908"]),
    ("`whole_program(true)`", &["-flto", "-foffload-lto=thin", "-Xarch_host -flto=thin"]),
    ("`device_only(true)`", &["--cuda-device-only", "--offload-device-only"]),
    ("`host_source`", &["--cuda-host-only", "--offload-host-only"]),
    ("`emit(Output::Assembly)`", &["-S", "--assemble"]),
    ("`emit(Output::Bitcode)`", &["-emit-llvm", "-Xclang -emit-llvm-bc"]),
    ("`out_dir`", &["-o x.o", "-ox.o", "--output=x.o", "--output x.o"]),
    ("`compile`", &["-c", "--compile", "-MD", "--write-dependencies", "-MF x.d", "-Wp,-MD,x.d"]),
    ("`source`", &["more.hip", "more.cpp"]),
    ("`rdc_object`", &["more.o"]),
];

/// In the order that their flags apply.
const PLACES: [&str; 7] = [
    "flag",
    "host_flag",
    "device_flag",
    "HIPFLAGS",
    "HIPCC_COMPILE_FLAGS_APPEND",
    "HIP_BUILD_FLAGS",
    "file_flag",
];

struct Case {
    project: Project,
    is_relocatable: bool,
    /// The arguments for each of [`PLACES`].
    arguments: [Vec<String>; PLACES.len()],
}

impl Case {
    fn new(random: &mut Rng) -> Self {
        let (mut project, is_relocatable) = (Project::new(), random.bool());
        match is_relocatable {
            true => project.rdc("probe.hip", PROBE),
            false => project.ordinary("probe.hip", PROBE),
        };
        project.scratch.write("one/found.h", "#define FOUND one");
        project.scratch.write("other/found.h", "#define FOUND other");
        project.scratch.write("forced.h", "#define FORCED yes");
        Self { project, is_relocatable, arguments: Default::default() }
    }

    /// Puts a flag in any place, directly or inside one or two response files.
    fn add(&mut self, random: &mut Rng, spelling: &str) {
        let mut words = Vec::from_iter(spelling.split(' ').map(String::from));
        for _ in 0..random.choice([0, 0, 1, 2]).unwrap() {
            let file = format!("{}.rsp", random.u32(..));
            let separator = random.choice([" ", "\n", "\r\n"]).unwrap();
            self.project.scratch.write(&file, words.join(separator));
            words = vec![format!("@{file}")];
        }
        self.arguments[random.usize(..PLACES.len())].extend(words);
    }

    fn build(&mut self) -> Outcome {
        for (place, words) in PLACES.into_iter().zip(&self.arguments) {
            if place == "HIP_BUILD_FLAGS" {
                let outer = std::env::var(place).unwrap_or_default();
                self.project.env(place, format!("{outer} {}", words.join(" ")));
            } else if place.starts_with("HIP") {
                self.project.env(place, words.join(" "));
            } else {
                let file = if place == "file_flag" { "probe.hip " } else { "" };
                words
                    .iter()
                    .for_each(|word| _ = self.project.call(place, &format!("{file}{word}")));
            }
        }
        Outcome::of(&mut self.project.command())
    }

    /// What one call of clang makes of the flags of all places but one.
    fn reference(&self, left_out: &str) -> Vec<u8> {
        let mut command = clang();
        command.current_dir(self.project.scratch.path(""));
        command.args(["-nogpuinc", "-O3", "-fPIC", "-o", "reference"]);
        command.arg(format!("--offload-arch={ARCH}"));
        match (left_out, self.is_relocatable) {
            ("device_flag", _) => command.args(["-c", "--cuda-host-only"]),
            (_, false) => command.args(["-c", "--cuda-device-only"]),
            (_, true) => command.args(["-fgpu-rdc", "--hip-link", "-no-hip-rt", "-shared"]),
        };
        let given = PLACES.into_iter().zip(&self.arguments).filter(|(place, _)| *place != left_out);
        command.args(given.flat_map(|(_, words)| words));
        Outcome::of(command.args(["-x", "hip", "probe.hip"])).succeeds();
        fs::read(self.project.scratch.path("reference")).unwrap()
    }
}

fn text_after(start: &str, file: &[u8]) -> String {
    let file = String::from_utf8_lossy(file);
    file.split_once(start).unwrap().1.split('\0').next().unwrap().to_owned()
}

fn bytes_of(symbol: &str, object: &[u8]) -> Option<Vec<u8>> {
    let file = object::File::parse(object).ok()?;
    let symbol = file.symbol_by_name(symbol)?;
    let section = file.section_by_index(symbol.section_index()?).unwrap();
    section.data_range(symbol.address(), symbol.size()).unwrap().map(<[u8]>::to_vec)
}

/// The kernel's instructions and the modes that it runs in, without the addresses in either.
fn kernel(code_object: &[u8]) -> (Vec<u32>, Vec<u8>) {
    const GET_PC: u32 = 0xbe80_1c00;
    const DESTINATION: u32 = 0x007f_0000;
    const MODES: std::ops::Range<usize> = 48..60;
    let code = bytes_of("device_probe", code_object).unwrap();
    let mut words =
        Vec::from_iter(code.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())));
    // Two additions follow, each with half of the distance to the string.
    let get_pc = words.iter().position(|word| word & !DESTINATION == GET_PC).unwrap();
    (words[get_pc + 2], words[get_pc + 4]) = (0, 0);
    (words, bytes_of("device_probe.kd", code_object).unwrap()[MODES].to_vec())
}

/// Bits 12 to 19 of the descriptor's `compute_pgm_rsrc1`: rounding, and what becomes of denormals.
fn floating_point_modes(code_object: &[u8]) -> u8 {
    let descriptor = bytes_of("device_probe.kd", code_object).unwrap();
    (u32::from_le_bytes(descriptor[48..52].try_into().unwrap()) >> 12) as u8
}

#[test]
fn accepted_flags_give_what_one_call_of_clang_gives() {
    const FLAGS_IN_A_CASE: usize = 5;
    let mut random = Rng::with_seed(13);
    let mut spellings = ACCEPTED.concat();
    random.shuffle(&mut spellings);
    for drawn in spellings.chunks(FLAGS_IN_A_CASE) {
        let mut case = Case::new(&mut random);
        drawn.iter().for_each(|spelling| case.add(&mut random, spelling));
        let label = format!("{drawn:?} as {:?}, RDC: {}", case.arguments, case.is_relocatable);
        eprintln!("{label}");
        let build = case.build().succeeds();
        let archives = printed(&build, "archive");

        let files = Vec::from_iter(archives.iter().map(|path| fs::read(path).unwrap()));
        let members = files.iter().flat_map(|file| {
            let members = ArchiveFile::parse(&**file).unwrap().members();
            members.map(|member| member.unwrap().data(&**file).unwrap())
        });
        let ours = members.into_iter().find(|it| bytes_of("host_probe", it).is_some()).unwrap();
        let clangs = case.reference("device_flag");
        assert_eq!(text_after("host saw", ours), text_after("host saw", &clangs), "{label}");
        assert_eq!(bytes_of("host_probe", ours), bytes_of("host_probe", &clangs), "{label}");

        let ours = &archives.iter().flat_map(images).next().unwrap().code_objects[ARCH];
        case.reference("host_flag");
        let clangs = &images(case.project.scratch.path("reference"))[0].code_objects[ARCH];
        assert_eq!(text_after("device saw", ours), text_after("device saw", clangs), "{label}");
        // One call gives a source's own flags to the device link too. Separate calls do not.
        let [.., own_flags] = &case.arguments;
        if own_flags.is_empty() || !case.is_relocatable {
            assert_eq!(kernel(ours), kernel(clangs), "{label}");
        }

        // Here the optimiser runs later, and may choose other instructions.
        let build = case.project.env("HIP_BUILD_INCREMENTAL", "1").build();
        let image = printed(&build, "archive").iter().flat_map(images).next().unwrap();
        let ours = &image.code_objects[ARCH];
        assert_eq!(text_after("device saw", ours), text_after("device saw", clangs), "{label}");
        assert_eq!(floating_point_modes(ours), floating_point_modes(clangs), "{label}");
    }
}

#[test]
fn refused_flags_name_what_to_use_wherever_they_come_from() {
    let mut random = Rng::with_seed(13);
    for (method, spellings) in REFUSED {
        for spelling in *spellings {
            let mut case = Case::new(&mut random);
            let harmless = random.choice(ACCEPTED.concat()).unwrap();
            case.add(&mut random, harmless);
            case.add(&mut random, spelling);
            assert_mentions(case.build().fails().stderr, [&*format!("`{spelling}`"), method]);
        }
    }
}
