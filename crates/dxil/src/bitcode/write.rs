//! Writing a module. All constants go at its top, where metadata can name them too.

use chiaro_base::IdMap;
use rustc_hash::FxHashMap;

use super::stream_writer::Stream;
use super::*;
use crate::metadata::{self, Field, LOCATION, Node, TUPLE};
use crate::{
    Attribute, Attributes, Constant, ConstantKind, GlobalId, GlobalKind, Metadata, MetadataId, Module, Operation, Type,
    TypeId, Value,
};

pub fn write(module: &Module) -> Vec<u8> {
    let mut writer = Writer {
        module,
        stream: Stream::new(),
        types: IdMap::default(),
        globals: IdMap::default(),
        metadata: IdMap::default(),
        metadata_count: 0,
        attribute_lists: FxHashMap::default(),
    };
    writer.stream.enter(block::MODULE);
    writer.stream.record(module_code::VERSION, &[1]);
    writer.attribute_blocks();
    writer.type_block();
    writer.stream.text(module_code::TRIPLE, None, &module.triple);
    writer.stream.text(module_code::DATA_LAYOUT, None, &module.data_layout);
    writer.globals();
    writer.constant_block();
    writer.metadata_block();
    writer.stream.enter(block::SYMBOLS);
    for (id, global) in module.globals.iter().filter(|(_, global)| !global.name.is_empty()) {
        writer.stream.text(symbol_code::VALUE, Some(writer.globals[id]), &global.name);
    }
    writer.stream.leave();
    module.bodies().for_each(|(id, body)| writer.function_block(id, body));
    writer.stream.leave();
    writer.stream.finish()
}

/// Its tables turn the module's ids into the file's numbers.
pub(super) struct Writer<'a> {
    pub module: &'a Module,
    pub stream: Stream,
    pub types: IdMap<TypeId, u64>,
    globals: IdMap<GlobalId, u64>,
    pub metadata: IdMap<MetadataId, u64>,
    pub metadata_count: u64,
    attribute_lists: FxHashMap<&'a Attributes, u64>,
}

impl<'a> Writer<'a> {
    /// Of a global or a constant.
    pub fn number(&self, value: Value) -> u64 {
        match value {
            Value::Global(id) => self.globals[id],
            Value::Constant(id) => (self.module.globals.len() + id.index()) as u64,
            _ => 0,
        }
    }

    fn type_of(&self, value: Value) -> u64 {
        self.module.type_of(value, &[]).map_or(0, |ty| self.types[ty])
    }

    pub fn pointee(&self, pointer: Option<TypeId>) -> u64 {
        pointer.and_then(|ty| self.module.types.pointee(ty)).map_or(0, |ty| self.types[ty])
    }

    pub fn attributes(&self, attributes: &Attributes) -> u64 {
        self.attribute_lists.get(attributes).copied().unwrap_or(0)
    }

    fn attribute_blocks(&mut self) {
        let of_functions = self.module.globals.values().iter().filter_map(|global| match &global.kind {
            GlobalKind::Function { attributes, .. } => Some(attributes),
            GlobalKind::Variable { .. } => None,
        });
        let instructions = self.module.bodies().flat_map(|(_, body)| body.instructions());
        let of_calls = instructions.filter_map(|it| {
            if let Operation::Call { attributes, .. } = &it.operation { Some(attributes) } else { None }
        });
        let (mut lists, mut groups) = (Vec::new(), 0);
        self.stream.enter(block::ATTRIBUTE_GROUPS);
        for attributes in of_functions.chain(of_calls).filter(|attributes| !attributes.0.is_empty()) {
            if self.attributes(attributes) != 0 {
                continue;
            }
            let first = groups + 1;
            for (position, group) in &attributes.0 {
                groups += 1;
                let fields = [groups, (*position).into()].into_iter().chain(group.iter().flat_map(attribute_fields));
                self.stream.record(attribute_code::GROUP, &fields.collect::<Vec<_>>());
            }
            lists.push(first..=groups);
            self.attribute_lists.insert(attributes, lists.len() as u64);
        }
        self.stream.leave();
        self.stream.enter(block::ATTRIBUTES);
        lists.into_iter().for_each(|list| self.stream.record(attribute_code::LIST, &list.collect::<Vec<_>>()));
        self.stream.leave();
    }

    fn type_block(&mut self) {
        let ordered: Vec<_> =
            ordered_types(&self.module.types).into_iter().map(|id| (id, &self.module.types[id])).collect();
        (0..).zip(&ordered).for_each(|(number, &(id, _))| self.types[id] = number);
        self.stream.enter(block::TYPES);
        self.stream.record(type_code::COUNT, &[ordered.len() as u64]);
        for (id, ty) in ordered {
            if let Type::Identified { name, .. } = ty
                && !name.is_empty()
            {
                self.stream.text(type_code::NAME, None, name);
            }
            let body = self.module.types.resolve(id);
            let (code, first) = type_record(body);
            let code = if body == ty { code } else { type_code::IDENTIFIED };
            let mut fields: Vec<_> =
                first.into_iter().chain(body.parts().into_iter().map(|part| self.types[part])).collect();
            if let Type::Pointer { space, .. } = ty {
                fields.push((*space).into());
            }
            self.stream.record(code, &fields);
        }
        self.stream.leave();
    }

    fn globals(&mut self) {
        let ordered: Vec<_> = self.module.variables().chain(self.module.functions()).collect();
        (0..).zip(&ordered).for_each(|(number, &(id, _))| self.globals[id] = number);
        for (_, global) in ordered {
            let (ty, linkage) = (self.pointee(Some(global.ty)), global.linkage.into());
            let (code, first) = match &global.kind {
                GlobalKind::Variable { is_constant, initializer } => {
                    let space = if let Type::Pointer { space, .. } = self.module.types[global.ty] { space } else { 0 };
                    let traits = u64::from(space) << 2 | EXPLICIT_VARIABLE_TYPE | u64::from(*is_constant);
                    (
                        module_code::VARIABLE,
                        vec![ty, traits, initializer.map_or(0, |value| self.number(value) + 1), linkage],
                    )
                }
                GlobalKind::Function { convention, attributes, body } => (
                    module_code::FUNCTION,
                    vec![ty, (*convention).into(), body.is_none().into(), linkage, self.attributes(attributes)],
                ),
            };
            let rest = [encode_alignment(global.alignment), 0, 0, 0, global.unnamed_address.into(), 0, 0, 0];
            self.stream.record(code, &[&first[..], &rest].concat());
        }
    }

    fn constant_block(&mut self) {
        let mut current = None;
        self.stream.enter(block::CONSTANTS);
        for constant in self.module.constants.values() {
            if current.replace(constant.ty) != Some(constant.ty) {
                self.stream.record(constant_code::SET_TYPE, &[self.types[constant.ty]]);
            }
            let (code, fields) = self.constant_record(constant);
            self.stream.record(code, &fields);
        }
        self.stream.leave();
    }

    fn constant_record(&self, Constant { ty, kind }: &Constant) -> (u32, Vec<u64>) {
        use constant_code::*;
        let operands = kind.operands();
        let plain = operands.iter().map(|&operand| self.number(operand));
        let typed = operands.iter().flat_map(|&operand| [self.type_of(operand), self.number(operand)]);
        match kind {
            ConstantKind::Undefined => (UNDEFINED, Vec::new()),
            ConstantKind::Bits(bits) if matches!(self.module.types[*ty], Type::Float(_)) => (FLOAT, vec![*bits]),
            ConstantKind::Bits(bits) => (INTEGER, vec![fold_sign(*bits as i64)]),
            ConstantKind::Data(parts) if !parts.is_empty() => (DATA, parts.clone()),
            ConstantKind::Aggregate(parts) if !parts.is_empty() => (AGGREGATE, plain.collect()),
            ConstantKind::Null | ConstantKind::Data(_) | ConstantKind::Aggregate(_) => (NULL, Vec::new()),
            ConstantKind::Expression(operation, _) => match *operation {
                Operation::Cast { code, .. } => (CAST, [code.into()].into_iter().chain(typed).collect()),
                Operation::Binary { code, flags } => {
                    (BINARY, [code.into()].into_iter().chain(plain).chain([flags.into()]).collect())
                }
                Operation::Compare { predicate, .. } => {
                    (COMPARE, typed.take(1).chain(plain).chain([predicate.into()]).collect())
                }
                Operation::ElementPointer { in_bounds } => {
                    let pointee = self.pointee(self.module.type_of(operands[0], &[]));
                    (
                        if in_bounds { POINTER_IN_BOUNDS } else { ELEMENT_POINTER },
                        [pointee].into_iter().chain(typed).collect(),
                    )
                }
                _ => (SELECT, plain.collect()),
            },
        }
    }

    /// Text goes first, since a node cannot wait for it. A location that only instructions have is written with them.
    fn shared_metadata(&self) -> Vec<(MetadataId, &'a Metadata)> {
        let (module, mut is_named) = (self.module, IdMap::<MetadataId, bool>::default());
        let nodes = module.metadata.ids().filter_map(|id| module.view(Some(id)).node());
        nodes.flat_map(Node::references).for_each(|(_, id)| is_named[id] = true);
        module.named_metadata.iter().flat_map(|named| &named.1).for_each(|&id| is_named[id] = true);
        for instruction in module.bodies().flat_map(|(_, body)| body.instructions()) {
            let arguments = instruction
                .operands
                .iter()
                .filter_map(|it| if let Value::Metadata(id) = it { Some(*id) } else { None });
            arguments
                .chain(instruction.attachments.iter().map(|attachment| attachment.1))
                .for_each(|id| is_named[id] = true);
        }
        let is_shared = |&(id, metadata): &(MetadataId, &Metadata)| {
            is_named[id] && !matches!(metadata, Metadata::Value(Value::Local(_)))
        };
        let mut shared: Vec<_> = module.metadata.iter().filter(is_shared).collect();
        shared.sort_by_key(|(_, metadata)| matches!(metadata, Metadata::Node(_)));
        shared
    }

    fn metadata_block(&mut self) {
        let shared = self.shared_metadata();
        (0..).zip(&shared).for_each(|(number, &(id, _))| self.metadata[id] = number);
        self.metadata_count = shared.len() as u64;
        self.stream.enter(block::METADATA);
        for (_, metadata) in shared {
            match metadata {
                Metadata::Text(text) => self.stream.text(metadata_code::TEXT, None, text),
                Metadata::Value(value) => {
                    self.stream.record(metadata_code::VALUE, &[self.type_of(*value), self.number(*value)])
                }
                Metadata::Node(node) => self.node(node),
            }
        }
        for (name, nodes) in &self.module.named_metadata {
            self.stream.text(metadata_code::NAME, None, name);
            self.stream.record(metadata_code::NAMED, &nodes.iter().map(|&id| self.metadata[id]).collect::<Vec<_>>());
        }
        for kind in self.attachment_order() {
            self.stream.text(metadata_code::KIND, Some(kind.into()), &self.module.attachment_kinds[kind as usize]);
        }
        self.stream.leave();
    }

    /// A listing shows an instruction's attachments in the order in which their kinds are defined.
    fn attachment_order(&self) -> Vec<u32> {
        let mut order: Vec<_> = (0..self.module.attachment_kinds.len() as u32).collect();
        let instructions = self.module.bodies().flat_map(|(_, body)| body.instructions());
        for &[(first, _), (second, _)] in instructions.flat_map(|instruction| instruction.attachments.array_windows()) {
            if let [Some(from), Some(to)] = [first, second].map(|kind| order.iter().position(|&it| it == kind))
                && from > to
            {
                order[to..=from].rotate_right(1);
            }
        }
        order
    }

    pub fn node_fields(&self, node: &Node) -> Vec<u64> {
        let encode = |(position, &value): (usize, &u64)| match node.field_kind(position) {
            Field::Text | Field::Reference => metadata::reference(value).map_or(0, |id| self.metadata[id] + 1),
            Field::Rotated if (value as i64) < 0 => !(value << 1),
            Field::Rotated => value << 1,
            _ => value,
        };
        node.fields.iter().enumerate().map(encode).collect()
    }

    fn node(&mut self, node: &Node) {
        let mut fields = self.node_fields(node);
        if node.kind.code == TUPLE.code {
            return self.stream.record(if node.distinct { metadata_code::DISTINCT_TUPLE } else { TUPLE.code }, &fields);
        }
        if node.kind.code == LOCATION.code {
            fields[2] = fields[2].saturating_sub(1);
        }
        fields.insert(0, node.distinct.into());
        self.stream.record(node.kind.code, &fields);
    }
}

/// Each after its parts, unless a struct leads back to itself. DXC takes a struct that is named before its record for
/// another one, if it has read a module with a struct of that name before.
fn ordered_types(types: &crate::Types) -> Vec<TypeId> {
    let (mut order, mut is_placed, mut is_open) =
        (Vec::new(), IdMap::<TypeId, bool>::default(), IdMap::<TypeId, bool>::default());
    let mut waiting: Vec<_> = types.iter().map(|(id, _)| (id, false)).collect();
    waiting.reverse();
    while let Some((id, has_parts)) = waiting.pop() {
        if has_parts && !std::mem::replace(&mut is_placed[id], true) {
            order.push(id);
        } else if !is_placed[id] && !is_open[id] {
            is_open[id] = matches!(types[id], Type::Identified { .. });
            waiting.push((id, true));
            waiting.extend(types.resolve(id).parts().into_iter().map(|part| (part, false)));
        }
    }
    order
}

fn attribute_fields(attribute: &Attribute) -> Vec<u64> {
    let terminated = |text: &[u8]| text.iter().map(|&byte| u64::from(byte)).chain([0]).collect::<Vec<_>>();
    match attribute {
        Attribute::Known { code, number: None } => vec![0, (*code).into()],
        Attribute::Known { code, number: Some(number) } => vec![1, (*code).into(), *number],
        Attribute::Text { key, value } if value.is_empty() => [vec![3], terminated(key)].concat(),
        Attribute::Text { key, value } => [vec![4], terminated(key), terminated(value)].concat(),
    }
}

/// The code of a type's record, and the field that stands before its parts.
fn type_record(ty: &Type) -> (u32, Option<u64>) {
    match *ty {
        Type::Void => (type_code::VOID, None),
        Type::Label => (type_code::LABEL, None),
        Type::Metadata => (type_code::METADATA, None),
        Type::Float(16) => (type_code::HALF, None),
        Type::Float(32) => (type_code::FLOAT, None),
        Type::Float(_) => (type_code::DOUBLE, None),
        Type::Integer(bits) => (type_code::INTEGER, Some(bits.into())),
        Type::Pointer { .. } => (type_code::POINTER, None),
        Type::Array { length, .. } => (type_code::ARRAY, Some(length)),
        Type::Vector { length, .. } => (type_code::VECTOR, Some(length)),
        Type::Function { variadic, .. } => (type_code::FUNCTION, Some(variadic.into())),
        Type::Struct { packed, .. } => (type_code::STRUCT, Some(packed.into())),
        Type::Identified { .. } => (type_code::OPAQUE, Some(0)),
    }
}
