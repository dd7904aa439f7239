//! A binary's functions: where they lie, what they are called, and what their code does.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use gimli::Reader;
use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget, SectionKind, SymbolIndex,
    SymbolKind,
};
use rustc_hash::FxHashMap;

use super::image::IMPORTS;
use super::machine::{self, Facts, Processor};
use super::unwind::{self, Unwound};
use super::{Image, Slice, aarch64, x86};
use crate::Result;
use crate::dwarf::{Definition, Definitions};

/// No stub that jumps through the table of imported addresses is longer.
const STUB_BYTES: u64 = 16;

struct Extent {
    end: u64,
    symbol: Option<SymbolIndex>,
}

pub(super) struct Code<'a> {
    image: &'a Image<'a>,
    /// The file that has the table of symbols.
    named: &'a Image<'a>,
    processor: Option<&'static Processor>,
    /// The sections of code, by their addresses.
    text: BTreeMap<u64, Cow<'a, [u8]>>,
    functions: BTreeMap<u64, Extent>,
    unwound: BTreeMap<u64, Unwound>,
    /// What each entry of the table of imported addresses will hold.
    table: FxHashMap<u64, u64>,
    /// In a file that is not linked: whom the instruction around each relocation means.
    references: BTreeMap<u64, u64>,
}

impl<'a> Code<'a> {
    pub fn new(image: &'a Image<'a>, debug: &'a Image<'a>, definitions: &Definitions) -> Result<Self> {
        let processor = match image.file.architecture() {
            Architecture::X86_64 | Architecture::X86_64_X32 => Some(&x86::WIDE),
            Architecture::I386 => Some(&x86::NARROW),
            Architecture::Aarch64 | Architecture::Aarch64_Ilp32 => Some(&aarch64::PROCESSOR),
            _ => None,
        };
        let named = if image.file.symbol_table().is_some() { image } else { debug };
        let (text, functions, table, references) = Default::default();
        let mut code =
            Self { image, named, processor, text, functions, unwound: unwind::read(image, debug)?, table, references };
        for section in image.file.sections().filter(|section| section.kind() == SectionKind::Text) {
            let start = image.start_of(&section);
            code.text.insert(start, image.contents(&section)?);
            let reference = |(offset, relocation)| Some((start.wrapping_add(offset), image.target_of(&relocation)?));
            code.references.extend(section.relocations().filter(|_| !image.is_linked()).filter_map(reference));
        }
        code.find_functions(definitions);
        code.read_table();
        Ok(code)
    }

    fn symbols(&self) -> Option<object::SymbolTable<'a, 'a>> {
        self.named.file.symbol_table().or_else(|| self.image.file.dynamic_symbol_table())
    }

    /// From symbols and DWARF; in a stripped file, from the unwind tables too.
    fn find_functions(&mut self, definitions: &Definitions) {
        // ARM marks Thumb code in the lowest bit.
        let mask = if self.image.file.architecture() == Architecture::Arm { !1 } else { !0 };
        let unnamed = self.unwound.iter().filter(|_| self.named.file.symbol_table().is_none());
        let spans = unnamed
            .map(|(&start, one)| (start, one.end))
            .chain(definitions.iter().map(|(&start, one)| (start, one.end)));
        self.functions.extend(spans.map(|(start, end)| (start, Extent { end, symbol: None })));
        for symbol in self.symbols().iter().flat_map(|table| table.symbols()) {
            if symbol.kind() == SymbolKind::Text
                && symbol.is_definition()
                && (symbol.size() > 0 || self.image.is_mach_o())
            {
                let start = self.named.address_of(&symbol) & mask;
                let end = if symbol.size() > 0 { start.saturating_add(symbol.size()) } else { u64::MAX };
                self.functions.entry(start).or_insert(Extent { end, symbol: None }).symbol = Some(symbol.index());
            }
        }
        // None reaches into the next, or out of its section.
        let mut next = u64::MAX;
        for (&start, extent) in self.functions.iter_mut().rev() {
            let section =
                self.text.range(..=start).next_back().map(|(first, bytes)| first.saturating_add(bytes.len() as u64));
            extent.end = extent.end.min(std::mem::replace(&mut next, start)).min(section.unwrap_or(u64::MAX));
        }
        self.functions.retain(|&start, extent| start < extent.end);
    }

    fn read_table(&mut self) {
        let (file, width) = (&self.image.file, if self.image.file.is_64() { 8 } else { 4 });
        for section in file.sections().filter(|section| section.name().is_ok_and(|name| name.starts_with(".got"))) {
            for (index, entry) in section.data().unwrap_or_default().chunks_exact(width).enumerate() {
                let value = Slice::new(entry, self.image.endian()).read_address(width as u8).unwrap_or(0);
                self.table.insert(section.address().wrapping_add((index * width) as u64), value);
            }
        }
        let imports = file.dynamic_symbol_table();
        for (address, relocation) in file.dynamic_relocations().into_iter().flatten() {
            let Some(entry) = self.table.get_mut(&address) else { continue };
            *entry = match (relocation.target(), &imports) {
                (RelocationTarget::Symbol(index), Some(imports)) => {
                    imports.symbol_by_index(index).map_or(0, |symbol| self.image.address_of(&symbol))
                }
                _ if relocation.has_implicit_addend() => *entry,
                _ => relocation.addend() as u64,
            };
        }
    }

    pub fn functions(&self) -> impl Iterator<Item = Range<u64>> {
        self.functions.iter().map(|(&start, extent)| start..extent.end)
    }

    pub fn can_decode(&self) -> bool {
        self.processor.is_some()
    }

    pub fn is_import(address: u64) -> bool {
        address >= IMPORTS
    }

    /// DWARF's name, unless only the symbol has the namespaces, as in a build with line tables alone.
    pub fn name(&self, address: u64, definitions: &Definitions) -> Option<String> {
        let Some(Definition { name, .. }) = definitions.get(&address) else { return self.symbol_name(address) };
        let fuller =
            (!name.contains("::")).then(|| self.symbol_name(address)).flatten().filter(|name| name.contains("::"));
        fuller.or_else(|| Some(name.clone()))
    }

    fn symbol_name(&self, address: u64) -> Option<String> {
        let (table, index) = match address.checked_sub(IMPORTS) {
            Some(index) => {
                (self.image.file.dynamic_symbol_table().or_else(|| self.symbols())?, SymbolIndex(index as usize))
            }
            None => (self.symbols()?, self.functions.get(&address)?.symbol?),
        };
        let name = String::from_utf8_lossy(table.symbol_by_index(index).ok()?.name_bytes().ok()?);
        Some(demangle(name.strip_prefix('_').filter(|_| self.image.is_mach_o()).unwrap_or(&name)))
    }

    fn follow(&self, range: Range<u64>) -> Option<Facts> {
        let (first, bytes) = self.text.range(..=range.start).next_back()?;
        let rest = bytes.get(usize::try_from(range.start - first).ok()?..)?;
        let bytes = &rest[..rest.len().min(usize::try_from(range.end.checked_sub(range.start)?).ok()?)];
        let table = |entry| self.table.get(&entry).copied().filter(|&value| value != 0);
        Some(machine::run(self.processor?, bytes, range.start, &table))
    }

    /// Where a call of `target` ends up, if that is a function.
    fn callee(&self, target: u64) -> Option<u64> {
        let is_function = |target: &u64| Self::is_import(*target) || self.functions.contains_key(target);
        let through_stub = || {
            let is_inside = self.functions.range(..target).next_back().is_some_and(|(_, extent)| target < extent.end);
            let stub = self.follow(target..target.saturating_add(STUB_BYTES)).filter(|_| !is_inside)?;
            stub.calls.first().filter(|call| call.is_jump)?.target.filter(is_function)
        };
        Some(target).filter(is_function).or_else(through_stub)
    }

    /// The unwind table knows the frame, unless a frame pointer takes its place. Then the code is the only witness.
    pub fn examine(&self, range: Range<u64>) -> Facts {
        let mut facts = self.follow(range.clone()).unwrap_or(Facts { is_dynamic: true, ..Facts::default() });
        if let Some(unwound) = self.unwound.get(&range.start) {
            facts.frame_size =
                if unwound.is_whole && unwound.size > 0 { unwound.size } else { facts.frame_size.max(unwound.size) };
            facts.is_dynamic = !unwound.is_whole && facts.is_dynamic;
        }
        for call in &mut facts.calls {
            let named = self.references.range(call.from..call.from.saturating_add(3)).next().map(|(_, &target)| target);
            let is_import = named.is_some_and(Self::is_import);
            call.target = call
                .target
                .filter(|_| !is_import)
                .and_then(|target| self.callee(target))
                .or_else(|| self.callee(named?));
        }
        facts.calls.retain(|call| !call.is_jump || call.target.is_some());
        facts
    }
}

fn demangle(name: &str) -> String {
    if let Ok(rust) = rustc_demangle::try_demangle(name)
        && (name.starts_with("_R") || format!("{rust:#}") != rust.to_string())
    {
        return format!("{rust:#}");
    }
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let symbol = Some(name).filter(|name| name.starts_with("_Z")).and_then(|name| cpp_demangle::Symbol::new(name).ok());
    symbol.and_then(|symbol| symbol.demangle_with_options(&options).ok()).unwrap_or_else(|| name.into())
}
