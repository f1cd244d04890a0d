//! What must hold for any input. `scripts/fuzz` runs these under libFuzzer, and
//! `tests/fuzz_targets.rs` runs them on seeded inputs.

pub mod random_module;
pub mod same_code;

use hip_build::fuzzing;
use hip_build::internal::{self, Bundle, Code};

pub struct Target {
    pub name: &'static str,
    /// Panics on a fault. Gives whether the reader accepted the input.
    pub check: fn(&[u8]) -> bool,
}

/// `scripts/fuzz` reads the names from these lines.
pub const TARGETS: [Target; 9] = [
    Target { name: "cut", check: cut },
    Target { name: "ir", check: ir },
    Target { name: "host-object", check: host_object },
    Target { name: "code-object", check: code_object },
    Target { name: "bundle", check: bundle },
    Target { name: "archive", check: archive },
    Target { name: "debug-info", check: debug_info },
    Target { name: "source", check: source },
    Target { name: "text", check: text },
];

/// Cutting a valid module to all of its symbols gives the module's own code.
fn cut(choices: &[u8]) -> bool {
    let module = random_module::generate(choices);
    let cut = fuzzing::cut_to_all_symbols(&module);
    let cut = cut.unwrap_or_else(|why| panic!("{why}\n{module}"));
    if let Err(difference) = same_code::compare(&module, &cut) {
        panic!("{difference}\n== the module\n{module}\n== its cut\n{cut}");
    }
    true
}

/// Any text is either refused or cut.
fn ir(input: &[u8]) -> bool {
    fuzzing::cut_to_all_symbols(&String::from_utf8_lossy(input)).is_ok()
}

/// A small object cannot be made to grow without bounds.
fn host_object(input: &[u8]) -> bool {
    _ = internal::embedded_bitcode(input);
    let edited = fuzzing::edit_host_object(input);
    edited.inspect(|edited| assert!(edited.len() < 16 * input.len())).is_some()
}

fn code_object(input: &[u8]) -> bool {
    fuzzing::has_outline(input) & Code::of_code_object(None, input).is_ok()
}

/// The entries of a bundle hold no more than the limit that it was read with.
fn bundle(input: &[u8]) -> bool {
    const LIMIT: usize = 1 << 20;
    let (mut rest, mut accepted) = (input, false);
    while let Ok(Some(bundle)) = Bundle::next(&mut rest, LIMIT as u64) {
        assert!(bundle.size > 0, "a reader of the whole file would never end");
        let Ok(entries) = bundle.entries() else { continue };
        let size: usize = entries.iter().map(|entry| entry.contents.len()).sum();
        assert!(size <= LIMIT.max(input.len()));
        accepted = true;
    }
    accepted
}

fn archive(input: &[u8]) -> bool {
    // The members of a thin archive are paths, which would have the fuzzer open this machine's files.
    if input.starts_with(b"!<thin>") {
        return false;
    }
    let sizes = fuzzing::member_sizes(input);
    sizes.inspect(|sizes| assert!(sizes.iter().sum::<usize>() <= input.len())).is_ok()
}

/// Any IR or DWARF is refused or read, and each type that is read is defined.
fn debug_info(input: &[u8]) -> bool {
    fuzzing::describes_anything(input)
}

/// A source's beginning reads the same without the rest, as its preamble must.
fn source(input: &[u8]) -> bool {
    let text = &*String::from_utf8_lossy(input);
    let (ends, outline) = fuzzing::scan_source(text);
    if let Some(&end) = ends.last() {
        assert_eq!(fuzzing::scan_source(&text[..end]).0, ends);
    }
    !ends.is_empty() && outline != text
}

/// The small readers of text, none of which may lose a part of it.
fn text(input: &[u8]) -> bool {
    let text = &*String::from_utf8_lossy(input);
    for words in fuzzing::arguments_in(input) {
        assert_eq!(fuzzing::flags_in(&words).join(" "), words.join(" "));
        let escaped = |word: &String| String::from_iter(word.chars().flat_map(|it| ['\\', it]));
        let file = Vec::from_iter(words.iter().map(escaped)).join("\n");
        assert_eq!(fuzzing::arguments_in(file.as_bytes())[0], words);
    }
    assert!(fuzzing::prerequisites_in(text).iter().all(|file| !file.is_empty()));
    assert_eq!(fuzzing::diagnostics_in(text).concat(), Vec::from_iter(text.lines()));
    assert_eq!(fuzzing::respell_and_demangle(input).0, input);
    if let Some(target) = internal::Target::parse(text) {
        assert_eq!(internal::Target::parse(target.as_str()), Some(target));
    }
    _ = internal::parse_size(text);
    true
}
