//! What every importer fills and every view shows. It is also the shape of the JSON. Sizes are in bytes.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::frames::Graph;

/// How deeply the entries of the model nest. What lies deeper in a file is left out.
pub(crate) const DEPTH: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Spirv,
    Dxil,
    Native,
}

#[derive(Debug, Serialize)]
pub struct Program {
    pub name: String,
    pub format: Format,
    pub size: u64,
    pub sections: Vec<Section>,
    pub units: Vec<Unit>,
    /// Why there are no units, and what to do about it.
    #[serde(skip)]
    pub lack: Option<String>,
    /// What could not be found, though the rest can be shown.
    #[serde(skip)]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub sources: Vec<Embedded>,
    #[serde(skip)]
    pub graph: Graph,
}

impl Program {
    pub(crate) fn new(format: Format, size: usize) -> Self {
        let (name, sections, units, lack, warnings, sources, graph) = Default::default();
        Self { name, format, size: size as u64, sections, units, lack, warnings, sources, graph }
    }

    pub fn sort(&mut self, key: Order) {
        fn sort<T>(items: &mut [T], key: Order, facts: impl Fn(&T) -> (&str, Option<u64>)) {
            match key {
                Order::Name => items.sort_by(|first, second| facts(first).0.cmp(facts(second).0)),
                Order::Size => items.sort_by_key(|item| facts(item).1),
            }
        }
        sort(&mut self.units, key, |unit| (&unit.name, Some(unit.function_size() + unit.variable_size())));
        for unit in &mut self.units {
            sort(&mut unit.types, key, |ty| (&ty.name, ty.size));
            sort(&mut unit.functions, key, |function| (&function.name, function.size));
            sort(&mut unit.variables, key, |variable| (&variable.name, variable.ty.size));
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Order {
    Name,
    Size,
}

#[derive(Debug, Serialize)]
pub struct Section {
    pub name: String,
    pub address: Option<u64>,
    pub size: u64,
}

/// A source file that a shader carries.
#[derive(Debug)]
pub struct Embedded {
    pub name: String,
    pub text: String,
}

impl Embedded {
    /// A path for the file that stays inside whatever folder it is joined to, on any system.
    pub fn relative_path(&self) -> PathBuf {
        let plain = |letter: char| if letter.is_control() || "<>:\"|?*".contains(letter) { '_' } else { letter };
        let is_name = |part: &String| {
            matches!(Path::new(part).components().next(), Some(Component::Normal(_)))
                && !part.trim_end_matches(['.', ' ']).is_empty()
        };
        let parts = self.name.split(['/', '\\']).map(|part| part.chars().map(plain).collect::<String>());
        Some(parts.filter(is_name).collect::<PathBuf>())
            .filter(|path| path.file_name().is_some())
            .unwrap_or("source".into())
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Unit {
    pub name: String,
    pub addresses: Vec<Range<u64>>,
    pub types: Vec<Type>,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
}

impl Unit {
    pub fn is_empty(&self) -> bool {
        self.types.is_empty() && self.functions.is_empty() && self.variables.is_empty()
    }

    pub fn function_size(&self) -> u64 {
        total(
            self.functions
                .iter()
                .filter(|function| !function.addresses.is_empty())
                .filter_map(|function| function.size),
        )
    }

    pub fn variable_size(&self) -> u64 {
        total(
            self.variables.iter().filter(|variable| variable.address.is_some()).filter_map(|variable| variable.ty.size),
        )
    }
}

/// Sizes come from the input, so they may add up to anything.
pub(crate) fn total(sizes: impl Iterator<Item = u64>) -> u64 {
    sizes.fold(0, u64::saturating_add).min(u64::MAX / 2)
}

/// A line or column of 0 is not known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Source {
    pub file: Arc<str>,
    pub line: u64,
    pub column: u64,
}

impl std::fmt::Display for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.file)?;
        let numbers = [self.line, self.column];
        numbers.iter().take_while(|&&number| number > 0).try_for_each(|number| write!(formatter, ":{number}"))
    }
}

/// A type where it is used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TypeName {
    pub name: Arc<str>,
    pub size: Option<u64>,
}

impl TypeName {
    /// Types can share their parts, so that a name could be far longer than the file.
    pub(crate) fn new(name: &str, size: Option<u64>) -> Self {
        const LONGEST: usize = 1 << 14;
        let name =
            if name.len() > LONGEST { &format!("{}...", &name[..name.floor_char_boundary(LONGEST)]) } else { name };
        Self { name: name.into(), size }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Base,
    Alias,
    Struct,
    Union,
    Enum,
}

impl Kind {
    pub fn keyword(self) -> &'static str {
        ["base", "type", "struct", "union", "enum"][self as usize]
    }
}

#[derive(Debug, Serialize)]
pub struct Type {
    pub kind: Kind,
    pub name: String,
    pub source: Option<Source>,
    pub size: Option<u64>,
    pub encoding: Option<String>,
    pub aliased: Option<TypeName>,
    /// The offsets only give the members' order.
    pub is_laid_out_by_driver: bool,
    pub members: Vec<Member>,
    pub enumerators: Vec<Enumerator>,
}

impl Type {
    pub(crate) fn new(kind: Kind, name: String, source: Option<Source>, size: Option<u64>) -> Self {
        let (encoding, aliased, is_laid_out_by_driver, members, enumerators) = Default::default();
        Self { kind, name, source, size, encoding, aliased, is_laid_out_by_driver, members, enumerators }
    }
}

#[derive(Debug, Serialize)]
pub struct Enumerator {
    pub name: String,
    pub value: i128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Field,
    Base,
    Padding,
    /// Its members are the variants, of which one is there at a time.
    Variants,
    Variant,
}

#[derive(Debug, Serialize)]
pub struct Member {
    pub role: Role,
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Option<Arc<str>>,
    pub bit_offset: u64,
    pub bit_size: Option<u64>,
    /// Of a variant. The one without it is the default.
    pub discriminant: Option<u64>,
    /// Of a variant, or of a type that has no name to be looked up by.
    pub members: Vec<Member>,
}

impl Member {
    pub(crate) fn new(role: Role, name: String, ty: Option<Arc<str>>, bit_offset: u64, bit_size: Option<u64>) -> Self {
        Self { role, name, ty, bit_offset, bit_size, discriminant: None, members: Vec::new() }
    }

    pub fn end(&self) -> Option<u64> {
        Some(self.bit_offset.saturating_add(self.bit_size?))
    }

    /// The members in the order of their offsets, with padding in the gaps from `start` up to `end`.
    pub(crate) fn padded(mut members: Vec<Self>, start: u64, end: Option<u64>) -> Vec<Self> {
        members.sort_by_key(|member| (member.bit_offset, member.bit_size));
        let padding = |from: Option<u64>, to: Option<u64>| {
            let (from, to) = from.zip(to).filter(|(from, to)| from < to)?;
            Some(Self::new(Role::Padding, String::new(), None, from, Some(to - from)))
        };
        let (mut all, mut next) = (Vec::new(), Some(start));
        for member in members {
            all.extend(padding(next, Some(member.bit_offset)));
            next = member.end().map(|end| end.max(next.unwrap_or(0)));
            all.push(member);
        }
        all.extend(padding(next, end).filter(|_| !all.is_empty()));
        all
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Variable {
    pub name: String,
    pub linkage_name: Option<String>,
    pub source: Option<Source>,
    #[serde(rename = "type")]
    pub ty: TypeName,
    pub address: Option<u64>,
    pub locations: Vec<Location>,
}

impl Variable {
    pub(crate) fn new(name: String, source: Option<Source>, ty: TypeName) -> Self {
        Self { name, linkage_name: None, source, ty, address: None, locations: Vec::new() }
    }
}

/// Somewhere that a variable, or a part of one, is at some time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Location {
    pub place: String,
    /// Such as `.color[1]`.
    pub part: Option<String>,
    /// From the function's frame base.
    pub frame_offset: Option<i64>,
    /// The bytes in memory, where they are only a piece of the variable.
    pub size: Option<u64>,
    /// In a shader, the first and last line of each stretch of the source over which this holds.
    pub lines: Vec<[u64; 2]>,
}

impl Location {
    pub(crate) fn new(place: String) -> Self {
        Self { place, ..Self::default() }
    }
}

/// The variables and inlined calls of a function, or of an inlined call.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Body {
    pub parameters: Vec<Variable>,
    pub variables: Vec<Variable>,
    pub inlined: Vec<Inlined>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Function {
    pub name: String,
    pub linkage_name: Option<String>,
    pub source: Option<Source>,
    pub addresses: Vec<Range<u64>>,
    /// In a shader, the number of instructions.
    pub size: Option<u64>,
    pub is_inline: bool,
    pub return_type: Option<TypeName>,
    /// In a shader, the local memory.
    pub frame_size: Option<u64>,
    #[serde(flatten)]
    pub body: Body,
    pub stack_frame: Vec<Slot>,
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Inlined {
    pub name: String,
    pub size: Option<u64>,
    pub call_source: Option<Source>,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Clone, Debug, Serialize)]
pub struct Call {
    pub from: Option<u64>,
    pub to: Option<u64>,
    pub name: Option<String>,
    pub source: Option<Source>,
}

/// A variable in the frame, or without a type, a gap between two.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Slot {
    pub offset: i64,
    pub size: Option<u64>,
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Option<Arc<str>>,
}

impl Body {
    /// The variables that lie in the frame, inlined ones too, in order and with the gaps between them.
    pub(crate) fn slots(&self) -> Vec<Slot> {
        let (mut used, mut pending) = (Vec::new(), vec![self]);
        while let Some(body) = pending.pop() {
            for Variable { name, ty, locations, .. } in body.parameters.iter().chain(&body.variables) {
                used.extend(locations.iter().filter_map(|location| {
                    let (offset, size) = (location.frame_offset?, location.size.or(ty.size));
                    Some(Slot { offset, size, name: name.clone(), ty: Some(ty.name.clone()) })
                }));
            }
            pending.extend(body.inlined.iter().rev().map(|inlined| &inlined.body));
        }
        used.sort_by(|first, second| {
            (first.offset, &first.name, &first.ty).cmp(&(second.offset, &second.name, &second.ty))
        });
        used.dedup();
        let (mut slots, mut next) = (Vec::new(), None);
        for slot in used {
            if let Some(offset) = next.filter(|&next| next < slot.offset) {
                slots.push(Slot { offset, size: Some(slot.offset.abs_diff(offset)), name: String::new(), ty: None });
            }
            next = slot
                .size
                .map(|size| slot.offset.saturating_add_unsigned(size))
                .max(next.filter(|_| slot.size.is_some()));
            slots.push(slot);
        }
        slots
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_embedded_path_stays_inside() {
        let names = [
            ("lights/../../../etc/a.hlsl", "lights/etc/a.hlsl"),
            ("/usr/a.frag", "usr/a.frag"),
            ("C:\\work\\.\\a.hlsl", "C_/work/a.hlsl"),
            ("<stdin>", "_stdin_"),
            (".. /..", "source"),
        ];
        for (name, path) in names {
            assert_eq!(Embedded { name: name.into(), text: String::new() }.relative_path(), Path::new(path));
        }
    }

    #[test]
    fn a_frame_has_gaps_only_between_variables() {
        let local = |name: &str, offset, size| Variable {
            locations: vec![Location { frame_offset: Some(offset), ..Location::default() }],
            ..Variable::new(name.into(), None, TypeName::new("T", Some(size)))
        };
        let body =
            Body { variables: vec![local("c", -8, 4), local("a", -64, 32), local("b", -60, 4)], ..Body::default() };
        let slots: Vec<_> = body.slots().iter().map(|slot| (slot.offset, slot.size, slot.ty.is_some())).collect();
        assert_eq!(slots, [(-64, Some(32), true), (-60, Some(4), true), (-32, Some(24), false), (-8, Some(4), true)]);
    }

    #[test]
    fn each_piece_of_a_variable_has_a_slot_of_its_own_size() {
        let piece = |offset| Location { frame_offset: Some(offset), size: Some(8), ..Location::default() };
        let whole = Variable::new("range".into(), None, TypeName::new("Range", Some(16)));
        let body =
            Body { variables: vec![Variable { locations: vec![piece(0), piece(32)], ..whole }], ..Body::default() };
        let slots: Vec<_> = body.slots().iter().map(|slot| (slot.offset, slot.size, slot.ty.is_some())).collect();
        assert_eq!(slots, [(0, Some(8), true), (8, Some(24), false), (32, Some(8), true)]);
    }

    #[test]
    fn padding_fills_only_what_no_member_covers() {
        let field = |offset, size| Member::new(Role::Field, "a".into(), None, offset, Some(size));
        let members = Member::padded(vec![field(96, 8), field(0, 64), field(8, 8)], 0, Some(128));
        let gaps = members.iter().filter(|member| member.role == Role::Padding);
        assert_eq!(
            gaps.map(|gap| (gap.bit_offset, gap.bit_size)).collect::<Vec<_>>(),
            [(64, Some(32)), (104, Some(24))]
        );
    }
}
