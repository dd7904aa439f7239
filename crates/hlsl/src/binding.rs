//! Descriptor sets and bindings: from attributes first, then from registers, and then the lowest that are free.

use chiaro_base::Span;
use chiaro_hir::{ArrayLength, Operand, Slot, VariableId};
use chiaro_spirv::Decoration;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::checker::Checker;
use crate::syntax::{Attribute, Name, Register};
use crate::{Checked, Code};

/// One declaration's claim. Its variables get consecutive bindings.
pub struct Binding {
    pub name: Name,
    pub variables: Vec<VariableId>,
    pub counters: Vec<Counter>,
    /// The letter of the registers that its type takes.
    pub letter: char,
    /// Binding and set.
    pub explicit: Option<(u32, u32)>,
    pub register: Option<Register>,
}

pub struct Counter {
    pub variable: VariableId,
    pub buffer: VariableId,
    pub explicit: Option<u32>,
    /// It exists only if code that can run steps it or copies its buffer, and so takes its binding after all others.
    pub is_deferred: bool,
}

impl Binding {
    pub fn new(name: Name) -> Self {
        Self { name, variables: Vec::new(), counters: Vec::new(), letter: 't', explicit: None, register: None }
    }
}

#[derive(Default)]
struct Taken {
    bindings: FxHashSet<(u32, u32)>,
    /// For each set, a binding below which none is free.
    floors: FxHashMap<u32, u32>,
}

impl Taken {
    /// The first of `count` free bindings in a row, from `least` on.
    fn free(&mut self, set: u32, least: u32, count: usize) -> u32 {
        let floor = self.floors.entry(set).or_default();
        while self.bindings.contains(&(*floor, set)) {
            *floor += 1;
        }
        let is_free = |&first: &u32| {
            (0..count as u32).all(|offset| !self.bindings.contains(&(first.saturating_add(offset), set)))
        };
        (least.max(*floor)..=u32::MAX).find(is_free).unwrap_or(u32::MAX)
    }
}

impl<'a> Checker<'a> {
    pub fn new_binding(
        &mut self,
        name: Name,
        attributes: &'a [Attribute],
        register: Option<Register>,
    ) -> Checked<Binding> {
        let (binding, set) = (
            self.attribute_number(attributes, "vk::binding", 0)?,
            self.attribute_number(attributes, "vk::binding", 1)?,
        );
        let explicit = binding.map(|binding| (binding, set.unwrap_or(self.options.default_space)));
        if explicit.is_none() && register.is_none() && self.attribute(attributes, "vk::combinedimagesampler").is_some()
        {
            return self.fail_at(
                Code::Attribute,
                name.span,
                "`vk::combinedImageSampler` needs `vk::binding` or a register",
            );
        }
        Ok(Binding { explicit, register, ..Binding::new(name) })
    }

    fn shift(&self, letter: char, space: u32) -> u32 {
        let find = |space| self.options.shifts.iter().rfind(|shift| shift.letter == letter && shift.space == space);
        find(Some(space)).or_else(|| find(None)).map_or(0, |shift| shift.amount)
    }

    fn space_of(&self, binding: &Binding) -> u32 {
        binding.register.and_then(|register| register.space).unwrap_or(self.options.default_space)
    }

    /// The binding and set that the source or the command line asks for.
    fn requested(&mut self, binding: &Binding) -> Checked<Option<(u32, u32)>> {
        let (space, slot) = (self.space_of(binding), binding.register.and_then(|register| register.slot));
        if self.options.register_bindings.is_empty()
            || self.text(binding.name.symbol) == "$Globals" && binding.explicit.is_some()
        {
            return Ok(binding
                .explicit
                .or(slot.map(|(letter, number)| (number.wrapping_add(self.shift(letter, space)), space))));
        }
        match self
            .options
            .register_bindings
            .iter()
            .rfind(|given| Some((given.letter, given.number)) == slot && given.space == space)
        {
            Some(given) => Ok(Some((given.binding, given.set))),
            None => {
                let message = format!(
                    "`{}` needs a register that `-fvk-bind-register` names, or `-fvk-bind-globals`",
                    self.text(binding.name.symbol)
                );
                self.fail_at(Code::Resource, binding.name.span, message)
            }
        }
    }

    /// How many bindings a variable keeps others from.
    fn width(&self, variable: VariableId) -> u32 {
        match self.module.types.as_array(self.module[variable].ty) {
            Some((_, ArrayLength::Fixed(length))) if self.resources.has_structs => length.min(1 << 16),
            _ => 1,
        }
    }

    fn place(&mut self, variables: &[VariableId], (first, set): (u32, u32), taken: &mut Taken) {
        let mut binding = first;
        for &variable in variables {
            let (width, qualifiers) = (self.width(variable), &mut self.module.variables[variable].qualifiers);
            qualifiers.set(Slot::Set, set);
            qualifiers.set(Slot::Binding, binding);
            let next = binding.saturating_add(width);
            taken.bindings.extend((binding..next).map(|binding| (binding, set)));
            binding = next;
        }
    }

    fn place_counter(&mut self, counter: &Counter, taken: &mut Taken) {
        if self.module[counter.variable].qualifiers.has(Slot::Binding) {
            return;
        }
        let mut qualifiers = self.module[counter.buffer].qualifiers;
        let set = qualifiers.get(Slot::Set).unwrap_or(0);
        let binding = counter.explicit.unwrap_or_else(|| taken.free(set, 0, 1));
        self.place(&[counter.variable], (binding, set), taken);
        if self.options.reflects {
            self.decorate(&mut qualifiers, Decoration::CounterBuffer, &[Operand::Variable(counter.variable)]);
            self.module.variables[counter.buffer].qualifiers = qualifiers;
        }
    }

    /// Returns the order in which the code comes to need those that are left.
    fn drop_needless_counters(&self, bindings: &mut [Binding]) -> FxHashMap<VariableId, usize> {
        if !bindings.iter().flat_map(|binding| &binding.counters).any(|counter| counter.is_deferred) {
            return FxHashMap::default();
        }
        let turns: FxHashMap<_, _> =
            self.module.first_mentions().into_iter().map(|(variable, _)| variable).zip(0..).collect();
        for binding in bindings {
            binding.counters.retain(|counter| !counter.is_deferred || turns.contains_key(&counter.variable));
        }
        turns
    }

    pub fn assign_bindings(&mut self) {
        let (mut bindings, taken) = (std::mem::take(&mut self.resources.bindings), &mut Taken::default());
        let turns = self.drop_needless_counters(&mut bindings);
        let mut automatic = FxHashSet::default();
        for (index, binding) in bindings.iter().enumerate() {
            let requested = self.requested(binding).unwrap_or_default();
            match requested {
                Some(requested) => self.place(&binding.variables, requested, taken),
                None => drop(automatic.insert(index)),
            }
            let set = requested.map_or(self.space_of(binding), |requested| requested.1);
            taken
                .bindings
                .extend(binding.counters.iter().filter_map(|counter| counter.explicit).map(|explicit| (explicit, set)));
        }
        taken.bindings.extend(self.options.heap_bindings.iter().flatten());
        for (index, binding) in bindings.iter().enumerate() {
            if automatic.contains(&index) {
                let set = self.space_of(binding);
                let least = if self.options.shifts_automatic_bindings { self.shift(binding.letter, set) } else { 0 };
                let count = binding.variables.iter().map(|&variable| self.width(variable) as usize).sum();
                self.place(&binding.variables, (taken.free(set, least, count), set), taken);
            }
            binding
                .counters
                .iter()
                .filter(|counter| !counter.is_deferred)
                .for_each(|counter| self.place_counter(counter, taken));
        }
        let mut deferred: Vec<_> = bindings.iter().flat_map(|binding| &binding.counters).collect();
        deferred.sort_by_key(|counter| turns.get(&counter.variable));
        deferred.into_iter().for_each(|counter| self.place_counter(counter, taken));
        for (variables, explicit) in
            std::mem::take(&mut self.resources.heaps).into_iter().zip(self.options.heap_bindings)
        {
            if explicit.is_none() && !variables.is_empty() && !self.options.register_bindings.is_empty() {
                _ = self.fail_at::<()>(
                    Code::Resource,
                    Span::NONE,
                    "with `-fvk-bind-register`, a heap that is used needs its `-fvk-bind-*-heap`",
                );
            }
            let binding = explicit.unwrap_or_else(|| (taken.free(0, 0, 1), 0));
            variables.into_iter().for_each(|variable| self.place(&[variable], binding, taken));
        }
    }
}
