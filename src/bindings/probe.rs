//! Asks the compiler what debug information leaves out.
//!
//! Each question is a function that we put after the source. The answer is in the types of its
//! parameters, where a number is the length of an array. A question that does not compile has no
//! answer, and is dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::model::{Body, Definition, Interface, Kind};
use super::named;
use super::question::{Question, number};

/// Starts the name of each such function, and of the file that its line claims to be in.
pub(super) const PREFIX: &str = "hip_build_probe_";
/// The template that all questions about a type instantiate. The reader takes their answers.
pub(super) const ABOUT_A_TYPE: &str = "hip_build_probe_type";

/// Whether the host compiler passes a function's values, and those of its callbacks, in the usual
/// way. One of another calling convention matches none of the patterns.
const IS_PLAIN: &str = include_str!("is_plain.h");

/// The kinds of pass, which differ in how much their output tells without being asked.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Teller {
    /// It shows calling conventions, and the alignments that a launch depends on.
    ClangForDevice,
    ClangForHost,
    Gcc,
    NvccForDevice,
}

impl Teller {
    fn about_class(self, path: &str) -> Question {
        if self == Self::ClangForDevice {
            Question::Members(path.into())
        } else {
            Question::Layout(path.into())
        }
    }

    /// The questions that make this pass describe the types that another pass found, so that the
    /// two can be compared.
    pub fn questions_from(self, interface: &Interface) -> BTreeSet<Question> {
        let questions = interface.types.values().filter_map(|definition| {
            let path = definition.path.as_ref()?;
            match definition.body {
                Body::Incomplete => None,
                Body::Enum { .. } => Some(Question::Integer(path.clone())),
                // A device pass describes what its kernels reach, unless it is a template.
                Body::Record(_) if self == Self::ClangForDevice && !path.contains('<') => None,
                Body::Record(_) => Some(self.about_class(path)),
            }
        });
        questions.chain(interface.items.iter().filter_map(named::questions_for)).collect()
    }

    /// The questions about what this pass's own output has left open.
    pub fn open_questions(self, interface: &Interface) -> BTreeSet<Question> {
        // Something is packed, and debug information does not say what: the member, its type, or the
        // record around it. Our guess at an alignment above 1 could then be too large.
        let is_unclear = |record: &Definition| {
            record.align > 1
                && record.fields().iter().any(|it| it.bit_offset / 8 % it.of.align.max(1) != 0)
        };
        let has_packing = interface.types.values().any(is_unclear);
        let about_types = interface.types.values().filter_map(|definition| {
            let path = definition.path.as_ref().filter(|_| self != Self::NvccForDevice)?;
            match &definition.body {
                // A template that is only pointed to has no members until something needs them.
                Body::Incomplete if path.contains('<') => Some(self.about_class(path)),
                Body::Enum { integer, .. } if integer.is_empty() => {
                    Some(Question::Integer(path.clone()))
                }
                Body::Record(_) if self == Self::Gcc || has_packing => {
                    Some(Question::Layout(path.clone()))
                }
                _ => None,
            }
        });
        let functions =
            interface.items.iter().filter(|it| matches!(it.kind, Kind::HostFunction(_)));
        let functions = functions.filter(|_| self == Self::Gcc);
        about_types.chain(functions.map(|it| Question::Convention(it.name.qualified()))).collect()
    }

    /// The C++ that asks the questions.
    pub fn epilogue(self, questions: &[Question]) -> String {
        if questions.is_empty() {
            return String::new();
        }
        let is_host = matches!(self, Self::ClangForHost | Self::Gcc);
        let result = if is_host { "void" } else { "__attribute__((global)) void" };
        let mut text = format!(
            "\n\n#line 1 \"{ABOUT_A_TYPE}\"\ntemplate <class hip_build_T, class hip_build_A> \
             __attribute__((used)) {result} {ABOUT_A_TYPE}(hip_build_T* hip_build_in, \
             hip_build_T** hip_build_out, hip_build_A*) {{ *hip_build_out = hip_build_in + 1; }}\n"
        );
        if questions.iter().any(|it| matches!(it, Question::Convention(_))) {
            text += IS_PLAIN;
        }
        for (number, question) in questions.iter().enumerate() {
            // An explicit instantiation may name even a private type.
            let about = |path, answer: &str| {
                format!("template {result} {ABOUT_A_TYPE}({path}*, {path}**, {answer});")
            };
            let function = |parameters: &str| {
                format!("extern \"C\" {result} {PREFIX}{number}({parameters}) {{}}")
            };
            let value = |name: &str, bits: String| {
                let constant = format!("{PREFIX}{number}_bits");
                let function = function(&named::value_parameters(name, &constant));
                format!("constexpr unsigned long long {constant} = {bits}; {function}")
            };
            let line = match question {
                Question::Type(name) => function(&format!("{name}*")),
                Question::Whole(name) => value(name, format!("(unsigned long long)({name})")),
                Question::Real(name) => {
                    value(name, format!("__builtin_bit_cast(unsigned long long, (double)({name}))"))
                }
                Question::Namespace(name) => {
                    format!("namespace {PREFIX}{number}_scope = {name}; {}", function(""))
                }
                Question::Members(path) => about(path, "void*"),
                Question::Layout(path) => about(path, &format!("char (*)[alignof({path})]")),
                Question::Integer(path) => about(path, &format!("__underlying_type({path})*")),
                Question::Convention(name) => function(&format!(
                    "char (*)[1 + hip_build_convention<{number}, decltype(::{name})>::value]"
                )),
            };
            // After a syntax error a compiler skips to a semicolon, which must not be the next line's.
            _ = writeln!(text, "#line 1 \"{}\"\n{line};", file_of(number));
        }
        text
    }

    /// Moves the answers from our functions to what they are about.
    pub fn apply_answers(self, interface: &mut Interface, questions: &[Question]) {
        let items = std::mem::take(&mut interface.items).into_iter();
        let answers: Vec<_>;
        (answers, interface.items) = items.partition(|it| it.name.rest.starts_with(PREFIX));
        let answers = answers.into_iter().filter_map(|item| {
            let number: usize = item.name.rest.strip_prefix(PREFIX)?.parse().ok()?;
            let (Kind::Kernel { signature, .. } | Kind::HostFunction(signature)) = item.kind else {
                return None;
            };
            Some((
                questions.get(number)?,
                Vec::from_iter(signature.parameters.into_iter().map(|it| it.of)),
            ))
        });
        let answers: BTreeMap<_, _> = answers.collect();
        for item in interface.items.iter_mut().filter(|_| self == Self::Gcc) {
            if let Kind::HostFunction(signature) = &mut item.kind {
                let answer = answers.get(&Question::Convention(item.name.qualified()));
                signature.is_unusual = answer.and_then(|types| number(types.first()?)) != Some(1);
            }
        }
        let answered: Vec<_> = answers.keys().copied().collect();
        for (question, types) in answers {
            let item = named::item(question, types, interface, &|it| answered.contains(&it));
            interface.items.extend(item);
        }
    }
}

fn file_of(number: usize) -> String {
    format!("{PREFIX}{number}.question")
}

/// After a failed compile, the questions that the errors do not mention, which are worth asking
/// again. Empty if the errors mention no question, since the fault then lies elsewhere.
pub(super) fn not_blamed(questions: &[Question], complaint: &str) -> Vec<Question> {
    let rest =
        questions.iter().enumerate().filter(|&(number, _)| !complaint.contains(&file_of(number)));
    let rest: Vec<_> = rest.map(|(_, question)| question.clone()).collect();
    if rest.len() < questions.len() { rest } else { Vec::new() }
}
