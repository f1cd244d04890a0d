//! Rules for the shape of the source, which keep it possible to read one folder at a time.

#![allow(clippy::disallowed_methods, reason = "tests read the project's files")]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The root file of each crate that users get.
const CRATES: [&str; 3] = ["src/lib.rs", "src/bin/cargo-hip/main.rs", "hip-launch/src/lib.rs"];
/// In the order in which they run, for `src` and for folders in it.
const STAGES: [(&str, &[&str]); 2] =
    [("", &["sources", "plan", "link", "bindings"]), ("amd", &["toolchain", "compile", "link"])];

/// For each module of one folder, the others there that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

#[test]
fn no_modules_import_each_other() {
    for root in CRATES {
        let imports = imports(&in_project(root), &[]);
        assert!(imports.values().any(|used| !used.is_empty()), "no import was found in {root}");
        assert_eq!(cycles_at_any_depth(&in_project(root)), [""; 0], "in the crate of {root}");
    }
}

#[test]
fn no_stage_imports_a_later_one() {
    for (folder, stages) in STAGES {
        let imports = match folder {
            "" => imports(&in_project(CRATES[0]), &[]),
            _ => imports(&in_project(&format!("src/{folder}/mod.rs")), &[folder]),
        };
        assert!(stages.iter().any(|it| imports["link"].contains(*it)), "{imports:?}");
        for (position, stage) in stages.iter().enumerate() {
            for later in &stages[position + 1..] {
                let is_used = imports.get(*stage).is_some_and(|used| used.contains(*later));
                assert!(!is_used, "`{stage}` imports `{later}` in src/{folder}");
            }
        }
    }
}

/// The link gets values from the compile stage, and `vendor` alone calls both.
#[test]
fn linking_never_calls_the_compiler() {
    for vendor in ["amd", "nvidia"] {
        let imports = imports(&in_project(&format!("src/{vendor}/mod.rs")), &[vendor]);
        assert!(imports["link"].contains("context"), "{imports:?}");
        assert!(!imports["link"].contains("compile"), "in src/{vendor}");
    }
}

/// Settings are passed as values. A build script may have threads that read the environment.
#[test]
fn nothing_changes_the_environment_of_its_own_process() {
    for file in ["src", "hip-launch/src"].iter().flat_map(|it| rust_files(&in_project(it))) {
        for function in ["set_var", "remove_var", "set_current_dir"] {
            assert!(!mentions(tokens(&file), function), "{} uses {function}", file.display());
        }
    }
}

#[test]
fn a_cycle_is_found_however_it_is_spelt() {
    let cycle_with = |back: &str| {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("b")).unwrap();
        let files = [
            ("lib.rs", "mod a; mod b; mod c; pub use a::{One, Two as Three};"),
            ("a.rs", "use crate::b::Thing;"),
            ("b/mod.rs", "mod inner; mod other; pub use other::Thing;"),
            ("b/other.rs", "use super::inner;"),
            ("b/inner.rs", back),
            ("c.rs", ""),
        ];
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        cycles_at_any_depth(&folder.path().join("lib.rs")).pop()
    };
    for back in [
        "use crate::a;",
        "use crate::{c::{x, y}, a::One};",
        "use crate::Three;",
        "use crate::*;",
        "fn f() { println!(\"{}\", crate::a::f()); }",
        "use super::super::a;",
        "mod tests { use super::super::super::a; }",
    ] {
        assert_eq!(cycle_with(back).as_deref(), Some("a -> b -> a"), "{back}");
    }
    for back in ["use super::other;", "use crate::b::other::Thing;", "use super::Thing;"] {
        assert_eq!(cycle_with(back).as_deref(), Some("inner -> other -> inner"), "{back}");
    }
    for harmless in [
        "/// See [`crate::a`].\nconst TEXT: &str = \"crate::a\";",
        "use crate::c::{a, b};",
        "use super::a;",
        "mod tests { use super::super::a; }",
    ] {
        assert_eq!(cycle_with(harmless), None, "{harmless}");
    }
}

/// One cycle for each folder that has any, in the crate with this `root` file.
fn cycles_at_any_depth(root: &Path) -> Vec<String> {
    let folder = root.parent().unwrap();
    let inner = rust_files(folder).into_iter().filter(|file| file.ends_with("mod.rs"));
    let inner = inner.map(|file| {
        let path = file.parent().unwrap().strip_prefix(folder).unwrap();
        imports(&file, &Vec::from_iter(path.iter().map(|part| part.to_str().unwrap())))
    });
    [imports(root, &[])].into_iter().chain(inner).filter_map(|it| cycle(&it)).collect()
}

/// Among the modules that the file `root` declares. That file is the module `crate::` + `path`.
fn imports(root: &Path, path: &[&str]) -> Imports {
    let folder = root.parent().unwrap();
    let items = Vec::from_iter(tokens(root));
    let declared = items.windows(2).filter(|pair| is(&pair[0], "mod"));
    let modules: Vec<String> = declared.map(|pair| pair[1].to_string()).collect();

    // `crate::Name` means the module from which the root takes `Name`, with `use module::Name`.
    let uses = items.split(|token| is(token, ";")).filter_map(|statement| {
        let keyword = statement.iter().position(|token| is(token, "use"))?;
        let (module, rest) = statement[keyword + 1..].split_first()?;
        Some((module.to_string(), TokenStream::from_iter(rest.to_vec())))
    });
    let uses: Vec<_> = uses.collect();
    let provides = |module: &String, name: &String| {
        let passes_on = |(from, names): &(String, TokenStream)| {
            from == module && !modules.contains(name) && mentions(names.clone(), name)
        };
        name == module || name == "*" || uses.iter().any(passes_on)
    };

    let imports_of = |module: &String| {
        let mut names = BTreeSet::new();
        let own = [folder.join(module), folder.join(format!("{module}.rs"))];
        for file in own.iter().flat_map(|path| rust_files(path)) {
            let parts = file.strip_prefix(folder).unwrap().iter();
            let depth = parts.filter(|&part| part != "mod.rs").count();
            names_in_root(tokens(&file), path, depth, &mut names);
        }
        let others = modules.iter().filter(|&other| other != module);
        others.filter(|other| names.iter().any(|name| provides(other, name))).cloned().collect()
    };
    modules.iter().map(|module| (module.clone(), imports_of(module))).collect()
}

/// Collects what `code`, which is `depth` modules below the module at `path`, names in that one.
fn names_in_root(code: TokenStream, path: &[&str], depth: usize, names: &mut BTreeSet<String>) {
    let code = Vec::from_iter(code);
    let up_to_root = ["super", ":", ":"].repeat(depth);
    let from_crate = Vec::from_iter(["crate"].iter().chain(path).flat_map(|&it| [it, ":", ":"]));
    for (position, token) in code.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let is_module = position >= 2 && is(&code[position - 2], "mod");
            names_in_root(group.stream(), path, depth + usize::from(is_module), names);
        }
        let before = &code[..position];
        if !ends_with(before, &from_crate) && !ends_with(before, &up_to_root) {
            continue;
        }
        match token {
            TokenTree::Group(list) if list.delimiter() == Delimiter::Brace => {
                let list = Vec::from_iter(list.stream());
                let paths = list.split(|token| is(token, ","));
                names.extend(paths.filter_map(|path| Some(path.first()?.to_string())));
            }
            name => names.extend([name.to_string()]),
        }
    }
}

/// A chain of imports that ends where it starts, as `a -> b -> a`.
fn cycle(imports: &Imports) -> Option<String> {
    imports.keys().find_map(|start| {
        let mut reached = BTreeSet::new();
        let mut chains = vec![(start, start.clone())];
        while let Some((last, chain)) = chains.pop() {
            for next in imports[last].iter().filter(|&next| reached.insert(next)) {
                let longer = format!("{chain} -> {next}");
                if next == start {
                    return Some(longer);
                }
                chains.push((next, longer));
            }
        }
        None
    })
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(name) => name == text,
        TokenTree::Punct(mark) => text.chars().eq([mark.as_char()]),
        TokenTree::Group(_) | TokenTree::Literal(_) => false,
    }
}

fn ends_with(code: &[TokenTree], texts: &[&str]) -> bool {
    let mut pairs = code.iter().rev().zip(texts.iter().rev());
    code.len() >= texts.len() && pairs.all(|(token, text)| is(token, text))
}

fn mentions(code: TokenStream, name: &str) -> bool {
    code.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), name),
        token => is(&token, name),
    })
}

fn tokens(file: &Path) -> TokenStream {
    fs::read_to_string(file).unwrap().parse().unwrap()
}

/// The Rust files at or under `path`, which need not exist.
fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) if path.is_file() && path.extension() == Some("rs".as_ref()) => vec![path.into()],
        Err(_) => Vec::new(),
    }
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
