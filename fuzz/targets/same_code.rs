//! Decides whether a cut holds the same code as its module, without any of the library's reader.
//!
//! It walks both from each symbol that must be kept, word by word. A cut numbers things afresh, so
//! two references are equal if they are always met together and their definitions are equal in
//! turn. [`without_intended_changes`] has the only other differences that are allowed.

use std::collections::BTreeMap;

/// LLVM's and clang's lists of what to keep. A cut makes its own.
const LISTS: [&str; 4] =
    ["@llvm.used", "@llvm.compiler.used", "@llvm.global.annotations", "@__clang_gpu_used_external"];

/// The words of each top-level entry, by the word that refers to it.
type Entries = BTreeMap<String, Vec<String>>;

/// An error describes the first difference.
pub fn compare(module: &str, cut: &str) -> Result<(), String> {
    let (mut module, cut) = (entries(module), entries(cut));
    module.values_mut().for_each(|words| *words = without_intended_changes(words));
    let mut walk = Walk { module: &module, cut: &cut, partners: BTreeMap::new(), pending: vec![] };
    for name in roots(&module) {
        walk.pair(name, name)?;
    }
    while let Some((old, new)) = walk.pending.pop() {
        walk.compare_entries(old, new)?;
    }
    let mut partners: Vec<_> = walk.partners.into_values().collect();
    partners.sort_unstable();
    match partners.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(format!("{} stands for two things", pair[0])),
        None => Ok(()),
    }
}

/// The entries that a cut must have under the same name, whether or not anything refers to them.
fn roots(module: &Entries) -> impl Iterator<Item = &String> {
    let is_root = |(name, words): &(&String, &Vec<String>)| {
        let has = |word: &str| words.iter().any(|it| it == word);
        let is_numbered = name[1..].starts_with(|first: char| first.is_ascii_digit());
        let is_marked =
            LISTS[..2].iter().flat_map(|it| module.get(*it)).any(|it| it.contains(name));
        let is_defined =
            !["declare", "external", "extern_weak", "available_externally"].into_iter().any(has);
        match &name[..1] {
            "@" if LISTS.contains(&name.as_str()) || name.starts_with("@__hip_cuid_") => false,
            "@" => is_defined && (is_marked || !is_local(words)),
            "!" => !is_numbered,
            "%" => is_numbered,
            _ => name.starts_with("target"),
        }
    };
    module.iter().filter(is_root).map(|(name, _)| name)
}

fn is_local(words: &[String]) -> bool {
    words.iter().any(|word| word == "private" || word == "internal")
}

/// An entry as a cut must write it: with `weak` for `linkonce`, in no COMDAT group, and without the
/// position of inline assembly in its source.
fn without_intended_changes(words: &[String]) -> Vec<String> {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let (mut kept, mut rest) = (Vec::new(), &words[..]);
    loop {
        rest = match rest {
            [] => return kept,
            [",", "comdat", "(", _, ")", after @ ..]
            | ["comdat", "(", _, ")", after @ ..]
            | [",", "comdat", after @ ..]
            | ["comdat", after @ ..]
            | [",", "!srcloc", _, after @ ..] => after,
            [word, after @ ..] => {
                let weak = word.strip_prefix("linkonce").map(|ending| format!("weak{ending}"));
                kept.push(weak.unwrap_or(word.to_string()));
                after
            }
        };
    }
}

struct Walk<'a> {
    module: &'a Entries,
    cut: &'a Entries,
    /// What the cut calls each entry of the module.
    partners: BTreeMap<&'a str, &'a str>,
    /// Partners whose entries have not been compared yet.
    pending: Vec<(&'a str, &'a str)>,
}

impl<'a> Walk<'a> {
    fn pair(&mut self, old: &'a str, new: &'a str) -> Result<(), String> {
        if !self.cut.contains_key(new) {
            return Err(format!("the cut lacks {new}, which is the module's {old}"));
        } else if old.starts_with('@') && old != new && !is_local(&self.module[old]) {
            return Err(format!("{old} is renamed to {new}"));
        }
        match self.partners.insert(old, new) {
            None => self.pending.push((old, new)),
            Some(earlier) if earlier != new => return Err(format!("{old} is {earlier} and {new}")),
            Some(_) => {}
        }
        Ok(())
    }

    fn compare_entries(&mut self, old: &str, new: &str) -> Result<(), String> {
        let (old_words, new_words) = (&self.module[old], &self.cut[new]);
        let differs = || Err(format!("`{}` became `{}`", old_words.join(" "), new_words.join(" ")));
        if old_words.len() != new_words.len() {
            return differs();
        }
        for (old_word, new_word) in old_words.iter().zip(new_words) {
            // Metadata alone keeps no global alive.
            let is_dropped =
                old.starts_with('!') && old_word.starts_with('@') && new_word == "null";
            if is_dropped && !self.cut.contains_key(old_word) {
                continue;
            } else if self.module.contains_key(old_word) {
                self.pair(old_word, new_word)?;
            } else if old_word != new_word {
                return differs();
            }
        }
        Ok(())
    }
}

fn entries(module: &str) -> Entries {
    let (mut entries, mut lines) = (Entries::new(), module.lines());
    while let Some(line) = lines.next() {
        let mut entry = words(line);
        let name = match entry.first().map(String::as_str) {
            None | Some("source_filename") => continue,
            Some("target") => entry[..2].join(" "),
            Some("attributes") => entry[1].clone(),
            Some("define" | "declare") => {
                entry.iter().find(|it| it.starts_with('@')).unwrap().clone()
            }
            Some(name) => name.to_owned(),
        };
        if entry[0] == "define" {
            entry.extend(lines.by_ref().take_while(|line| *line != "}").flat_map(words));
        }
        assert!(entries.insert(name, entry).is_none(), "this is defined twice: {line}");
    }
    entries
}

/// The words of a line before its comment. A name that needs no quotes loses them.
fn words(line: &str) -> Vec<String> {
    let is_in_name = |it: char| it.is_ascii_alphanumeric() || "_.$-".contains(it);
    let (mut words, mut rest) = (Vec::new(), line.trim_start());
    while !rest.is_empty() && !rest.starts_with(';') {
        let (sigil, after) =
            rest.split_at(usize::from(rest.starts_with(['@', '%', '#', '!', '$'])));
        let length = match after.strip_prefix('"') {
            Some(string) => string.find('"').unwrap() + 2,
            None => after.find(|it| !is_in_name(it)).unwrap_or(after.len()),
        };
        let (word, after) = after.split_at(length.max(usize::from(sigil.is_empty())));
        let bare = word.trim_matches('"');
        let is_plain =
            bare.chars().all(is_in_name) && !bare.starts_with(|it: char| it.is_ascii_digit());
        words.push(format!("{sigil}{}", if sigil == "@" && is_plain { bare } else { word }));
        rest = after.trim_start();
    }
    words
}
