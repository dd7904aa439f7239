//! The units of one file, each parsed when it is first needed, and the entries in them.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use gimli::{AttributeValue, DwAt, DwTag, Dwarf, Result, SectionId, UnitHeader, UnitOffset, UnitRef, UnitType};
use object::Architecture;
use rustc_hash::FxHashMap;

use super::scan::Scope;
use crate::Error;
use crate::model::{Source, TypeName};
use crate::native::Slice;

pub(super) type Value<'a> = AttributeValue<Slice<'a>>;
pub(super) type Raw<'a> = gimli::DebuggingInformationEntry<Slice<'a>>;

/// How many entries may complete each other: an instance, its abstract origin, and that one's declaration.
const MOST_ORIGINS: usize = 8;

/// Names an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Die {
    pub unit: usize,
    pub offset: UnitOffset,
}

/// An entry, followed by those that it takes its other attributes from.
pub(super) struct Entry<'a> {
    parts: Vec<(Die, Raw<'a>)>,
}

impl<'a> Entry<'a> {
    pub fn die(&self) -> Die {
        self.parts[0].0
    }

    pub fn tag(&self) -> DwTag {
        self.parts[0].1.tag()
    }

    /// This entry and the others, with the first declaration last.
    pub fn dies(&self) -> impl DoubleEndedIterator<Item = Die> {
        self.parts.iter().map(|part| part.0)
    }

    /// The entry that this is a concrete instance of.
    pub fn origin(&self) -> Option<Die> {
        self.own(gimli::DW_AT_abstract_origin).and(self.dies().nth(1))
    }

    pub fn own(&self, name: DwAt) -> Option<Value<'a>> {
        self.parts[0].1.attr_value(name)
    }

    /// With the unit that the value is to be read in.
    pub fn get(&self, name: DwAt) -> Option<(usize, Value<'a>)> {
        self.parts.iter().find_map(|(die, raw)| Some((die.unit, raw.attr_value(name)?)))
    }

    pub fn number(&self, name: DwAt) -> Option<u64> {
        self.get(name)?.1.udata_value()
    }

    pub fn is_declaration(&self) -> bool {
        matches!(self.own(gimli::DW_AT_declaration), Some(Value::Flag(true)))
    }

    pub fn is_inline(&self) -> bool {
        matches!(
            self.own(gimli::DW_AT_inline),
            Some(Value::Inline(gimli::DW_INL_inlined | gimli::DW_INL_declared_inlined))
        )
    }
}

/// The part of a split unit that stays in the binary.
#[derive(Clone, Copy)]
pub(super) struct Skeleton<'a> {
    pub dwarf: &'a Dwarf<Slice<'a>>,
    pub unit: &'a gimli::Unit<Slice<'a>, usize>,
    pub id: gimli::DwoId,
    pub name: Slice<'a>,
    files: &'a [Arc<str>],
    architecture: Architecture,
    is_linked: bool,
}

struct Slot<'a> {
    dwarf: &'a Dwarf<Slice<'a>>,
    header: UnitHeader<Slice<'a>>,
    parsed: OnceCell<Result<Box<gimli::Unit<Slice<'a>>>>>,
    files: OnceCell<Result<Vec<Arc<str>>>>,
    scopes: OnceCell<Vec<Scope>>,
}

pub(super) struct Reader<'a> {
    /// Those of `.debug_info`, in order; then of the supplement's; then of `.debug_types`.
    units: Vec<Slot<'a>>,
    ordinary: Range<usize>,
    supplementary: Range<usize>,
    signatures: FxHashMap<u64, Die>,
    pub architecture: Architecture,
    /// A linker moves what it has dropped to address 0.
    is_linked: bool,
    pub type_names: RefCell<FxHashMap<Die, TypeName>>,
    /// How many more members the current type may show. Unnamed types are shown wherever they are used.
    pub members_left: Cell<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(dwarf: &'a Dwarf<Slice<'a>>, architecture: Architecture, is_linked: bool) -> crate::Result<Self> {
        let (units, ordinary, supplementary, signatures, type_names, members_left) = Default::default();
        let mut reader =
            Self { units, ordinary, supplementary, signatures, architecture, is_linked, type_names, members_left };
        let (mut own, mut types) = (dwarf.units(), dwarf.type_units());
        reader.ordinary = reader.add_units(dwarf, ".debug_info", || own.next())?;
        if let Some((shared, mut units)) = dwarf.sup().map(|shared| (shared, shared.units())) {
            reader.supplementary = reader.add_units(shared, "the supplement's .debug_info", || units.next())?;
        }
        reader.add_units(dwarf, ".debug_types", || types.next())?;
        Ok(reader)
    }

    /// What a split unit takes from the unit at `index`, if that is a skeleton.
    pub fn skeleton(&self, index: usize) -> Result<Option<Skeleton<'_>>> {
        let unit = self.unit(index)?;
        let Some((id, name)) = unit.dwo_id.zip(unit.dwo_name()?) else { return Ok(None) };
        let (name, files) = (unit.attr_string(name)?, self.files(index)?);
        Ok(Some(Skeleton {
            dwarf: unit.dwarf,
            unit: unit.unit,
            id,
            name,
            files,
            architecture: self.architecture,
            is_linked: self.is_linked,
        }))
    }

    /// The reader of a file of split units, if one of those belongs to `skeleton`.
    pub fn split(dwarf: &'a Dwarf<Slice<'a>>, skeleton: Skeleton<'a>) -> crate::Result<Option<Self>> {
        let mut reader = Self::new(dwarf, skeleton.architecture, skeleton.is_linked)?;
        for own in 0..reader.units.len() {
            let Slot { dwarf, header, .. } = reader.units[own];
            let mut unit = dwarf.unit(header).map_err(|error| reader.fault(reader.root(own), error))?;
            if unit.dwo_id == Some(skeleton.id) {
                unit.copy_relocated_attributes(skeleton.unit);
                unit.comp_dir = unit.comp_dir.or(skeleton.unit.comp_dir);
                reader.units[own].parsed = Ok(Box::new(unit)).into();
                reader.units[own].files = Ok(skeleton.files.to_vec()).into();
                return Ok(Some(reader));
            }
        }
        Ok(None)
    }

    fn add_units(
        &mut self,
        dwarf: &'a Dwarf<Slice<'a>>,
        section: &str,
        mut next: impl FnMut() -> Result<Option<UnitHeader<Slice<'a>>>>,
    ) -> crate::Result<Range<usize>> {
        let (first, mut offset) = (self.units.len(), 0);
        while let Some(header) =
            next().map_err(|error| Error(format!("at offset {offset:#x} of {section}: {error}")))?
        {
            if let UnitType::Type { type_signature, type_offset }
            | UnitType::SplitType { type_signature, type_offset } = header.type_()
            {
                self.signatures.insert(type_signature.0, Die { unit: self.units.len(), offset: type_offset });
            }
            offset += header.length_including_self();
            let (parsed, files, scopes) = Default::default();
            self.units.push(Slot { dwarf, header, parsed, files, scopes });
        }
        Ok(first..self.units.len())
    }

    pub fn unit_count(&self) -> usize {
        self.units.len()
    }

    pub fn unit(&self, index: usize) -> Result<UnitRef<'_, Slice<'a>>> {
        let Slot { dwarf, header, parsed, .. } = &self.units[index];
        Ok(UnitRef::new(
            dwarf,
            parsed.get_or_init(|| dwarf.unit(*header).map(Box::new)).as_ref().map_err(|&error| error)?,
        ))
    }

    pub fn scopes(&self, index: usize) -> &OnceCell<Vec<Scope>> {
        &self.units[index].scopes
    }

    /// Frees what is known of a unit. Few units refer to another, so it is seldom parsed again.
    pub fn release(&mut self, index: usize) {
        let slot = &mut self.units[index];
        (slot.parsed, slot.files, slot.scopes) = Default::default();
        self.type_names.get_mut().clear();
    }

    pub fn root(&self, unit: usize) -> Die {
        Die { unit, offset: self.units[unit].header.root_offset() }
    }

    pub fn fault(&self, die: Die, error: gimli::Error) -> Error {
        let header = &self.units[die.unit].header;
        let (offset, section) = (header.offset().0.saturating_add(die.offset.0), SectionId::name(header.section()));
        Error(format!("at offset {offset:#x} of {section}: {error}"))
    }

    pub fn unit_name(&self, index: usize) -> Result<String> {
        let unit = self.unit(index)?;
        Ok(joined([unit.comp_dir.filter(|_| unit.name.is_some()), unit.name]))
    }

    /// What a reference in `unit` leads to.
    pub fn target(&self, unit: usize, value: Value<'a>) -> Option<Die> {
        let (offset, among) = match value {
            Value::UnitRef(offset) => return Some(Die { unit, offset }),
            Value::DebugTypesRef(signature) => return self.signatures.get(&signature.0).copied(),
            Value::DebugInfoRef(offset) if !self.supplementary.contains(&unit) => (offset, &self.ordinary),
            Value::DebugInfoRef(offset) | Value::DebugInfoRefSup(offset) => (offset, &self.supplementary),
            _ => return None,
        };
        let unit = among.start
            + self.units[among.clone()].partition_point(|slot| slot.header.offset().0 <= offset.0).checked_sub(1)?;
        Some(Die { unit, offset: offset.to_unit_offset(&self.units[unit].header)? })
    }

    pub fn follow(&self, entry: &Entry<'a>, name: DwAt) -> Option<Die> {
        entry.get(name).and_then(|(unit, value)| self.target(unit, value))
    }

    pub fn entry(&self, die: Die) -> Result<Entry<'a>> {
        self.complete(die.unit, self.unit(die.unit)?.entry(die.offset)?)
    }

    fn complete(&self, unit: usize, raw: Raw<'a>) -> Result<Entry<'a>> {
        let mut parts = vec![(Die { unit, offset: raw.offset() }, raw)];
        while let Some((die, raw)) = parts.last().filter(|_| parts.len() < MOST_ORIGINS)
            && let Some(link) =
                [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification].iter().find_map(|&name| raw.attr_value(name))
            && let Some(next) = self.target(die.unit, link)
        {
            parts.push((next, self.unit(next.unit)?.entry(next.offset)?));
        }
        Ok(Entry { parts })
    }

    /// The entries below `die`, each with its depth from 1, down to the depth of `levels`.
    pub fn descendants(&self, die: Die, levels: usize) -> Result<Vec<(usize, Entry<'a>)>> {
        let unit = self.unit(die.unit)?.unit;
        let (mut cursor, mut found) = (unit.entries_raw(Some(die.offset))?, Vec::new());
        loop {
            let (depth, mut raw) = (cursor.next_depth() as usize, Raw::null());
            if !(1..=levels).contains(&depth) {
                cursor.read_abbreviation()?.map(|shape| cursor.skip_attributes(shape.attributes())).transpose()?;
            } else if cursor.read_entry(&mut raw)? {
                found.push((depth, self.complete(die.unit, raw)?));
            }
            if cursor.next_depth() <= 0 || cursor.is_empty() {
                return Ok(found);
            }
        }
    }

    pub fn children(&self, die: Die) -> Result<impl Iterator<Item = Entry<'a>>> {
        Ok(self.descendants(die, 1)?.into_iter().map(|(_, child)| child))
    }

    pub fn text(&self, entry: &Entry<'a>, name: DwAt) -> Result<Option<Cow<'a, str>>> {
        entry.get(name).map(|(unit, value)| Ok(self.unit(unit)?.attr_string(value)?.to_string_lossy())).transpose()
    }

    pub fn name(&self, entry: &Entry<'a>) -> Result<String> {
        Ok(self.text(entry, gimli::DW_AT_name)?.unwrap_or_default().into_owned())
    }

    pub fn linkage_name(&self, entry: &Entry<'a>) -> Result<Option<String>> {
        let name = self.text(entry, gimli::DW_AT_linkage_name)?.or(self.text(entry, gimli::DW_AT_MIPS_linkage_name)?);
        Ok(name.map(Cow::into_owned))
    }

    pub fn is_kept(&self, address: u64) -> bool {
        address != 0 || !self.is_linked
    }

    /// The code of an entry, whether or not the linker has kept it.
    pub fn all_ranges(&self, entry: &Entry<'a>) -> Result<Vec<Range<u64>>> {
        let (mut ranges, mut found) = (self.unit(entry.die().unit)?.die_ranges(&entry.parts[0].1)?, Vec::new());
        while let Some(range) = ranges.next()? {
            found.extend(Some(range.begin..range.end).filter(|range| !range.is_empty()));
        }
        Ok(found)
    }

    pub fn ranges(&self, entry: &Entry<'a>) -> Result<Vec<Range<u64>>> {
        Ok(self.all_ranges(entry)?.into_iter().filter(|range| self.is_kept(range.start)).collect())
    }

    /// By the numbers that entries give them.
    fn files(&self, index: usize) -> Result<&[Arc<str>]> {
        let read = || {
            let unit = self.unit(index)?;
            let Some(header) = unit.line_program.as_ref().map(|program| program.header()) else {
                return Ok(Vec::new());
            };
            let path = |file: &gimli::FileEntry<Slice<'a>>| {
                let folder = file
                    .directory(header)
                    .filter(|_| file.directory_index() > 0)
                    .map(|folder| unit.attr_string(folder));
                Ok(joined([unit.comp_dir, folder.transpose()?, Some(unit.attr_string(file.path_name())?)]).into())
            };
            let none = (header.version() < 5).then(|| Ok("".into()));
            none.into_iter().chain(header.file_names().iter().map(path)).collect()
        };
        self.units[index].files.get_or_init(read).as_deref().map_err(|&error| error)
    }

    /// Where the attributes for a file, a line and a column point.
    pub fn source(&self, entry: &Entry<'a>, [file, line, column]: [DwAt; 3]) -> Result<Option<Source>> {
        let Some((unit, Value::FileIndex(index))) = entry.get(file) else { return Ok(None) };
        let [line, column] = [line, column].map(|name| entry.number(name).unwrap_or(0));
        let file = self.files(unit)?.get(index as usize).filter(|file| !file.is_empty());
        Ok(file.map(|file| Source { file: file.clone(), line, column }))
    }

    pub fn declared_at(&self, entry: &Entry<'a>) -> Result<Option<Source>> {
        self.source(entry, [gimli::DW_AT_decl_file, gimli::DW_AT_decl_line, gimli::DW_AT_decl_column])
    }
}

/// A path from its parts, of which an absolute one starts anew. They need not be of this system.
fn joined<const N: usize>(parts: [Option<Slice<'_>>; N]) -> String {
    parts.iter().flatten().map(|part| part.to_string_lossy()).fold(String::new(), |path, part| {
        let is_absolute = part.starts_with(['/', '\\']) || part.as_bytes().get(1) == Some(&b':');
        if is_absolute || path.is_empty() { part.into() } else { format!("{}/{part}", path.trim_end_matches('/')) }
    })
}
