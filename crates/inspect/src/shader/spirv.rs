//! SPIR-V with `NonSemantic.Shader.DebugInfo`, from any compiler.

use std::sync::Arc;

use chiaro_base::IdMap;
use chiaro_ir::debug::{self, Home, Length, Position, State, TypeId};
use chiaro_ir::{Id, Module};
use chiaro_spirv::{BuiltIn, DebugBaseTypeAttributeEncoding as Encoding, Decoration, Op, SourceLanguage, StorageClass};
use rustc_hash::FxHashMap;

use super::{Block, Local, OPTIMISED_OUT, Record, Routine, Scope, Shader, Site, Step};
use crate::frames::Memory;
use crate::model::{
    DEPTH, Embedded, Format, Function, Kind, Location, Member, Program, Role, Source, Type, TypeName, Variable, total,
};
use crate::{Error, Query, Result};

const LACK: &str = "has no debug information about functions and variables: compile with `chiaro compile -g`, \
    glslang's `-gVS`, or DXC's `-fspv-debug=vulkan-with-source`";

const OLDER_SET: &[u8] = b"OpenCL.DebugInfo.100";
const OLDER_LACK: &str =
    "has OpenCL.DebugInfo.100, which is not supported: compile with `-fspv-debug=vulkan-with-source`";

struct Importer<'a> {
    module: &'a Module,
    /// What the file calls each id.
    numbers: IdMap<Id, u32>,
    files: Vec<Arc<str>>,
    names: FxHashMap<Id, String>,
    /// The first parameter of each decoration, by its target and member.
    decorations: FxHashMap<(Id, Option<u32>, Decoration), u32>,
    /// Of the code's own types.
    sizes: IdMap<Id, Option<u64>>,
    type_names: IdMap<TypeId, Option<TypeName>>,
    /// The number of each variable among the locals.
    locals: IdMap<debug::VariableId, usize>,
    shader: Shader,
}

pub(crate) fn read(bytes: &[u8], query: &Query) -> Result<Program> {
    let words = chiaro_spirv::binary::words_from_bytes(bytes).map_err(|error| Error(error.to_string()))?;
    let (module, numbers) = chiaro_ir::read_numbered(&words).map_err(|error| Error(error.to_string()))?;
    let (files, mut program) = (module.debug.files.values(), Program::new(Format::Spirv, bytes.len()));
    let embedded =
        |file: &debug::File| Some(Embedded { name: file.name.clone(), text: file.source.as_ref()?.text().into() });
    program.sources = files.iter().filter_map(embedded).collect();
    let (names, decorations, sizes, type_names, locals, shader) = Default::default();
    let files = files.iter().map(|file| file.name.as_str().into()).collect();
    let mut importer =
        Importer { module: &module, numbers, files, names, decorations, sizes, type_names, locals, shader };
    importer.read_globals();
    importer.read_types();
    importer.read_scopes();
    importer.read_variables();
    let routines: FxHashMap<_, _> =
        module.functions.iter().enumerate().map(|(number, function)| (function.id, number)).collect();
    importer.shader.routines = module.functions.iter().map(|function| importer.routine(function, &routines)).collect();
    importer.shader.unit.name = importer.files.first().map(|name| name.to_string()).unwrap_or_default();
    let is_older = bytes.windows(OLDER_SET.len()).any(|text| text == OLDER_SET);
    Ok(importer.shader.finish(program, query, if is_older { OLDER_LACK } else { LACK }))
}

impl Importer<'_> {
    fn source(&self, position: Option<Position>) -> Option<Source> {
        position.map(|at| Source {
            file: self.files[at.file.index()].clone(),
            line: at.line.into(),
            column: at.column.into(),
        })
    }

    fn decoration(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, decoration)).copied()
    }

    fn class(&self, variable: Id) -> Option<StorageClass> {
        self.module.literal_at(variable, 0).filter(|_| self.module[variable].op == Op::Variable).map(StorageClass)
    }

    fn size_behind(&self, pointer: Id) -> u64 {
        self.module[pointer].ty.and_then(|ty| self.sizes[self.module.as_pointer(ty)?.1]).unwrap_or(0)
    }

    /// Names, decorations, the sizes of types, and the memory that globals take.
    fn read_globals(&mut self) {
        let module = self.module;
        for &note in module.names.iter().chain(&module.annotations) {
            let Some(target) = module.id_at(note, 0) else { continue };
            let literals: Vec<_> = module.operands(note).iter().filter_map(|operand| operand.as_literal()).collect();
            match (module[note].op, &literals[..]) {
                (Op::Name, text) => {
                    self.names.extend(chiaro_spirv::binary::read_string(text).map(|(name, _)| (target, name)))
                }
                (Op::Decorate, &[kind, value, ..]) => {
                    self.decorations.insert((target, None, Decoration(kind)), value);
                }
                (Op::MemberDecorate, &[member, kind, ref value @ ..]) => {
                    self.decorations
                        .insert((target, Some(member), Decoration(kind)), value.first().copied().unwrap_or(0));
                }
                _ => {}
            }
        }
        for &id in &module.globals {
            self.sizes[id] = self.size(id);
            if let Some(
                class @ (StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT | StorageClass::Private),
            ) = self.class(id)
            {
                let name = self.names.get(&id).cloned().unwrap_or_else(|| self.id(id));
                self.shader.memory.push(Memory {
                    name,
                    size: self.size_behind(id),
                    is_shared: class != StorageClass::Private,
                });
            }
        }
    }

    /// Without an explicit layout, the parts lie end to end, and a boolean takes four bytes.
    fn size(&self, ty: Id) -> Option<u64> {
        let module = self.module;
        let part = || self.sizes[module.id_at(ty, 0)?];
        match module[ty].op {
            Op::TypeBool => Some(4),
            Op::TypeInt | Op::TypeFloat => Some(u64::from(module.literal_at(ty, 0)?).div_ceil(8)),
            Op::TypePointer => Some(8),
            Op::TypeVector | Op::TypeMatrix => part()?.checked_mul(module.literal_at(ty, 1)?.into()),
            Op::TypeArray => {
                let stride = self.decoration(ty, None, Decoration::ArrayStride).map(u64::from).or_else(part)?;
                stride.checked_mul(module.literal_at(module.id_at(ty, 1)?, 0)?.into())
            }
            Op::TypeStruct => (0..module.operands(ty).len() as u32).try_fold(0u64, |end, member| {
                let start = self.decoration(ty, Some(member), Decoration::Offset).map_or(end, u64::from);
                Some(end.max(start.checked_add(self.member_size(ty, member).unwrap_or(0))?))
            }),
            _ => None,
        }
    }

    fn member_size(&self, ty: Id, member: u32) -> Option<u64> {
        let own = self.module.id_at(ty, member as usize)?;
        match self
            .decoration(ty, Some(member), Decoration::MatrixStride)
            .filter(|_| self.module[own].op == Op::TypeMatrix)
        {
            Some(stride) => {
                let is_by_rows = self.decoration(ty, Some(member), Decoration::RowMajor).is_some();
                let counted = if is_by_rows { self.module.id_at(own, 0)? } else { own };
                Some(u64::from(stride) * u64::from(self.module.literal_at(counted, 1)?))
            }
            None => self.sizes[own],
        }
    }

    fn type_name(&mut self, id: TypeId, depth: usize) -> TypeName {
        if let Some(known) = &self.type_names[id] {
            return known.clone();
        }
        // This stands where a type holds itself, or lies too deep.
        self.type_names[id] = Some(TypeName::new("...", None));
        if depth < DEPTH {
            let (name, size) = self.spell(id, depth + 1);
            self.type_names[id] = Some(TypeName::new(&name, size));
        }
        self.type_name(id, depth)
    }

    fn spell(&mut self, id: TypeId, depth: usize) -> (String, Option<u64>) {
        let (types, times) =
            (&self.module.debug.types, |part: &TypeName, count: u32| part.size?.checked_mul(count.into()));
        let is_glsl = matches!(self.module.debug.language, Some((SourceLanguage::GLSL | SourceLanguage::ESSL, _)));
        match types[id] {
            debug::Type::Basic { ref name, bits, .. } => (name.to_string(), Some(u64::from(bits).div_ceil(8))),
            debug::Type::Vector { component, count } => {
                let part = self.type_name(component, depth);
                (
                    if is_glsl {
                        format!("{}vec{count}", glsl_prefix(&part.name))
                    } else {
                        format!("{}{count}", part.name)
                    },
                    times(&part, count),
                )
            }
            debug::Type::Matrix { vector, count, column_major } => {
                let part = self.type_name(vector, depth);
                let (start, inner) =
                    part.name.split_at(part.name.floor_char_boundary(part.name.len().saturating_sub(1)));
                let shape = if column_major { format!("{count}x{inner}") } else { format!("{inner}x{count}") };
                (
                    format!("{}{shape}", if is_glsl { start.replace("vec", "mat") } else { start.into() }),
                    times(&part, count),
                )
            }
            debug::Type::Array { element, length } => {
                let (part, length) = (
                    self.type_name(element, depth),
                    match length {
                        Length::Fixed(length) => Some(length),
                        Length::Specialized(constant) => {
                            self.module.literal_at(constant, 0).filter(|_| self.module[constant].op == Op::SpecConstant)
                        }
                        Length::Runtime => None,
                    },
                );
                (
                    format!("[{}; {}]", part.name, length.map_or("??".into(), |length| length.to_string())),
                    length.and_then(|length| times(&part, length)),
                )
            }
            debug::Type::Pointer { pointee, .. } => {
                let name = match &types[pointee] {
                    debug::Type::Struct { declaration, .. } => format!("struct {}", declaration.name),
                    _ => self.type_name(pointee, depth).name.to_string(),
                };
                (format!("* {name}"), Some(8))
            }
            debug::Type::Struct { ref declaration, .. } => {
                (format!("struct {}", declaration.name), self.layout(id, depth).and_then(|ty| ty.size))
            }
            debug::Type::Opaque { ref name } => (name.to_string(), None),
            debug::Type::Function { .. } => ("function".into(), None),
        }
    }

    /// Where the debug information gives no offsets, those of the code's own struct of the same name are taken.
    fn layout(&mut self, id: TypeId, depth: usize) -> Option<Type> {
        let debug::Type::Struct { declaration, bytes, laid_out, members } = &self.module.debug.types[id] else {
            return None;
        };
        let is_twin = |&ty: &Id| {
            self.module[ty].op == Op::TypeStruct
                && self.module.operands(ty).len() == members.len()
                && self.names.get(&ty).is_some_and(|name| **name == *declaration.name)
                && self.decoration(ty, Some(0), Decoration::Offset).is_some()
        };
        let twin = self.module.globals.iter().copied().filter(|_| !laid_out).find(is_twin);
        let (mut fields, mut end) = (Vec::new(), 0u64);
        for (index, member) in (0..).zip(members) {
            let ty = self.type_name(member.ty, depth);
            let (offset, size) = match twin {
                Some(twin) => (
                    self.decoration(twin, Some(index), Decoration::Offset).map_or(end, u64::from),
                    self.member_size(twin, index),
                ),
                None if *laid_out => (member.offset, Some(member.bytes).filter(|&bytes| bytes > 0).or(ty.size)),
                None => (end, ty.size),
            };
            end = end.max(total([offset, size.unwrap_or(0)].into_iter()));
            let (name, bits) = (member.declaration.name.to_string(), |bytes: u64| bytes.saturating_mul(8));
            fields.push(Member::new(
                if name.is_empty() { Role::Base } else { Role::Field },
                name,
                Some(ty.name),
                bits(offset),
                size.map(bits),
            ));
        }
        let size = if *laid_out { end.max(*bytes) } else { end };
        Some(Type {
            is_laid_out_by_driver: !laid_out && twin.is_none() && !members.is_empty(),
            members: Member::padded(fields, 0, size.checked_mul(8)),
            ..Type::new(
                Kind::Struct,
                declaration.name.to_string(),
                self.source(declaration.position),
                Some(size).filter(|_| !members.is_empty()),
            )
        })
    }

    fn read_types(&mut self) {
        for (id, ty) in self.module.debug.types.iter() {
            let made = match ty {
                debug::Type::Basic { name, encoding, .. } => {
                    let encodings = [
                        (Encoding::Boolean, "boolean"),
                        (Encoding::Float, "floating-point"),
                        (Encoding::Signed, "signed"),
                        (Encoding::Unsigned, "unsigned"),
                    ];
                    let encoding = encodings.iter().find(|row| row.0 == *encoding).map(|row| row.1.into());
                    Some(Type { encoding, ..Type::new(Kind::Base, name.to_string(), None, self.type_name(id, 0).size) })
                }
                _ => self.layout(id, 0),
            };
            self.shader.unit.types.extend(made);
        }
    }

    fn read_scopes(&mut self) {
        let debug = &self.module.debug;
        for scope in debug.scopes.values() {
            let made = match *scope {
                debug::Scope::Block { parent, .. } => {
                    Scope { parent: Some(parent.index()), ..self.shader.scopes[parent.index()] }
                }
                debug::Scope::Function { ref declaration, ty, .. } => {
                    let result = if let debug::Type::Function { result, .. } = debug.types[ty] { result } else { None };
                    let return_type = result.map(|result| self.type_name(result, 0)).filter(|ty| &*ty.name != "void");
                    let (name, source) = (declaration.name.to_string(), self.source(declaration.position));
                    self.shader.functions.push(Function { name, source, return_type, ..Function::default() });
                    Scope { function: self.shader.functions.len() - 1, parent: None }
                }
            };
            self.shader.scopes.push(made);
        }
        for call in debug.inlinings.values() {
            let caller = &self.shader.functions[self.shader.scopes[call.scope.index()].function];
            let source = caller.source.clone().map(|source| Source { line: call.line.into(), column: 0, ..source });
            self.shader.inlinings.push(Site {
                scope: call.scope.index(),
                inlining: call.outer.map(|outer| outer.index()),
                source,
            });
        }
    }

    fn read_variables(&mut self) {
        for (id, debug::Variable { declaration, ty, home }) in self.module.debug.variables.iter() {
            let variable =
                Variable::new(declaration.name.to_string(), self.source(declaration.position), self.type_name(*ty, 0));
            match *home {
                Home::Local { scope, parameter } => {
                    self.locals[id] = self.shader.locals.len();
                    self.shader.locals.push(Local {
                        variable,
                        scope: scope.index(),
                        parameter: parameter.map(u64::from),
                    });
                }
                Home::Global(storage) => {
                    let place = storage.map_or(OPTIMISED_OUT.into(), |storage| self.global_place(storage));
                    self.shader.unit.variables.push(Variable { locations: vec![Location::new(place)], ..variable });
                }
            }
        }
    }

    fn id(&self, id: Id) -> String {
        format!("%{}", self.numbers[id])
    }

    fn global_place(&self, id: Id) -> String {
        const NUMBERS: [(Decoration, &str); 6] = [
            (Decoration::DescriptorSet, "set"),
            (Decoration::Binding, "binding"),
            (Decoration::Location, "location"),
            (Decoration::Component, "component"),
            (Decoration::Index, "index"),
            (Decoration::SpecId, "specialisation constant"),
        ];
        let kind = self.class(id).map_or_else(|| self.value(id, 0), |class| format!("{class:?} {}", self.id(id)));
        let built_in =
            self.decoration(id, None, Decoration::BuiltIn).map(|number| format!("built-in {:?}", BuiltIn(number)));
        let numbers = NUMBERS
            .iter()
            .filter_map(|&(decoration, word)| Some(format!("{word} {}", self.decoration(id, None, decoration)?)));
        [kind].into_iter().chain(built_in).chain(numbers).collect::<Vec<_>>().join(", ")
    }

    /// A small constant as its value, and anything else as its id.
    fn value(&self, id: Id, depth: usize) -> String {
        let (module, ty) = (self.module, self.module[id].ty.unwrap_or(id));
        let bits = || {
            module
                .operands(id)
                .iter()
                .rev()
                .filter_map(|word| word.as_literal())
                .fold(0, |high, low| high << 32 | u64::from(low))
        };
        match (module[id].op, module[ty].op, module.literal_at(ty, 0), module.literal_at(ty, 1)) {
            (Op::ConstantTrue | Op::SpecConstantTrue, ..) => "true".into(),
            (Op::ConstantFalse | Op::SpecConstantFalse, ..) => "false".into(),
            (Op::ConstantNull, ..) => "0".into(),
            (Op::Constant | Op::SpecConstant, Op::TypeFloat, Some(32), _) => {
                format!("{:?}", f32::from_bits(bits() as u32))
            }
            (Op::Constant | Op::SpecConstant, Op::TypeFloat, Some(64), _) => format!("{:?}", f64::from_bits(bits())),
            (Op::Constant | Op::SpecConstant, Op::TypeInt, _, Some(0)) => bits().to_string(),
            (Op::Constant | Op::SpecConstant, Op::TypeInt, Some(64), _) => (bits() as i64).to_string(),
            (Op::Constant | Op::SpecConstant, Op::TypeInt, ..) => (bits() as i32).to_string(),
            (Op::ConstantComposite, ..) if depth < 2 && module.operands(id).len() <= 4 => {
                format!("({})", module.uses(id).map(|part| self.value(part, depth + 1)).collect::<Vec<_>>().join(", "))
            }
            _ => self.id(id),
        }
    }

    /// The steps from a variable of type `ty` to its part at `path`.
    fn part(&self, mut ty: TypeId, path: &[u32]) -> Vec<String> {
        let step = |&index: &u32| match &self.module.debug.types[ty] {
            debug::Type::Struct { members, .. } if let Some(member) = members.get(index as usize) => {
                ty = member.ty;
                if member.declaration.name.is_empty() {
                    format!(".<base {index}>")
                } else {
                    format!(".{}", member.declaration.name)
                }
            }
            other => {
                ty = other.parts().next().unwrap_or(ty);
                format!("[{index}]")
            }
        };
        path.iter().map(step).collect()
    }

    fn record(&self, record: &debug::Record) -> Record {
        let (debug, inlining) = (&self.module.debug, record.inlined_at.map(|inlining| inlining.index()));
        let place = match record.state {
            State::Memory(pointer) => Some(format!("memory at {}", self.id(pointer))),
            State::Value(value) => Some(self.value(value, 0)),
            State::Unavailable => None,
        };
        let part = self.part(debug.variables[record.variable].ty, &debug.paths[record.path]);
        Record { local: self.locals[record.variable], inlining, part, place }
    }

    fn routine(&self, function: &chiaro_ir::Function, routines: &FxHashMap<Id, usize>) -> Routine {
        let module = self.module;
        let labels: FxHashMap<_, _> =
            function.blocks.iter().enumerate().map(|(number, block)| (block.label, number)).collect();
        let entry = module.entry_points.iter().find(|entry| entry.function == function.id).map(|entry| &entry.name);
        let name = self
            .names
            .get(&function.id)
            .or(entry)
            .and_then(|name| name.split('(').next())
            .map_or_else(|| self.id(function.id), str::to_owned);
        let mut routine = Routine {
            name,
            function: function.scope.map(|scope| self.shader.scopes[scope.index()].function),
            ..Routine::default()
        };
        for block in &function.blocks {
            let successors =
                module.uses(block.terminator()).filter_map(|target| labels.get(&target).copied()).collect();
            let mut steps = Vec::new();
            for &id in &block.instructions {
                let location = module.debug.locations[module[id].location];
                let source = self.source(location.position());
                match (module[id].op, module.record(id)) {
                    (_, Some(record)) => steps.push(Step::Record(self.record(record))),
                    (Op::Variable, _) => {
                        routine.local_memory = total([routine.local_memory, self.size_behind(id)].into_iter())
                    }
                    (op, _) => {
                        let callee = module
                            .id_at(id, 0)
                            .filter(|_| op == Op::FunctionCall)
                            .and_then(|callee| routines.get(&callee));
                        routine.calls.extend(callee.map(|&callee| (callee, source.clone())));
                        let inlining = location.inlined_at.map(|inlining| inlining.index());
                        steps.push(Step::Instruction(location.scope.map(|scope| Site {
                            scope: scope.index(),
                            inlining,
                            source,
                        })));
                    }
                }
            }
            routine.blocks.push(Block { successors, steps });
        }
        routine
    }
}

/// What GLSL puts before `vec` for a type of component.
fn glsl_prefix(component: &str) -> String {
    let letter = &component[..component.ceil_char_boundary(1)];
    let bits = component.trim_start_matches(char::is_alphabetic).trim_end_matches("_t");
    if component == "float" { String::new() } else { format!("{letter}{bits}") }
}
