//! Seeded property tests of the readers of bundles and code objects.

use std::io::Write;

use fastrand::Rng;

use hip_build::internal::Bundle;

use super::*;

const LIMIT: u64 = 1 << 20;
/// A version and a method, or no compression.
const FORMATS: [Option<(u16, u16)>; 7] =
    [None, Some((1, 0)), Some((1, 1)), Some((2, 0)), Some((2, 1)), Some((3, 0)), Some((3, 1))];

type Entries = Vec<(String, Vec<u8>)>;

fn plain(entries: &Entries) -> Vec<u8> {
    let mut bytes = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &entries.len().to_le_bytes()].concat();
    let mut offset = bytes.len() + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>();
    for (id, contents) in entries {
        bytes.extend([offset, contents.len(), id.len()].map(usize::to_le_bytes).concat());
        bytes.extend(id.bytes());
        offset += contents.len();
    }
    bytes.extend(entries.iter().flat_map(|(_, contents)| contents));
    bytes
}

/// `claimed` is the size that the header gives for `plain`.
fn compressed(plain: &[u8], claimed: usize, (version, method): (u16, u16)) -> Vec<u8> {
    let stream = if method == 0 {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(plain).unwrap();
        encoder.finish().unwrap()
    } else {
        zstd::encode_all(plain, 1).unwrap()
    };
    let sizes = match version {
        1 => (claimed as u32).to_le_bytes().to_vec(),
        2 => [24 + stream.len(), claimed].map(|size| (size as u32).to_le_bytes()).concat(),
        _ => [32 + stream.len(), claimed].map(usize::to_le_bytes).concat(),
    };
    let format = [version, method].map(u16::to_le_bytes).concat();
    [b"CCOB", &format[..], &sizes, b"the hash", &stream].concat()
}

fn encode(entries: &Entries, format: Option<(u16, u16)>) -> Vec<u8> {
    let bytes = plain(entries);
    format.map_or_else(|| bytes.clone(), |format| compressed(&bytes, bytes.len(), format))
}

fn random_entries(random: &mut Rng) -> Entries {
    let mut entry = |number| {
        let contents = (0..random.usize(1..200)).map(|_| random.u8(..4)).collect();
        (format!("hipv4-amdgcn-amd-amdhsa--gfx90{number}"), contents)
    };
    (0..3).map(&mut entry).collect()
}

fn decode(mut bytes: &[u8]) -> std::result::Result<Vec<Entries>, String> {
    let mut bundles = Vec::new();
    while let Some(bundle) = Bundle::next(&mut bytes, LIMIT).map_err(|it| it.to_string())? {
        let entries = bundle.entries().map_err(|it| it.to_string())?.into_iter();
        bundles.push(entries.map(|it| (it.id.into_owned(), it.contents.to_vec())).collect());
    }
    Ok(bundles)
}

#[test]
fn bundles_of_any_formats_are_read_back_from_one_section() {
    let mut random = Rng::with_seed(1);
    for _ in 0..40 {
        let bundles: Vec<_> = (0..4).map(|_| random_entries(&mut random)).collect();
        let mut section = Vec::new();
        for entries in &bundles {
            section.extend(encode(entries, random.choice(FORMATS).unwrap()));
            section.resize(section.len() + random.usize(..3), 0);
        }
        assert_eq!(decode(&section).unwrap(), bundles);
    }
}

#[test]
fn every_cut_of_a_bundle_is_refused() {
    let entries = random_entries(&mut Rng::with_seed(2));
    for format in FORMATS {
        let bytes = encode(&entries, format);
        for length in 1..bytes.len() {
            assert!(decode(&bytes[..length]).is_err(), "{format:?} cut at {length}");
        }
    }
}

#[test]
fn a_compressed_bundle_cannot_lie_about_its_size() {
    let bytes = plain(&vec![("id".to_owned(), vec![0; 5000])]);
    for format in FORMATS.into_iter().flatten() {
        let error = |claimed| decode(&compressed(&bytes, claimed, format)).unwrap_err();
        assert!(error(100).contains("damaged") && error(bytes.len() + 1).contains("damaged"));
        assert!(error(LIMIT as usize + 1).contains("--max-decompressed"));
    }
}

#[test]
fn entries_cannot_share_their_bytes() {
    let mut bytes = plain(&vec![(String::new(), vec![1; 500]), (String::new(), Vec::new())]);
    bytes.copy_within(32..48, 56);
    assert_eq!(decode(&bytes).unwrap_err(), "the entries of a bundle overlap");
}

/// What clang makes of a small source with `flags`.
fn compiled(flags: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (source, output) = (folder.path().join("in.hip"), folder.path().join("out"));
    let code = r#"struct dim3 { unsigned x, y, z; };
        extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
        namespace app { __attribute__((device)) int count; }
        __attribute__((global)) void add(int amount) { app::count += amount; }"#;
    std::fs::write(&source, code).unwrap();
    let flags = format!("-c -O2 -nogpuinc -nogpulib --offload-arch=gfx90a {flags} -o");
    let mut args: Vec<_> = flags.split_whitespace().map(Into::into).collect();
    args.extend([output.clone().into(), source.into()]);
    let toolchain = Toolchain::find().unwrap();
    internal::Environment::snapshot().run(toolchain.clang(), &args, "compile").unwrap();
    std::fs::read(output).unwrap()
}

#[test]
fn damage_to_real_files_gives_an_error_or_a_report_of_bounded_size() {
    let code_object = compiled("--cuda-device-only --no-gpu-bundle-output");
    let entries = vec![("hipv4-amdgcn-amd-amdhsa--gfx90a".to_owned(), code_object.clone())];
    let mut files = FORMATS.map(|format| encode(&entries, format)).to_vec();
    files.extend([code_object.clone(), compiled("")]);
    let mut scanner = Scanner { max_decompressed: LIMIT, read_bitcode: &mut |_, _| {} };
    let mut random = Rng::with_seed(3);
    for file in files {
        let code = &scanner.images(&file).unwrap().unwrap()[0].targets[0];
        assert_eq!([&code.kernels[0].name, &code.variables[0].name], ["add(int)", "app::count"]);
        let mut refused = 0;
        for _ in 0..400 {
            let mut damaged = file.clone();
            let width = random.usize(1..=8);
            damaged[random.usize(..file.len() - width)..][..width].fill(random.u8(..));
            match scanner.images(&damaged) {
                Ok(images) => {
                    assert!(serde_json::to_vec(&images).unwrap().len() < code_object.len())
                }
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 0, "the damage tests nothing");
    }
}

#[test]
fn a_name_that_expands_exponentially_stays_mangled() {
    let doubled: String =
        ('0'..='9').chain('A'..='P').map(|it| format!("S_IS{it}_S{it}_E")).collect();
    let mut code = Code::unread("gfx90a", "bitcode", 0);
    for symbol in [&format!("_Z1f1PIiiE{doubled}"), "_Z1f1PIiiES_IS0_S0_E", "i", "_ZL1x.static.1"] {
        code.add_variable(symbol, None, None);
    }
    let names: Vec<_> = code.variables.iter().map(|variable| variable.name.as_str()).collect();
    assert_eq!(names[0], code.variables[0].symbol);
    assert_eq!(names[1..], ["f(P<int, int>, P<P<int, int>, P<int, int> >)", "i", "x.static.1"]);
}
