//! Puts an assignment to a swizzle together again, which SPIR-V spells as a store for each component.
//!
//! Only memory that no other invocation sees takes part, since Metal may write the whole vector.

use chiaro_base::IdMap;
use chiaro_ir::{Id, Module, Operand};
use chiaro_spirv::{Op, StorageClass};

use crate::composite::swizzle;
use crate::layout::Form;
use crate::place::Index;
use crate::writer::Writer;

/// Our own opcode. Its operands are a pointer to a vector, a value, and the components that get the value's.
pub(crate) const SWIZZLED_STORE: Op = Op(u16::MAX - 1);

/// An extraction, an access chain and a store.
struct ComponentStore<'a> {
    value: Id,
    from: u32,
    /// The chain's operands, up to the vector.
    path: &'a [Operand],
    to: u32,
}

fn component_store<'a>(module: &'a Module, &[extract, chain, store]: &[Id; 3]) -> Option<ComponentStore<'a>> {
    let (&[Operand::Id(value), Operand::Literal(from)], (last, path)) =
        (module.operands(extract), module.operands(chain).split_last()?)
    else {
        return None;
    };
    let is_pattern = [extract, chain, store].map(|id| module[id].op)
        == [Op::CompositeExtract, Op::AccessChain, Op::Store]
        && module.operands(store) == [chain.into(), extract.into()];
    is_pattern.then_some(ComponentStore { value, from, path, to: module.as_word(last.as_id()?)? })
}

/// The class and the type of the vector, and the components, if `code` starts by storing all of a value's.
fn find(module: &Module, code: &[Id]) -> Option<(StorageClass, Id, Vec<u32>)> {
    let first = component_store(module, code.first_chunk()?)?;
    let count =
        module[first.value].ty.filter(|&ty| module[ty].op == Op::TypeVector).and_then(|ty| module.literal_at(ty, 1))?;
    let mut components = Vec::new();
    for (index, triple) in (0..).zip(code.as_chunks().0.get(..count as usize)?) {
        let next = component_store(module, triple)?;
        (next.value == first.value && next.path == first.path && next.from == index && !components.contains(&next.to))
            .then_some(())?;
        components.push(next.to);
    }
    let (base, indices) = first.path.split_first()?;
    let (class, whole) = module.as_pointer(module[base.as_id()?].ty?)?;
    let vector = indices.iter().try_fold(whole, |ty, index| module.part_type(ty, module.as_word(index.as_id()?)))?;
    let is_own = matches!(class, StorageClass::Function | StorageClass::Private | StorageClass::Output);
    (is_own && module[vector].op == Op::TypeVector).then_some((class, vector, components))
}

pub(crate) fn gather(module: &mut Module) {
    let mut uses = IdMap::<Id, u32>::default();
    module.code().flat_map(|id| module.uses(id)).for_each(|used| uses[used] += 1);
    let (mut functions, ir) = (std::mem::take(&mut module.functions), module);
    for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
        let (mut code, mut rest) = (Vec::with_capacity(block.instructions.len()), &block.instructions[..]);
        while let [first, ..] = *rest {
            let Some((class, vector, components)) = find(ir, rest) else {
                code.push(first);
                rest = &rest[1..];
                continue;
            };
            let (ty, location, mut path) =
                (ir.pointer_type(class, vector), ir[rest[2]].location, ir.operands(rest[1]).to_vec());
            path.pop();
            let operands = [ir.add(Op::AccessChain, Some(ty), path, location).into(), ir.operands(first)[0]];
            let stored = rest.split_off(..3 * components.len()).unwrap_or_default();
            // An extraction or a chain stays if something else uses it.
            code.extend(stored.iter().filter(|&&id| uses[id] > 1).copied().chain(operands[0].as_id()));
            code.push(ir.add(
                SWIZZLED_STORE,
                None,
                operands.into_iter().chain(components.into_iter().map(Operand::Literal)),
                location,
            ));
        }
        block.instructions = code;
    }
    ir.functions = functions;
}

impl Writer<'_> {
    pub fn swizzled_store(&mut self, id: Id) {
        let (value, place) = (self.argument(id, 1), self.place(self.operand(id, 0)));
        self.touch(0, place.memory);
        let components = self.module.operands(id).iter().filter_map(|operand| operand.as_literal());
        if place.part.is_none() && matches!(place.form, Form::Plain(_)) {
            return self.statement(value.assigned_to(&swizzle(place.into_reference().into(), components).text));
        }
        // Another compiler's local variable may have a buffer's layout.
        let ty = self.type_name(self.type_of(self.operand(id, 1)));
        let value = self.temporary(ty, value);
        for (from, to) in (0..).zip(components) {
            let mut component = place.clone();
            self.descend(&mut component, Index::Fixed(to));
            let statement = self.write(component, swizzle(value.clone(), [from]));
            self.statement(statement);
        }
    }
}
