//! An entry point with its constants settled, and what it asks of a run.

use chiaro_eval::Scalar;
use chiaro_ir::debug::{Home, State};
use chiaro_ir::{EntryPoint, Function, Id, Module, Operand};
use chiaro_spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::constants::is_constant;
use crate::report::Result;
use crate::types::{ImageType, Kind, Type};
use crate::{Error, Settings};

const MOST_INVOCATIONS: u64 = 4096;

pub struct Shader<'a> {
    pub module: &'a Module,
    pub entry_point: &'a EntryPoint,
    pub local_size: [u32; 3],
    /// Those that the entry point uses.
    pub resources: Vec<Resource>,
    pub(crate) lanes: u32,
    /// Those that the entry point reaches, itself last.
    pub functions: Vec<&'a Function>,
    /// What is not supported is only an error where it is used.
    pub(crate) types: FxHashMap<Id, Result<Type>>,
    pub(crate) constants: FxHashMap<Id, Result<Vec<u64>>>,
    /// With the first parameter, or 0.
    decorations: FxHashMap<(Id, Option<u32>, Decoration), u32>,
    names: FxHashMap<(Id, Option<u32>), String>,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub variable: Id,
    pub kind: ResourceKind,
    pub set: u32,
    pub binding: u32,
    /// Of one element.
    pub ty: Id,
    pub is_array: bool,
    /// A runtime array has none.
    pub count: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub enum ResourceKind {
    Buffer,
    Push,
    /// With or without a sampler.
    Image(ImageType),
    Sampler,
}

/// A specialisation constant whose value is asked for.
pub struct SpecConstant<'a> {
    pub id: u32,
    pub name: Option<&'a str>,
    pub scalar: Scalar,
}

/// An input of the stage that has a location.
pub struct StageVariable<'a> {
    pub name: Option<&'a str>,
    pub location: u32,
}

/// The literal string that `operands` start with.
pub(crate) fn text(operands: &[Operand]) -> String {
    let bytes = operands.iter().map_while(|operand| operand.as_literal()).flat_map(u32::to_le_bytes);
    String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into_owned()
}

impl<'a> Shader<'a> {
    /// `specialize` gives the bits of the constants that are not to keep their defaults.
    pub fn new(
        module: &'a Module,
        entry_point: &'a EntryPoint,
        settings: &Settings<'_>,
        specialize: &mut dyn FnMut(SpecConstant<'_>) -> Option<u64>,
    ) -> Result<Self> {
        settings.validate()?;
        let model = entry_point.model;
        if !matches!(model, ExecutionModel::GLCompute | ExecutionModel::Vertex | ExecutionModel::Fragment) {
            return Err(Error::unsupported(module, entry_point.function, format_args!("{model:?} shaders")));
        }
        if let Some(id) = module.unknown {
            return Err(Error::unsupported(module, id, format_args!("{:?} with these operands", module[id].op)));
        }
        let (types, constants, decorations, names) = Default::default();
        let (lanes, functions, resources) = (settings.lanes, reached_functions(module, entry_point)?, Vec::new());
        let mut shader = Self {
            module,
            entry_point,
            local_size: [1; 3],
            resources,
            lanes,
            functions,
            types,
            constants,
            decorations,
            names,
        };
        shader.read_annotations();
        shader.declare_globals(specialize);
        shader.read_modes()?;
        shader.find_resources()?;
        Ok(shader)
    }

    fn read_annotations(&mut self) {
        let module = self.module;
        for &id in module.annotations.iter().chain(&module.names) {
            let is_member = matches!(module[id].op, Op::MemberDecorate | Op::MemberName);
            let (Some(target), member) = (module.id_at(id, 0), module.literal_at(id, 1).filter(|_| is_member)) else {
                continue;
            };
            let rest = module.operands(id).get(1 + usize::from(is_member)..).unwrap_or_default();
            match (module[id].op, rest) {
                (Op::Name | Op::MemberName, _) => drop(self.names.insert((target, member), text(rest))),
                (Op::Decorate | Op::MemberDecorate, &[Operand::Literal(kind), ref parameters @ ..]) => {
                    let first = parameters.first().and_then(|parameter| parameter.as_literal());
                    self.decorations.insert((target, member, Decoration(kind)), first.unwrap_or(0));
                }
                _ => {}
            }
        }
        self.names.retain(|_, name| !name.is_empty());
        let debug = &module.debug;
        let locals = debug.records.values().iter().filter_map(|record| match record.state {
            State::Memory(id) if record.path.is_empty() => Some((id, &debug.variables[record.variable])),
            _ => None,
        });
        let globals = debug.variables.values().iter().filter_map(|variable| match variable.home {
            Home::Global(storage) => Some((storage?, variable)),
            Home::Local { .. } => None,
        });
        for (id, variable) in locals.chain(globals).filter(|(_, variable)| !variable.declaration.name.is_empty()) {
            self.names.entry((id, None)).or_insert_with(|| variable.declaration.name.to_string());
        }
    }

    fn declare_globals(&mut self, specialize: &mut dyn FnMut(SpecConstant<'_>) -> Option<u64>) {
        let (module, mut scalars) = (self.module, 0);
        // A pointer may be named before its place, and needs nothing of its pointee.
        let (pointers, others): (Vec<Id>, Vec<Id>) =
            module.globals.iter().partition(|&&id| module[id].op == Op::TypePointer);
        // Constants may share an id, as a workgroup's size does with the constant that the source names it by.
        let named = |&id: &Id| Some((self.decoration(id, None, Decoration::SpecId)?, self.name(id, None)?.to_owned()));
        let names: FxHashMap<u32, String> = others.iter().filter_map(named).collect();
        for id in pointers.into_iter().chain(others) {
            if module[id].ty.is_none() {
                self.types.insert(id, self.declare_type(id));
            } else if is_constant(module[id].op) {
                let mut constant = self.declare_constant(id, scalars);
                if let (Ok([bits]), Some(number), Ok(ty)) =
                    (constant.as_deref_mut(), self.decoration(id, None, Decoration::SpecId), self.type_of(id))
                {
                    let given = specialize(SpecConstant {
                        id: number,
                        name: names.get(&number).map(String::as_str),
                        scalar: ty.scalar,
                    });
                    *bits = given.map_or(*bits, |given| ty.scalar.truncate(given));
                }
                scalars += constant.as_ref().map_or(0, Vec::len);
                self.constants.insert(id, constant);
            }
        }
    }

    /// The entry point's modes, with their parameters.
    pub(crate) fn modes(&self) -> impl Iterator<Item = (ExecutionMode, &'a [Operand])> + use<'a> {
        let (module, function) = (self.module, self.entry_point.function);
        module.modes.iter().filter_map(move |&id| match *module.operands(id) {
            [Operand::Id(target), Operand::Literal(mode), ref parameters @ ..] if target == function => {
                Some((ExecutionMode(mode), parameters))
            }
            _ => None,
        })
    }

    pub(crate) fn has_mode(&self, wanted: ExecutionMode) -> bool {
        self.modes().any(|(mode, _)| mode == wanted)
    }

    fn read_modes(&mut self) -> Result {
        let module = self.module;
        for (mode, parameters) in self.modes() {
            match (mode, parameters) {
                (ExecutionMode::LocalSize | ExecutionMode::LocalSizeId, [_, _, _]) => {
                    for (axis, &size) in parameters.iter().enumerate() {
                        self.local_size[axis] = match size {
                            Operand::Literal(size) => size,
                            Operand::Id(constant) => self.word(constant)?,
                        };
                    }
                }
                (ExecutionMode::RoundingModeRTZ, _) => {
                    return Err(Error::unsupported(
                        module,
                        self.entry_point.function,
                        format_args!("the mode {mode:?}"),
                    ));
                }
                _ => {}
            }
        }
        let is_size = |&&id: &&Id| self.decoration(id, None, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0);
        if let Some(Ok(&[x, y, z])) = module.globals.iter().find(is_size).map(|&id| self.constant(id)) {
            self.local_size = [x, y, z].map(|size| size as u32);
        }
        let invocations = self.local_size.iter().fold(1u64, |product, &size| product.saturating_mul(size.into()));
        if !(1..=MOST_INVOCATIONS).contains(&invocations) {
            return Err(Error::new(format_args!(
                "a workgroup has {invocations} invocations, not 1 to {MOST_INVOCATIONS}"
            )));
        }
        Ok(())
    }

    fn find_resources(&mut self) -> Result {
        let module = self.module;
        let used: FxHashSet<Id> = self.code().flat_map(|id| module.uses(id)).collect();
        for &variable in module.globals.iter().filter(|&&id| module[id].op == Op::Variable && used.contains(&id)) {
            let Kind::Pointer { class, pointee } = self.type_of(variable)?.kind else { continue };
            use StorageClass as Class;
            if !matches!(class, Class::Uniform | Class::StorageBuffer | Class::UniformConstant | Class::PushConstant) {
                continue;
            }
            let (mut ty, mut count) = (pointee, Some(1u32));
            while let Kind::Sequence { element, count: length, .. } = self.ty(ty)?.kind {
                (ty, count) = (element, count.zip(length).map(|(outer, inner)| outer.saturating_mul(inner)));
            }
            let kind = match (class, &self.ty(ty)?.kind) {
                (Class::PushConstant, _) => ResourceKind::Push,
                (Class::Uniform | Class::StorageBuffer, Kind::Struct(_)) => ResourceKind::Buffer,
                (_, &(Kind::Image(image) | Kind::SampledImage(image))) => ResourceKind::Image(image),
                (_, Kind::Sampler) => ResourceKind::Sampler,
                _ => return Err(Error::unsupported(module, variable, "uniforms outside a block")),
            };
            let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding]
                .map(|decoration| self.decoration(variable, None, decoration).unwrap_or(0));
            self.resources.push(Resource { variable, kind, set, binding, ty, is_array: ty != pointee, count });
        }
        Ok(())
    }

    /// The instructions that the entry point reaches.
    pub(crate) fn code(&self) -> impl Iterator<Item = Id> {
        self.functions.iter().flat_map(|function| &function.blocks).flat_map(|block| block.instructions.iter().copied())
    }

    pub fn stage_inputs(&self) -> impl Iterator<Item = StageVariable<'_>> {
        let is_input = |&&id: &&Id| self.module.literal_at(id, 0) == Some(StorageClass::Input.0);
        self.entry_point.interface.iter().filter(is_input).filter_map(|&id| {
            Some(StageVariable {
                name: self.name(id, None),
                location: self.decoration(id, None, Decoration::Location)?,
            })
        })
    }

    pub fn decoration(&self, target: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(target, member, decoration)).copied()
    }

    /// What the source calls an id, or a member of a struct.
    pub fn name(&self, target: Id, member: Option<u32>) -> Option<&str> {
        self.names.get(&(target, member)).map(String::as_str)
    }

    /// The quoted name, or else `otherwise`.
    pub(crate) fn describe(&self, id: Id, otherwise: &str) -> String {
        self.name(id, None).map_or_else(|| otherwise.into(), |name| format!("`{name}`"))
    }

    pub(crate) fn malformed(&self, id: Id) -> Error {
        Error::malformed(self.module, id)
    }
}

/// Callees come before their callers. Recursion is refused, so each function needs only one set of registers.
fn reached_functions<'a>(module: &'a Module, entry_point: &EntryPoint) -> Result<Vec<&'a Function>> {
    let by_id: FxHashMap<Id, &Function> = module.functions.iter().map(|function| (function.id, function)).collect();
    let (mut order, mut is_finished) = (Vec::new(), FxHashMap::default());
    let mut stack = vec![(entry_point.function, false)];
    while let Some((id, has_returned)) = stack.pop() {
        let &function = by_id.get(&id).ok_or_else(|| Error::malformed(module, id))?;
        match (has_returned, is_finished.get(&id)) {
            (true, _) => order.push(function),
            (false, Some(true)) => continue,
            (false, Some(false)) => return Err(Error::unsupported(module, id, "recursion")),
            (false, None) => {
                let code = function.blocks.iter().flat_map(|block| &block.instructions);
                let callees =
                    code.filter(|&&id| module[id].op == Op::FunctionCall).filter_map(|&id| module.id_at(id, 0));
                stack.push((id, true));
                stack.extend(callees.map(|callee| (callee, false)));
            }
        }
        is_finished.insert(id, has_returned);
    }
    Ok(order)
}
