//! Puts DWARF into the notation of LLVM's metadata. Each entry becomes the node with its index.

#![allow(non_upper_case_globals, reason = "DWARF's constants keep the standard's names")]

mod die;
mod entries;

use crate::formats::ir::metadata::quote;
use std::fmt::{Display, Write};

use die::Die;
pub(super) use entries::{Elf, address};
use entries::{Tree, Value};
use gimli::constants::*;

/// The notation for one file.
pub(super) struct Translation {
    pub lines: Vec<String>,
    pub defined: Vec<Defined>,
}

/// A function or variable that has code or data in the file.
pub(super) struct Defined {
    pub node: usize,
    /// As [`address`] gives it. Those in a cubin mean nothing.
    pub address: u64,
    pub linkage_name: String,
    /// nvcc gives a `__device__` function a namesake on the host, which only ends the program.
    pub is_placeholder: bool,
}

/// `is_lowered` means that `elf` is a cubin, whose types nvcc has translated to C.
pub(super) fn translate(elf: &Elf, is_lowered: bool) -> Option<Translation> {
    let tree = &Tree::of(elf)?;
    let count = tree.entries.len();
    let files = tree.files.iter().map(|path| format!("!DIFile(filename: {})", quote(path)));
    let mut writer = Writer { tree, is_lowered, others: files.collect() };
    let nodes: Vec<_> = (0..count).map(|index| writer.node(Die { tree, index })).collect();
    let numbered = nodes.iter().chain(&writer.others).enumerate();
    let defined = |die: Die| {
        let place = die.own(DW_AT_low_pc).or(die.own(DW_AT_location));
        let &Value::Address(address) = place? else { return None };
        matches!(die.tag(), DW_TAG_subprogram | DW_TAG_variable).then(|| Defined {
            node: die.index,
            address,
            linkage_name: die.text(DW_AT_MIPS_linkage_name).to_owned(),
            is_placeholder: die.locals().any(|local| local.name() == "___"),
        })
    };
    Some(Translation {
        lines: numbered.map(|(number, node)| format!("!{number} = {node}")).collect(),
        defined: (0..count).filter_map(|index| defined(Die { tree, index })).collect(),
    })
}

#[derive(Default)]
struct Fields(String);

impl Fields {
    fn add(&mut self, name: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            _ = write!(self.0, "{name}: {value}, ");
        }
    }
}

struct Writer<'a> {
    tree: &'a Tree,
    is_lowered: bool,
    /// The nodes that no entry stands for: first the files, then lists and the types of functions.
    others: Vec<String>,
}

impl Writer<'_> {
    /// Gives the reference to the new node.
    fn add(&mut self, node: String) -> String {
        self.others.push(node);
        format!("!{}", self.tree.entries.len() + self.others.len() - 1)
    }

    fn list<'a>(&mut self, items: impl Iterator<Item = Option<Die<'a>>>) -> String {
        let items = items.map(|item| item.map_or("null".into(), |die| die.to_string()));
        self.add(format!("!{{{}}}", Vec::from_iter(items).join(", ")))
    }

    fn node(&mut self, die: Die) -> String {
        let (mut fields, name) = (Fields::default(), die.name());
        // In device code a base class has become a member.
        let is_base = self.is_lowered && die.tag() == DW_TAG_member && name.starts_with("__b_");
        fields.add("tag", if is_base { DW_TAG_inheritance } else { die.tag() }.static_string());
        fields.add("name", (!name.is_empty()).then(|| quote(name)));
        fields.add("scope", die.parent());
        let file = die.number(DW_AT_decl_file).and_then(|it| usize::try_from(it).ok());
        let file = file.filter(|&number| number < self.tree.files.len());
        fields.add("file", file.map(|number| format!("!{}", self.tree.entries.len() + number)));
        fields.add("line", die.number(DW_AT_decl_line));
        fields.add("align", die.bits(DW_AT_alignment));
        let kind = self.particulars(die, &mut fields);
        let is_argument = |it: &Die| {
            matches!(it.tag(), DW_TAG_template_type_parameter | DW_TAG_template_value_parameter)
        };
        let arguments =
            die.declarations().map(|it| Vec::from_iter(it.locals().filter(is_argument)));
        let arguments = arguments.into_iter().find(|all| !all.is_empty());
        fields.add("templateParams", arguments.map(|all| self.list(all.into_iter().map(Some))));
        format!("!{kind}({})", fields.0)
    }

    /// Adds the fields that depend on the kind of node, and gives that kind.
    fn particulars(&mut self, die: Die, fields: &mut Fields) -> &'static str {
        match die.tag() {
            DW_TAG_namespace => {
                fields.add("exportSymbols", Some(die.is(DW_AT_export_symbols)));
                "DINamespace"
            }
            DW_TAG_base_type | DW_TAG_unspecified_type => {
                let encoding = die.number(DW_AT_encoding).and_then(|it| u8::try_from(it).ok());
                fields.add("encoding", encoding.and_then(|it| DwAte(it).static_string()));
                fields.add("size", die.bits(DW_AT_byte_size));
                "DIBasicType"
            }
            DW_TAG_structure_type
            | DW_TAG_class_type
            | DW_TAG_union_type
            | DW_TAG_enumeration_type
            | DW_TAG_array_type => {
                self.composite(die, fields);
                "DICompositeType"
            }
            DW_TAG_subrange_type => {
                let from_bound = || {
                    die.number(DW_AT_upper_bound).map(|last| (last as u64).wrapping_add(1).into())
                };
                fields.add("count", die.number(DW_AT_count).or_else(from_bound));
                "DISubrange"
            }
            DW_TAG_enumerator
            | DW_TAG_template_type_parameter
            | DW_TAG_template_value_parameter => {
                fields.add("type", die.of_type());
                fields.add("value", die.number(DW_AT_const_value));
                if die.tag() == DW_TAG_enumerator { "DIEnumerator" } else { "DITemplateParameter" }
            }
            DW_TAG_subroutine_type => {
                fields.add("types", Some(self.signature(die)));
                "DISubroutineType"
            }
            DW_TAG_subprogram => {
                if die.own(DW_AT_low_pc).is_some() {
                    let types = self.signature(die);
                    fields
                        .add("type", Some(self.add(format!("!DISubroutineType(types: {types})"))));
                    let parameters = die.locals().filter(|it| it.tag() == DW_TAG_formal_parameter);
                    for (at, name) in (1..).zip(parameters.map(|it| quote(it.name()))) {
                        self.add(format!(
                            "!DILocalVariable(name: {name}, arg: {at}, scope: {die})"
                        ));
                    }
                }
                "DISubprogram"
            }
            DW_TAG_lexical_block => "DILexicalBlock",
            DW_TAG_variable => {
                fields.add("type", die.of_type());
                "DIGlobalVariable"
            }
            _ => {
                derived(die, fields);
                "DIDerivedType"
            }
        }
    }

    fn composite(&mut self, die: Die, fields: &mut Fields) {
        let is_part = |it: &Die| {
            matches!(
                it.tag(),
                DW_TAG_member | DW_TAG_inheritance | DW_TAG_enumerator | DW_TAG_subrange_type
            )
        };
        fields.add("elements", Some(self.list(die.children().filter(is_part).map(Some))));
        fields.add("baseType", die.of_type());
        fields.add("size", die.bits(DW_AT_byte_size));
        if die.tag() == DW_TAG_array_type {
            return fields.add("flags", die.is(DW_AT_GNU_vector).then_some("DIFlagVector"));
        }
        // In device code, types of two namespaces can have one name.
        let identifier = if self.is_lowered { format!("#{}", die.index) } else { die.identifier() };
        fields.add("identifier", Some(quote(&identifier)));
        let has_table = die.get(DW_AT_containing_type).is_some()
            || die.children().any(|it| it.is(DW_AT_virtuality));
        fields.add("vtableHolder", has_table.then_some(die));
        // nvcc gives the size zero to a type that device code only points to.
        let is_declared =
            die.own(DW_AT_declaration).is_some() || self.is_lowered && !die.is(DW_AT_byte_size);
        let flag = match die.number(DW_AT_calling_convention) {
            _ if is_declared => Some("DIFlagFwdDecl"),
            Some(way) if way == DW_CC_pass_by_value.0.into() => Some("DIFlagTypePassByValue"),
            way => (way.is_some() || has_table || die.declares_copying())
                .then_some("DIFlagTypePassByReference"),
        };
        fields.add("flags", flag);
    }

    /// The result's type, the parameters' types, and `null` for `...`.
    fn signature(&mut self, function: Die) -> String {
        let parameters = function.locals().filter_map(|it| match it.tag() {
            DW_TAG_formal_parameter => Some(it.of_type()),
            DW_TAG_unspecified_parameters => Some(None),
            _ => None,
        });
        self.list([function.of_type()].into_iter().chain(parameters))
    }
}

/// A member, a base class, a pointer, a typedef or a qualified type.
fn derived(die: Die, fields: &mut Fields) {
    let size = match die.tag() {
        DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type => Some(64),
        DW_TAG_ptr_to_member_type => {
            let is_function = die.of_type().is_some_and(|it| it.tag() == DW_TAG_subroutine_type);
            Some(if is_function { 128 } else { 64 })
        }
        _ => die.number(DW_AT_bit_size),
    };
    fields.add("size", size);
    fields.add("baseType", die.of_type());
    fields
        .add("offset", die.number(DW_AT_data_bit_offset).or(die.bits(DW_AT_data_member_location)));
    let flags = [
        (DW_AT_bit_size, "DIFlagBitField"),
        (DW_AT_virtuality, "DIFlagVirtual"),
        (DW_AT_declaration, "DIFlagStaticMember"),
    ];
    fields.add("flags", flags.iter().find(|(sign, _)| die.is(*sign)).map(|(_, flag)| flag));
}
