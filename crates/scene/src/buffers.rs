//! The keys `buffers` and `push`.

use chiaro_interp::types::Layout;
use chiaro_interp::{Buffer, Format, Image, ResourceKind, address_of};

use crate::node::Node;
use crate::selector::Target;
use crate::values::{Part, walk, walk_packed};
use crate::{Result, Setup};

const KEYS: &[&str] = &["name", "set", "binding", "element", "kind", "channels", "type", "values", "value", "file"];

/// A runtime array that the scene leaves out has one element for each invocation, but no fewer than this.
const LEAST_DEFAULT_ELEMENTS: u64 = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Block,
    Texel,
    /// Only reached through its address.
    Unbound,
}

const KINDS: &[(&str, Kind)] = &[
    ("storage", Kind::Block),
    ("uniform", Kind::Block),
    ("storage-texel", Kind::Texel),
    ("uniform-texel", Kind::Texel),
    ("address", Kind::Unbound),
];

impl<'a> Setup<'a> {
    pub(crate) fn blocks(&self) -> impl Iterator<Item = Target<'a>> + Clone + use<'a> {
        self.targets(|kind| matches!(kind, ResourceKind::Buffer))
    }

    pub(crate) fn read_buffers(&mut self, buffers: &Node<'_>) -> Result {
        if buffers.value.is_object() {
            return self.read_named(self.blocks(), buffers);
        }
        // All get their numbers first, since one may hold the address of a later one.
        let targets: Vec<_> = buffers.items()?.map(|entry| self.declare_buffer(&entry)).collect::<Result<_>>()?;
        let name = |(entry, buffer): (Node<'_>, &Buffer)| entry.value["name"].as_str().unwrap_or(&buffer.name).into();
        self.listed_names = buffers.items()?.zip(&self.inputs.buffers).map(name).collect();
        for ((buffer, entry), (kind, target)) in buffers.items()?.enumerate().zip(targets) {
            let offset = target.map_or(0, |target| target.offset);
            match (entry.get("values"), entry.get("value"), entry.get("file"), target) {
                (Some(_), None, None, _) => {
                    walk_packed(&entry, offset, &mut |offset, part| self.fill(buffer, offset, part))?
                }
                (None, Some(value), None, Some(target)) => self.read_value(target, &value)?,
                (None, Some(value), None, None) => {
                    return Err(value.error("the shader uses no block there to lay this out"));
                }
                (None, None, Some(file), _) => self.fill(buffer, offset, Part::File(&file))?,
                _ => return Err(entry.error("a buffer takes one of `values`, `value` and `file`")),
            }
            if kind == Kind::Texel {
                let channels = entry.optional("channels", |channels| channels.count())?.unwrap_or(1);
                if !(1..=4).contains(&channels) {
                    return Err(entry.required("channels")?.error("a texel has 1 to 4 channels"));
                }
                let format = Format::of(entry.required("type")?.scalar_type()?, channels as usize);
                let buffer = &mut self.inputs.buffers[buffer];
                buffer.image = Some(Image {
                    format,
                    size: [(buffer.bytes.len() / format.bytes()) as u32, 1, 1],
                    layers: 1,
                    levels: 1,
                });
            }
        }
        Ok(())
    }

    /// Adds the buffer for an entry of the list, and finds the block that describes it.
    fn declare_buffer(&mut self, entry: &Node<'_>) -> Result<(Kind, Option<Target<'a>>)> {
        entry.allow(KEYS)?;
        let kind = entry.optional("kind", |kind| kind.choice(KINDS))?.unwrap_or(Kind::Block);
        let number = |key| entry.optional(key, |number| number.count()).map(Option::unwrap_or_default);
        let (slot, target) = match (kind, entry.get("name"), entry.get("binding")) {
            (Kind::Unbound, name, None) => {
                self.add_buffer(name.map_or_else(|| Ok(entry.key()), |name| name.text().map(String::from))?);
                return Ok((kind, None));
            }
            (_, Some(name), None) => {
                let candidates = self.targets(|kind| matches!(kind, ResourceKind::Buffer | ResourceKind::Image(_)));
                Target::select(candidates, name.text()?, &name).map(|target| (target.slot(), Some(target)))?
            }
            (_, None, Some(_)) => {
                let (set, binding, element) = (number("set")?, number("binding")?, number("element")?);
                let block = self.blocks().find(|block| block.slot() == Some((set, binding, 0)));
                (Some((set, binding, element)), block.map(|block| Target { element, ..block }))
            }
            _ => return Err(entry.error("a buffer takes either a `name` or a `binding`")),
        };
        if let Some(earlier) = self.find_buffer(slot) {
            return Err(entry.error(format_args!("this is bound where `buffers[{earlier}]` is")));
        }
        self.buffer_at(slot);
        Ok((kind, target))
    }

    pub(crate) fn read_push(&mut self, push: &Node<'_>) -> Result {
        if push.value.is_object() {
            return self.read_named(self.targets(|kind| matches!(kind, ResourceKind::Push)), push);
        }
        let buffer = self.buffer_at(None);
        push.items()?.try_for_each(|field| {
            field.allow(&["offset", "type", "values"])?;
            let offset = field.optional("offset", |offset| offset.count())?.unwrap_or(0);
            walk_packed(&field, offset.into(), &mut |offset, part| self.fill(buffer, offset, part))
        })
    }

    fn read_named(&mut self, candidates: impl Iterator<Item = Target<'a>> + Clone, table: &Node<'_>) -> Result {
        let mut blocks = Vec::new();
        for (name, value) in table.entries()? {
            let target = Target::select(candidates.clone(), name, &value)?;
            blocks.push((Target { layout: Layout::of(target.resource.ty), offset: 0, ..target }, value));
            self.read_value(target, &value)?;
        }
        // A runtime array that nothing has reached gets its default length.
        for (block, value) in blocks {
            let buffer = self.buffer_at(block.slot());
            if self.inputs.buffers[buffer].bytes.len() as u64 == block.shader.size(block.layout)?
                && !self.sized_buffers.contains(&buffer)
            {
                self.default_buffer(block, &value)?;
            }
        }
        Ok(())
    }

    fn read_value(&mut self, target: Target<'a>, value: &Node<'_>) -> Result {
        let buffer = self.fit_block(target, value)?;
        walk(target.shader, target.layout, target.offset, value, &mut |offset, part| self.fill(buffer, offset, part))
    }

    /// The target's buffer, grown to hold its block.
    pub(crate) fn fit_block(&mut self, target: Target<'a>, node: &Node<'_>) -> Result<usize> {
        let buffer = self.buffer_at(target.slot());
        self.grow(buffer, target.shader.ty(target.resource.ty)?.bytes, node).map(|_| buffer)
    }

    pub(crate) fn default_buffer(&mut self, block: Target<'a>, node: &Node<'_>) -> Result {
        let buffer = self.fit_block(block, node)?;
        if let Some((_, last)) = block.members().last()
            && let Some((_, None, stride)) = block.shader.elements(last.layout)
        {
            let invocations = self.extent().iter().fold(1u64, |product, &count| product.saturating_mul(count.into()));
            self.grow(
                buffer,
                last.offset.saturating_add(stride.saturating_mul(invocations.max(LEAST_DEFAULT_ELEMENTS))),
                node,
            )?;
            self.unsized_buffers.insert(buffer);
        }
        Ok(())
    }

    fn fill(&mut self, buffer: usize, offset: u64, part: Part<'_>) -> Result {
        let (word, contents);
        let (node, bytes): (_, &[u8]) = match part {
            Part::Scalar(scalar, node) => {
                word = match node.get("address") {
                    Some(name) if scalar.bits() == 64 => address_of(self.listed_buffer(&name)?),
                    _ => node.bits(scalar)?,
                }
                .to_le_bytes();
                (node, &word[..scalar.bytes() as usize])
            }
            Part::File(node) => {
                contents = node.file(self.files)?;
                (node, &contents)
            }
            Part::End(node) => {
                self.sized_buffers.insert(buffer);
                (node, &[])
            }
        };
        let all = self.grow(buffer, offset.saturating_add(bytes.len() as u64), node)?;
        all[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    /// The buffer of the scene's list that has this index or name.
    pub(crate) fn listed_buffer(&self, node: &Node<'_>) -> Result<usize> {
        let found = match node.value.as_str() {
            Some(name) => self.listed_names.iter().position(|listed| listed == name),
            None => Some(node.count()? as usize).filter(|&index| index < self.listed_names.len()),
        };
        found.ok_or_else(|| node.error("the list of `buffers` has no such entry"))
    }
}
