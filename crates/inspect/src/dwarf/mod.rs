//! DWARF 2 to 5. Each unit is scanned once, quickly, for the entries whose names could be selected. Only those are read.

mod function;
mod location;
mod reader;
mod scan;
mod types;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use gimli::{Dwarf, DwarfPackageSections, DwarfSections, SectionId};
use object::Object;
use rustc_hash::FxHashMap;

use self::reader::{Die, Reader, Skeleton};
use self::scan::Category;
use crate::model::Unit;
use crate::native::{Image, Slice};
use crate::{Error, Files, Query, Result};

/// A function that has code, as the call graph needs it.
pub(crate) struct Definition {
    pub name: String,
    pub end: u64,
    pub is_in_selected_unit: bool,
}

/// By the address at which each starts.
pub(crate) type Definitions = FxHashMap<u64, Definition>;

#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    /// Of the binary. Split units are looked for beside it.
    pub path: &'a Path,
    pub image: &'a Image<'a>,
    pub supplement: Option<&'a Image<'a>>,
    pub files: &'a dyn Files,
}

#[derive(Default)]
pub(crate) struct Found {
    pub units: Vec<Unit>,
    pub definitions: Definitions,
    pub warnings: Vec<String>,
}

type Sections<'a> = DwarfSections<Cow<'a, [u8]>>;

fn split_section<'a>(image: &Image<'a>, id: SectionId) -> Result<Cow<'a, [u8]>> {
    id.dwo_name().map_or(Ok(Cow::default()), |name| image.named(name))
}

pub(crate) fn read(inputs: Inputs<'_>, query: &Query) -> Result<Found> {
    let Inputs { path, image, supplement, files } = inputs;
    let (own, endian) = (Sections::load(|id| image.named(id.name()))?, image.endian());
    let shared = supplement.map(|image| Sections::load(|id| image.named(id.name()))).transpose()?;
    let dwarf = own.borrow_with_sup(shared.as_ref(), |bytes| Slice::new(bytes, endian));
    let package = files.open(&path.with_added_extension("dwp")).map(Image::parse).transpose()?;
    let package = package.map(|image| DwarfPackageSections::load(|id| split_section(&image, id))).transpose()?;
    let package = package
        .as_ref()
        .map(|all| all.borrow(|bytes| Slice::new(bytes, endian), Slice::new(&[], endian)))
        .transpose()?;

    let (mut reader, mut found) =
        (Reader::new(&dwarf, image.file.architecture(), image.is_linked())?, Found::default());
    for index in 0..reader.unit_count() {
        match reader.skeleton(index).map_err(|error| reader.fault(reader.root(index), error))? {
            None => reader.collect(index, query, &mut found)?,
            Some(skeleton) => {
                match package.as_ref().map_or(Ok(None), |package| package.find_cu(skeleton.id, &dwarf))? {
                    Some(split) => drop(collect_split(&split, skeleton, query, &mut found)?),
                    None => collect_from_file(inputs, skeleton, query, &mut found)?,
                }
            }
        }
        reader.release(index);
    }
    Ok(found)
}

/// Reads the `.dwo` file that `skeleton` names.
fn collect_from_file(inputs: Inputs<'_>, skeleton: Skeleton<'_>, query: &Query, found: &mut Found) -> Result<()> {
    let [folder, name] = [skeleton.unit.comp_dir, Some(skeleton.name)]
        .map(|text| text.map(|text| PathBuf::from(&*text.to_string_lossy())).unwrap_or_default());
    for path in [folder.join(&name), inputs.path.with_file_name(name.file_name().unwrap_or_default())] {
        let Some(bytes) = inputs.files.open(&path) else { continue };
        let mut collect = || {
            let image = Image::parse(bytes)?;
            let sections = Sections::load(|id| split_section(&image, id))?;
            let mut split = sections.borrow(|bytes| Slice::new(bytes, image.endian()));
            split.make_dwo(skeleton.dwarf);
            collect_split(&split, skeleton, query, found)
        };
        if collect().map_err(|error| Error(format!("`{}`, {error}", path.display())))? {
            return Ok(());
        }
    }
    found.warnings.push(format!(
        "the split unit `{}` is missing, or is of another build",
        name.display().to_string().escape_debug()
    ));
    Ok(())
}

/// False if `split` does not have the unit that belongs to `skeleton`.
fn collect_split<'a>(
    split: &'a Dwarf<Slice<'a>>,
    skeleton: Skeleton<'a>,
    query: &Query,
    found: &mut Found,
) -> Result<bool> {
    let Some(reader) = Reader::split(split, skeleton)? else { return Ok(false) };
    (0..reader.unit_count()).try_for_each(|index| reader.collect(index, query, found)).map(|()| true)
}

/// Errors in units are given their offsets by [`Reader::fault`].
impl From<gimli::Error> for Error {
    fn from(error: gimli::Error) -> Self {
        Self(format!("in the index at offset 0 of the `.dwp` file's .debug_cu_index: {error}"))
    }
}

impl Reader<'_> {
    fn collect(&self, index: usize, query: &Query, found: &mut Found) -> Result<()> {
        let at_root = |error| self.fault(self.root(index), error);
        let mut unit = Unit { name: self.unit_name(index).map_err(at_root)?, ..Unit::default() };
        let is_selected = query.filter.allows_unit(&unit.name);
        if !is_selected && !query.graph {
            return Ok(());
        }
        for (die, category) in self.scan(index, query)? {
            self.collect_entry(die, category, query, is_selected.then_some(&mut unit), &mut found.definitions)
                .map_err(|error| self.fault(die, error))?;
        }
        if is_selected && !(unit.is_empty() && (query.filter.picks_entries() || unit.name.is_empty())) {
            unit.addresses = self.entry(self.root(index)).and_then(|root| self.ranges(&root)).map_err(at_root)?;
            unit.functions.sort_by_key(|function| function.addresses.first().map(|range| range.start));
            unit.variables.sort_by_key(|variable| variable.address);
            found.units.push(unit);
        }
        Ok(())
    }

    /// `unit` is `None` if only the call graph has a use for its entries.
    fn collect_entry(
        &self,
        die: Die,
        category: Category,
        query: &Query,
        unit: Option<&mut Unit>,
        definitions: &mut Definitions,
    ) -> gimli::Result<()> {
        let entry = self.entry(die)?;
        let name = self.text(&entry, gimli::DW_AT_name)?;
        let may_be_selected = query.filter.may_allow(name.as_deref().unwrap_or_default().as_bytes());
        if entry.is_declaration() || !may_be_selected && !query.graph || name.is_none() && category == Category::Type {
            return Ok(());
        }
        let full = self.full_name(&entry)?;
        let is_selected = query.filter.allows_entry(&full, name.as_deref().unwrap_or("<anon>"))
            && (category != Category::Function || query.filter.allows_inline(entry.is_inline()));

        if category == Category::Function
            && (query.graph || query.code)
            && let Some(range) = self.ranges(&entry)?.first()
        {
            definitions.insert(
                range.start,
                Definition { name: full.clone(), end: range.end, is_in_selected_unit: unit.is_some() },
            );
        }
        match (unit.filter(|_| is_selected), category) {
            (Some(unit), Category::Type) => unit.types.push(self.definition(&entry, full)?),
            (Some(unit), Category::Function) if query.functions => unit.functions.push(self.function(&entry, full)?),
            (Some(unit), Category::Variable) => unit.variables.push(self.global(&entry, full)?),
            _ => {}
        }
        Ok(())
    }
}
