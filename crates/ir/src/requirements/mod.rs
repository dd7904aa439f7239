//! The capabilities and extensions that a module needs, and no others.
//!
//! The grammar says most of it. Where it offers a choice, the choice waits until all else is known, so that one
//! capability serves as often as it can. The sibling modules hold the rules that the grammar cannot express.

mod instructions;
mod interface;
mod narrow;

use std::collections::BTreeSet;

use chiaro_base::IdMap;
use chiaro_spirv::grammar::{Category, Entry, ExtendedSet};
use chiaro_spirv::{Capability, MemoryModel, Op, OperandKind, Scope, Version};
use rustc_hash::FxHashMap;

use crate::instruction::read_string;
use crate::shape::{self, Meaning};
use crate::{Error, Id, Module};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Requirements {
    pub capabilities: BTreeSet<Capability>,
    pub extensions: BTreeSet<String>,
}

/// Fails if the module uses what its version of SPIR-V cannot have.
pub fn requirements(module: &Module) -> Result<Requirements, Error> {
    let mut analysis = Analysis::new(module);
    analysis.read_marks();
    for entry_point in &module.entry_points {
        analysis.entry(entry_point.model.entry());
    }
    analysis.entry(module.memory_model.entry());
    for &id in module.globals.iter().chain(&module.modes).chain(&module.annotations) {
        analysis.instruction(id);
    }
    for function in &module.functions {
        analysis.instruction(function.id);
        function.parameters.iter().for_each(|&id| analysis.instruction(id));
    }
    module.code().for_each(|id| analysis.instruction(id));
    analysis.finish()
}

struct Analysis<'a> {
    module: &'a Module,
    found: Requirements,
    /// Sets of which one member is needed.
    capability_choices: Vec<&'static [Capability]>,
    /// What must be in the module's version, or come from an extension.
    entries: Vec<&'static Entry>,
    /// For each opcode met: its grammar, if its operands can call for anything.
    opcodes: FxHashMap<Op, Option<&'static Entry>>,
    marks: IdMap<Id, interface::Marks>,
    /// The built-ins that only count where they are used, by variable, or by struct and member.
    dormant_built_ins: FxHashMap<(Id, Option<u32>), chiaro_spirv::BuiltIn>,
    narrow: narrow::Uses,
}

impl<'a> Analysis<'a> {
    fn new(module: &'a Module) -> Self {
        let capabilities = module.capabilities.iter().copied().chain([Capability::Shader]).collect();
        Self {
            module,
            found: Requirements { capabilities, extensions: module.extensions.iter().cloned().collect() },
            capability_choices: Vec::new(),
            entries: Vec::new(),
            opcodes: FxHashMap::default(),
            marks: IdMap::default(),
            dormant_built_ins: FxHashMap::default(),
            narrow: narrow::Uses::default(),
        }
    }

    fn version(&self) -> Version {
        self.module.target.version
    }

    fn need(&mut self, capability: Capability) {
        self.found.capabilities.insert(capability);
    }

    fn need_one_of(&mut self, capabilities: &'static [Capability]) {
        match capabilities {
            [] | [Capability::Shader | Capability::Matrix] => {}
            [only] => self.need(*only),
            // The grammar lists these as if either would do.
            [first, second @ Capability::RayTracingMotionBlurNV] => self.found.capabilities.extend([first, second]),
            _ if self.capability_choices.contains(&capabilities) => {}
            _ => self.capability_choices.push(capabilities),
        }
    }

    /// Notes a use of an instruction or enumerant.
    fn entry(&mut self, entry: Option<&'static Entry>) {
        let Some(entry) = entry else { return };
        self.need_one_of(entry.capabilities());
        if !is_core(entry, self.version()) && !self.entries.iter().any(|&known| std::ptr::eq(known, entry)) {
            self.entries.push(entry);
        }
    }

    fn instruction(&mut self, id: Id) {
        let op = self.module[id].op;
        let entry = self.opcodes.get(&op).copied().unwrap_or_else(|| self.first_use(op));
        // Most loads and stores have no mask.
        let is_plain_access = matches!((op, self.module[id].operands.len()), (Op::Load, 1) | (Op::Store, 2));
        if let Some(entry) = entry.filter(|_| !is_plain_access) {
            // A malformed instruction is the verifier's to report.
            let _ = shape::walk(self.module, id, entry, |meaning| self.operand(meaning));
        }
        self.narrow_types(id);
        self.special_instruction(id);
    }

    fn first_use(&mut self, op: Op) -> Option<&'static Entry> {
        self.entry(op.entry());
        let matters = |kind: OperandKind| {
            kind == OperandKind::IdScope || matches!(kind.category(), Category::ValueEnum | Category::BitEnum)
        };
        let entry = op.entry().filter(|entry| entry.operands().iter().any(|shape| matters(shape.kind)));
        self.opcodes.insert(op, entry);
        entry
    }

    fn operand(&mut self, meaning: Meaning) {
        match meaning {
            // These follow from the rest of their instruction, or from the stage.
            Meaning::Enumerant(OperandKind::BuiltIn | OperandKind::GroupOperation, _) => {}
            Meaning::Enumerant(_, entry) => self.entry(Some(entry)),
            Meaning::Scope(scope) => {
                let is_device = self.module.as_word(scope) == Some(Scope::Device.0);
                if is_device && self.module.memory_model == MemoryModel::Vulkan {
                    self.need(Capability::VulkanMemoryModelDeviceScope);
                }
            }
        }
    }

    fn import(&mut self, id: Id) {
        let name = read_string(self.module.operands(id));
        if name.starts_with("SPV_") {
            self.found.extensions.insert(name);
        } else if name.starts_with("NonSemantic.") {
            self.found.add_non_semantic(self.version());
        }
    }

    fn extended_instruction(&mut self, id: Id) -> Option<()> {
        let (set, number) = (self.module.id_at(id, 0)?, self.module.literal_at(id, 1)?);
        let set = ExtendedSet::named(&read_string(self.module.operands(set)))?;
        self.need_one_of(set.instruction(number)?.capabilities());
        Some(())
    }

    fn finish(mut self) -> Result<Requirements, Error> {
        self.finish_narrow_types();
        let version = self.version();
        for choice in std::mem::take(&mut self.capability_choices) {
            if !choice.iter().any(|&capability| self.found.has(capability)) {
                self.found.capabilities.extend(choice.iter().min_by_key(|&&capability| cost(capability, version)));
            }
        }
        let capabilities = self.found.capabilities.iter().filter_map(|capability| capability.entry());
        let mut entries: Vec<_> = capabilities.filter(|entry| !is_core(entry, version)).collect();
        let unreachable = entries.iter().chain(self.entries.iter().filter(|entry| entry.capabilities().is_empty()));
        for entry in unreachable.filter(|entry| entry.extensions().next().is_none()) {
            if let Some(since) = entry.core_since() {
                return Err(Error::new(format_args!("{} needs SPIR-V {since}, not {version}", entry.name())));
            }
        }
        entries.append(&mut self.entries);
        entries.sort_by_key(|entry| entry.extensions().count());
        for entry in entries {
            if !entry.extensions().any(|name| self.found.extensions.contains(name)) {
                self.found
                    .extensions
                    .extend(entry.extensions().min_by_key(|name| rarity(name, version)).map(String::from));
            }
        }
        Ok(self.found)
    }
}

impl Requirements {
    /// Whether `wanted` is declared, or implied by one that is.
    pub fn has(&self, wanted: Capability) -> bool {
        self.capabilities.iter().any(|&declared| implies(declared, wanted))
    }

    pub(crate) fn add_non_semantic(&mut self, version: Version) {
        if version < Version::V1_6 {
            self.extensions.insert("SPV_KHR_non_semantic_info".into());
        }
    }
}

fn implies(declared: Capability, wanted: Capability) -> bool {
    let implied = || declared.entry().map_or(&[][..], Entry::capabilities);
    declared == wanted || implied().iter().any(|&next| implies(next, wanted))
}

fn is_core(entry: &Entry, version: Version) -> bool {
    entry.core_since().is_some_and(|since| since <= version)
}

/// Orders the capabilities that would do, with the one that most devices have first.
fn cost(capability: Capability, version: Version) -> u8 {
    match (capability, capability.entry()) {
        (Capability::Kernel | Capability::Addresses, _) | (_, None) => u8::MAX,
        (_, Some(entry)) if is_core(entry, version) => 0,
        (_, Some(entry)) => entry.extensions().map(|name| rarity(name, version)).min().unwrap_or(u8::MAX),
    }
}

/// Orders extensions in the same way.
fn rarity(extension: &str, version: Version) -> u8 {
    const FROM_1_4: [&str; 2] = ["SPV_EXT_mesh_shader", "SPV_KHR_opacity_micromap"];
    match extension.split('_').nth(1) {
        _ if version < Version::V1_4 && FROM_1_4.contains(&extension) => 5,
        // Drivers have this one and lack its successor.
        _ if extension == "SPV_NV_cooperative_matrix2" => 1,
        Some("KHR") => 2,
        Some("EXT") => 3,
        _ => 4,
    }
}
