//! A source's *preamble*: the includes and macros that come before its first line of code.
//!
//! While someone edits the code below it, the preamble stays the same. So it is compiled once, as a
//! file of its own, and clang is told to skip those bytes of the source.

use std::path::{Path, PathBuf};

use super::directives::{self, Directive, Kind};
use crate::formats::cpp;
use crate::sys::paths;

pub(crate) struct Preamble {
    /// Code that means the same as the source's first bytes, whatever folder it is compiled in.
    pub text: String,
    /// How many bytes of the source `text` stands for.
    pub length: usize,
    /// Set for a source that has no code of its own, and ends by including the header that holds
    /// its code.
    pub inner: Option<Inner>,
}

/// The leading includes of the header that holds a source's code. clang cannot skip a part of a
/// header, so it meets these includes a second time, when their guards make them do nothing.
pub(crate) struct Inner {
    pub header: PathBuf,
    pub text: String,
}

impl Preamble {
    pub fn of(source: &Path) -> Option<Self> {
        let code = &paths::text_in(source);
        let leading = Vec::from_iter(directives::leading(code));
        if cpp::code(&code[leading.last()?.end..]).next().is_none() {
            return Self::through_header(source, code, &leading);
        }
        let usable = up_to_last_include(&leading);
        let length = usable.last()?.end;
        Some(Self { text: standalone(source, &code[..length], usable)?, length, inner: None })
    }

    fn through_header(source: &Path, code: &str, leading: &[Directive]) -> Option<Self> {
        let (last, before) = leading.split_last()?;
        let Kind::Include(name) = &last.kind else { return None };
        let header = beside(source, name).filter(|_| last.depth_after == 0)?;
        if before.iter().any(|directive| directive.kind == Kind::PragmaOnce) {
            return None;
        }
        let inner = Inner { text: leading_includes(&header)?, header };
        let text = standalone(source, &code[..last.line_start], before)?;
        Some(Self { text, length: last.line_start, inner: Some(inner) })
    }
}

/// The longest run of directives that ends with an include, or with the `#endif` around one.
fn up_to_last_include<'d, 'a>(directives: &'d [Directive<'a>]) -> &'d [Directive<'a>] {
    let (mut count, mut has_new_include) = (0, false);
    for (index, directive) in directives.iter().enumerate() {
        match directive.kind {
            Kind::PragmaOnce => break,
            Kind::Include(_) => has_new_include = true,
            _ => {}
        }
        if has_new_include && directive.depth_after == 0 {
            (count, has_new_include) = (index + 1, false);
        }
    }
    &directives[..count]
}

/// The includes with which `header` begins, after its `#pragma once` if it has one.
fn leading_includes(header: &Path) -> Option<String> {
    let mut code = paths::text_in(header);
    let Directive { kind, line_start, end, .. } = directives::leading(&code).next()?;
    if kind == Kind::PragmaOnce {
        code.replace_range(line_start..end, &code[line_start..end].replace(|c| c != '\n', " "));
    }
    let leading = directives::leading(&code).take_while(|it| it.kind != Kind::Macro);
    let leading = Vec::from_iter(leading);
    let usable = up_to_last_include(&leading);
    standalone(header, &code[..usable.last()?.end], usable)
}

/// `code`, the beginning of `file`, changed so that it means the same in another folder.
fn standalone(file: &Path, code: &str, directives: &[Directive]) -> Option<String> {
    // This character has replaced bytes that are not UTF-8, so any position after it would be wrong
    // for the file that clang reads.
    if code.contains(char::REPLACEMENT_CHARACTER) {
        return None;
    }
    let mut text = format!("#line 1 \"{}\"\n", quotable(file)?);
    let mut copied = code.len() - code.trim_start_matches('\u{feff}').len();
    for directive in directives {
        let Kind::Include(name) = &directive.kind else { continue };
        if let Some(header) = beside(file, name) {
            text += &code[copied..name.start];
            text += &quotable(&header)?;
            copied = name.start + name.text.len();
        }
    }
    Some(text + &code[copied..])
}

/// A name in quotes is looked for beside the file first.
fn beside(file: &Path, name: &directives::Name) -> Option<PathBuf> {
    Some(file.parent()?.join(name.text)).filter(|header| name.is_quoted && header.is_file())
}

/// The path, if it means the same between the quotes of `#line` and of `#include`.
pub(crate) fn quotable(path: &Path) -> Option<String> {
    Some(paths::text(path)).filter(|text| !text.contains(['"', '\\', '?']))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn preamble(source: &str, header: &str) -> Option<(Preamble, String)> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.hip"), source).unwrap();
        fs::write(folder.path().join("own.h"), header).unwrap();
        Some((Preamble::of(&folder.path().join("a.hip"))?, paths::text(folder.path())))
    }

    #[test]
    fn it_ends_after_the_last_include_outside_any_condition() {
        for (beginning, rest) in [
            ("\u{feff}// a\r\n#include <a>\r\n", "#define B\nint b;"),
            ("#define A \\\n \"/*\"\n#if A\n#include <a>\n#endif /* \n */\n", "int b;"),
            ("#include <a>\n", "#ifdef A\n#include <b>\nint b;\n#endif\n"),
            ("#include <a>\n", "#pragma pack(1)\n#include <b>\nint b;"),
            ("#include <a>\n", "#if __has_include(\"b\")\n#include <b>\n#endif\nint b;"),
            ("#include <a>\n", "#include NAME\nint b;"),
            ("#include <a>\n", "// \\\n#include <b>\nint b;"),
        ] {
            let (preamble, _) = preamble(&format!("{beginning}{rest}"), "").unwrap();
            assert_eq!(preamble.length, beginning.len(), "{beginning}{rest}");
        }
        assert!(preamble("#define A\nint a;\n#include <a>\n", "").is_none());
    }

    #[test]
    fn a_header_beside_the_source_gets_its_whole_path() {
        let (preamble, folder) = preamble("#include \"own.h\"\n#include \"b.h\"\n;", "").unwrap();
        let includes = format!("#include \"{folder}/own.h\"\n#include \"b.h\"\n");
        assert_eq!(preamble.text, format!("#line 1 \"{folder}/a.hip\"\n{includes}"));
    }

    #[test]
    fn a_source_without_code_leads_into_its_header() {
        let header = "#pragma once\n#include <b>\n#define C\n#include <d>\n";
        let (preamble, folder) = preamble("#include <a>\n#include \"own.h\"", header).unwrap();
        assert_eq!(preamble.length, "#include <a>\n".len());
        let expected = format!("#line 1 \"{folder}/own.h\"\n{:12}\n#include <b>\n", "");
        assert_eq!(preamble.inner.unwrap().text, expected);
    }
}
