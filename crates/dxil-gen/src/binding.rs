//! Registers for the resources that are used.

use chiaro_direct3d::{Class, Component, Kind, Operation, Resource};

use crate::code::{Action, Ty};
use crate::facts::Strides;
use crate::program::Program;
use crate::{Fault, Result};

const MOST_STRIDE: u32 = 2048;
const MOST_CONSTANT_BYTES: u32 = 1 << 16;
/// The space and the register that a library leaves to the host.
pub const UNBOUND: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub struct Binding {
    /// Among those of its class. One in a heap has none.
    pub id: u32,
    pub space: u32,
    pub first: u32,
    pub last: u32,
    /// The size of a constant buffer, or the stride of a structured one.
    pub bytes: u32,
    pub alignment: u32,
    pub has_counter: bool,
    pub compares: bool,
    pub has_wide_atomics: bool,
}

impl Program<'_> {
    /// The resources of a class that have registers, with their indices.
    pub fn bound(&self, class: Class) -> impl Iterator<Item = (usize, &Resource, Binding)> {
        let all = self.interface.resources.iter().zip(&self.bindings).enumerate();
        all.filter(move |(_, (resource, _))| resource.class == class && !resource.is_heap)
            .filter_map(|(index, (resource, binding))| Some((index, resource, (*binding)?)))
    }

    /// In the order in which the container lists them.
    pub fn all_bound(&self) -> impl Iterator<Item = (usize, &Resource, Binding)> {
        [Class::Constants, Class::Sampler, Class::ReadOnly, Class::Writable]
            .into_iter()
            .flat_map(|class| self.bound(class))
    }
}

/// What a texture's records say of its texel. A 64-bit integer counts as a word.
pub fn texel_of(resource: &Resource) -> (Component, u8) {
    if matches!(resource.texel.0, Component::I64 | Component::U64 | Component::Bool) {
        (Component::U32, resource.texel.1)
    } else {
        resource.texel
    }
}

pub fn bind(program: &Program<'_>) -> Result<Vec<Option<Binding>>> {
    let resources = &program.interface.resources;
    let mut bindings = vec![None::<Binding>; resources.len()];
    for code in program.shaders.iter().flat_map(|shader| &shader.functions).map(|function| &function.code) {
        for (id, step) in code.executed() {
            match step.action {
                Action::Handle { resource, .. } if bindings[resource as usize].is_none() => {
                    bindings[resource as usize] = Some(describe(program, resource as usize)?)
                }
                Action::Call(Operation::AtomicBinOp | Operation::AtomicCompareExchange, Ty::I64) => {
                    code.resource_of(id)
                        .and_then(|resource| bindings[resource].as_mut())
                        .into_iter()
                        .for_each(|binding| binding.has_wide_atomics = true);
                }
                _ => {}
            }
        }
    }
    for class in Class::ALL {
        let own =
            bindings.iter_mut().zip(resources).filter(|(_, resource)| resource.class == class && !resource.is_heap);
        let mut own: Vec<_> = own.filter_map(|(binding, resource)| Some((binding.as_mut()?, resource))).collect();
        (0..).zip(&mut own).for_each(|(id, (binding, _))| binding.id = id);
        own.sort_by_key(|(_, resource)| (resource.register.is_none(), resource.count.is_none()));
        allocate(&mut own, program)?;
    }
    Ok(bindings)
}

fn describe(program: &Program<'_>, index: usize) -> Result<Binding> {
    let (resource, usage, facts) = (&program.interface.resources[index], &program.usages[index], &program.facts);
    let (bytes, alignment, most) = match (resource.kind, usage.ty) {
        (Kind::Structured, Some(block)) => {
            let array = facts.part(block, 0);
            (facts.stride(array, Strides::default()), facts.natural_size(facts.part(array, 0)).1 as u32, MOST_STRIDE)
        }
        (Kind::Constants, Some(block)) => (facts.extent(block, Strides::default()), 1, MOST_CONSTANT_BYTES),
        (Kind::TextureBuffer, Some(block)) => (facts.extent(block, Strides::default()), 1, u32::MAX),
        _ => (0, 1, 0),
    };
    if bytes > most {
        let what = if resource.kind == Kind::Structured { "an element of " } else { "" };
        return Err(Fault::at(
            resource.span,
            format!("{what}`{}` has {bytes} bytes, and Direct3D allows {most}", resource.name),
        ));
    }
    let has_counter = resource.has_counter || usage.counting.is_some();
    if has_counter && resource.is_coherent && !resource.is_heap {
        return Err(Fault::at(resource.span, "a buffer with a counter cannot be `globallycoherent`"));
    }
    Ok(Binding {
        bytes,
        alignment,
        has_counter,
        compares: resource.compares.or(usage.compares) == Some(true),
        ..Binding::default()
    })
}

/// Those that name a register come first in `resources`. The others get the lowest that are free.
fn allocate(resources: &mut [(&mut Binding, &Resource)], program: &Program<'_>) -> Result {
    // By space and first register: the last register, and the name.
    let mut taken = std::collections::BTreeMap::<(u32, u32), (u32, &str)>::new();
    let automatic_space = program.options.automatic_space;
    for (binding, resource) in resources {
        if resource.register.is_none() && program.options.is_library && automatic_space.is_none() {
            let last = resource.count.map_or(UNBOUND, |count| UNBOUND.wrapping_add(count - 1));
            (binding.space, binding.first, binding.last) = (resource.space.unwrap_or(UNBOUND), UNBOUND, last);
            continue;
        }
        let space = resource.space.or(automatic_space.filter(|_| resource.register.is_none())).unwrap_or(0);
        let last_from = |first: u32| resource.count.map_or(u32::MAX, |count| first.saturating_add(count - 1));
        let after = |free: u32, (&(_, first), &(last, _)): (&(u32, u32), &(u32, &str))| {
            if first <= last_from(free) { last.saturating_add(1) } else { free }
        };
        let first = resource.register.unwrap_or_else(|| taken.range((space, 0)..=(space, u32::MAX)).fold(0, after));
        if let Some((_, (_, other))) =
            taken.range((space, 0)..=(space, last_from(first))).next_back().filter(|(_, other)| other.0 >= first)
        {
            let (name, letter) = (&resource.name, resource.class.letter());
            let message = match resource.register {
                Some(_) => {
                    format!("`{name}` overlaps `{other}` in the registers from {letter}{first} of space {space}")
                }
                None => format!("`{other}` leaves no registers of space {space} for `{name}`: give it another space"),
            };
            return Err(Fault::at(resource.span, message));
        }
        taken.insert((space, first), (last_from(first), &resource.name));
        (binding.space, binding.first, binding.last) = (space, first, last_from(first));
    }
    Ok(())
}
