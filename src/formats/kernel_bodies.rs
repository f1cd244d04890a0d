//! Finds the kernels in a C++ source and their bodies, by matching braces.
//!
//! A kernel returns `void` and cannot run at compile time. So an edit in its body changes no
//! signature and no layout, though it may instantiate templates, and move `__LINE__` and
//! `__COUNTER__` for the text that follows. Wherever the preprocessor could make the braces mean
//! something else, the body is left in, which costs only time.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::cpp::{self, Kind};
use super::digest::Digest;

/// A body with one of these words is not left out. Each either has an effect beyond the body, or
/// shows that a macro has ended the body before the brace that we found.
const TELLING_WORDS: &str = "__COUNTER__ _Pragma __global__ __device__ __constant__ __managed__ \
    struct class union enum namespace requires";

/// A source, and what lies between the braces of each function that is marked `__global__`.
pub(crate) struct Bodies<'a> {
    text: &'a str,
    tokens: Vec<Range<usize>>,
    bodies: Vec<Range<usize>>,
}

/// All that code after the kernels' bodies could notice of them. Editing a number in a body leaves
/// it the same.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Shape {
    lines: Vec<usize>,
    /// A hash of the names in the bodies, since any of them may be a macro that uses `__COUNTER__`.
    names: Digest,
}

/// A kernel's declaration or definition.
pub(crate) struct Declared<'a> {
    pub name: &'a str,
    pub line: u64,
    pub is_template: bool,
}

impl<'a> Bodies<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut found = Self { text, tokens: tokens(text).unwrap_or_default(), bodies: Vec::new() };
        found.bodies = found.marks().filter_map(|at| body(text, &found.tokens[at + 1..])).collect();
        found
    }

    fn word(&self, token: usize) -> &'a str {
        self.tokens.get(token).map_or("", |token| &self.text[token.clone()])
    }

    /// The tokens that stand in no parentheses.
    fn outermost(&self) -> impl Iterator<Item = usize> {
        let mut depth = 0;
        (0..self.tokens.len()).filter(move |&at| {
            depth += i64::from(self.word(at) == "(") - i64::from(self.word(at) == ")");
            depth == 0
        })
    }

    /// Within parentheses `__global__` is a macro's argument, which may be put to any use.
    fn marks(&self) -> impl Iterator<Item = usize> {
        self.outermost().filter(|&at| self.word(at) == "__global__")
    }

    fn is_in_body(&self, token: usize) -> bool {
        let start = self.tokens[token].start;
        let next = self.bodies.partition_point(|body| body.end <= start);
        self.bodies.get(next).is_some_and(|body| body.contains(&start))
    }

    fn names_in_bodies(&self) -> impl Iterator<Item = &'a str> {
        let within = (0..self.tokens.len()).filter(|&at| self.is_in_body(at));
        within.map(|at| self.word(at)).filter(|word| cpp::is_name(word))
    }

    fn replace(&self, mut new: impl FnMut(usize, &str) -> String) -> String {
        let (mut text, mut end) = (String::new(), 0);
        for (index, body) in self.bodies.iter().enumerate() {
            text += &self.text[end..body.start];
            text += &new(index, &self.text[body.clone()]);
            end = body.end;
        }
        text + &self.text[end..]
    }

    /// The text with empty bodies.
    pub fn outline(&self) -> String {
        self.replace(|_, _| String::new())
    }

    /// The names that the bodies share with the rest of the source. The compiler emits a private
    /// variable only if something uses it.
    pub fn shared_names(&self) -> BTreeSet<&'a str> {
        let outside = self.outermost().filter(|&at| !self.is_in_body(at));
        // A directive is one token.
        let words = outside.flat_map(|at| self.word(at).split(|c| !cpp::is_in_word(c)));
        let words: BTreeSet<_> = words.collect();
        self.names_in_bodies().filter(|name| words.contains(name)).collect()
    }

    pub fn shape(&self) -> Shape {
        let lines = self.bodies.iter().map(|body| self.text[body.clone()].matches('\n').count());
        Shape { lines: lines.collect(), names: Digest::of_all(self.names_in_bodies()) }
    }

    /// The text with extra lines and uses of `__COUNTER__` in each body, beyond those of `earlier`.
    /// If its bindings stay the same, nothing in them depends on either. The shift is a large
    /// prime, so that even `__LINE__ % 8` changes.
    pub fn moved(&self, earlier: &Shape) -> String {
        self.replace(|index, body| {
            let (lines, counts) = if index == 0 { (10_007, 101) } else { (210, 30) };
            let lines = lines + earlier.lines.get(index).unwrap_or(&0);
            let padding = "\n".repeat(lines.saturating_sub(body.matches('\n').count()));
            "(void)__COUNTER__;".repeat(counts) + body + &padding
        })
    }

    /// The kernels that the text seems to declare. This is a guess, so it may decide only comments
    /// in the bindings.
    pub fn declared(&self) -> Vec<Declared<'a>> {
        let ends =
            |at: &usize| matches!(self.word(*at).as_bytes(), [] | b";" | b"{" | b"}" | [b'#', ..]);
        let declared = |mark: usize| {
            // Attributes have parentheses too, but those of the parameters come last.
            let (mut name, mut depth) = (None, 0);
            for at in (mark..).take_while(|at| !ends(at)) {
                name = if self.word(at) == "(" && depth == 0 { Some(at - 1) } else { name };
                depth += i64::from(self.word(at) == "(") - i64::from(self.word(at) == ")");
            }
            let name = name.filter(|&at| cpp::is_name(self.word(at)))?;
            let opens_template = |at| {
                (self.word(at), self.word(at + 1)) == ("template", "<") && self.word(at + 2) != ">"
            };
            Some(Declared {
                name: self.word(name),
                line: 1 + self.text[..self.tokens[name].start].matches('\n').count() as u64,
                is_template: (0..mark).rev().take_while(|at| !ends(at)).any(opens_template),
            })
        };
        self.marks().filter_map(declared).collect()
    }
}

/// `tokens` are all those after a `__global__`.
fn body(text: &str, tokens: &[Range<usize>]) -> Option<Range<usize>> {
    let (mut start, mut depth, mut previous) = (None, 0, "");
    for token in tokens {
        let word = &text[token.clone()];
        let is_directive = word.starts_with('#') && !word.starts_with("#pragma unroll");
        if is_directive || TELLING_WORDS.split(' ').any(|telling| telling == word) {
            return None;
        }
        match (word, start) {
            ("{", None) if depth == 0 && previous == ")" => (start, depth) = (Some(token.end), 1),
            ("{" | "}" | ";", None) => return None,
            ("(", None) | ("{", Some(_)) => depth += 1,
            ("}", Some(start)) if depth == 1 => return Some(start..token.start),
            (")", None) | ("}", Some(_)) => depth -= 1,
            _ => {}
        }
        previous = word;
    }
    None
}

/// The tokens, with each directive as one. `None` if we might misread any.
fn tokens(text: &str) -> Option<Vec<Range<usize>>> {
    let (mut tokens, mut in_directive) = (Vec::<Range<usize>>::new(), false);
    for token in cpp::tokens(text) {
        match (token.kind, tokens.last_mut()) {
            // A lone apostrophe, as in `#error don't`, ends with its line.
            (Kind::Unusual, _) if !token.text.starts_with('\'') => return None,
            (Kind::Comment, _) => {}
            (Kind::LineBreak, _) => in_directive = false,
            (_, Some(directive)) if in_directive => directive.end = token.end(),
            _ => {
                in_directive = token.text == "#";
                tokens.push(token.start..token.end());
            }
        }
    }
    Some(tokens)
}

#[cfg(test)]
mod tests {
    use super::Bodies;

    fn remove(text: &str) -> String {
        Bodies::of(text).outline()
    }

    #[test]
    fn kernels_are_named_past_their_attributes() {
        let text = "template <class T>\n__global__ __launch_bounds__(f(1)) void a(T (*)(int)) {}\n\
                    template __global__ void a(int (*)(int));\n\
                    template <> __global__ void a<char>(char (*)(int));";
        let declared = Bodies::of(text).declared();
        let found = declared.iter().map(|it| (it.name, it.line, it.is_template));
        assert_eq!(Vec::from_iter(found), [("a", 2, true), ("a", 3, false)]);
    }

    #[test]
    fn only_the_inside_of_kernels_goes() {
        let head = "struct A { int é; };\n#define K \\\r\n __global__ void m() { 1; }\n\
                    __global__ void declared(); int f() { return 1'0; }\n\
                    template <class T> __global__ __launch_bounds__(64) void k(T* a) {";
        let body = "\n#pragma unroll\n for (;;) { f(\"}\\\"\", '}'); } // }\n /* } */ ";
        assert_eq!(remove(&format!("{head}{body}}} int z;")), format!("{head}}} int z;"));
    }

    #[test]
    fn a_body_that_could_mean_more_stays() {
        for text in [
            "__global__ void k() {\n#define N 2\n}",
            "#if 0\n__global__ void k() {\n#endif\n int n; }",
            "namespace a { __global__ void k() { END struct S { int a; }; }",
            "QUOTE(__global__ void k() { 1; })",
            "__global__ void k() { f(R\"(\")\"); }",
            "__global__ void k() { f(__COUNTER__); }",
            "__global__ void k() { 1;",
        ] {
            assert_eq!(remove(text), text);
        }
    }
}
