//! Finds out what a name from `bind` stands for in a source.
//!
//! We ask about it as a type, as an integer and as a floating-point number. Only the questions that
//! fit it compile.

use super::model::{Body, Form, Interface, Item, Kind, Name, Type};
use super::question::{Question, number};

/// A value is told as the lengths of arrays. No array could have a length of 64 bits, so each tells
/// this many of them.
const PART: usize = 16;

/// An item from `bind` has no symbol in any object, so it gets a made-up one that begins with this.
const SYMBOL: &str = "bind ";

pub(super) fn questions(name: &str) -> Vec<Question> {
    let kinds = [Question::Type, Question::Whole, Question::Real];
    let scopes = scopes(name).map(|scope| Question::Namespace(scope.into()));
    kinds.iter().map(|kind| kind(name.into())).chain(scopes).collect()
}

/// `a` and `a::b` for `a::b::C<d::E>`.
fn scopes(name: &str) -> impl Iterator<Item = &str> {
    let start = name.split('<').next().unwrap_or_default();
    start.match_indices("::").map(|(at, _)| &start[..at])
}

/// The questions that have another pass find the same item.
pub(super) fn questions_for(item: &Item) -> Option<Question> {
    let name = item.symbol.strip_prefix(SYMBOL)?.to_owned();
    Some(match &item.kind {
        Kind::Constant { of, .. } if is_real(of) => Question::Real(name),
        Kind::Constant { .. } => Question::Whole(name),
        _ => Question::Type(name),
    })
}

pub(super) fn is_for(item: &Item, name: &str) -> bool {
    item.symbol.strip_prefix(SYMBOL) == Some(name)
}

/// The parameters that tell a value's type, and then the 64-bit `constant`.
pub(super) fn value_parameters(name: &str, constant: &str) -> String {
    let part = |shift| format!(", char (*)[1 + ({constant} >> {shift}) % (1 << {PART})]");
    format!("__typeof__({name})*{}", String::from_iter((0..64).step_by(PART).map(part)))
}

fn is_real(of: &Type) -> bool {
    matches!(&of.form, Form::Number(rust) if rust.starts_with('f'))
}

/// The item that an answer gives. `is_answered` tells the same of any other question.
pub(super) fn item(
    question: &Question,
    mut parameters: Vec<Type>,
    interface: &Interface,
    is_answered: &dyn Fn(&Question) -> bool,
) -> Option<Item> {
    let (Question::Type(name) | Question::Whole(name) | Question::Real(name)) = question else {
        return None;
    };
    let parts: Option<Vec<_>> = parameters.get(1..)?.iter().map(number).collect();
    let bits = parts?.iter().rev().fold(0, |bits, part| bits << PART | part);
    let Form::Pointer { to: of, .. } = parameters.swap_remove(0).form else { return None };
    let is_whole = match &of.form {
        Form::Defined(key) => matches!(interface.types[key].body, Body::Enum { .. }),
        form => matches!(form, Form::Bool | Form::Number(_)) && !is_real(&of),
    };
    let declaration = format!("{} {name}", of.spelling);
    let (declaration, kind) = match question {
        Question::Type(_) => (format!("using {name} = {}", of.names.last()?), Kind::Alias(*of)),
        Question::Whole(_) if is_whole && of.size <= 8 => {
            (declaration, Kind::Constant { of: *of, bits })
        }
        Question::Real(_) if is_real(&of) => (declaration, Kind::Constant { of: *of, bits }),
        _ => return None,
    };
    let scope = scopes(name).filter(|&it| is_answered(&Question::Namespace(it.into()))).last();
    let namespaces =
        scope.iter().flat_map(|it| it.split("::")).map(|it| it.trim().to_owned()).collect();
    let rest = name[scope.map_or(0, |it| it.len() + 2)..].trim().to_owned();
    let (symbol, place, comment) = (format!("{SYMBOL}{name}"), String::new(), String::new());
    Some(Item { name: Name { namespaces, rest }, symbol, declaration, place, comment, kind })
}
