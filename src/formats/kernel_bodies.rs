//! Finds the bodies of the kernels in a C++ source, by matching braces.
//!
//! Nothing outside a kernel can depend on its body: a kernel returns `void` and cannot run at
//! compile time. So an edit there changes no signature and no layout, though it may instantiate
//! templates. Wherever the preprocessor could make the braces mean something else, the body is left
//! in, which costs only time.

use std::ops::Range;

/// These reach beyond the body, or show that a macro has ended it before the brace that we found.
const TELLING_WORDS: &str = "__COUNTER__ _Pragma __global__ __device__ __constant__ __managed__ \
    struct class union enum namespace requires";

/// `text` with nothing between the braces of each function that is marked `__global__`.
pub(crate) fn remove(text: &str) -> String {
    let (mut kept, mut end) = (String::new(), 0);
    for body in bodies(text) {
        kept += &text[end..body.start];
        end = body.end;
    }
    kept + &text[end..]
}

fn bodies(text: &str) -> Vec<Range<usize>> {
    let Some(tokens) = tokens(text) else { return Vec::new() };
    let (mut bodies, mut parentheses) = (Vec::new(), 0);
    for (at, token) in tokens.iter().enumerate() {
        match &text[token.clone()] {
            "(" => parentheses += 1,
            ")" => parentheses -= 1,
            // Within parentheses it is a macro's argument, which may be put to any use.
            "__global__" if parentheses == 0 => bodies.extend(body(text, &tokens[at + 1..])),
            _ => {}
        }
    }
    bodies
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

/// Words, literals, directives and single signs. `None` if it has a raw string.
fn tokens(text: &str) -> Option<Vec<Range<usize>>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let (mut tokens, mut in_directive) = (Vec::<Range<usize>>::new(), false);
    while at < bytes.len() {
        let rest = &bytes[at..];
        let (length, is_token) = match rest {
            [b'R', b'"', ..] | [b'L' | b'u' | b'U', b'R', b'"', ..] => return None,
            [b'u', b'8', b'R', b'"', ..] => return None,
            [b'/', b'/', ..] => (length_until(rest, b'\n'), false),
            [b'/', b'*', ..] => (text[at + 2..].find("*/")? + 4, false),
            [b'\\', b'\r', b'\n', ..] => (3, false),
            [b'\\', b'\n', ..] => (2, false),
            &[quote @ (b'"' | b'\''), ..] => {
                let length = 1 + length_until(&rest[1..], quote);
                (length + usize::from(rest.get(length) == Some(&quote)), true)
            }
            _ => (word_length(rest).max(1), !rest[0].is_ascii_whitespace()),
        };
        match tokens.last_mut() {
            _ if !is_token => in_directive &= rest[0] != b'\n',
            Some(directive) if in_directive => directive.end = at + length,
            _ => {
                in_directive = rest[0] == b'#';
                tokens.push(at..at + length);
            }
        }
        at += length;
    }
    Some(tokens)
}

/// A number may hold apostrophes, as in `1'000`.
fn word_length(bytes: &[u8]) -> usize {
    let is_part = |byte: &&u8| match byte {
        b'\'' => bytes[0].is_ascii_digit(),
        _ => byte.is_ascii_alphanumeric() || **byte == b'_' || !byte.is_ascii(),
    };
    bytes.iter().take_while(is_part).count()
}

/// The number of bytes before `end` or the end of the line, unless a backslash stands before that.
fn length_until(bytes: &[u8], end: u8) -> usize {
    let mut at = 0;
    loop {
        at += match bytes[at..] {
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', _, ..] if end != b'\n' => 2,
            [b'\\', b'\n', ..] => 2,
            [byte, ..] if byte != end && byte != b'\n' => 1,
            _ => return at,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::remove;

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
