//! What holds of the whole module, found once.

use chiaro_base::IdMap;
use chiaro_ir::{Editor, Function, Id, Marks, Module, string_operands};
use chiaro_spirv::{ExecutionMode, Op, StorageClass};

use crate::Goal;

#[derive(Clone, Copy, Default)]
struct TypeFacts {
    holds_handle: bool,
    holds_volatile: bool,
}

pub(crate) struct Facts {
    pub goal: Goal,
    /// The import of `GLSL.std.450`.
    pub glsl: Option<Id>,
    /// No execution mode asks for other rounding, or for denormals to be flushed.
    pub has_default_floats: bool,
    pub has_volatile_globals: bool,
    types: IdMap<Id, TypeFacts>,
    /// The 8- and 16-bit numbers that the module only loads, stores and converts.
    only_stored: Vec<Id>,
    /// The private variables that only one entry point uses, with that function. They are as good as its locals.
    owned: Vec<(Id, Id)>,
}

impl Facts {
    pub fn new(ir: &Editor, functions: &[Function], goal: Goal) -> Self {
        let changes_floats = |&mode: &Id| {
            let mode = ir.literal_at(mode, 1).map(ExecutionMode);
            matches!(mode, Some(ExecutionMode::DenormFlushToZero | ExecutionMode::RoundingModeRTZ))
        };
        let mut facts = Self {
            goal,
            glsl: None,
            has_default_floats: !ir.modes.iter().any(changes_floats),
            has_volatile_globals: false,
            types: IdMap::default(),
            only_stored: Vec::new(),
            owned: Vec::new(),
        };

        for &id in &ir.globals {
            facts.has_volatile_globals |= ir.marks(id).contains(Marks::VOLATILE);
            if ir[id].op == Op::ExtInstImport && ir.operands(id).iter().copied().eq(string_operands("GLSL.std.450")) {
                facts.glsl = Some(id);
            } else if ir[id].ty.is_none() {
                facts.types[id] = facts.describe(ir, id);
            }
        }
        facts.find_narrow_arithmetic(ir, functions);
        facts
    }

    fn describe(&self, ir: &Editor, ty: Id) -> TypeFacts {
        let mut facts = TypeFacts { holds_volatile: ir.marks(ty).contains(Marks::VOLATILE), ..TypeFacts::default() };
        match ir[ty].op {
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage | Op::TypeAccelerationStructureKHR => {
                facts.holds_handle = true
            }
            Op::TypePointer => facts.holds_handle = is_logical_pointer(ir, ty),
            Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct => {
                facts.holds_handle = ir.uses(ty).any(|part| self.types[part].holds_handle);
                facts.holds_volatile |= ir.uses(ty).any(|part| self.types[part].holds_volatile);
            }
            _ => {}
        }
        facts
    }

    pub fn find_narrow_arithmetic(&mut self, ir: &Editor, functions: &[Function]) {
        let is_narrow = |&ty: &Id| matches!(ir[ty].op, Op::TypeInt | Op::TypeFloat) && ir.literal_at(ty, 0) < Some(32);
        self.only_stored = ir.globals.iter().copied().filter(is_narrow).collect();
        for &id in functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.instructions) {
            let computed = match ir[id].op {
                _ if self.only_stored.is_empty() => break,
                Op::Load | Op::CopyObject | Op::FConvert | Op::SConvert | Op::UConvert | Op::AccessChain => continue,
                Op::Variable => crate::build::pointee(ir, id),
                _ => ir[id].ty,
            };
            // One capability serves both signs.
            let Some(computed) = computed.map(|ty| ir.innermost_type(ty)).filter(is_narrow) else { continue };
            let width = |ty: Id| (ir[ty].op == Op::TypeInt).then(|| ir.literal_at(ty, 0));
            self.only_stored.retain(|&ty| ty != computed && (width(ty).is_none() || width(ty) != width(computed)));
        }
    }

    /// Whether `ty` is or holds what Vulkan keeps out of variables: an image, a sampler or a logical pointer.
    pub fn holds_handle(&self, module: &Module, ty: Id) -> bool {
        self.types[ty].holds_handle || is_logical_pointer(module, ty)
    }

    pub fn holds_volatile(&self, ty: Id) -> bool {
        self.types[ty].holds_volatile
    }

    /// Whether the device may lack arithmetic on the numbers in `ty`, so that no constant or record can have that type.
    pub fn is_only_stored(&self, module: &Module, ty: Id) -> bool {
        !self.only_stored.is_empty() && self.only_stored.contains(&module.innermost_type(ty))
    }

    /// Comes after inlining, when the functions that remain are those that will.
    pub fn find_owners(&mut self, ir: &Editor, functions: &[Function]) {
        let is_private = |&id: &Id| ir[id].op == Op::Variable && ir.literal_at(id, 0) == Some(StorageClass::Private.0);
        let private: Vec<_> = ir.globals.iter().copied().filter(is_private).collect();
        if private.is_empty() {
            return;
        }
        // An id that is its own user has several.
        let mut users = IdMap::<Id, Option<Id>>::default();
        ir.globals.iter().flat_map(|&global| ir.uses(global)).for_each(|used| users[used] = Some(used));
        for function in functions {
            let code = function.blocks.iter().flat_map(|block| &block.instructions);
            for used in
                code.flat_map(|&id| ir.uses(id)).filter(|&used| matches!(ir[used].op, Op::Variable | Op::Function))
            {
                users[used] = Some(if users[used].is_none_or(|user| user == function.id) { function.id } else { used });
            }
        }
        let runs_once =
            |id| users[id].is_none() && ir.entry_points.iter().any(|entry_point| entry_point.function == id);
        self.owned =
            private.into_iter().filter_map(|id| Some((id, users[id].filter(|&user| runs_once(user))?))).collect();
        self.owned.sort_by_key(|&(_, owner)| owner);
    }

    /// The variables whose whole life is one run of `function`.
    pub fn locals<'a>(&'a self, module: &'a Module, function: &'a Function) -> impl Iterator<Item = Id> {
        let own = function.blocks[0].variables(module).iter().copied();
        let first = self.owned.partition_point(|&(_, owner)| owner < function.id);
        own.chain(self.owned[first..].iter().take_while(|&&(_, owner)| owner == function.id).map(|&(id, _)| id))
    }

    /// Forgets the private variables that a pass has done away with.
    pub fn disown(&mut self, is_gone: impl Fn(Id) -> bool) {
        self.owned.retain(|&(variable, _)| !is_gone(variable));
    }
}

fn is_logical_pointer(module: &Module, ty: Id) -> bool {
    module.as_pointer(ty).is_some_and(|(class, _)| class != StorageClass::PhysicalStorageBuffer)
}
