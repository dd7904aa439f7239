//! Functions, their memory and their instructions.

use chiaro_base::IdMap;
use chiaro_direct3d::{Effect, Operation as Dx};
use chiaro_dxil::{
    Access, Atomicity, Attribute, Attributes, Block, Body, ConstantKind, GlobalId, GlobalKind, Instruction, Local,
    Operation, Type, TypeId, Value,
};
use chiaro_ir::Id;

use super::llvm::{EXTERNAL, INTERNAL, Node};
use super::{Purpose, Writer};
use crate::code::{self, Action, BlockId, Cast, Code, Contents, Hint, Home, RootId, Step, StepId, Ty};
use crate::program::{Function, Shader};

const SHARED_SPACE: u32 = 3;
const FAST: u8 = 0x1f;
const SEQUENTIAL: Atomicity = Atomicity { ordering: 6, single_thread: false };

/// A function that is being written.
pub struct Draft<'c> {
    pub code: &'c Code,
    body: Body,
    results: IdMap<StepId, Option<u32>>,
    positions: IdMap<BlockId, u32>,
    /// The pointers to its own memory.
    pub roots: IdMap<RootId, Option<Value>>,
    pub location: Node,
}

impl Draft<'_> {
    fn new_local(&mut self, ty: TypeId) -> u32 {
        self.body.locals.push(Local { name: Vec::new(), ty });
        self.body.locals.len() as u32 - 1
    }

    fn last(&mut self) -> &mut Instruction {
        self.body
            .blocks
            .last_mut()
            .and_then(|block| block.instructions.last_mut())
            .expect("an instruction has just been added")
    }
}

impl Writer<'_> {
    pub fn declare_function(&mut self, shader: &Shader, function: &Function) -> GlobalId {
        let parameters = shader.parameters.iter().map(|&ty| self.payload_type(ty)).collect::<Vec<_>>();
        let parameters = parameters.into_iter().map(|ty| self.llvm.pointer(ty, 0)).collect();
        let text = |key: &str, value: &str| Attribute::Text { key: key.into(), value: value.into() };
        let subnormals = shader
            .preserves_subnormals
            .map(|preserves| text("fp32-denorm-mode", if preserves { "preserve" } else { "ftz" }));
        let helpers = shader.entry.includes_helper_lanes.then(|| text("waveops-include-helper-lanes", ""));
        let void = self.llvm.scalar(Ty::Void);
        self.llvm.add_function(&function.name, void, parameters, subnormals.into_iter().chain(helpers).collect())
    }

    /// A struct without vectors, whose arrays have one dimension.
    fn payload_type(&mut self, ty: Id) -> TypeId {
        let facts = &self.program.facts;
        let inner = facts.ir.innermost_type(ty);
        let element = match self.payload_types.get(&inner) {
            _ if !facts.is_struct(inner) => self.llvm.scalar(facts.scalar(inner).stored()),
            Some(&known) => known,
            None => {
                let members = facts.ir.uses(inner).map(|member| self.payload_type(member)).collect();
                let made = self.llvm.new_struct(&format!("struct.{}", facts.name(inner, None)), members);
                *self.payload_types.entry(inner).or_insert(made)
            }
        };
        if inner == ty { element } else { self.llvm.array(element, facts.count(ty) / facts.count(inner).max(1)) }
    }

    pub fn define_function(&mut self, shader: &Shader, function: &Function, id: GlobalId) {
        let code = &function.code;
        let mut draft = Draft {
            code,
            body: Body::default(),
            results: IdMap::default(),
            positions: IdMap::default(),
            roots: IdMap::default(),
            location: None,
        };
        for &parameter in &shader.parameters {
            let ty = self.payload_type(parameter);
            draft.new_local(self.llvm.pointer(ty, 0));
        }
        (0..).zip(&code.order).for_each(|(position, &block)| draft.positions[block] = position);
        if self.purpose == Purpose::Debugging {
            self.describe_function(function, id);
        }
        for &block in &code.order {
            draft
                .body
                .blocks
                .push(Block { instructions: Vec::with_capacity(code.blocks[block].len()), ..Block::default() });
            if draft.body.blocks.len() == 1 {
                self.provide_memory(&mut draft);
                if self.purpose == Purpose::Debugging {
                    self.describe_payloads(&mut draft);
                }
            }
            code.blocks[block].iter().for_each(|&step| self.step(&mut draft, step));
        }
        if let GlobalKind::Function { body, .. } = &mut self.llvm.module.globals[id].kind {
            *body = Some(draft.body);
        }
    }

    /// Makes a pointer to each root that the code uses.
    fn provide_memory(&mut self, draft: &mut Draft<'_>) {
        let code = draft.code;
        let operands = code.executed().flat_map(|(id, _)| code.operands(id));
        for root in
            operands.filter_map(|&operand| if let code::Value::Root(root) = operand { Some(root) } else { None })
        {
            if draft.roots[root].is_none() {
                draft.roots[root] = self.globals[root].or_else(|| Some(self.new_memory(draft, root)));
            }
        }
    }

    fn new_memory(&mut self, draft: &mut Draft<'_>, id: RootId) -> Value {
        let root = &self.program.roots[id];
        let (ty, alignment) = match root.contents {
            Contents::Scalars(ty, length) => {
                let element = self.llvm.scalar(ty);
                (length.map_or(element, |length| self.llvm.array(element, length)), ty.bytes().max(4))
            }
            Contents::Struct(ty) => (self.payload_type(ty), self.program.facts.natural_size(ty).1.max(4) as u32),
        };
        let pointer = self.llvm.pointer(ty, if root.home == Home::Shared { SHARED_SPACE } else { 0 });
        let (prefix, linkage, contents) = match &root.home {
            Home::Local => {
                let one = self.llvm.int(1u32);
                return self.add(draft, Operation::Allocate { ty, alignment }, vec![one], Some(pointer));
            }
            Home::Parameter(position) => return Value::Local((*position).into()),
            Home::MeshPayload => return self.call(draft, Dx::GetMeshPayload, pointer, &[]),
            Home::Shared => ("shared", EXTERNAL, ConstantKind::Undefined),
            Home::Table(bits) if bits.len() == 1 => ("table", INTERNAL, self.only_element(root.contents, bits[0])),
            Home::Table(bits) => ("table", INTERNAL, ConstantKind::Data(bits.clone())),
        };
        let kind = GlobalKind::Variable {
            is_constant: linkage == INTERNAL,
            initializer: Some(self.llvm.constant(ty, contents)),
        };
        *self.globals[id].insert(Value::Global(self.llvm.add_global(
            &format!("{prefix}.{}", root.name),
            pointer,
            linkage,
            alignment,
            kind,
        )))
    }

    fn only_element(&mut self, contents: Contents, bits: u64) -> ConstantKind {
        let value = self.llvm.number(contents.scalar().unwrap_or(Ty::I32), Some(bits));
        self.llvm.module.constant(value).map_or(ConstantKind::Null, |constant| constant.kind.clone())
    }

    pub fn type_of(&self, draft: &Draft<'_>, value: Value) -> TypeId {
        self.llvm.module.type_of(value, &draft.body.locals).expect("the value has been made")
    }

    pub fn operand(&mut self, draft: &mut Draft<'_>, value: code::Value) -> Value {
        match value {
            code::Value::Constant(ty, bits) => self.llvm.number(ty, Some(bits)),
            code::Value::Undefined(ty) => self.llvm.number(ty, None),
            code::Value::Root(root) => draft.roots[root].expect("the function's roots have been provided"),
            code::Value::Block(block) => Value::Block(draft.positions[block]),
            // A phi names scalars that come later.
            code::Value::Result(ty, step) => Value::Local(draft.results[step].unwrap_or_else(|| {
                let local = draft.new_local(self.llvm.scalar(ty));
                *draft.results[step].insert(local)
            })),
        }
    }

    /// Adds an instruction, and gives its result if it has a type.
    pub fn add(
        &mut self,
        draft: &mut Draft<'_>,
        operation: Operation,
        operands: Vec<Value>,
        ty: Option<TypeId>,
    ) -> Value {
        let result = ty.filter(|&ty| self.llvm.module.types[ty] != Type::Void).map(|ty| draft.new_local(ty));
        let instruction =
            Instruction { operation, operands, result, location: draft.location, attachments: Vec::new() };
        draft.body.blocks.last_mut().expect("a block has been begun").instructions.push(instruction);
        Value::Local(result.unwrap_or(u32::MAX))
    }

    pub fn attach(&mut self, draft: &mut Draft<'_>, kind: &str, node: Node) {
        draft.last().attachments.extend(node.map(|node| (self.llvm.attachment(kind), node)));
    }

    fn step(&mut self, draft: &mut Draft<'_>, id: StepId) {
        let (step, code) = (&draft.code.steps[id], draft.code);
        if self.purpose == Purpose::Debugging {
            draft.location = self.location(step);
        }
        if step.action == Action::Note {
            return if self.purpose == Purpose::Debugging {
                self.describe_value(draft, id)
            };
        }
        let operands: Vec<_> = code.operands(id).iter().map(|&operand| self.operand(draft, operand)).collect();
        let is_fast = !step.is_precise && code.operands(id).first().is_some_and(|first| first.ty().is_float());
        let (ty, flags) = (self.llvm.scalar(step.ty), if is_fast { FAST } else { 0 });
        match step.action {
            Action::Handle { resource, is_non_uniform } => {
                self.handle(draft, resource as usize, operands[0], is_non_uniform)
            }
            Action::Call(operation, Ty::Other) => {
                self.call(draft, operation, self.type_of(draft, operands[operands.len() - 1]), &operands);
            }
            Action::Call(operation, overload) => {
                let overload = self.llvm.scalar(overload);
                self.call(draft, operation, overload, &operands);
                if step.is_precise && operation.row().effect == Effect::Pure {
                    let yes = self.llvm.words(&[1]);
                    self.attach(draft, "dx.precise", yes);
                }
            }
            Action::Load | Action::Store | Action::Update(_) | Action::CompareExchange => {
                self.access(draft, step, &operands)
            }
            action => {
                let operation = match action {
                    Action::Binary(binary) => Operation::Binary { code: binary as u8, flags },
                    Action::Cast(cast) => Operation::Cast { code: cast as u8, to: ty },
                    Action::Test(test) => Operation::Compare { predicate: test as u8, flags },
                    Action::Select => Operation::Select,
                    Action::Extract(index) => Operation::ExtractValue(vec![index.into()]),
                    Action::Phi => Operation::Phi(ty),
                    Action::Branch => Operation::Branch,
                    Action::Switch => Operation::Switch,
                    Action::Return => Operation::Return,
                    _ => Operation::Unreachable,
                };
                self.add(draft, operation, operands, Some(ty));
                step.hint.into_iter().for_each(|hint| self.hint(draft, hint));
            }
        }
        match draft.results[id] {
            // A phi has given it a local already.
            Some(named) => {
                draft.last().result = Some(named);
                draft.body.locals.pop();
            }
            None => draft.results[id] = draft.last().result,
        }
    }

    fn hint(&mut self, draft: &mut Draft<'_>, hint: Hint) {
        let (kind, elements) = match hint {
            Hint::KeepLoop => ("llvm.loop", vec![self.llvm.texts(&["llvm.loop.unroll.disable"])]),
            _ => ("dx.controlflow.hints", vec![self.llvm.text("dx.controlflow.hints"), self.llvm.word(hint as u32)]),
        };
        let node = self.llvm.looped(&elements);
        self.attach(draft, kind, node);
    }

    /// The pointer that `indices` lead to from `root`.
    pub fn element_pointer(&mut self, draft: &mut Draft<'_>, root: Value, indices: &[Value]) -> Value {
        let (module, whole) = (&self.llvm.module, self.type_of(draft, root));
        let (Type::Pointer { pointee, space }, false) = (module.types[whole].clone(), indices.is_empty()) else {
            return root;
        };
        let part =
            |ty, &index: &Value| module.types.part(ty, module.integer(index).map(|index| index as u64)).unwrap_or(ty);
        let part = indices.iter().fold(pointee, part);
        let (ty, zero) = (self.llvm.pointer(part, space), self.llvm.int(0u32));
        self.add(draft, Operation::ElementPointer { in_bounds: false }, [&[root, zero], indices].concat(), Some(ty))
    }

    fn access(&mut self, draft: &mut Draft<'_>, step: &Step, operands: &[Value]) {
        let (address, values) = operands.split_at(operands.len() - step.action.stored_values().unwrap_or(0));
        let (mut pointer, ty) = (self.element_pointer(draft, address[0], &address[1..]), self.llvm.scalar(step.ty));
        let bytes = draft.code.operands[step.operands]
            .last()
            .filter(|_| !values.is_empty())
            .map_or(step.ty, |value| value.ty())
            .bytes();
        let access = Access { alignment: bytes, volatile: false, atomicity: None };
        if matches!(step.action, Action::Update(_) | Action::CompareExchange) {
            let to = self.llvm.pointer(ty, SHARED_SPACE);
            if to != self.type_of(draft, pointer) {
                pointer = self.add(draft, Operation::Cast { code: Cast::Bits as u8, to }, vec![pointer], Some(to));
            }
        }
        let all = [&[pointer], values].concat();
        match step.action {
            Action::Load => self.add(draft, Operation::Load(access), all, Some(ty)),
            Action::Store => self.add(draft, Operation::Store(access), vec![values[0], pointer], None),
            Action::Update(code) => self.add(
                draft,
                Operation::ReadModifyWrite { code, volatile: false, atomicity: SEQUENTIAL },
                all,
                Some(ty),
            ),
            _ => {
                let members = vec![ty, self.llvm.scalar(Ty::Bool)];
                let exchange = Operation::CompareExchange {
                    weak: false,
                    volatile: false,
                    success: SEQUENTIAL,
                    failure: SEQUENTIAL.ordering,
                };
                let pair = Some(self.llvm.intern(Type::Struct { members, packed: false }));
                let pair = self.add(draft, exchange, all, pair);
                self.add(draft, Operation::ExtractValue(vec![0]), vec![pair], Some(ty))
            }
        };
    }

    pub fn call(&mut self, draft: &mut Draft<'_>, operation: Dx, overload: TypeId, arguments: &[Value]) -> Value {
        let function = self
            .operations
            .get(&(operation, overload))
            .copied()
            .unwrap_or_else(|| self.declare_operation(operation, overload));
        let result = self.llvm.module.signature(self.type_of(draft, function)).map(|signature| signature.0);
        let operands = [&[function, self.llvm.int(operation as u32)], arguments].concat();
        self.add(
            draft,
            Operation::Call { tail: false, convention: 0, attributes: Attributes::default() },
            operands,
            result,
        )
    }

    /// Operations of one class share a function.
    fn declare_operation(&mut self, operation: Dx, overload: TypeId) -> Value {
        let (row, types) = (operation.row(), &self.llvm.module.types);
        let suffix = match &types[types.pointee(overload).unwrap_or(overload)] {
            Type::Float(bits) => format!(".f{bits}"),
            Type::Integer(bits) => format!(".i{bits}"),
            Type::Identified { name, .. } => format!(".{}", String::from_utf8_lossy(name)),
            _ => String::new(),
        };
        let is_alike = |&(other, ty): &(Dx, TypeId)| ty == overload && other.row().class == row.class;
        let function =
            self.operations.iter().find(|known| is_alike(known.0)).map(|known| *known.1).unwrap_or_else(|| {
                let mut types: Vec<_> =
                    row.signature.bytes().map(|letter| self.lettered_type(letter, overload, &suffix)).collect();
                let result = std::mem::replace(&mut types[0], self.llvm.scalar(Ty::I32));
                let attributes: &[_] = match row.effect {
                    Effect::Pure => &["nounwind", "readnone"],
                    Effect::Fetches | Effect::Reads => &["nounwind", "readonly"],
                    Effect::Meets | Effect::Writes => &["nounwind"],
                    Effect::Waits => &["noduplicate", "nounwind"],
                    Effect::Ends => &["noreturn", "nounwind"],
                };
                let attributes = attributes.iter().filter_map(|name| Attribute::named(name)).collect();
                Value::Global(self.llvm.add_function(
                    &format!("dx.op.{}{suffix}", row.class),
                    result,
                    types,
                    attributes,
                ))
            });
        *self.operations.entry((operation, overload)).or_insert(function)
    }

    /// The type that a letter of an operation's signature stands for.
    pub fn lettered_type(&mut self, letter: u8, overload: TypeId, suffix: &str) -> TypeId {
        let word = self.llvm.scalar(Ty::I32);
        let (name, members) = match letter {
            b'$' => return overload,
            b'H' => {
                let byte = self.llvm.scalar(Ty::Byte);
                ("Handle".into(), vec![self.llvm.pointer(byte, 0)])
            }
            b'R' => (format!("ResRet{suffix}"), vec![overload, overload, overload, overload, word]),
            b'C' if suffix.ends_with("16") => (format!("CBufRet{suffix}.8"), vec![overload; 8]),
            b'C' => (format!("CBufRet{suffix}"), vec![overload; if suffix.ends_with("64") { 2 } else { 4 }]),
            b'D' => ("Dimensions".into(), vec![word; 4]),
            b'F' => ("fouri32".into(), vec![word; 4]),
            b'P' => ("splitdouble".into(), vec![word; 2]),
            b'S' => ("SamplePos".into(), vec![self.llvm.scalar(Ty::F32); 2]),
            b'A' => ("ResourceProperties".into(), vec![word; 2]),
            b'B' => ("ResBind".into(), vec![word, word, word, self.llvm.scalar(Ty::Byte)]),
            _ => return self.llvm.scalar(Ty::from_letter(letter, Ty::Void)),
        };
        self.llvm.known_struct(&format!("dx.types.{name}"), &members)
    }
}
