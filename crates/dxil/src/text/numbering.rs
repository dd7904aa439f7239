//! The order in which a listing defines structs, and the numbers that it gives to what has no name.

use chiaro_base::IdMap;

use crate::{
    Attribute, Attributes, ConstantId, GlobalId, GlobalKind, Metadata, MetadataId, Module, Operation, Type, TypeId,
    Value,
};

#[derive(Default)]
pub(super) struct Numbering<'a> {
    /// The identified structs that are used: those without a name, then the others, each in order of discovery.
    pub structs: Vec<TypeId>,
    pub nodes: Vec<MetadataId>,
    pub node_numbers: IdMap<MetadataId, Option<usize>>,
    pub unnamed_globals: Vec<GlobalId>,
    pub attribute_groups: Vec<&'a [Attribute]>,
}

impl<'a> Numbering<'a> {
    pub fn of(module: &'a Module) -> Self {
        let unnamed = module.variables().chain(module.functions()).filter(|(_, global)| global.name.is_empty());
        let mut numbering = Self {
            structs: used_structs(module),
            unnamed_globals: unnamed.map(|(id, _)| id).collect(),
            ..Self::default()
        };
        module.named_metadata.iter().flat_map(|named| &named.1).for_each(|&id| numbering.number_node(module, id));
        for (_, function) in module.functions() {
            if let GlobalKind::Function { attributes, .. } = &function.kind {
                numbering.number_attributes(attributes);
            }
        }
        for instruction in module.bodies().flat_map(|(_, body)| body.instructions()) {
            let arguments = instruction
                .operands
                .iter()
                .filter_map(|it| if let Value::Metadata(id) = it { Some(*id) } else { None });
            let attached = instruction.attachments.iter().map(|attachment| attachment.1);
            arguments.chain(instruction.location).chain(attached).for_each(|id| numbering.number_node(module, id));
            if let Operation::Call { attributes, .. } = &instruction.operation {
                numbering.number_attributes(attributes);
            }
        }
        numbering
    }

    fn number_attributes(&mut self, attributes: &'a Attributes) {
        let group = attributes.at(Attributes::FUNCTION);
        self.attribute_groups.extend((!group.is_empty() && !self.attribute_groups.contains(&group)).then_some(group));
    }

    fn number_node(&mut self, module: &Module, root: MetadataId) {
        let mut waiting = vec![root];
        while let Some(id) = waiting.pop() {
            if let (None, Metadata::Node(node)) = (self.node_numbers[id], &module.metadata[id]) {
                self.node_numbers[id] = Some(self.nodes.len());
                self.nodes.push(id);
                let first = waiting.len();
                waiting.extend(node.references().map(|(_, id)| id));
                waiting[first..].reverse();
            }
        }
    }
}

#[derive(Default)]
struct Search {
    structs: Vec<TypeId>,
    types: IdMap<TypeId, bool>,
    constants: IdMap<ConstantId, bool>,
    metadata: IdMap<MetadataId, bool>,
}

fn used_structs(module: &Module) -> Vec<TypeId> {
    let mut search = Search::default();
    for (_, global) in module.variables().chain(module.functions()) {
        search.ty(module, global.ty);
        if let GlobalKind::Variable { initializer: Some(value), .. } = global.kind {
            search.value(module, value);
        }
        for (body, instruction) in
            global.body().into_iter().flat_map(|body| body.instructions().map(move |it| (body, it)))
        {
            instruction.result.into_iter().for_each(|local| search.ty(module, body.locals[local as usize].ty));
            let attached = instruction.attachments.iter().map(|attachment| Value::Metadata(attachment.1));
            instruction.operands.iter().copied().chain(attached).for_each(|value| search.value(module, value));
        }
    }
    module.named_metadata.iter().flat_map(|named| &named.1).for_each(|&id| search.value(module, Value::Metadata(id)));
    search.structs.sort_by_key(|&id| !matches!(&module.types[id], Type::Identified { name, .. } if name.is_empty()));
    search.structs
}

impl Search {
    /// A type counts as seen from when it starts to wait, which decides the order.
    fn ty(&mut self, module: &Module, root: TypeId) {
        let mut waiting = Vec::from_iter((!std::mem::replace(&mut self.types[root], true)).then_some(root));
        while let Some(id) = waiting.pop() {
            self.structs.extend(matches!(module.types[id], Type::Identified { .. }).then_some(id));
            let parts = module.types.resolve(id).parts().into_iter().rev();
            waiting.extend(parts.filter(|&part| !std::mem::replace(&mut self.types[part], true)));
        }
    }

    fn value(&mut self, module: &Module, root: Value) {
        let mut waiting = vec![root];
        while let Some(value) = waiting.pop() {
            let first = waiting.len();
            match value {
                Value::Constant(id) if !std::mem::replace(&mut self.constants[id], true) => {
                    self.ty(module, module.constants[id].ty);
                    waiting.extend(module.constants[id].kind.operands());
                }
                Value::Metadata(id) if !std::mem::replace(&mut self.metadata[id], true) => match &module.metadata[id] {
                    Metadata::Node(node) => waiting.extend(node.references().map(|(_, id)| Value::Metadata(id))),
                    Metadata::Value(value) => waiting.push(*value),
                    Metadata::Text(_) => {}
                },
                _ => {}
            }
            waiting[first..].reverse();
        }
    }
}
