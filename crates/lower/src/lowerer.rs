//! The state of lowering, and how it emits an instruction.

use chiaro_base::{IdMap, Reported, Session, Span, Symbol, limits};
use chiaro_hir::layout::Layouts;
use chiaro_hir::{self as hir, ConstantId, Features, Requirement, VariableId};
use chiaro_ir::{self as ir, Id, Limit, Operand};
use chiaro_spirv::{Decoration, MemoryModel, Op, Version};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::access::Place;
use crate::{Code, DebugLevel, Options, debug, expression, flow, function, precise, types};

pub(crate) type Operands = SmallVec<[Operand; 8]>;
pub(crate) type Ids = SmallVec<[Id; 4]>;

pub(crate) struct Lowerer<'a> {
    pub hir: &'a hir::Module,
    pub entry_point: &'a hir::EntryPoint,
    pub session: &'a mut Session,
    pub options: &'a Options,
    pub ir: ir::Module,
    /// Once this is set the module is thrown away, and every loop that could run long stops.
    pub failure: Option<Reported>,
    /// The source of the instructions being emitted.
    pub span: Span,
    /// The type, which also stands in for the value of an expression that has none.
    pub void: Id,

    pub layouts: Layouts,
    pub types: types::Cache,
    pub constants: IdMap<ConstantId, Option<Id>>,
    /// The variable that holds each constant that is indexed at run time.
    pub tables: FxHashMap<Id, Id>,
    /// Where each global is, and each local of the current function.
    pub variables: IdMap<VariableId, Option<Place>>,
    /// The heap of resources, and that of samplers.
    pub heaps: [Option<Id>; 2],
    pub global_variables: Vec<Id>,
    pub functions: function::Instances,
    pub body: flow::Body,
    pub work: expression::Work,
    pub debug: debug::Describer,
    pub non_uniform: FxHashSet<Id>,
    /// The decorations of Qualcomm's image processing, which the pointer to an element takes from its array.
    pub image_uses: Vec<(Id, Decoration)>,
    /// The values that must be computed as written.
    pub precise: Vec<Id>,
}

impl<'a> Lowerer<'a> {
    pub fn new(
        hir: &'a hir::Module,
        entry_point: &'a hir::EntryPoint,
        session: &'a mut Session,
        options: &'a Options,
    ) -> Self {
        let mut ir = ir::Module::new(options.target);
        ir.reserve(hir.expressions.len());
        if hir.features.contains(Features::VULKAN_MEMORY_MODEL) {
            ir.memory_model = MemoryModel::Vulkan;
        }
        Self {
            void: ir.intern(Op::TypeVoid, None, &[]),
            hir,
            entry_point,
            session,
            options,
            ir,
            failure: None,
            span: Span::NONE,
            layouts: Layouts::default(),
            types: types::Cache::default(),
            constants: IdMap::default(),
            tables: FxHashMap::default(),
            variables: IdMap::default(),
            heaps: [None; 2],
            global_variables: Vec::new(),
            functions: function::Instances::new(hir),
            body: flow::Body::default(),
            work: expression::Work::default(),
            debug: debug::Describer::default(),
            non_uniform: FxHashSet::default(),
            image_uses: Vec::new(),
            precise: Vec::new(),
        }
    }

    pub fn run(mut self) -> Result<ir::Module, Reported> {
        self.describe_sources();
        self.require(&self.hir.requirements);
        // A cooperative matrix of workgroup scope must come after the workgroup's size.
        self.specialized_workgroup_size();
        if !self.options.remove_unused {
            self.declare_all_globals();
        }
        for entry_point in [self.entry_point].into_iter().chain(&self.hir.further_entry_points) {
            // Each entry point of a library gets its own copies of functions, which tell what globals it uses.
            self.entry_point = entry_point;
            self.functions.forget();
            let first = self.ir.functions.len();
            let main = self.function(entry_point.function, SmallVec::new());
            self.lower_functions();
            self.finish_entry_point(main, first);
        }
        if let Some(reported) = self.failure {
            return Err(reported);
        }
        self.name_specialization_constants();
        precise::forbid_contraction(&mut self.ir, self.precise.split_off(0));
        self.describe_constants();
        Ok(self.ir)
    }

    pub fn is_since(&self, version: Version) -> bool {
        self.options.target.version >= version
    }

    pub fn has_vulkan_memory_model(&self) -> bool {
        self.ir.memory_model == MemoryModel::Vulkan
    }

    pub fn require(&mut self, requirements: &[Requirement]) {
        for &requirement in requirements {
            match requirement {
                Requirement::Capability(capability) if self.ir.capabilities.contains(&capability) => {}
                Requirement::Capability(capability) => self.ir.capabilities.push(capability),
                Requirement::Extension(name) => {
                    let name = &self.session.symbols[name];
                    if !self.ir.extensions.iter().any(|known| known == name) {
                        self.ir.extensions.push(name.into());
                    }
                }
            }
        }
    }

    /// Reports the first failure, at the current span.
    #[cold]
    pub fn fail(&mut self, code: Code, message: impl Into<String>) {
        if self.failure.is_none() {
            self.failure = Some(self.session.error(code, self.span, message).emit());
        }
    }

    #[inline]
    pub fn check_limit(&mut self, count: usize, limit: Limit) {
        if count > limit.most {
            self.fail(Code::SpirvLimit, format!("{limit}, and this needs {count}"));
        }
    }

    /// Appends an instruction to the current block.
    #[inline]
    pub fn emit(&mut self, op: Op, ty: Option<Id>, operands: &[Operand]) -> Id {
        self.check_limit(operands.len() + if ty.is_some() { 3 } else { 1 }, Limit::WORDS);
        self.current_label();
        let location = self.location();
        let id = self.ir.add(op, ty, operands.iter().copied(), location);
        self.body.instructions.push(id);
        if id.index() - self.ir.debug.records.len() > limits::INSTRUCTIONS {
            self.fail(Code::CodeSize, format!("the shader needs more than {} instructions", limits::INSTRUCTIONS));
        }
        if ir::ends_block(op) {
            self.close_block();
        }
        id
    }

    /// Emits an instruction with a result, whose operands are all ids.
    pub fn compute(&mut self, op: Op, ty: Id, operands: &[Id]) -> Id {
        self.emit(op, Some(ty), &ids(operands))
    }

    pub fn type_of(&self, value: Id) -> Id {
        self.ir[value].ty.unwrap_or(self.void)
    }

    pub fn name(&mut self, target: Id, member: Option<u32>, name: Symbol) {
        if self.options.debug != DebugLevel::Stripped {
            self.ir.name(target, member, &self.session.symbols[name]);
        }
    }

    pub fn mark_non_uniform(&mut self, value: Id) {
        if self.non_uniform.insert(value) {
            self.ir.decorate(value, Decoration::NonUniform, &[]);
        }
    }

    /// Appends an operand that means the same wherever it stands.
    pub fn push_fixed_operand(&mut self, operands: &mut Operands, operand: hir::Operand) {
        match operand {
            hir::Operand::Literal(word) => operands.push(Operand::Literal(word)),
            hir::Operand::String(text) => operands.extend(ir::string_operands(&self.session.symbols[text])),
            hir::Operand::Constant(constant) => operands.push(self.constant(constant).into()),
            hir::Operand::Type(ty) => operands.push(self.ty(ty).into()),
            hir::Operand::Variable(variable) => {
                let mut pointer = self.global(variable);
                operands.push(self.address(&mut pointer).into());
            }
            _ => self.fail(Code::NoSpirvForm, format!("{operand:?} means nothing outside a call")),
        }
    }

    pub fn fixed_operands(&mut self, written: &[hir::Operand]) -> Operands {
        let mut operands = Operands::new();
        written.iter().for_each(|&operand| self.push_fixed_operand(&mut operands, operand));
        operands
    }
}

pub(crate) fn ids(values: &[Id]) -> Operands {
    values.iter().copied().map(Operand::Id).collect()
}
