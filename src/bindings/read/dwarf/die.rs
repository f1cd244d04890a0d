//! One entry of DWARF, and what it says together with those around it.

use std::fmt::Display;

use gimli::constants::*;

use super::entries::{Tree, Value};

/// More scopes than any declaration lies in.
const MOST_SCOPES: usize = 64;

/// A debugging information entry.
#[derive(Clone, Copy)]
pub(super) struct Die<'a> {
    pub tree: &'a Tree,
    pub index: usize,
}

impl<'a> Die<'a> {
    pub fn tag(self) -> DwTag {
        self.tree.entries[self.index].tag
    }

    pub fn own(self, name: DwAt) -> Option<&'a Value> {
        let mut attributes = self.tree.entries[self.index].attributes.iter();
        attributes.find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    /// This entry, and then the earlier declarations that it completes.
    pub fn declarations(self) -> impl Iterator<Item = Self> {
        let earlier =
            |die: &Self| die.entry(die.own(DW_AT_specification).or(die.own(DW_AT_abstract_origin)));
        std::iter::successors(Some(self), earlier).take(3)
    }

    pub fn get(self, name: DwAt) -> Option<&'a Value> {
        self.declarations().find_map(|die| die.own(name))
    }

    fn entry(self, value: Option<&Value>) -> Option<Self> {
        if let &Value::Entry(index) = value? { Some(Self { index, ..self }) } else { None }
    }

    pub fn number(self, name: DwAt) -> Option<i128> {
        if let &Value::Number(number) = self.get(name)? { Some(number) } else { None }
    }

    pub fn bits(self, bytes: DwAt) -> Option<i128> {
        self.number(bytes)?.checked_mul(8)
    }

    pub fn is(self, flag: DwAt) -> bool {
        self.number(flag).is_some_and(|number| number != 0)
    }

    pub fn text(self, name: DwAt) -> &'a str {
        if let Some(Value::Text(text)) = self.get(name) { text } else { "" }
    }

    /// nvcc gives an unnamed namespace a name, which differs from pass to pass.
    pub fn name(self) -> &'a str {
        Some(self.text(DW_AT_name)).filter(|it| !it.starts_with("_GLOBAL__N_")).unwrap_or_default()
    }

    /// `None` for `void`.
    pub fn of_type(self) -> Option<Self> {
        self.entry(self.get(DW_AT_type)).filter(|it| it.name() != "void")
    }

    pub fn parent(self) -> Option<Self> {
        let index = self.tree.entries[self.declarations().last()?.index].parent?;
        Some(Self { index, ..self }).filter(|it| it.tag() != DW_TAG_compile_unit)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.tree.entries[self.index].children.iter().map(move |&index| Self { index, ..self })
    }

    /// Its children and theirs, since a block or a pack of parameters may lie between.
    pub fn locals(self) -> impl Iterator<Item = Self> {
        self.children().flat_map(|child| {
            let is_group = matches!(
                child.tag(),
                DW_TAG_lexical_block
                    | DW_TAG_GNU_formal_parameter_pack
                    | DW_TAG_GNU_template_parameter_pack
            );
            [child].into_iter().chain(child.children().filter(move |_| is_group))
        })
    }

    /// A name for the type that is the same in every pass, and that no other type has.
    pub fn identifier(self) -> String {
        let part = |die: Self| {
            let siblings = || {
                let parent = self.tree.entries[die.index].parent;
                parent.into_iter().flat_map(|index| Self { index, ..self }.children())
            };
            let is_its_name = |it: &Self| {
                it.tag() == DW_TAG_typedef && it.of_type().is_some_and(|of| of.index == die.index)
            };
            let is_like_it = |it: &Self| it.tag() == die.tag() && it.name().is_empty();
            match die.name() {
                "" if die.tag() == DW_TAG_namespace => "#".to_owned(),
                "" => match siblings().find(is_its_name) {
                    Some(typedef) => typedef.name().to_owned(),
                    None => {
                        let before = siblings().take_while(|it| it.index != die.index);
                        format!("#{}.{}", die.tag().0, before.filter(is_like_it).count())
                    }
                },
                name => name.to_owned(),
            }
        };
        let scopes = std::iter::successors(Some(self), |die| die.parent()).take(MOST_SCOPES);
        scopes.map(part).fold(String::new(), |inner, outer| format!("::{outer}{inner}"))
    }

    /// Whether a class itself declares something that makes C++ pass it by its address.
    pub fn declares_copying(self) -> bool {
        let name = self.name().split('<').next().unwrap_or_default();
        let takes_itself = |function: &Self| {
            let is_written =
                |it: &Self| it.tag() == DW_TAG_formal_parameter && !it.is(DW_AT_artificial);
            let first = function.children().find(is_written).and_then(Self::of_type);
            let is_reference = |it: &Self| {
                matches!(it.tag(), DW_TAG_reference_type | DW_TAG_rvalue_reference_type)
            };
            let referred = std::iter::successors(first.filter(is_reference), |it| it.of_type());
            referred.take(MOST_SCOPES).any(|it| it.index == self.index)
        };
        let written = || {
            self.children().filter(|it| it.tag() == DW_TAG_subprogram && !it.is(DW_AT_artificial))
        };
        let copiers: Vec<_> =
            written().filter(|it| it.name() == name).filter(takes_itself).collect();
        let mut special = written().filter(|it| it.name().starts_with('~')).chain(copiers.clone());
        let is_default =
            |it: Self| it.number(DW_AT_defaulted) == Some(DW_DEFAULTED_in_class.0.into());
        special.any(|it| !is_default(it) && !it.is(DW_AT_deleted))
            || !copiers.is_empty() && copiers.iter().all(|it| it.is(DW_AT_deleted))
    }
}

impl Display for Die<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "!{}", self.index)
    }
}
