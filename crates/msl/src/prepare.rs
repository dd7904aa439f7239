//! Brings a module into the shape that the writer counts on.

use chiaro_base::{IdMap, limits};
use chiaro_ir::debug::LocationId;
use chiaro_ir::{Editor, Id, Module, Operand};
use chiaro_spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};
use rustc_hash::FxHashMap;

use crate::notes::Notes;
use crate::{Options, Problem};

/// The chosen entry point, and variables for what instructions need in Metal but do not name in SPIR-V.
#[derive(Clone, Copy)]
pub(crate) struct Prepared {
    pub entry: usize,
    pub lane: Id,
    pub lane_count: Id,
    pub fragment_position: Id,
    /// Set once a function has ended the invocation, so that its callers return too.
    pub is_terminated: Id,
    pub sizes: Id,
}

pub(crate) fn run(module: &mut Module, options: &Options) -> Result<Prepared, Problem> {
    let problem = |message| Problem { message, position: None };
    if let Some(id) = module.unknown {
        return Err(problem(format!("Metal has no form for {:?}", module[id].op)));
    }
    let entry = choose_entry(module, options.entry.as_deref()).map_err(problem)?;
    check_depth(module).map_err(problem)?;
    chiaro_passes::legalize(module)
        .map_err(|illegal| Problem { message: illegal.message.into(), position: illegal.position })?;
    chiaro_passes::order_blocks(module);
    split_built_in_blocks(module, entry);
    crate::swizzle::gather(module);

    let (uint, boolean) = (module.integer_type(32, false), module.intern(Op::TypeBool, None, &[]));
    let float = module.intern(Op::TypeFloat, None, &[Operand::Literal(32)]);
    let float4 = module.intern(Op::TypeVector, None, &[float.into(), Operand::Literal(4)]);
    let mut built_in = |ty, built_in: BuiltIn, name| {
        let variable = add_variable(module, StorageClass::Input, ty, name);
        module.decorate(variable, Decoration::BuiltIn, &[built_in.0]);
        variable
    };
    Ok(Prepared {
        entry,
        lane: built_in(uint, BuiltIn::SubgroupLocalInvocationId, "lane_in_group"),
        lane_count: built_in(uint, BuiltIn::SubgroupSize, "lanes_in_group"),
        fragment_position: built_in(float4, BuiltIn::FragCoord, "fragment_position"),
        is_terminated: add_variable(module, StorageClass::Private, boolean, "is_discarded"),
        sizes: add_variable(module, StorageClass::Private, uint, "buffer_sizes"),
    })
}

fn choose_entry(module: &Module, wanted: Option<&str>) -> Result<usize, String> {
    let entries = &module.entry_points;
    let names = || entries.iter().map(|entry| format!("{:?}", entry.name)).collect::<Vec<_>>().join(", ");
    let index = match wanted {
        None if entries.len() == 1 => 0,
        None if entries.is_empty() => return Err("the module has no entry point".into()),
        None => return Err(format!("Metal is written for one entry point: choose among {}", names())),
        Some(wanted) => (entries.iter().position(|entry| entry.name == wanted))
            .ok_or_else(|| format!("the module has no entry point {wanted:?}, only {}", names()))?,
    };
    match entries[index].model {
        ExecutionModel::Vertex | ExecutionModel::Fragment | ExecutionModel::GLCompute => Ok(index),
        model => Err(format!("only vertex, fragment and compute shaders are written as Metal, and this is {model:?}")),
    }
}

/// Bounds the recursion over types and constants.
fn check_depth(module: &Module) -> Result<(), String> {
    // A block, and a matrix's columns and components, come on top of what a source may nest.
    const MOST: usize = limits::TYPE_DEPTH + 4;
    let mut depths = IdMap::<Id, usize>::default();
    for &ty in module.globals.iter().filter(|&&id| module[id].ty.is_none()) {
        let parts =
            module.uses(ty).filter(|&part| module[ty].op != Op::TypePointer || module[part].op != Op::TypeStruct);
        depths[ty] = 1 + parts.map(|part| depths[part]).max().unwrap_or(0);
        if depths[ty] > MOST {
            return Err(format!("types are nested more than {} deep", limits::TYPE_DEPTH));
        }
    }
    Ok(())
}

fn add_variable(module: &mut Module, class: StorageClass, pointee: Id, name: &str) -> Id {
    let ty = module.pointer_type(class, pointee);
    let variable = module.add_global(Op::Variable, Some(ty), &[Operand::literal(class)], LocationId::NONE);
    module.name(variable, None, name);
    variable
}

/// Gives each member of `gl_PerVertex` that the code names a variable of its own.
fn split_built_in_blocks(module: &mut Module, entry: usize) {
    if module.entry_points[entry].model != ExecutionModel::Vertex {
        return;
    }
    let notes = Notes::new(module);
    for block in module.entry_points[entry].interface.clone() {
        let Some((class, ty)) = module[block].ty.and_then(|ty| module.as_pointer(ty)) else { continue };
        if notes.of_member(ty, 0, Decoration::BuiltIn).is_none() || module.id_at(block, 1).is_some() {
            continue;
        }
        let member_of = |chain: Id| {
            matches!(module[chain].op, Op::AccessChain | Op::InBoundsAccessChain).then_some(())?;
            let member = module.as_word(module.id_at(chain, 1)?)?;
            Some((chain, member, module.part_type(ty, Some(member))?))
        };
        let users = module.code().filter(|&id| module.uses(id).any(|used| used == block));
        let Some(chains) = users.map(member_of).collect::<Option<Vec<_>>>() else { continue };
        module.entry_points[entry].interface.retain(|&variable| variable != block);
        let (mut ir, mut variables) = (Editor::new(module), FxHashMap::default());
        for (chain, member, member_type) in chains {
            let variable = *variables.entry(member).or_insert_with(|| {
                let name = notes.member_name(&ir, ty, member).unwrap_or_default();
                let variable = add_variable(&mut ir, class, member_type, &name);
                let [built_in, invariant] =
                    [Decoration::BuiltIn, Decoration::Invariant].map(|kind| notes.of_member(ty, member, kind));
                ir.decorate(variable, Decoration::BuiltIn, &[built_in.unwrap_or(u32::MAX)]);
                invariant.into_iter().for_each(|_| ir.decorate(variable, Decoration::Invariant, &[]));
                ir.entry_points[entry].interface.push(variable);
                variable
            });
            let operands: Vec<_> =
                [variable.into()].into_iter().chain(ir.operands(chain)[2..].iter().copied()).collect();
            ir.rewrite(chain, Op::AccessChain, &operands);
        }
    }
}
