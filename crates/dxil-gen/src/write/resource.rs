//! The records of resources, and the types and annotations from which reflection learns their layouts.

use chiaro_direct3d::{Class, Component, Field, Kind, Resource};
use chiaro_dxil::{ConstantKind, GlobalKind, Operation, TypeId, Value};
use chiaro_ir::Id;

use super::handle::ANNOTATED;
use super::llvm::{EXTERNAL, Node};
use super::{Purpose, Writer};
use crate::binding::{Binding, texel_of};
use crate::code::{Cast, Ty};
use crate::facts::Strides;

/// The tags of a field's annotation.
const MATRIX: u32 = 2;
const OFFSET: u32 = 3;
const NAME: u32 = 6;
const COMPONENT: u32 = 7;
const IS_USED: u32 = 9;

/// A member as reflection shows it.
struct Member {
    name: String,
    ty: TypeId,
    offset: u32,
    field: Option<Field>,
    is_used: bool,
}

impl Writer<'_> {
    pub fn resource_lists(&mut self) -> Node {
        let program = self.program;
        let lists = Class::ALL.map(|class| {
            let records: Vec<_> =
                program.bound(class).map(|(index, resource, binding)| self.record(index, resource, binding)).collect();
            self.llvm.list(&records)
        });
        if lists == [None; 4] { None } else { self.llvm.tuple(&lists) }
    }

    fn record(&mut self, index: usize, resource: &Resource, binding: Binding) -> Node {
        let symbol = self.symbol(index, resource, binding);
        let (llvm, is_named) = (&mut self.llvm, self.purpose != Purpose::Running || self.program.options.is_library);
        let mut fields = vec![llvm.word(binding.id), symbol, llvm.text(if is_named { &resource.name } else { "" })];
        fields.extend([binding.space, binding.first, resource.count.unwrap_or(u32::MAX)].map(|word| llvm.word(word)));
        match resource.class {
            Class::ReadOnly => fields.extend([llvm.word(resource.kind as u32), llvm.word(resource.detail)]),
            Class::Writable => {
                fields.push(llvm.word(resource.kind as u32));
                fields.extend(
                    [resource.is_coherent, binding.has_counter, resource.is_ordered]
                        .map(|flag| llvm.typed(Ty::Bool, flag)),
                );
            }
            Class::Constants => fields.push(llvm.word(binding.bytes)),
            Class::Sampler => fields.push(llvm.word(binding.compares)),
        }
        let detail = match resource.kind {
            Kind::Raw | Kind::Constants | Kind::Sampler => None,
            Kind::Structured => Some((1, binding.bytes)),
            Kind::Feedback | Kind::FeedbackArray => Some((2, resource.detail)),
            Kind::AccelerationStructure => Some((0, Component::I32 as u32)),
            _ => Some((0, texel_of(resource).0 as u32)),
        };
        let tags: Vec<_> = detail
            .into_iter()
            .chain(binding.has_wide_atomics.then_some((3, 1)))
            .map(|(tag, word)| (tag, llvm.word(word)))
            .collect();
        fields.push(llvm.tagged(&tags));
        llvm.tuple(&fields)
    }

    /// A pointer whose type is the resource's. Only in a library does it point to anything.
    fn symbol(&mut self, index: usize, resource: &Resource, binding: Binding) -> Node {
        let (one, options) = (self.resource_type(index, resource, binding), self.program.options);
        let pointer_to = |this: &mut Self, one| {
            let whole = if resource.count == Some(1) { one } else { this.llvm.array(one, resource.count.unwrap_or(0)) };
            this.llvm.pointer(whole, 0)
        };
        let to = pointer_to(self, one);
        if !options.is_library {
            return self.llvm.undefined(to);
        }
        let stored = if options.shader_model >= ANNOTATED { self.lettered_type(b'H', one, "") } else { one };
        let (ty, kind) = (pointer_to(self, stored), GlobalKind::Variable { is_constant: true, initializer: None });
        let global = Value::Global(self.llvm.add_global(&resource.name, ty, EXTERNAL, 4, kind));
        self.resource_globals.insert(index, global);
        let cast = ConstantKind::Expression(Operation::Cast { code: Cast::Bits as u8, to }, vec![global]);
        let symbol = if ty == to { global } else { self.llvm.constant(to, cast) };
        self.llvm.value(symbol)
    }

    fn resource_type(&mut self, index: usize, resource: &Resource, binding: Binding) -> TypeId {
        let (usage, facts) = (&self.program.usages[index], &self.program.facts);
        let members = match (resource.kind, usage.ty) {
            (Kind::Structured, Some(block)) => vec![Member { name: "h".into(), ..self.member(block, 0) }],
            (Kind::Constants | Kind::TextureBuffer, Some(block)) => {
                let member = |index| Member { is_used: usage.members.contains(&index), ..self.member(block, index) };
                let members = (0..facts.length(block)).map(member).collect();
                match &resource.wrapped {
                    Some(name) => {
                        let ty = self.described_struct(&format!("struct.{name}"), binding.bytes, members);
                        vec![Member { name: resource.name.clone(), ty, offset: 0, field: None, is_used: true }]
                    }
                    None => members,
                }
            }
            _ => {
                let (ty, count) = (self.stored(resource.texel.0), resource.texel.1.into());
                let texel = self.llvm.vector(ty, if count == 1 { 0 } else { count });
                return self.llvm.known_struct(&resource.type_name, &[texel]);
            }
        };
        self.described_struct(&resource.type_name, binding.bytes, members)
    }

    /// What has minimum precision takes a word.
    fn stored(&self, component: Component) -> Ty {
        let types = if component.is_float() { [Ty::F16, Ty::F32, Ty::F64] } else { [Ty::I16, Ty::I32, Ty::I64] };
        types[(component.bits() / 32).max((!self.program.options.has_16_bit_types).into()) as usize]
    }

    fn member(&mut self, owner: Id, index: u32) -> Member {
        let facts = &self.program.facts;
        let (field, mut ty, mut lengths) = (facts.field(owner, index), facts.part(owner, index), Vec::new());
        while facts.is_array(ty) && field.is_none_or(|field| lengths.len() < field.dimensions as usize) {
            lengths.push(facts.length(ty));
            ty = facts.part(ty, 0);
        }
        let element = match field {
            None => self.buffer_struct(ty),
            Some(Field { component, rows: 0, columns, .. }) => self.llvm.vector(self.stored(component), columns),
            Some(Field { component, rows, columns, is_row_major, .. }) => {
                let (count, size) = if is_row_major { (rows, columns) } else { (columns, rows) };
                lengths.push(count);
                self.llvm.vector(self.stored(component), size)
            }
        };
        // A structured buffer is described by one element.
        let ty = lengths
            .into_iter()
            .rev()
            .filter(|&length| length > 0)
            .fold(element, |ty, length| self.llvm.array(ty, length));
        Member {
            name: facts.name(owner, Some(index)),
            ty,
            offset: facts.member_layout(owner, index).0,
            field,
            is_used: true,
        }
    }

    fn buffer_struct(&mut self, ty: Id) -> TypeId {
        let facts = &self.program.facts;
        self.buffer_types.get(&ty).copied().unwrap_or_else(|| {
            let members = (0..facts.length(ty)).map(|index| self.member(ty, index)).collect();
            let made = self.described_struct(
                &format!("struct.{}", facts.name(ty, None)),
                facts.extent(ty, Strides::default()),
                members,
            );
            *self.buffer_types.entry(ty).or_insert(made)
        })
    }

    fn described_struct(&mut self, name: &str, bytes: u32, members: Vec<Member>) -> TypeId {
        let (llvm, types) = (&mut self.llvm, members.iter().map(|member| member.ty).collect());
        let ty = llvm.new_struct(name, types);
        if self.purpose != Purpose::Running {
            let mut fields = vec![llvm.word(bytes)];
            for Member { name, offset, field, is_used, .. } in members {
                let mut tags = vec![(NAME, llvm.text(&name)), (OFFSET, llvm.word(offset))];
                let matrix = field
                    .filter(|field| field.rows > 0)
                    .map(|field| [field.rows, field.columns, if field.is_row_major { 1 } else { 2 }]);
                tags.extend(matrix.map(|words| (MATRIX, llvm.words(&words))));
                tags.extend(field.map(|field| (COMPONENT, llvm.word(field.component as u32))));
                tags.extend(is_used.then(|| (IS_USED, llvm.typed(Ty::Bool, true))));
                fields.push(llvm.tagged(&tags));
            }
            self.annotations.extend([llvm.undefined(ty), llvm.tuple(&fields)]);
        }
        ty
    }
}
