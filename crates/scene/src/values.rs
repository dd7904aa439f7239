//! Values laid out by the shader's own types. Filling a buffer and checking one both walk them.

use chiaro_eval::Scalar;
use chiaro_interp::Shader;
use chiaro_interp::types::{Kind, Layout};

use crate::Result;
use crate::node::{Node, quoted};

/// What is found at an offset in bytes.
pub enum Part<'a> {
    Scalar(Scalar, &'a Node<'a>),
    /// The name of a file with the bytes from here on.
    File(&'a Node<'a>),
    /// The end of a runtime array.
    End(&'a Node<'a>),
}

pub type Visit<'a> = &'a mut dyn FnMut(u64, Part<'_>) -> Result;

/// Of one element that is given as plain numbers.
const MOST_SLOTS: u32 = 1 << 22;

/// A list of `values` of one `type`, without gaps.
pub fn walk_packed(entry: &Node<'_>, offset: u64, visit: Visit<'_>) -> Result {
    let (scalar, values) = (entry.required("type")?.scalar_type()?, entry.required("values")?);
    let offsets = (offset..).step_by(scalar.bytes() as usize);
    values.items()?.zip(offsets).try_for_each(|(value, offset)| visit(offset, Part::Scalar(scalar, &value)))
}

pub fn walk(shader: &Shader<'_>, layout: Layout, offset: u64, node: &Node<'_>, visit: Visit<'_>) -> Result {
    let ty = shader.ty(layout.ty)?;
    let members = if let Kind::Struct(members) = &ty.kind { &members[..] } else { &[] };
    let names = || (0..members.len() as u32).map(|index| shader.name(layout.ty, Some(index)).unwrap_or(""));
    let member =
        |name: &str| names().position(|own| own == name).or(name.parse().ok()).and_then(|index| members.get(index));
    let is_member = |name: &String| member(name).is_some();
    let names_members = node.value.as_object().is_some_and(|table| table.keys().any(is_member));
    match (&ty.kind, members, shader.elements(layout)) {
        _ if node.value.is_null() => visit(offset, Part::Scalar(Scalar::U8, node)),
        _ if node.get("file").is_some() && !names_members => {
            node.allow(&["file"])?;
            visit(offset, Part::File(&node.required("file")?))
        }
        (Kind::Struct(_), [only], _) if !names_members => {
            walk(shader, only.layout, offset.saturating_add(only.offset), node, visit)
        }
        (Kind::Struct(_), ..) => node.entries()?.try_for_each(|(name, value)| {
            let unknown = || value.error(format_args!("there is no such member; there are {}", quoted(names())));
            let member = member(name).ok_or_else(unknown)?;
            walk(shader, member.layout, offset.saturating_add(member.offset), &value, visit)
        }),
        (_, _, Some((element, count, stride))) => {
            let given = walk_elements(
                shader,
                element,
                |index| offset.saturating_add(stride.saturating_mul(index)),
                node,
                visit,
            )?;
            match count {
                Some(count) if given > count.into() => {
                    Err(node.error(format_args!("this has room for {count} elements, not {given}")))
                }
                Some(_) => Ok(()),
                None => visit(offset.saturating_add(stride.saturating_mul(given)), Part::End(node)),
            }
        }
        _ => visit(offset, Part::Scalar(ty.scalar, node)),
    }
}

/// Returns how many elements are given. `offset_of` places one.
fn walk_elements(
    shader: &Shader<'_>,
    element: Layout,
    offset_of: impl Fn(u64) -> u64,
    node: &Node<'_>,
    visit: Visit<'_>,
) -> Result<u64> {
    if node.value.is_object() {
        node.allow(&["count", "each"])?;
        let count = node.required("count")?.count()?.into();
        if offset_of(count).max(count) > chiaro_interp::MOST_BYTES as u64 {
            return Err(node.error("this is past the limit of 1 GiB"));
        }
        node.optional("each", |each| {
            (0..count).try_for_each(|index| walk(shader, element, offset_of(index), each, visit))
        })?;
        return Ok(count);
    }
    let (items, slots) = (node.items()?, shader.ty(element.ty)?.slots);
    let count = items.len() as u64;
    if !(2..=MOST_SLOTS).contains(&slots) || node.items()?.any(|item| item.value.is_array() || item.value.is_object()) {
        return (0..)
            .zip(items)
            .try_for_each(|(index, item)| walk(shader, element, offset_of(index), &item, visit))
            .map(|()| count);
    }
    // Plain numbers fill the elements' scalars in order.
    let leaves = shader.leaves(element)?;
    for (index, item) in items.enumerate() {
        let (offset, scalar) = leaves[index % leaves.len()];
        visit(offset_of((index / leaves.len()) as u64).saturating_add(offset), Part::Scalar(scalar, &item))?;
    }
    Ok(count.div_ceil(slots.into()))
}

/// `None` if the scalar is not all inside `bytes`.
pub fn read(bytes: &[u8], offset: u64, scalar: Scalar) -> Option<u64> {
    let bytes = bytes.get(usize::try_from(offset).ok()?..)?.get(..scalar.bytes() as usize)?;
    Some(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
}
