//! The entries of an ELF file's DWARF, as a tree whose references are indices.

use std::collections::HashMap;

use gimli::{AttributeValue, DwAt, DwTag, EndianSlice, LittleEndian};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

pub(in crate::bindings::read) type Elf<'a> = ElfFile64<'a, object::LittleEndian>;
type Bytes<'a> = EndianSlice<'a, LittleEndian>;

pub(super) enum Value {
    Number(i128),
    Text(String),
    Entry(usize),
    /// As [`address`] gives it.
    Address(u64),
}

pub(super) struct Entry {
    pub tag: DwTag,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub attributes: Vec<(DwAt, Value)>,
}

pub(super) struct Tree {
    pub entries: Vec<Entry>,
    /// By the number in `DW_AT_decl_file`.
    pub files: Vec<String>,
}

/// An address that is unique in an object. Every section starts at zero, so the section's number
/// goes into the upper bits.
pub(in crate::bindings::read) fn address<'a>(symbol: &impl ObjectSymbol<'a>) -> Option<u64> {
    Some(((symbol.section_index()?.0 as u64) << 32).wrapping_add(symbol.address()))
}

/// A section's bytes, with its relocations applied.
fn section(elf: &Elf, name: &str) -> Option<Vec<u8>> {
    let section = elf.section_by_name(name)?;
    let mut bytes = section.data().ok()?.to_vec();
    for (offset, relocation) in section.relocations() {
        let RelocationTarget::Symbol(symbol) = relocation.target() else { continue };
        let Some(start) = elf.symbol_by_index(symbol).ok().and_then(|it| address(&it)) else {
            continue;
        };
        // Four bytes hold an offset within a section, and so leave out its number. The kinds of
        // relocation in a cubin have no size here, and we need none of them.
        let value = start.wrapping_add_signed(relocation.addend()).to_le_bytes();
        let value = value.get(..usize::from(relocation.size() / 8))?;
        bytes.get_mut(offset as usize..)?.get_mut(..value.len())?.copy_from_slice(value);
    }
    Some(bytes)
}

impl Tree {
    /// One source makes one unit, and a file without code or data may have none.
    pub fn of(elf: &Elf) -> Option<Self> {
        let load = |id: gimli::SectionId| Ok::<_, ()>(section(elf, id.name()).unwrap_or_default());
        let sections = gimli::DwarfSections::load(load).ok()?;
        let dwarf = sections.borrow(|bytes| Bytes::new(bytes, LittleEndian));
        let Some(header) = dwarf.units().next().ok()? else {
            return Some(Self { entries: Vec::new(), files: Vec::new() });
        };
        let unit = dwarf.unit(header).ok()?;
        let unit = unit.unit_ref(&dwarf);
        Some(Self { entries: entries(unit).ok()?, files: files(unit) })
    }
}

fn entries(unit: gimli::UnitRef<Bytes>) -> gimli::Result<Vec<Entry>> {
    let (mut entries, mut indices) = (Vec::<Entry>::new(), HashMap::new());
    let (mut raw, mut ancestors) = (unit.entries_raw(None)?, Vec::new());
    while !raw.is_empty() {
        indices.insert(raw.next_offset().0, entries.len());
        let Some(abbreviation) = raw.read_abbreviation()? else {
            ancestors.pop();
            continue;
        };
        let mut attributes = Vec::new();
        for &specification in abbreviation.attributes() {
            let attribute = raw.read_attribute(specification)?;
            attributes.extend(value(unit, &attribute).map(|value| (attribute.name(), value)));
        }
        let (index, parent) = (entries.len(), ancestors.last().copied());
        entries.push(Entry { tag: abbreviation.tag(), parent, children: Vec::new(), attributes });
        parent.into_iter().for_each(|parent: usize| entries[parent].children.push(index));
        ancestors.extend(abbreviation.has_children().then_some(index));
    }
    let count = entries.len();
    for (_, value) in entries.iter_mut().flat_map(|entry| &mut entry.attributes) {
        if let Value::Entry(target) = value {
            let index = indices.get(target).filter(|&&index| index < count);
            *target = *index.ok_or(gimli::Error::NoEntryAtGivenOffset)?;
        }
    }
    Ok(entries)
}

/// A reference still holds the offset of its entry.
fn value<'a>(
    unit: gimli::UnitRef<Bytes<'a>>,
    attribute: &gimli::Attribute<Bytes<'a>>,
) -> Option<Value> {
    let raw = attribute.raw_value();
    if let Some(expression) = raw.exprloc_value() {
        // The value of a 128-bit enumerator is a block of bytes.
        if attribute.name() == gimli::DW_AT_const_value {
            return Some(Value::Number(i128::from_le_bytes(expression.0.slice().try_into().ok()?)));
        }
        return match expression.operations(unit.encoding()).next().ok()?? {
            gimli::Operation::PlusConstant { value } => Some(Value::Number(value.into())),
            gimli::Operation::Address { address } => Some(Value::Address(address)),
            gimli::Operation::AddressIndex { index } => {
                unit.address(index).ok().map(Value::Address)
            }
            _ => None,
        };
    }
    Some(match raw {
        AttributeValue::UnitRef(offset) => Value::Entry(offset.0),
        AttributeValue::DebugInfoRef(offset) => Value::Entry(offset.0),
        AttributeValue::Flag(flag) => Value::Number(flag.into()),
        AttributeValue::Sdata(number) => Value::Number(number.into()),
        _ => match (raw.udata_value(), unit.attr_address(raw).ok()?) {
            (Some(number), _) => Value::Number(number.into()),
            (_, Some(address)) => Value::Address(address),
            _ => Value::Text(unit.attr_string(raw).ok()?.to_string_lossy().into_owned()),
        },
    })
}

fn files(unit: gimli::UnitRef<Bytes>) -> Vec<String> {
    let Some(header) = unit.line_program.as_ref().map(|it| it.header()) else { return Vec::new() };
    let text = |value| Some(unit.attr_string(value).ok()?.to_string_lossy().into_owned());
    let path = |number| {
        let file = header.file(number)?;
        let folder = file.directory(header).and_then(text).unwrap_or_default();
        let path = std::path::Path::new(&folder).join(text(file.path_name())?);
        Some(path.to_string_lossy().into_owned())
    };
    (0..=header.file_names().len() as u64).map(|it| path(it).unwrap_or_default()).collect()
}
