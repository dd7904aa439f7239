//! The state of generation, and what each id of the IR has become.

use std::rc::Rc;

use chiaro_base::{Arena, IdMap, List, Pool, limits};
use chiaro_direct3d::{Interface, ROLE, Role, Stage};
use chiaro_ir::{Id, Operand};
use chiaro_spirv::{GlslStd450, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::build::Builder;
use crate::code::{Root, RootId, Ty, Value, Values, int};
use crate::facts::{Facts, text};
use crate::place::Place;
use crate::signature::Signatures;
use crate::survey::Survey;
use crate::{Fault, Options, Site};

#[derive(Clone, Default)]
pub enum Item {
    #[default]
    Unknown,
    /// The scalars of a value, in order.
    Scalars(List<Value>),
    /// A pointer, or the handle that one leads to.
    Place(Rc<Place>),
}

/// What the code does with a resource.
#[derive(Clone, Default)]
pub struct Usage {
    /// The type of one resource in the IR.
    pub ty: Option<Id>,
    /// 1 or -1, if its counter is used.
    pub counting: Option<i64>,
    pub compares: Option<bool>,
    /// The members of a constant buffer that are read.
    pub members: FxHashSet<u32>,
}

/// What outlives one function.
#[derive(Default)]
pub struct Shared {
    pub roots: Arena<RootId, Root>,
    /// The first root of each variable that all functions share.
    pub global_roots: FxHashMap<Id, RootId>,
    pub usages: Vec<Usage>,
    pub formats: chiaro_spirv::printf::Catalog,
    /// The resource that printf writes to, once it is needed.
    pub printf_buffer: Option<usize>,
}

pub struct Generator<'a> {
    pub facts: Facts<'a>,
    pub interface: Interface,
    pub options: &'a Options,
    /// Whether the interface has been worked out from SPIR-V's decorations.
    pub is_inferred: bool,
    /// By variable, and by member if it is a block.
    pub roles: FxHashMap<(Id, Option<u32>), Role>,
    pub survey: Survey,
    pub shared: Shared,
    pub builder: Builder,
    pub signatures: Signatures,
    pub stage: Stage,
    pub items: IdMap<Id, Item>,
    pub scalars: Pool<Value>,
    /// The outputs that are kept in memory until the function ends, each with that memory.
    pub shadows: Vec<(Rc<Place>, Rc<Place>)>,
    /// The instruction being translated.
    pub source: Id,
    pub is_precise: bool,
    /// Only the first is kept. After it, generation makes nonsense until it stops.
    pub fault: Option<Fault>,
    scalar_count: usize,
}

impl<'a> Generator<'a> {
    pub fn new(ir: &'a chiaro_ir::Module, interface: Interface, options: &'a Options) -> Self {
        let mut this = Self {
            facts: Facts::new(ir),
            interface,
            options,
            is_inferred: false,
            roles: FxHashMap::default(),
            survey: Survey::default(),
            shared: Shared::default(),
            builder: Builder::default(),
            signatures: Signatures::default(),
            stage: Stage::Compute,
            items: IdMap::default(),
            scalars: Pool::default(),
            shadows: Vec::new(),
            source: Id::new(0),
            is_precise: false,
            fault: None,
            scalar_count: 0,
        };
        let scratch = this.builder.new_block();
        this.builder.enter(scratch);
        for &id in &ir.globals {
            this.source = id;
            match ir[id].op {
                Op::SpecConstantOp => this.specialize(id),
                Op::Variable => {
                    let role =
                        this.facts.number(id, None, ROLE).and_then(|index| this.interface.roles.get(index as usize));
                    this.roles.extend(role.map(|&role| ((id, None), role)));
                }
                Op::TypeArray => {
                    let length = this.word(ir.operands(id), 1);
                    this.facts.measure(id, length);
                }
                _ => this.facts.measure(id, 0),
            }
        }
        this
    }

    /// DXIL cannot be specialised, so an expression has the value that the defaults give it.
    fn specialize(&mut self, id: Id) {
        let (ir, ty) = (self.facts.ir, self.facts.type_of(id));
        if let [Operand::Literal(op), operands @ ..] = ir.operands(id) {
            let values = self.compute(Op(*op as u16), ty, operands);
            if values.iter().any(|value| value.bits().is_none()) {
                self.unsupported("this expression of specialisation constants");
            }
            self.define(id, &values);
        }
    }

    #[cold]
    pub fn fail(&mut self, message: impl Into<String>) -> Value {
        self.fault.get_or_insert_with(|| Fault { message: message.into(), site: Site::of(self.facts.ir, self.source) });
        int(0)
    }

    #[cold]
    pub fn unsupported(&mut self, feature: &str) -> Value {
        self.fail(format!("chiaro does not support {feature} in DXIL"))
    }

    /// Whether a value of `ty` is small enough to be taken apart.
    pub fn fits(&mut self, ty: Id) -> bool {
        if self.facts.count(ty) as usize > limits::CONSTANT_SCALARS {
            self.fail(format!("this has more scalars than the limit of {}", limits::CONSTANT_SCALARS));
        }
        self.fault.is_none()
    }

    pub fn define(&mut self, id: Id, values: &[Value]) {
        self.scalar_count += values.len();
        if self.scalar_count > 8 * limits::INSTRUCTIONS {
            self.fail(format!("this shader's values have more scalars than the limit of {}", 8 * limits::INSTRUCTIONS));
        }
        if values.iter().any(|value| value.ty() == Ty::Other) {
            self.unsupported("8-bit numbers, or floats that are not IEEE 754's,");
        }
        self.items[id] = Item::Scalars(self.scalars.push(values.iter().copied()));
    }

    /// The scalars of `id`, which are none if it is no number or composite of numbers.
    pub fn list(&mut self, id: Id) -> List<Value> {
        if let Item::Unknown = self.items[id] {
            let values = self.constant(id);
            self.define(id, &values);
        }
        if let Item::Scalars(list) = self.items[id] { list } else { List::EMPTY }
    }

    pub fn values(&mut self, id: Id) -> Values {
        let list = self.list(id);
        Values::from_slice(&self.scalars[list])
    }

    /// The scalars of the operand at `index`. There is at least one.
    pub fn operand(&mut self, operands: &[Operand], index: usize) -> Values {
        match operands.get(index).and_then(|operand| operand.as_id()).map(|id| self.values(id)) {
            Some(values) if !values.is_empty() => values,
            _ => Values::from_elem(self.unsupported("this use of a pointer or a resource"), 1),
        }
    }

    pub fn scalar(&mut self, operands: &[Operand], index: usize) -> Value {
        self.operand(operands, index)[0]
    }

    /// An operand that is a literal, or must be a constant.
    pub fn word(&mut self, operands: &[Operand], index: usize) -> u32 {
        if let Some(&Operand::Literal(word)) = operands.get(index) {
            return word;
        }
        self.scalar(operands, index).bits().unwrap_or_else(|| {
            self.fail("DXIL needs a constant here");
            0
        }) as u32
    }

    pub fn zero(&mut self, ty: Id) -> Values {
        let mut types = Vec::new();
        if self.fits(ty) {
            self.facts.scalars(ty, &mut types);
        }
        types.into_iter().map(|ty| Value::Constant(ty, 0)).collect()
    }

    /// The validator refuses undefined values, so they are zeros.
    fn constant(&mut self, id: Id) -> Values {
        let (ir, ty) = (self.facts.ir, self.facts.type_of(id));
        let word = |index| u64::from(ir.literal_at(id, index).unwrap_or(0));
        match ir[id].op {
            Op::ConstantTrue | Op::SpecConstantTrue => Values::from_elem(Value::Constant(Ty::Bool, 1), 1),
            Op::Constant | Op::SpecConstant => {
                Values::from_elem(Value::integer(self.facts.scalar(ty), (word(1) << 32 | word(0)) as i64), 1)
            }
            op @ (Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT) => {
                let is_listed = matches!(op, Op::ConstantComposite | Op::SpecConstantComposite);
                self.compute(
                    if is_listed { Op::CompositeConstruct } else { Op::CompositeConstructReplicateEXT },
                    ty,
                    ir.operands(id),
                )
            }
            _ => self.zero(ty),
        }
    }

    /// Translates an instruction that neither ends its block nor is a phi.
    pub fn instruction(&mut self, id: Id) {
        let (ir, ty) = (self.facts.ir, self.facts.type_of(id));
        let (op, operands) = (ir[id].op, ir.operands(id));
        if let Some(place) = self.follow(id) {
            return self.items[id] = Item::Place(place);
        }
        let values = match op {
            Op::Nop | Op::SelectionMerge | Op::LoopMerge | Op::AssumeTrueKHR => return,

            Op::Load => {
                let place = self.place(operands, 0);
                self.load(&place)
            }
            Op::Store | Op::CopyMemory => {
                let (place, source) =
                    (self.place(operands, 0), (op == Op::CopyMemory).then(|| self.place(operands, 1)));
                let values = match source {
                    Some(source) => self.load(&source),
                    None => ir.id_at(id, 1).map(|value| self.values(value)).unwrap_or_default(),
                };
                return self.store(&place, &values);
            }
            Op::FunctionCall => self.call_function(operands),
            Op::ExtInst => self.extended(ty, operands),
            Op::ArrayLength => Values::from_elem(self.array_length(operands), 1),
            Op::ControlBarrier | Op::MemoryBarrier => return self.barrier(op, operands),
            _ if (Op::AtomicLoad..=Op::AtomicXor).contains(&op) => Values::from_elem(self.atomic(op, operands), 1),
            _ => {
                let handlers =
                    [Self::image_instruction, Self::wave_instruction, Self::ray_instruction, Self::stage_instruction];
                let is_arithmetic = (Op::VectorExtractDynamic..=Op::Transpose).contains(&op)
                    || (Op::ConvertFToU..=Op::BitCount).contains(&op);
                let handled =
                    handlers.iter().filter(|_| !is_arithmetic).find_map(|handler| handler(self, op, ty, operands));
                handled.unwrap_or_else(|| self.compute(op, ty, operands))
            }
        };
        if ir[id].ty.is_some() {
            self.define(id, &values);
        }
    }

    /// The name of the instruction set that the operands of an `OpExtInst` name.
    pub fn set_of(&self, operands: &[Operand]) -> String {
        operands.first().and_then(|set| set.as_id()).map(|set| text(self.facts.ir.operands(set))).unwrap_or_default()
    }

    fn extended(&mut self, ty: Id, operands: &[Operand]) -> Values {
        let (set, number, arguments) =
            (self.set_of(operands), self.word(operands, 1), operands.get(2..).unwrap_or_default());
        match set.as_str() {
            "GLSL.std.450" => return self.library_function(GlslStd450(number), ty, arguments),
            chiaro_direct3d::SET => return self.direct_operation(number, ty, arguments),
            chiaro_spirv::printf::SET => self.printf(arguments),
            _ if set.starts_with("NonSemantic.") => {}
            _ => drop(self.unsupported(&format!("the instructions of {set}"))),
        }
        Values::new()
    }
}

/// The scalar at `index`, where a lone one stands for all.
pub fn lane(values: &[Value], index: usize) -> Value {
    values.get(index).or(values.first()).copied().unwrap_or(int(0))
}
