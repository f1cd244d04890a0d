//! Kernels and host functions with random parameters write back every number that they were given.

use std::fmt::Write;

use fastrand::Rng;

use crate::program::run;
use crate::stated::left_out;
use crate::support::Scratch;
use crate::vendors::{VENDORS, Vendor, seeds};
use crate::{bind, text_of};

const TYPES: usize = 24;
const KERNELS: usize = 16;
const HOST_FUNCTIONS: usize = 32;
/// Keeps a kernel's arguments far below the runtime's limit of 4 KiB.
const MOST_LEAVES: usize = 12;

/// In C++ and in Rust, with the number of bits.
const INTEGERS: [(&str, &str, u32); 9] = [
    ("signed char", "i8", 8),
    ("unsigned char", "u8", 8),
    ("short", "i16", 16),
    ("unsigned short", "u16", 16),
    ("int", "i32", 32),
    ("unsigned", "u32", 32),
    ("long long", "i64", 64),
    ("unsigned long", "u64", 64),
    ("size_t", "usize", 64),
];

#[derive(Clone)]
enum Scalar {
    Integer(&'static str, u32),
    Float(u32),
    Bool,
    /// Some values, each as a Rust expression and as bits.
    Enum(Vec<(String, u64)>),
}

#[derive(Clone)]
struct Type {
    cpp: String,
    /// Each number in it, by a path such as `.f1[2].f0`, which is the same in both languages.
    leaves: Vec<(String, Scalar)>,
    /// Rust cannot put a type with `repr(align)` into a packed one.
    is_aligned: bool,
}

struct Generator {
    random: Rng,
    types: Vec<Type>,
    cpp: String,
    calls: Vec<Call>,
}

struct Call {
    name: String,
    is_kernel: bool,
    /// Its calling convention is not C's.
    is_foreign: bool,
    rust: String,
    expected: String,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let scalar = |cpp: &str, scalar| Type {
            cpp: cpp.into(),
            leaves: vec![(String::new(), scalar)],
            is_aligned: false,
        };
        let mut types = Vec::from([
            scalar("float", Scalar::Float(32)),
            scalar("double", Scalar::Float(64)),
            scalar("bool", Scalar::Bool),
        ]);
        types.extend(INTEGERS.map(|(cpp, rust, bits)| scalar(cpp, Scalar::Integer(rust, bits))));
        let cpp = "struct Empty {};
                   template <class T> __host__ __device__ unsigned long long bits(T value) {
                     unsigned long long result = 0;
                     __builtin_memcpy(&result, &value, sizeof value);
                     return result;
                   }\n";
        Self { random: Rng::with_seed(seed), types, cpp: cpp.into(), calls: Vec::new() }
    }

    fn pick(&mut self, suits: impl Fn(&Type) -> bool) -> Type {
        let suitable: Vec<_> = self.types.iter().filter(|it| suits(it)).collect();
        self.random.choice(suitable).unwrap().clone()
    }

    fn add_enum(&mut self, name: String) {
        let (base, rust, bits) = self.random.choice(INTEGERS).unwrap();
        let lowest = if rust.starts_with('i') { -128 } else { 0 };
        let values: Vec<_> = (0..3).map(|_| self.random.i64(lowest..128)).collect();
        let constants = values.iter().enumerate().map(|(at, it)| format!("{name}_{at} = {it}"));
        let is_opaque = self.random.u8(..3) == 0;
        let body = if is_opaque {
            String::new()
        } else {
            format!("{{ {} }}", Vec::from_iter(constants).join(", "))
        };
        let class = if self.random.bool() { "class" } else { "" };
        _ = writeln!(self.cpp, "enum {class} {name} : {base} {body};");
        let value = |(at, &value): (usize, &i64)| {
            let rust = if is_opaque { format!("({value})") } else { format!("::{name}_{at}") };
            (format!("gpu::{name}{rust}"), value as u64 & u64::MAX >> (64 - bits))
        };
        let leaves =
            vec![(String::new(), Scalar::Enum(values.iter().enumerate().map(value).collect()))];
        self.types.push(Type { cpp: name, leaves, is_aligned: false });
    }

    fn add_record(&mut self, name: String) {
        let is_union = self.random.u8(..5) == 0;
        let is_packed = self.random.u8(..5) == 0;
        let mut record = Type { cpp: name.clone(), leaves: Vec::new(), is_aligned: false };
        let (count, mut members) = (self.random.usize(1..5), String::new());
        let active = self.random.usize(..count);
        for index in 0..count {
            let len = self.random.choice([None, None, None, Some(1), Some(3)]).unwrap();
            let of = self.pick(|it| {
                it.leaves.len() * len.unwrap_or(1) * count <= MOST_LEAVES
                    && !(is_packed && it.is_aligned)
            });
            // A scalar's own alignment is at most 8, and `alignas` may not lower one.
            let is_raised = !is_packed && of.leaves[0].0.is_empty() && self.random.u8(..8) == 0;
            let align = if is_raised { "alignas(16) " } else { "" };
            let side = len.map(|len| format!("[{len}]")).unwrap_or_default();
            _ = write!(members, "{align}{} f{index}{side}; ", of.cpp);
            // These hold no number, but some compilers choose other registers for their sake.
            match self.random.u8(..24) {
                0 => _ = write!(members, "Empty empty{index}; "),
                1 => _ = write!(members, "int none{index}[0]; "),
                _ => {}
            }
            record.is_aligned |= is_raised || of.is_aligned;
            for at in (0..len.unwrap_or(1)).filter(|_| !is_union || index == active) {
                let element = len.map(|_| format!("[{at}]")).unwrap_or_default();
                let within = |(path, scalar)| (format!(".f{index}{element}{path}"), scalar);
                record.leaves.extend(of.leaves.iter().cloned().map(within));
            }
        }
        let attribute = match self.random.u8(..6) {
            _ if is_packed => "__attribute__((packed))",
            0 => "alignas(32)",
            _ => "",
        };
        record.is_aligned |= attribute.starts_with("alignas");
        let keyword = if is_union { "union" } else { "struct" };
        _ = writeln!(self.cpp, "{keyword} {attribute} {name} {{ {members}}};");
        self.types.push(record);
    }

    /// A Rust expression of exactly the type that the bindings should have, and its bits.
    fn value(&mut self, scalar: &Scalar) -> (String, u64) {
        match scalar {
            Scalar::Integer(rust, bits) => {
                let value = self.random.u64(..) >> (64 - bits);
                (format!("{value}u64 as {rust}"), value)
            }
            Scalar::Float(32) => {
                let value = self.random.f32().to_bits();
                (format!("f32::from_bits({value})"), value.into())
            }
            Scalar::Float(_) => {
                let value = self.random.f64().to_bits();
                (format!("f64::from_bits({value})"), value)
            }
            Scalar::Bool => {
                let value = self.random.bool();
                (format!("{value}.into()"), value.into())
            }
            Scalar::Enum(values) => self.random.choice(values).unwrap().clone(),
        }
    }

    /// A record goes by value, or else as the second element of an array. A host function also
    /// returns its first parameter, if that goes by value.
    fn add_function(&mut self, name: String, is_kernel: bool) {
        let (mut parameters, mut arguments, mut body, mut rust) =
            <(String, String, String, String)>::default();
        let (mut expected, mut result, mut checks) = (Vec::new(), None, String::new());
        // Enough for a host function to run out of registers.
        for index in 0..self.random.usize(1..if is_kernel { 6 } else { 10 }) {
            let wants_record = self.random.u8(..3) > u8::from(!is_kernel);
            let of = self.pick(|it| it.leaves[0].0.is_empty() != wants_record);
            let by_pointer = wants_record && self.random.u8(..3) == 0;
            let (star, element) = if by_pointer { (" const*", "[1]") } else { ("", "") };
            _ = write!(parameters, "{}{star} p{index}, ", of.cpp);
            if wants_record {
                _ = writeln!(rust, "let mut p{index} = gpu::{}::default();", of.cpp);
            }
            let is_returned = !is_kernel && index == 0 && !by_pointer;
            result = result.or(is_returned.then_some(of.cpp.clone()));
            for (path, scalar) in &of.leaves {
                let (value, bits) = self.value(scalar);
                let keyword = if wants_record { "" } else { "let " };
                let value = if wants_record { &value } else { value.trim_end_matches(".into()") };
                _ = writeln!(rust, "{keyword}p{index}{path} = {value};");
                _ = write!(body, "out[{}] = bits(p{index}{element}{path}); ", expected.len());
                if is_returned {
                    _ = writeln!(
                        checks,
                        "assert_eq!({{ back{path} }}, {{ p0{path} }}, \"{name}\");"
                    );
                }
                expected.push(bits);
            }
            arguments += &match (by_pointer, is_kernel) {
                (true, true) => format!("&Buffer::from_slice(&[Default::default(), p{index}])?, "),
                (true, false) => format!("[Default::default(), p{index}].as_ptr(), "),
                (false, _) => format!("p{index}, "),
            };
        }
        let is_foreign = !is_kernel && self.random.u8(..10) == 0;
        let start = match (is_kernel, is_foreign) {
            (true, _) => "__global__",
            (_, true) => "extern \"C\" __attribute__((ms_abi))",
            _ => "extern \"C\"",
        };
        let (result, end) = result.map_or(("void".into(), ""), |it| (it, "return p0;"));
        _ = writeln!(
            self.cpp,
            "{start} {result} {name}({parameters}unsigned long long* out) {{ {body}{end} }}"
        );
        let len = expected.len();
        rust += &match is_kernel {
            true => format!(
                "let mut out = Buffer::zeroed({len})?;
                 gpu::{name}(Launch::new(1, 1), {arguments}&mut out)?;
                 let out = out.to_vec()?;"
            ),
            false => format!(
                "let mut out = [0; {len}];
                 #[allow(unused)] let back = gpu::{name}({arguments}out.as_mut_ptr()); {checks}"
            ),
        };
        _ = writeln!(rust, "println!(\"{name} {{out:?}}\");");
        let expected = format!("{name} {expected:?}");
        self.calls.push(Call { name, is_kernel, is_foreign, rust, expected });
    }
}

/// There is no simulator for NVIDIA, so its kernels are only bound, which compares their layouts.
#[test]
fn random_parameters_arrive_as_cpp_passes_them() {
    for vendor in VENDORS {
        for seed in seeds(if vendor == Vendor::Amd { 1..4 } else { 1..2 }) {
            let mut generator = Generator::new(seed);
            for index in 0..TYPES {
                match index % 6 {
                    0 => generator.add_enum(format!("E{index}")),
                    _ => generator.add_record(format!("S{index}")),
                }
            }
            (0..KERNELS).for_each(|index| generator.add_function(format!("echo{index}"), true));
            (0..HOST_FUNCTIONS)
                .for_each(|index| generator.add_function(format!("host{index}"), false));

            let scratch = Scratch::new();
            let artifacts = bind(&mut vendor.source(&scratch, &generator.cpp));
            let text = text_of(&artifacts);
            let is_bound = |call: &&Call| !left_out(&text).contains(&&*call.name);
            let (mut calls, missing): (Vec<_>, Vec<_>) = generator.calls.iter().partition(is_bound);
            assert!(
                calls.iter().all(|it| !it.is_foreign) && missing.iter().all(|it| !it.is_kernel)
            );
            assert!(missing.len() < HOST_FUNCTIONS * 7 / 8, "seed {seed} tests too little");
            calls.retain(|call| vendor == Vendor::Amd || !call.is_kernel);
            let printed =
                run(&scratch, &artifacts, &String::from_iter(calls.iter().map(|it| &*it.rust)));
            assert_eq!(
                printed,
                Vec::from_iter(calls.iter().map(|it| &*it.expected)),
                "{vendor:?} {seed}"
            );
            println!(
                "{vendor:?}, seed {seed}: {} calls agree, {} left out",
                calls.len(),
                missing.len()
            );
        }
    }
}
