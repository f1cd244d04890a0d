//! Kernels with random parameters write back every number that they were given.

use std::fmt::Write;

use fastrand::Rng;

use crate::bind_source;
use crate::program::run;
use crate::support::Scratch;

const SEEDS: [u64; 3] = [1, 2, 3];
const TYPES: usize = 24;
const KERNELS: usize = 16;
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
    /// Its name and its constants' values.
    Enum(String, Vec<u8>),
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
    rust: String,
    expected: Vec<String>,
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
        let cpp = "template <class T> __device__ unsigned long long bits(T value) {
                     unsigned long long result = 0;
                     __builtin_memcpy(&result, &value, sizeof value);
                     return result;
                   }\n";
        let (rust, expected) = Default::default();
        Self { random: Rng::with_seed(seed), types, cpp: cpp.into(), rust, expected }
    }

    fn pick(&mut self, suits: impl Fn(&Type) -> bool) -> Type {
        let suitable: Vec<_> = self.types.iter().filter(|it| suits(it)).collect();
        self.random.choice(suitable).unwrap().clone()
    }

    fn add_enum(&mut self, name: String) {
        let (base, ..) = self.random.choice(INTEGERS).unwrap();
        let values: Vec<_> = (0..3).map(|_| self.random.u8(..128)).collect();
        let constants = values.iter().enumerate().map(|(at, it)| format!("{name}_{at} = {it}"));
        let constants = Vec::from_iter(constants).join(", ");
        let class = if self.random.bool() { "class" } else { "" };
        _ = writeln!(self.cpp, "enum {class} {name} : {base} {{ {constants} }};");
        let leaves = vec![(String::new(), Scalar::Enum(name.clone(), values))];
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
            Scalar::Enum(name, values) => {
                let at = self.random.usize(..values.len());
                (format!("gpu::{name}::{name}_{at}"), values[at].into())
            }
        }
    }

    /// A record goes by value, or else as the second element of a buffer.
    fn add_kernel(&mut self, name: &str) {
        let (mut parameters, mut arguments, mut body) = <(String, String, String)>::default();
        let mut expected = Vec::new();
        for index in 0..self.random.usize(1..6) {
            let wants_record = self.random.u8(..3) > 0;
            let of = self.pick(|it| it.leaves[0].0.is_empty() != wants_record);
            let by_pointer = wants_record && self.random.u8(..3) == 0;
            let (star, element) = if by_pointer { (" const*", "[1]") } else { ("", "") };
            _ = write!(parameters, "{}{star} p{index}, ", of.cpp);
            if wants_record {
                _ = writeln!(self.rust, "let mut p{index} = gpu::{}::default();", of.cpp);
            }
            for (path, scalar) in &of.leaves {
                let (value, bits) = self.value(scalar);
                let keyword = if wants_record { "" } else { "let " };
                _ = writeln!(self.rust, "{keyword}p{index}{path} = {value};");
                _ = write!(body, "out[{}] = bits(p{index}{element}{path}); ", expected.len());
                expected.push(bits);
            }
            arguments += &match by_pointer {
                true => format!("&Buffer::from_slice(&[Default::default(), p{index}])?, "),
                false => format!("p{index}, "),
            };
        }
        let head = format!("__global__ void {name}({parameters}unsigned long long* out)");
        _ = writeln!(self.cpp, "{head} {{ {body}}}");
        _ = writeln!(
            self.rust,
            "let mut out = Buffer::zeroed({})?;
             gpu::{name}(Launch::new(1, 1), {arguments}&mut out)?;
             println!(\"{name} {{:?}}\", out.to_vec()?);",
            expected.len()
        );
        self.expected.push(format!("{name} {expected:?}"));
    }
}

#[test]
fn kernels_echo_every_field_of_random_parameters() {
    for seed in SEEDS {
        let mut generator = Generator::new(seed);
        for index in 0..TYPES {
            match index % 6 {
                0 => generator.add_enum(format!("E{index}")),
                _ => generator.add_record(format!("S{index}")),
            }
        }
        (0..KERNELS).for_each(|index| generator.add_kernel(&format!("echo{index}")));

        let scratch = Scratch::new();
        let printed = run(&scratch, &bind_source(&scratch, &generator.cpp), &generator.rust);
        assert_eq!(printed, generator.expected, "seed {seed}");
    }
}
