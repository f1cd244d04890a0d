//! Asks the compiler what debug information leaves out.
//!
//! Each question is a function that we put after the source. The answer is in the types of its
//! parameters, where a number is the length of an array. A question that does not compile has no
//! answer, and is dropped.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::model::{Body, Form, Interface, Kind, Type};

/// Starts the name of each such function, and of the file that its line claims to be in.
pub(super) const PREFIX: &str = "hip_build_probe_";
/// The template that all questions about a type instantiate. The reader takes their answers.
pub(super) const ABOUT_A_TYPE: &str = "hip_build_probe_type";

/// Whether the host compiler passes a function's values, and those of its callbacks, in the usual
/// way. One of another calling convention matches none of the patterns.
const IS_PLAIN: &str = include_str!("is_plain.h");

/// Each has the C++ name of its subject.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Question {
    /// Has a class described in full. A template is instantiated for that.
    Members(String),
    /// The same, with its alignment.
    Layout(String),
    /// The integer type of an enum.
    Integer(String),
    Convention(String),
}

/// How much a pass tells without being asked.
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

    /// What has another pass describe the types of this interface, so that the two can be compared.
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
        questions.collect()
    }

    /// What the same pass has left open.
    pub fn open_questions(self, interface: &Interface) -> BTreeSet<Question> {
        let about_types = interface.types.values().filter_map(|definition| {
            let path = definition.path.as_ref().filter(|_| self != Self::NvccForDevice)?;
            match &definition.body {
                // A template that is only pointed to has no members until something needs them.
                Body::Incomplete if path.contains('<') => Some(self.about_class(path)),
                Body::Enum { integer, .. } if integer.is_empty() => {
                    Some(Question::Integer(path.clone()))
                }
                Body::Record(_) if self == Self::Gcc => Some(self.about_class(path)),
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
            let line = match question {
                Question::Members(path) => about(path, "void*"),
                Question::Layout(path) => about(path, &format!("char (*)[alignof({path})]")),
                Question::Integer(path) => about(path, &format!("__underlying_type({path})*")),
                Question::Convention(name) => function(&format!(
                    "char (*)[1 + hip_build_is_plain<decltype(::{name})>::value]"
                )),
            };
            _ = writeln!(text, "#line 1 \"{}\"\n{line}", file_of(number));
        }
        text
    }

    /// Moves the answers from our functions to what they are about.
    pub fn apply_answers(self, interface: &mut Interface, questions: &[Question]) {
        let items = std::mem::take(&mut interface.items).into_iter();
        let answers: Vec<_>;
        (answers, interface.items) = items.partition(|it| it.name.rest.starts_with(PREFIX));
        let answer_to = |question: Question| {
            let name = format!("{PREFIX}{}", questions.iter().position(|it| *it == question)?);
            Some(answers.iter().find(|it| it.name.rest == name)?.types())
        };
        for item in interface.items.iter_mut().filter(|_| self == Self::Gcc) {
            if let Kind::HostFunction(signature) = &mut item.kind {
                let answer = answer_to(Question::Convention(item.name.qualified()));
                signature.is_unusual = answer.and_then(|types| number(types[0])) != Some(1);
            }
        }
    }
}

fn file_of(number: usize) -> String {
    format!("{PREFIX}{number}.question")
}

/// The questions that a compiler's complaint does not mention. None, if it mentions none.
pub(super) fn not_blamed(questions: &[Question], complaint: &str) -> Vec<Question> {
    let rest =
        questions.iter().enumerate().filter(|&(number, _)| !complaint.contains(&file_of(number)));
    let rest: Vec<_> = rest.map(|(_, question)| question.clone()).collect();
    if rest.len() < questions.len() { rest } else { Vec::new() }
}

/// The number that `char (*)[1 + number]` stands for.
fn number(parameter: &Type) -> Option<u64> {
    match parameter.parts().first()?.form {
        Form::Array { len, .. } => len.checked_sub(1),
        _ => None,
    }
}
