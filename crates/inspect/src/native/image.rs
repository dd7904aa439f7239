//! One object file, and its sections as a linker would leave them.

use std::borrow::Cow;

use gimli::{EndianSlice, RunTimeEndian};
use object::read::macho::{FatArch, MachOFatFile32, MachOFatFile64};
use object::{
    BinaryFormat, FileKind, Object, ObjectKind, ObjectSection, ObjectSymbol, Relocation, RelocationKind,
    RelocationTarget, SectionKind,
};

use crate::model::Section;
use crate::{Error, Result};

pub(crate) type Slice<'a> = EndianSlice<'a, RunTimeEndian>;

/// Symbols that another file defines get addresses from here on, in the order of their table.
pub(super) const IMPORTS: u64 = 1 << 62;

/// How much larger than its compressed form a section may claim to be.
const MOST_COMPRESSION: u64 = 4096;

pub(crate) struct Image<'a> {
    pub file: object::File<'a>,
    /// By index, for an ELF file that is not linked. All its sections would otherwise start at 0.
    starts: Vec<u64>,
}

impl<'a> Image<'a> {
    /// Of a file for several processors, this takes the first.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let fault = |error| Error(format!("in the headers at byte 0 of {}: {error}", bytes.len()));
        let slice = match FileKind::parse(bytes) {
            Ok(FileKind::MachOFat32) => {
                MachOFatFile32::parse(bytes).map_err(fault)?.arches().first().map(|arch| arch.data(bytes))
            }
            Ok(FileKind::MachOFat64) => {
                MachOFatFile64::parse(bytes).map_err(fault)?.arches().first().map(|arch| arch.data(bytes))
            }
            Ok(_) => None,
            Err(_) if bytes.starts_with(b"\x7fELF") => None,
            Err(_) => {
                let hint = [
                    ("MZ", ": Windows' executables are not supported"),
                    ("!<arch>", ": take the objects out of the archive"),
                ];
                let hint = hint.iter().find(|row| bytes.starts_with(row.0.as_bytes())).map_or("", |row| row.1);
                return Err(Error(format!("at byte 0: this is not SPIR-V, DXIL, ELF or Mach-O{hint}")));
            }
        };
        let file = object::File::parse(slice.transpose().map_err(fault)?.unwrap_or(bytes)).map_err(fault)?;
        let (mut starts, mut next) = (Vec::new(), 0u64);
        if file.kind() == ObjectKind::Relocatable && file.format() == BinaryFormat::Elf {
            for section in file.sections() {
                starts.resize(section.index().0, 0);
                starts.push(if is_loaded(&section) { next } else { 0 });
                next += if is_loaded(&section) { section.size().min(u32::MAX.into()).next_multiple_of(16) } else { 0 };
            }
        }
        Ok(Self { file, starts })
    }

    pub fn endian(&self) -> RunTimeEndian {
        if self.file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big }
    }

    pub fn is_mach_o(&self) -> bool {
        self.file.format() == BinaryFormat::MachO
    }

    pub fn is_linked(&self) -> bool {
        self.file.kind() != ObjectKind::Relocatable
    }

    pub fn has_dwarf(&self) -> bool {
        self.file.section_by_name(".debug_info").is_some_and(|section| section.size() > 0)
    }

    /// The name and checksum of the file that has the debug information.
    pub fn debug_link(&self) -> Option<(String, u32)> {
        let (name, checksum) = self.file.gnu_debuglink().ok()??;
        Some((String::from_utf8_lossy(name).into_owned(), checksum))
    }

    pub fn start_of(&self, section: &object::Section<'a, '_>) -> u64 {
        self.starts.get(section.index().0).copied().unwrap_or(section.address())
    }

    pub fn address_of(&self, symbol: &object::Symbol<'a, '_>) -> u64 {
        if symbol.is_undefined() {
            return IMPORTS + symbol.index().0 as u64;
        }
        let start = symbol.section_index().and_then(|index| self.starts.get(index.0));
        symbol.address().wrapping_add(start.copied().unwrap_or(0))
    }

    pub fn sections(&self) -> Vec<Section> {
        let describe = |section: object::Section<'a, '_>| Section {
            name: String::from_utf8_lossy(section.name_bytes().unwrap_or_default()).into_owned(),
            address: Some(self.start_of(&section)).filter(|&start| start > 0),
            size: section.size(),
        };
        self.file.sections().filter(|section| section.size() > 0).map(describe).collect()
    }

    /// Empty if there is no such section.
    pub fn named(&self, name: &str) -> Result<Cow<'a, [u8]>> {
        self.file.section_by_name(name).map_or(Ok(Cow::default()), |section| self.contents(&section))
    }

    /// Decompressed, and with its relocations applied.
    pub fn contents(&self, section: &object::Section<'a, '_>) -> Result<Cow<'a, [u8]>> {
        let fault = |problem: &dyn std::fmt::Display| {
            let (name, offset) = (section.name().unwrap_or_default(), section.file_range().unwrap_or_default().0);
            Error(format!("in the section `{}` at byte {offset}: {problem}", name.escape_debug()))
        };
        let packed = section.compressed_data().map_err(|error| fault(&error))?;
        if packed.uncompressed_size / MOST_COMPRESSION > packed.data.len() as u64 {
            return Err(fault(&format_args!(
                "it claims to be compressed more than the limit of {MOST_COMPRESSION} to 1"
            )));
        }
        let mut bytes = packed.decompress().map_err(|error| fault(&error))?;
        if !self.starts.is_empty() {
            for (offset, relocation) in section.relocations() {
                self.relocate(bytes.to_mut(), self.start_of(section), offset, &relocation);
            }
        }
        Ok(bytes)
    }

    /// The address that a relocation is about, without its addend.
    pub fn target_of(&self, relocation: &Relocation) -> Option<u64> {
        let RelocationTarget::Symbol(index) = relocation.target() else { return None };
        Some(self.address_of(&self.file.symbol_by_index(index).ok()?))
    }

    /// Applies the kinds that put a number in whole bytes, and leaves the others.
    fn relocate(&self, bytes: &mut [u8], start: u64, offset: u64, relocation: &Relocation) -> Option<()> {
        let width = Some(usize::from(relocation.size() / 8)).filter(|width| [4, 8].contains(width))?;
        let field = bytes.get_mut(usize::try_from(offset).ok()?..)?.get_mut(..width)?;
        let origin = match relocation.kind() {
            RelocationKind::Absolute => 0,
            RelocationKind::Relative | RelocationKind::PltRelative => start.wrapping_add(offset),
            _ => return None,
        };
        let (mut word, is_big) = ([0; 8], !self.file.is_little_endian());
        if relocation.has_implicit_addend() {
            word[..width].copy_from_slice(field);
            word[..if is_big { width } else { 0 }].reverse();
        }
        let value = self.target_of(relocation)?.wrapping_add_signed(relocation.addend()).wrapping_sub(origin);
        field.copy_from_slice(&value.wrapping_add(u64::from_le_bytes(word)).to_le_bytes()[..width]);
        field[..if is_big { width } else { 0 }].reverse();
        Some(())
    }
}

fn is_loaded(section: &object::Section<'_, '_>) -> bool {
    use SectionKind::*;
    matches!(section.kind(), Text | Data | ReadOnlyData | ReadOnlyDataWithRel | ReadOnlyString | UninitializedData)
}
