//! Splits what clang, gcc or nvcc printed into its separate warnings.

/// A warning with its source lines, its notes, and the includes that led to it.
#[derive(Default)]
pub(crate) struct Diagnostic<'a> {
    /// The line with its place and message. Other text, such as an optimisation remark, has none.
    pub headline: Option<&'a str>,
    pub lines: Vec<&'a str>,
}

pub(crate) fn split(printed: &str) -> Vec<Diagnostic<'_>> {
    let (mut all, mut current, mut includes) = (Vec::new(), Diagnostic::default(), Vec::new());
    for line in printed.lines() {
        // gcc continues the list with "from" alone.
        let continues = !includes.is_empty() && line.trim_start().starts_with("from ");
        if line.starts_with("In file included from ") || continues {
            includes.push(line);
            continue;
        }
        // A quoted source line can hold any text, but is indented or has no place before it.
        let is = |kind| line.split_once(kind).is_some_and(|(place, _)| !place.starts_with(' '));
        let is_warning = is(": warning: ") || is("): warning #");
        if is_warning || is(": remark: ") {
            let next = Diagnostic { headline: is_warning.then_some(line), lines: Vec::new() };
            all.push(std::mem::replace(&mut current, next));
        }
        current.lines.append(&mut includes);
        current.lines.push(line);
    }
    current.lines.append(&mut includes);
    all.push(current);
    all
}
