//! Global variables. Metal has none, so the entry point declares them, and passes them to the functions that use them.

use chiaro_ir::Id;
use chiaro_spirv::{BuiltIn, Decoration, Op, StorageClass};

use crate::expression::Expression;
use crate::helper::Helper;
use crate::names::Reach;
use crate::place::Space;
use crate::survey::{Usage, is_handle};
use crate::value::{Memory, SHARED, THREAD};
use crate::writer::Writer;

#[derive(Clone)]
pub(crate) struct Global {
    pub name: String,
    /// Of the parameter that passes it on.
    pub ty: String,
    pub space: Space,
    pub memory: Memory,
    /// The type and name of a texture's sampler, or of an input's interpolant.
    pub companion: Option<(String, String)>,
}

impl Global {
    pub fn parameters(&self) -> impl Iterator<Item = String> + use<> {
        let companion = self.companion.as_ref().map(|(ty, name)| format!("{ty} {name}"));
        [format!("{} {}", self.ty, self.name)].into_iter().chain(companion)
    }

    pub fn arguments(&self) -> impl Iterator<Item = String> + use<> {
        [self.name.clone()].into_iter().chain(self.companion.as_ref().map(|(_, name)| name.clone()))
    }
}

impl Writer<'_> {
    pub fn class(&self, variable: Id) -> StorageClass {
        StorageClass(self.literal(variable, 0))
    }

    /// Names the functions and variables before any local can take their names. Returns the entry point's.
    pub fn name_globals(&mut self) -> String {
        let module = self.module;
        let entry =
            self.names.global(if self.entry.name == "main" { "main0" } else { &self.entry.name }, Reach::Program);
        for &id in module.globals.iter().filter(|&&id| module[id].op == Op::Variable) {
            let wanted = self.notes.name(module, id).or_else(|| self.block_name(id)).unwrap_or_else(|| "global".into());
            // DXC calls the variables of a stage's interface after their semantics.
            let wanted = wanted.replacen("in.var.", "in_", 1).replacen("out.var.", "out_", 1);
            self.global_names.insert(id, self.names.global(&wanted, Reach::Function));
        }
        for function in self.survey.order.iter().map(|&index| module.functions[index].id) {
            let wanted = self.notes.name(module, function).unwrap_or_else(|| "function".into());
            // glslang adds the types of the parameters.
            let wanted = if function == self.entry.function {
                "main_body"
            } else {
                wanted.split('(').next().unwrap_or_default()
            };
            self.global_names.insert(function, self.names.global(wanted, Reach::Program));
        }
        self.number_sizes();
        entry
    }

    /// A block without a name of its own is called after its type.
    fn block_name(&self, variable: Id) -> Option<String> {
        let mut name = self.notes.name(self.module, self.module.innermost_type(self.pointee(variable)))?;
        match name.get_mut(..1).filter(|first| first.starts_with(|first: char| first.is_ascii_uppercase())) {
            Some(first) => first.make_ascii_lowercase(),
            None => name += "_block",
        }
        Some(name)
    }

    /// Notes that the function being written uses `variable`.
    pub fn global(&mut self, variable: Id) -> &Global {
        self.body.globals.insert(variable);
        if !self.globals.contains_key(&variable) {
            let global = self.describe_global(variable);
            self.globals.insert(variable, global);
        }
        &self.globals[&variable]
    }

    fn describe_global(&mut self, variable: Id) -> Global {
        let (name, pointee) = (self.global_names.get(&variable).cloned().unwrap_or_default(), self.pointee(variable));
        let plain = |ty, space, memory| Global { name: name.clone(), ty, space, memory, companion: None };
        match self.class(variable) {
            _ if variable == self.prepared.sizes => plain("constant uint*".into(), "constant", 0),
            StorageClass::Private | StorageClass::Output => {
                plain(format!("thread {}&", self.type_name(pointee)), "thread", THREAD)
            }
            StorageClass::Workgroup => {
                plain(format!("threadgroup {}&", self.type_name(pointee)), "threadgroup", SHARED)
            }
            StorageClass::Input => {
                self.notes
                    .of(variable, Decoration::BuiltIn)
                    .into_iter()
                    .for_each(|built_in| self.check_input(BuiltIn(built_in)));
                let ty = self.type_name(pointee);
                let ty = if self.numeric(pointee).is_some() { ty } else { format!("const thread {ty}&") };
                let interpolant = self.interpolant_type(variable);
                let companion = interpolant.map(|ty| {
                    (format!("thread {ty}&"), self.names.global(&format!("{name}_interpolant"), Reach::Function))
                });
                Global { companion, ..plain(ty, "thread", 0) }
            }
            StorageClass::UniformConstant if is_handle(self.module, variable) => {
                let (ty, sampler) = self.handle_types(variable);
                let companion = sampler.map(|ty| {
                    (self.passed(variable, ty), self.names.global(&format!("{name}_sampler"), Reach::Function))
                });
                Global { companion, ..plain(self.passed(variable, ty), "thread", 0) }
            }
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant => {
                let (space, block) = (self.buffer_space(variable), self.type_name(self.module.innermost_type(pointee)));
                let ty = match self.module[pointee].op {
                    Op::TypeStruct => format!("{space} {block}&"),
                    _ => {
                        let array = self.descriptor_array(variable, format!("{space} {block}*"));
                        self.passed(variable, array)
                    }
                };
                plain(ty, space, if space == "constant" { 0 } else { SHARED })
            }
            StorageClass::UniformConstant if self.numeric(self.module.innermost_type(pointee)).is_some() => {
                plain(self.lacks("uniforms outside blocks"), "thread", 0)
            }
            class => {
                self.type_name(pointee);
                plain(self.lacks(format_args!("variables of the class {class:?}")), "thread", 0)
            }
        }
    }

    fn buffer_space(&mut self, variable: Id) -> Space {
        let (usage, block) = (self.survey.usage(variable), self.module.innermost_type(self.pointee(variable)));
        if self.class(variable) != StorageClass::StorageBuffer && !self.notes.has(block, Decoration::BufferBlock) {
            return "constant";
        }
        match (usage.contains(Usage::WRITTEN), usage.contains(Usage::COHERENT) && self.has_coherence()) {
            (true, true) => "coherent(device) device",
            (true, false) => "device",
            (false, true) => "const coherent(device) device",
            (false, false) => "const device",
        }
    }

    /// The number of descriptors in `resource`, or `None` if it has no length.
    pub fn descriptor_count(&mut self, resource: Id) -> Option<u32> {
        let ty = self.pointee(resource);
        let is_array = |ty: Id| matches!(self.module[ty].op, Op::TypeArray | Op::TypeRuntimeArray);
        match self.module[ty].op {
            _ if !is_array(ty) => Some(1),
            _ if is_array(self.operand(ty, 0)) => self.lacks("arrays of arrays of resources"),
            Op::TypeRuntimeArray => None,
            _ => match self.bits(self.operand(ty, 1)).filter(|&count| count > 0) {
                Some(count) => Some(count.min(u32::MAX.into()) as u32),
                None => self.lacks("arrays of resources whose length is computed from specialisation constants"),
            },
        }
    }

    /// The type of `resource`, if each of its descriptors is an `element`.
    pub fn descriptor_array(&mut self, resource: Id, element: String) -> String {
        match self.descriptor_count(resource) {
            Some(count) if self.module[self.pointee(resource)].op == Op::TypeArray => {
                format!("array<{element}, {count}>")
            }
            Some(_) => element,
            None => {
                self.require([30; 2], "arrays of resources without a length");
                format!("const device {}<{element}>*", self.helper(&Helper::HANDLE))
            }
        }
    }

    /// An array of descriptors goes by reference.
    fn passed(&self, resource: Id, ty: String) -> String {
        match self.module[self.pointee(resource)].op {
            Op::TypeArray if self.options.argument_buffers => format!("constant {ty}&"),
            Op::TypeArray => format!("const thread {ty}&"),
            _ => ty,
        }
    }

    /// An array without a length takes all places from its own on, so it comes last.
    fn number_sizes(&mut self) {
        let module = self.module;
        let is_measured = |&id: &Id| {
            module[id].op == Op::Variable
                && self.survey.usage(id).contains(Usage::MEASURED)
                && self.survey.leader(id) == id
        };
        let mut buffers: Vec<_> = module.globals.iter().copied().filter(is_measured).collect();
        buffers.sort_by_key(|&id| (module[self.pointee(id)].op == Op::TypeRuntimeArray, self.bindable(id)));
        let mut next = Some(0);
        for buffer in buffers {
            let Some(index) = next else {
                return self.fail("only one array of buffers without a length can be asked for lengths in Metal");
            };
            self.size_indices.insert(buffer, index);
            next = self.descriptor_count(buffer).map(|count| index.saturating_add(count));
        }
    }

    /// `OpArrayLength`.
    pub fn runtime_length(&mut self, id: Id) -> Expression {
        let (pointer, member) = (self.operand(id, 0), self.literal(id, 1));
        let ((root, steps), block) = (self.path(pointer), self.pointee(pointer));
        let Some(&first) = self.size_indices.get(&self.survey.leader(root)) else {
            return self.lacks("lengths of arrays behind addresses");
        };
        // The buffer may have no other use, and the host must still learn where its size goes.
        self.global(root);
        let mut index = Expression::from(first.to_string());
        if let Some(element) = steps.iter().find_map(|&step| self.module.id_at(step, 1)) {
            index = index.binary("+", self.value(element));
        }
        let size = format!("{}[{index}]", self.global(self.prepared.sizes).name);
        let stride = self.notes.of(self.operand(block, member as usize), Decoration::ArrayStride).unwrap_or(1).max(1);
        let bytes = match self.notes.of_member(block, member, Decoration::Offset).unwrap_or(0) {
            0 => size,
            offset => format!("(max({size}, {offset}u) - {offset}u)"),
        };
        Expression::from(bytes).binary("/", format!("{stride}u").into())
    }
}
