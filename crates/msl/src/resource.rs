//! Gives buffers, textures and samplers their indices, as parameters of the entry point or in argument buffers.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use chiaro_ir::Id;
use chiaro_spirv::{Decoration, Op, StorageClass};
use rustc_hash::FxHashMap;

use crate::entry::Signature;
use crate::expression::list;
use crate::names::Reach;
use crate::survey::{Usage, is_handle};
use crate::writer::Writer;
use crate::{Bindable, Binding, Table};

impl Table {
    fn attribute(self) -> &'static str {
        match self {
            Self::Buffer => "buffer",
            Self::Texture => "texture",
            Self::Sampler => "sampler",
        }
    }

    /// The most entries that any of Apple's GPUs has.
    fn size(self) -> u32 {
        match self {
            Self::Buffer => 31,
            Self::Texture => 128,
            Self::Sampler => 16,
        }
    }
}

/// Says which of `bindings`, if any, lies beyond the end of its table.
pub(crate) fn overflow(bindings: &[Binding]) -> Option<String> {
    let is_beyond = |binding: &&Binding| {
        !binding.is_in_argument_buffer
            && binding.index.saturating_add(binding.count.unwrap_or(1)) > binding.table.size()
    };
    let Binding { name, table, .. } = bindings.iter().find(is_beyond)?;
    Some(format!("`{name}` does not fit in Metal's table of {} {}s", table.size(), table.attribute()))
}

/// A parameter of the entry point, or a member of an argument buffer.
struct Request {
    /// Its index is still to be found.
    binding: Binding,
    /// An argument buffer has none.
    variable: Option<Id>,
    /// Of the parameter that passes it on.
    ty: String,
    given: Option<u32>,
}

impl Request {
    /// Each argument buffer, and each of the three tables, counts on its own.
    fn numbering(&self) -> (bool, u32) {
        match self.binding.what {
            Bindable::Descriptor { set, .. } if self.binding.is_in_argument_buffer => (true, set),
            _ => (false, self.binding.table as u32),
        }
    }
}

/// The type that a parameter of type `ty` refers to, if that is an array of descriptors.
fn array_of(ty: &str) -> Option<&str> {
    ty.strip_suffix('&')?.split_once(" array<").map(|(space, _)| &ty[space.len() + 1..ty.len() - 1])
}

impl Writer<'_> {
    pub fn bindable(&self, variable: Id) -> Option<Bindable> {
        let [set, binding] =
            [Decoration::DescriptorSet, Decoration::Binding].map(|kind| self.notes.of(variable, kind).unwrap_or(0));
        match self.class(variable) {
            _ if variable == self.prepared.sizes => Some(Bindable::Sizes),
            StorageClass::PushConstant => Some(Bindable::PushConstants),
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                Some(Bindable::Descriptor { set, binding })
            }
            _ => None,
        }
    }

    pub fn bind_resources(&mut self, variables: &[Id], signature: &mut Signature) -> Vec<Binding> {
        let (mut requests, mut aliases) = (Vec::new(), Vec::new());
        let mut buffers = FxHashMap::<Id, Id>::default();
        for (variable, what) in variables.iter().filter_map(|&id| Some((id, self.bindable(id)?))).collect::<Vec<_>>() {
            let first = if is_handle(self.module, variable) {
                variable
            } else {
                *buffers.entry(self.survey.leader(variable)).or_insert(variable)
            };
            if first == variable {
                self.request(variable, what, &mut requests);
            } else {
                let [alias, first] = [variable, first].map(|id| &self.globals[&id]);
                aliases.push(format!("{} {} = reinterpret_cast<{0}>({})", alias.ty, alias.name, first.name));
            }
        }
        let mut sets = BTreeMap::<u32, (String, Vec<(u32, String)>)>::new();
        for (_, set) in requests.iter().map(Request::numbering).filter(|&(is_set, _)| is_set) {
            sets.entry(set).or_insert_with(|| (self.names.global(&format!("set{set}"), Reach::Function), Vec::new()));
        }
        for (&set, (name, _)) in &sets {
            let (what, name, table) = (Bindable::Set(set), name.clone(), Table::Buffer);
            let binding =
                Binding { what, name, table, index: 0, count: Some(1), is_in_argument_buffer: false, size_index: None };
            let ty = format!("constant {}&", self.names.structure(&format!("Set{set}")));
            requests.push(Request { binding, variable: None, ty, given: self.given(what).0 });
        }
        requests.sort_by_key(|request| request.binding.what);
        self.allocate(&mut requests);
        for request in &requests {
            match request.numbering() {
                (true, set) => sets
                    .get_mut(&set)
                    .into_iter()
                    .for_each(|(name, members)| members.push(self.member(request, name, signature))),
                _ => self.direct(request, signature),
            }
        }
        for (request, (_, mut members)) in requests.iter().zip(sets.into_values()) {
            members.sort();
            let members: String = members.iter().flat_map(|(_, text)| ["    ", text, ";\n"]).collect();
            let _ = write!(
                self.declarations,
                "\nstruct {} {{\n{members}}};\n",
                &request.ty["constant ".len()..request.ty.len() - 1]
            );
        }
        signature.prologue.extend(aliases);
        requests.into_iter().map(|request| request.binding).collect()
    }

    /// What the map says.
    fn given(&self, what: Bindable) -> (Option<u32>, Option<u32>) {
        let entry = self.options.map.iter().rfind(|&&(other, ..)| other == what);
        entry.map_or((None, None), |&(_, index, sampler)| (Some(index), sampler))
    }

    fn request(&mut self, variable: Id, what: Bindable, requests: &mut Vec<Request>) {
        let (global, count, given) =
            (self.globals[&variable].clone(), self.descriptor_count(variable), self.given(what));
        let table = match self.module[self.module.innermost_type(self.pointee(variable))].op {
            Op::TypeSampler => Table::Sampler,
            Op::TypeImage | Op::TypeSampledImage => Table::Texture,
            _ => Table::Buffer,
        };
        let size_index = self.size_indices.get(&self.survey.leader(variable)).copied();
        let is_in_argument_buffer =
            self.options.argument_buffers && count.is_some() && matches!(what, Bindable::Descriptor { .. });
        let sampler = global.companion.map(|(ty, name)| (ty, name, Table::Sampler, given.1));
        // A sampler that shares a texture's binding counts as that texture's.
        let own = if table == Table::Sampler { given.1.or(given.0) } else { given.0 };
        for (ty, name, table, given) in [(global.ty, global.name, table, own)].into_iter().chain(sampler) {
            let table = if count.is_some() { table } else { Table::Buffer };
            let binding = Binding { what, name, table, index: 0, count, is_in_argument_buffer, size_index };
            requests.push(Request { binding, variable: Some(variable), ty, given });
        }
    }

    /// What the map names comes first. The rest take the lowest free indices, in order.
    fn allocate(&mut self, requests: &mut [Request]) {
        let mut numberings = FxHashMap::<(bool, u32), Vec<Range<u32>>>::default();
        let (given, automatic): (Vec<_>, Vec<_>) = requests.iter_mut().partition(|request| request.given.is_some());
        for request in given.into_iter().chain(automatic) {
            let (taken, count) =
                (numberings.entry(request.numbering()).or_default(), request.binding.count.unwrap_or(1));
            let overlaps =
                |start: u32, range: &Range<u32>| start < range.end && range.start < start.saturating_add(count);
            let start = request.given.unwrap_or_else(|| {
                taken.iter().fold(0, |start, range| if overlaps(start, range) { range.end } else { start })
            });
            let (Binding { name, table, .. }, end) = (&request.binding, start.saturating_add(count));
            if taken.iter().any(|range| overlaps(start, range)) {
                self.fail::<()>(format_args!(
                    "the map gives `{name}` the {} index {start}, which is taken",
                    table.attribute()
                ));
            }
            taken.insert(taken.partition_point(|range| range.start < start), start..end);
            request.binding.index = start;
        }
    }

    /// The rest of a resource's attribute.
    fn raster_order(&self, request: &Request) -> &'static str {
        let is_written = request.variable.is_some_and(|variable| self.survey.usage(variable).contains(Usage::WRITTEN));
        if is_written && self.survey.has_interlock { ", raster_order_group(0)" } else { "" }
    }

    fn direct(&mut self, request: &Request, signature: &mut Signature) {
        let (Binding { name, table, index, count, .. }, order) = (&request.binding, self.raster_order(request));
        let mut declare = |ty: &str, name: &str, index| {
            signature.parameters.push(format!("{ty} {name} [[{}({index}){order}]]", table.attribute()))
        };
        match array_of(&request.ty) {
            // MSL §2.12: only an argument buffer can hold an array of buffers.
            Some(array) if *table == Table::Buffer => {
                let element = array["array<".len()..].rsplit_once(',').unwrap_or_default().0;
                let count = count.unwrap_or(1).min(table.size());
                let elements: Vec<_> =
                    (0..count).map(|at| self.names.global(&format!("{name}_{at}"), Reach::Function)).collect();
                (0..).zip(&elements).for_each(|(at, name)| declare(element, name, index.saturating_add(at)));
                signature.prologue.push(list(format!("{array} {name} = {{"), '{', elements, '}') + "}");
            }
            array => declare(array.unwrap_or(&request.ty), name, *index),
        }
    }

    /// The id and the declaration of a member of the argument buffer `set`.
    fn member(&self, request: &Request, set: &str, signature: &mut Signature) -> (u32, String) {
        let (Binding { name, index, .. }, ty) = (&request.binding, &request.ty);
        let (stored, star) = match (array_of(ty), ty.strip_suffix('&')) {
            (Some(array), _) => (array.into(), ""),
            (None, Some(block)) => (format!("{block}*"), "*"),
            (None, None) => (ty.clone(), ""),
        };
        signature.prologue.push(format!("{ty} {name} = {star}{set}.{name}"));
        (*index, format!("{stored} {name} [[id({index}){}]]", self.raster_order(request)))
    }
}
