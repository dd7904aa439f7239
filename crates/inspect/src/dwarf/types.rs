//! The names, sizes and layouts of types.

use gimli::Result;

use super::reader::{Die, Entry, Reader, Value};
use crate::model::{DEPTH, Enumerator, Kind, Member, Role, Type, TypeName};

const MOST_MEMBERS: usize = 1 << 16;

/// What stands before the name of the type that each of these modifies, and whether it is as large as an address.
const MODIFIERS: [(gimli::DwTag, &str, bool); 9] = [
    (gimli::DW_TAG_pointer_type, "* ", true),
    (gimli::DW_TAG_reference_type, "& ", true),
    (gimli::DW_TAG_rvalue_reference_type, "&& ", true),
    (gimli::DW_TAG_const_type, "const ", false),
    (gimli::DW_TAG_volatile_type, "volatile ", false),
    (gimli::DW_TAG_restrict_type, "restrict ", false),
    (gimli::DW_TAG_atomic_type, "", false),
    (gimli::DW_TAG_packed_type, "", false),
    (gimli::DW_TAG_shared_type, "", false),
];

fn kind_of(entry: &Entry<'_>) -> Option<Kind> {
    Some(match entry.tag() {
        gimli::DW_TAG_base_type | gimli::DW_TAG_unspecified_type => Kind::Base,
        gimli::DW_TAG_typedef => Kind::Alias,
        gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type => Kind::Struct,
        gimli::DW_TAG_union_type => Kind::Union,
        gimli::DW_TAG_enumeration_type => Kind::Enum,
        _ => return None,
    })
}

fn bits(bytes: Option<u64>) -> Option<u64> {
    bytes?.checked_mul(8)
}

impl<'a> Reader<'a> {
    /// The type that `entry` has, or refers to.
    pub fn type_of(&self, entry: &Entry<'a>) -> Result<TypeName> {
        self.type_name(self.follow(entry, gimli::DW_AT_type), 0)
    }

    /// A type in a unit of its own may be stood in for by an entry with its signature.
    fn type_entry(&self, die: Die) -> Result<Entry<'a>> {
        let entry = self.entry(die)?;
        self.follow(&entry, gimli::DW_AT_signature).map_or(Ok(entry), |whole| self.entry(whole))
    }

    fn type_name(&self, die: Option<Die>, depth: usize) -> Result<TypeName> {
        let Some(die) = die else { return Ok(TypeName::new("void", None)) };
        if let Some(known) = self.type_names.borrow().get(&die) {
            return Ok(known.clone());
        }
        // This stands where a type holds itself, or lies too deep.
        self.type_names.borrow_mut().insert(die, TypeName::new("...", None));
        if depth < DEPTH {
            let made = self.new_type_name(&self.type_entry(die)?, depth + 1)?;
            self.type_names.borrow_mut().insert(die, made);
        }
        self.type_name(Some(die), depth)
    }

    fn new_type_name(&self, entry: &Entry<'a>, depth: usize) -> Result<TypeName> {
        let (stated, inner) =
            (entry.number(gimli::DW_AT_byte_size), || self.type_name(self.follow(entry, gimli::DW_AT_type), depth));
        let address = u64::from(self.unit(entry.die().unit)?.encoding().address_size);
        let (name, size) = match (kind_of(entry), MODIFIERS.iter().find(|row| row.0 == entry.tag())) {
            (Some(Kind::Base), _) => (self.name(entry)?, stated),
            (Some(Kind::Alias), _) => (self.full_name(entry)?, inner()?.size),
            (Some(Kind::Enum), _) if stated.is_none() => (format!("enum {}", self.full_name(entry)?), inner()?.size),
            (Some(kind), _) => (format!("{} {}", kind.keyword(), self.full_name(entry)?), stated),
            (_, Some((_, _, true))) if entry.get(gimli::DW_AT_name).is_some() => {
                (self.name(entry)?, stated.or(Some(address)))
            }
            (_, Some(&(_, prefix, is_address))) => {
                let inner = inner()?;
                (format!("{prefix}{}", inner.name), stated.or(if is_address { Some(address) } else { inner.size }))
            }
            _ => match entry.tag() {
                gimli::DW_TAG_array_type => self.array(entry, inner()?)?,
                gimli::DW_TAG_subroutine_type => (self.signature(entry, depth)?, None),
                gimli::DW_TAG_ptr_to_member_type => {
                    let (owner, member) =
                        (self.type_name(self.follow(entry, gimli::DW_AT_containing_type), depth)?, inner()?);
                    // That of a method also has an adjustment for the object.
                    (
                        format!("{}::* {}", owner.name, member.name),
                        Some(address << u8::from(member.name.starts_with('('))),
                    )
                }
                _ => (self.full_name(entry)?, stated),
            },
        };
        Ok(TypeName::new(&name, size))
    }

    fn array(&self, entry: &Entry<'a>, element: TypeName) -> Result<(String, Option<u64>)> {
        let length = |range: Entry<'a>| {
            let between = || {
                range
                    .number(gimli::DW_AT_upper_bound)?
                    .wrapping_add(1)
                    .checked_sub(range.number(gimli::DW_AT_lower_bound).unwrap_or(0))
            };
            range.number(gimli::DW_AT_count).or_else(between)
        };
        let lengths: Vec<_> = self
            .children(entry.die())?
            .filter(|child| child.tag() == gimli::DW_TAG_subrange_type)
            .map(length)
            .collect();
        let size =
            element.size.and_then(|size| lengths.iter().try_fold(size, |size, &length| size.checked_mul(length?)));
        let lengths: Vec<_> =
            lengths.iter().map(|length| length.map_or("??".into(), |length| length.to_string())).collect();
        Ok((format!("[{}; {}]", element.name, lengths.join(", ")), entry.number(gimli::DW_AT_byte_size).or(size)))
    }

    fn signature(&self, entry: &Entry<'a>, depth: usize) -> Result<String> {
        let parameters =
            self.children(entry.die())?.filter(|child| child.tag() == gimli::DW_TAG_formal_parameter).take(DEPTH);
        let parameters: Vec<_> = parameters.map(|parameter| self.follow(&parameter, gimli::DW_AT_type)).collect();
        let names = parameters.into_iter().map(|ty| Ok(self.type_name(ty, depth)?.name)).collect::<Result<Vec<_>>>()?;
        let result =
            self.follow(entry, gimli::DW_AT_type).map(|result| self.type_name(Some(result), depth)).transpose()?;
        Ok(format!("({}){}", names.join(", "), result.map(|result| format!(" -> {}", result.name)).unwrap_or_default()))
    }

    /// `entry` has a [kind](kind_of).
    pub fn definition(&self, entry: &Entry<'a>, name: String) -> Result<Type> {
        let (kind, size) = (kind_of(entry).unwrap_or(Kind::Base), self.type_name(Some(entry.die()), 0)?.size);
        let mut ty = Type::new(kind, name, self.declared_at(entry)?, size);
        self.members_left.set(MOST_MEMBERS);
        match (kind, entry.get(gimli::DW_AT_encoding)) {
            (Kind::Base, Some((_, Value::Encoding(gimli::DW_ATE_float)))) => {
                ty.encoding = Some("floating-point".into())
            }
            (Kind::Base, Some((_, Value::Encoding(encoding)))) => {
                ty.encoding = encoding.static_string().map(|name| name.trim_start_matches("DW_ATE_").replace('_', " "))
            }
            (Kind::Alias, _) => {
                (ty.aliased, ty.members) = (Some(self.type_of(entry)?), self.unnamed_members(entry, 0)?)
            }
            (Kind::Enum, _) => {
                for child in self.children(entry.die())?.filter(|child| child.tag() == gimli::DW_TAG_enumerator) {
                    let value = child.own(gimli::DW_AT_const_value);
                    let value = value
                        .and_then(|value| value.udata_value().map(i128::from).or(value.sdata_value().map(i128::from)));
                    ty.enumerators.push(Enumerator { name: self.name(&child)?, value: value.unwrap_or(0) });
                }
            }
            _ => ty.members = self.layout(entry, 0)?,
        }
        Ok(ty)
    }

    /// The layout of the type of `entry`, if that has no name.
    fn unnamed_members(&self, entry: &Entry<'a>, depth: usize) -> Result<Vec<Member>> {
        let ty = self.follow(entry, gimli::DW_AT_type).map(|ty| self.type_entry(ty)).transpose()?;
        let is_unnamed = |ty: &Entry<'a>| {
            matches!(kind_of(ty), Some(Kind::Struct | Kind::Union)) && ty.get(gimli::DW_AT_name).is_none()
        };
        ty.filter(is_unnamed).map_or(Ok(Vec::new()), |ty| self.layout(&ty, depth))
    }

    fn layout(&self, entry: &Entry<'a>, depth: usize) -> Result<Vec<Member>> {
        let (members, size) = (self.members(entry.die(), depth)?, bits(entry.number(gimli::DW_AT_byte_size)));
        Ok(if kind_of(entry) == Some(Kind::Union) { members } else { Member::padded(members, 0, size) })
    }

    fn members(&self, die: Die, depth: usize) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        if depth >= DEPTH || self.members_left.get() == 0 {
            return Ok(members);
        }
        for child in self.children(die)?.filter(|child| !child.is_declaration()) {
            self.members_left.set(self.members_left.get().saturating_sub(1));
            match child.tag() {
                gimli::DW_TAG_member => members.push(self.member(&child, Role::Field, depth)?),
                gimli::DW_TAG_inheritance => members.push(self.member(&child, Role::Base, depth)?),
                gimli::DW_TAG_variant => members.push(self.variant(&child, depth)?),
                gimli::DW_TAG_variant_part => {
                    let (variants, others) = self
                        .members(child.die(), depth + 1)?
                        .into_iter()
                        .partition::<Vec<_>, _>(|one| one.role == Role::Variant);
                    let end = variants.iter().filter_map(Member::end).max();
                    members.extend(others);
                    members
                        .push(Member { members: variants, ..Member::new(Role::Variants, String::new(), None, 0, end) });
                }
                _ => {}
            }
        }
        Ok(members)
    }

    /// Rust gives each variant one member, a struct that lies over the whole enum. Its fields are shown in its place.
    fn variant(&self, entry: &Entry<'a>, depth: usize) -> Result<Member> {
        let children: Vec<_> = self.children(entry.die())?.collect();
        let (name, size, members) = match &children[..] {
            [only] if let Some(ty) = self.follow(only, gimli::DW_AT_type) => {
                (self.name(only)?, bits(self.type_of(only)?.size), self.layout(&self.type_entry(ty)?, depth + 1)?)
            }
            _ => {
                let members = Member::padded(self.members(entry.die(), depth + 1)?, 0, None);
                (self.name(entry)?, members.iter().filter_map(Member::end).max(), members)
            }
        };
        Ok(Member {
            discriminant: entry.number(gimli::DW_AT_discr_value),
            members,
            ..Member::new(Role::Variant, name, None, 0, size)
        })
    }

    fn member(&self, entry: &Entry<'a>, role: Role, depth: usize) -> Result<Member> {
        let (ty, width) = (self.type_of(entry)?, entry.number(gimli::DW_AT_bit_size));
        let bytes = match entry.own(gimli::DW_AT_data_member_location) {
            // DWARF 2 has an expression that adds the offset.
            Some(Value::Exprloc(mut expression)) => {
                match gimli::Operation::parse(&mut expression.0, self.unit(entry.die().unit)?.encoding()) {
                    Ok(gimli::Operation::PlusConstant { value }) => Some(value),
                    _ => None,
                }
            }
            other => other.and_then(|value| value.udata_value()),
        };
        let mut offset = entry.number(gimli::DW_AT_data_bit_offset).or(bits(bytes)).unwrap_or(0);
        // Before DWARF 4, a bit-field's offset counts from the most significant bit of its unit.
        if let Some(from_top) = entry
            .own(gimli::DW_AT_bit_offset)
            .and_then(|value| value.udata_value().map(|number| number as i64).or(value.sdata_value()))
        {
            let unit = bits(entry.number(gimli::DW_AT_byte_size).or(ty.size)).unwrap_or(0);
            let is_little = gimli::Endianity::is_little_endian(self.endian(entry.die().unit)?);
            let inside = if is_little {
                unit.wrapping_sub(width.unwrap_or(0)).wrapping_sub(from_top as u64)
            } else {
                from_top as u64
            };
            offset = offset.wrapping_add(inside);
        }
        let member = Member::new(role, self.name(entry)?, Some(ty.name), offset, width.or(bits(ty.size)));
        Ok(Member { members: self.unnamed_members(entry, depth + 1)?, ..member })
    }

    fn endian(&self, unit: usize) -> Result<gimli::RunTimeEndian> {
        Ok(gimli::Reader::endian(gimli::Section::reader(&self.unit(unit)?.dwarf.debug_info)))
    }
}
