//! The state of one translation, and the order of its steps.

use std::fmt::Display;

use chiaro_base::IdMap;
use chiaro_eval::Numeric;
use chiaro_ir::debug::LocationId;
use chiaro_ir::{EntryPoint, Id, Module, read_string};
use chiaro_spirv::{Decoration, ExecutionMode, Op};
use rustc_hash::FxHashMap;

use crate::body::Body;
use crate::function::Summary;
use crate::global::Global;
use crate::helper::Helpers;
use crate::layout::Layouts;
use crate::names::Names;
use crate::notes::Notes;
use crate::prepare::Prepared;
use crate::print::Printer;
use crate::survey::Survey;
use crate::types::{Structs, numeric};
use crate::value::Values;
use crate::{Options, Problem, Shader, Version};

/// The first versions that have a feature, on macOS and on iOS.
pub(crate) type Since = [u8; 2];

/// After a failure, the writer goes on with stand-ins until it next looks, and its text is thrown away.
pub(crate) struct Writer<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    pub entry: &'a EntryPoint,
    pub prepared: Prepared,
    /// The import of `GLSL.std.450`.
    pub glsl: Option<Id>,
    pub notes: Notes,
    /// Of each type that is a scalar, a vector or a matrix.
    pub numerics: IdMap<Id, Option<Numeric>>,
    pub survey: Survey,
    pub layouts: Layouts,
    pub names: Names,
    pub structs: Structs,
    pub helpers: Helpers,
    /// The names of the functions, the global variables and the constants that have one.
    pub global_names: FxHashMap<Id, String>,
    pub globals: FxHashMap<Id, Global>,
    /// Where the size of each buffer whose length is asked for stands among the sizes.
    pub size_indices: FxHashMap<Id, u32>,
    pub summaries: FxHashMap<Id, Summary>,
    /// The constants that are spelt without a call or a specialisation constant.
    pub is_literal: IdMap<Id, bool>,
    /// Types and constants, each after what it names.
    pub declarations: String,
    pub printer: Printer<'a>,
    pub body: Body,
    pub values: Values,
    /// Of the instruction being written.
    pub location: LocationId,
    pub failure: Option<Problem>,
    pub warnings: Vec<Problem>,
}

impl<'a> Writer<'a> {
    pub fn new(module: &'a Module, options: &'a Options, prepared: Prepared) -> Result<Self, Problem> {
        let is_glsl =
            |&id: &Id| module[id].op == Op::ExtInstImport && read_string(module.operands(id)) == "GLSL.std.450";
        let (entry, notes) = (&module.entry_points[prepared.entry], Notes::new(module));
        let glsl = module.globals.iter().copied().find(is_glsl);
        let mut numerics = IdMap::default();
        module.globals.iter().filter(|&&id| module[id].ty.is_none()).for_each(|&ty| numerics[ty] = numeric(module, ty));
        Ok(Self {
            numerics,
            module,
            options,
            entry,
            prepared,
            glsl,
            survey: Survey::new(module, &notes, entry.function, glsl)?,
            layouts: Layouts::new(module, &notes),
            notes,
            names: Names::new(),
            structs: Structs::default(),
            helpers: Helpers::default(),
            global_names: FxHashMap::default(),
            globals: FxHashMap::default(),
            size_indices: FxHashMap::default(),
            summaries: FxHashMap::default(),
            is_literal: IdMap::default(),
            declarations: String::new(),
            printer: Printer::new(&module.debug, options.lines),
            body: Body::default(),
            values: Values::default(),
            location: LocationId::NONE,
            failure: None,
            warnings: Vec::new(),
        })
    }

    pub fn run(mut self) -> Result<Shader, Problem> {
        let entry = self.name_globals();
        let constants = self.specialization_constants();
        let bindings = self.functions(&entry);
        self.define_pointees();
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let is_precise = self.notes.is_anywhere(Decoration::NoContraction);
        let keeps_specials = self.mode(ExecutionMode::SignedZeroInfNanPreserve).is_some();
        let needs_safe_math = is_precise || keeps_specials || self.survey.needs_safe_math;
        let mut text = String::from("#include <metal_stdlib>\n\nusing namespace metal;\n\n");
        // MSL §1.6.3.
        if needs_safe_math && self.has([32; 2]) {
            text += "#pragma METAL fp math_mode(safe)\n";
            text += if is_precise { "#pragma METAL fp contract(off)\n\n" } else { "\n" };
        } else if needs_safe_math {
            self.warn("before Metal 3.2, `precise` and tests for NaN or infinity only hold under -fno-fast-math");
        }
        let workgroup_size = self.workgroup_size();
        // Each struct asks for an empty line on both sides.
        let declarations = self.declarations.replace("\n\n\n", "\n\n");
        let sections = [&self.helpers.generic, &declarations, &self.helpers.particular, &self.printer.text];
        for section in sections.into_iter().filter(|section| !section.is_empty()) {
            text.extend([section.trim_matches('\n'), "\n\n"]);
        }
        text.pop();
        let (model, warnings) = (self.entry.model, self.warnings);
        Ok(Shader { text, entry, model, workgroup_size, bindings, constants, needs_safe_math, warnings })
    }

    fn problem(&self, message: impl Display) -> Problem {
        let position = self.module.debug.locations[self.location].range.map(|range| range.start);
        Problem { message: message.to_string(), position }
    }

    /// The first failure is the one that is reported.
    #[cold]
    pub fn fail<T: Default>(&mut self, message: impl Display) -> T {
        if self.failure.is_none() {
            self.failure = Some(self.problem(message));
        }
        T::default()
    }

    #[cold]
    pub fn lacks<T: Default>(&mut self, what: impl Display) -> T {
        self.fail(format_args!("Metal has no {what}"))
    }

    pub fn warn(&mut self, message: &str) {
        if self.warnings.iter().all(|warning| warning.message != message) {
            self.warnings.push(self.problem(message));
        }
    }

    pub fn has(&self, since: Since) -> bool {
        self.options.version.0 >= since[usize::from(self.options.is_ios)]
    }

    pub fn require(&mut self, since: Since, what: impl Display) {
        if !self.has(since) {
            let (version, platform) = if self.options.is_ios { (since[1], "iOS") } else { (since[0], "macOS") };
            self.fail(format_args!("Metal has no {what} before version {} on {platform}", Version(version)))
        }
    }

    /// The instruction that gives the entry point `mode`.
    pub fn mode(&self, mode: ExecutionMode) -> Option<Id> {
        let is_it = |&id: &Id| self.operand(id, 0) == self.entry.function && self.literal(id, 1) == mode.0;
        self.module.modes.iter().copied().find(is_it)
    }

    /// The operand at `index`, which the verifier has found to be an id. The opcode in `OpSpecConstantOp` is not counted.
    pub fn operand(&self, id: Id, index: usize) -> Id {
        self.module.id_at(id, index + usize::from(self.module[id].op == Op::SpecConstantOp)).unwrap_or(id)
    }

    pub fn literal(&self, id: Id, index: usize) -> u32 {
        self.module.literal_at(id, index).unwrap_or(0)
    }

    pub fn type_of(&self, value: Id) -> Id {
        self.module[value].ty.unwrap_or(value)
    }

    /// The type of what `value` points to, or else its own.
    pub fn pointee(&self, value: Id) -> Id {
        let ty = self.type_of(value);
        self.module.as_pointer(ty).map_or(ty, |(_, pointee)| pointee)
    }
}
