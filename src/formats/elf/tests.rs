//! Seeded property tests of the readers of objects.

use fastrand::Rng;
use object::write::{Object, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SectionKind};
use object::{SymbolFlags, SymbolKind, SymbolScope};

use super::*;

const TARGETS: [&str; 3] = ["gfx90a", "gfx1030", "gfx942:xnack-"];

fn offload_binary(version: usize, target: &str, code: &[u8]) -> Vec<u8> {
    const STRINGS: usize = 96;
    let strings = format!("arch\0{target}\0");
    let code_at = STRINGS + strings.len();
    let size = (code_at + code.len()).next_multiple_of(8);
    let header = [version << 32 | 0xad10_ff10, size, 32, if version == 1 { 40 } else { 1 }];
    let entry = [0, 72, 1, code_at, code.len()];
    let numbers = [&header[..], &entry, &[STRINGS, STRINGS + 5, target.len()]].concat();
    let mut bytes: Vec<_> = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
    bytes.extend([strings.as_bytes(), code].concat());
    bytes.resize(size, 0);
    bytes
}

/// An object with code in the old driver's format and both versions of the new one's, and what is in it.
fn random_object(random: &mut Rng) -> (Vec<u8>, Vec<(String, Vec<u8>)>) {
    let mut code = |target: &str| {
        (target.to_owned(), (0..random.usize(..40)).map(|_| random.u8(..)).collect::<Vec<_>>())
    };
    let codes = TARGETS.map(&mut code);
    let binaries = (1..=2).flat_map(|it| offload_binary(it, &codes[it].0, &codes[it].1));
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let mut add = |name: &str, contents: Vec<u8>| {
        let section = object.add_section(Vec::new(), name.into(), SectionKind::ReadOnlyData);
        object.set_section_data(section, contents, 8);
        SymbolSection::Section(section)
    };
    add("__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa-gfx90a", codes[0].1.clone());
    let section = add(".llvm.offloading", binaries.collect());
    for (name, section) in
        [("__hip_fatbin", SymbolSection::Undefined), ("__hip_gpubin_handle", section)]
    {
        object.add_symbol(Symbol {
            name: name.into(),
            value: 0,
            size: 0,
            kind: SymbolKind::Data,
            scope: SymbolScope::Linkage,
            weak: false,
            section,
            flags: SymbolFlags::None,
        });
    }
    (object.write().unwrap(), codes.to_vec())
}

fn codes(object: &[u8]) -> Result<Vec<(String, Vec<u8>)>, String> {
    let found = embedded_bitcode(object).map_err(|problem| problem.to_string())?;
    Ok(found.iter().map(|(target, code)| (target.to_string(), code.to_vec())).collect())
}

fn edited(object: &[u8], name: &str) -> Option<Vec<u8>> {
    let mut editor = Editor::parse(object)?;
    editor.registrations();
    editor.globals("__hip_fatbin").into_iter().for_each(|symbol| editor.rename(symbol, name));
    editor.add("added", Place::Absolute);
    Some(editor.finish())
}

#[test]
fn an_edit_changes_symbols_and_keeps_the_device_code() {
    let mut random = Rng::with_seed(1);
    for _ in 0..200 {
        let (object, expected) = random_object(&mut random);
        let name = format!("image_{}", random.u64(..));
        let after = edited(&object, &name).unwrap();
        assert_eq!(codes(&object).unwrap(), expected);
        assert_eq!(codes(&after).unwrap(), expected);
        let editor = Editor::parse(&after).unwrap();
        assert_eq!([&name, "__hip_fatbin", "added"].map(|it| editor.globals(it).len()), [1, 0, 1]);
    }
}

#[test]
fn every_cut_of_an_object_is_refused() {
    let (object, _) = random_object(&mut Rng::with_seed(2));
    for length in 0..object.len() {
        assert!(codes(&object[..length]).is_err(), "{length}");
        assert!(Editor::parse(&object[..length]).is_none(), "{length}");
    }
}

#[test]
fn damage_neither_panics_nor_makes_an_edit_outgrow_its_object() {
    let mut random = Rng::with_seed(3);
    let mut refused = 0;
    for _ in 0..5000 {
        let (mut object, _) = random_object(&mut random);
        for _ in 0..random.usize(1..6) {
            let at = random.usize(..object.len());
            object[at] = [0, 0xff, random.u8(..)][random.usize(..3)];
        }
        refused += usize::from(codes(&object).is_err());
        assert!(edited(&object, "image").is_none_or(|after| after.len() < 3 * object.len()));
    }
    assert!((500..4500).contains(&refused), "the damage tests too little: {refused}");
}
