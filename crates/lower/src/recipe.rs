//! Built-in functions: their recipes are copied out, step by step.

use chiaro_hir::{self as hir, Argument, Flags, Opcode, Recipe, Step, TypeId};
use chiaro_ir::{Id, Operand};
use chiaro_spirv::{
    Decoration, GlslStd450, ImageOperands, MemorySemantics, Op, OperandKind, Scope, StorageClass, Version,
};

use crate::call::{Passed, PassedList};
use crate::lowerer::{Ids, Lowerer, Operands};

/// One call of a built-in.
struct Invocation {
    arguments: PassedList,
    results: Ids,
}

impl Invocation {
    fn flags(&self, argument: u32) -> Flags {
        self.arguments[argument as usize].pointer.as_ref().map_or(Flags::empty(), |pointer| pointer.memory.flags)
    }
}

impl Lowerer<'_> {
    pub fn builtin(&mut self, recipe: &Recipe, arguments: &[Argument]) -> Id {
        let hir = self.hir;
        self.require(&hir.requirement_lists[recipe.requirements]);
        let mut call = Invocation { arguments: self.pop_arguments(arguments), results: Ids::new() };
        call.arguments.iter_mut().for_each(|passed| self.bring_sampled_image(passed));
        for step in &hir.steps[recipe.steps] {
            let result = self.recipe_step(step, &mut call);
            call.results.push(result);
        }
        self.copy_out(arguments, &mut call.arguments);
        call.results.pop().unwrap_or(self.void)
    }

    /// `OpSampledImage` must stand in the block of its use, and a later argument may have branched.
    fn bring_sampled_image(&mut self, passed: &mut Passed) {
        if let Some(old) =
            passed.value.filter(|&value| self.ir[value].op == Op::SampledImage && !self.is_in_current_block(value))
        {
            let parts: Ids = self.ir.uses(old).collect();
            let new = self.combine(self.type_of(old), parts[0], parts[1]);
            if self.non_uniform.contains(&old) {
                self.mark_non_uniform(new);
            }
            passed.value = Some(new);
        }
    }

    fn recipe_step(&mut self, step: &Step, call: &mut Invocation) -> Id {
        let written = &self.hir.operands[step.operands];
        let subject = match written.first() {
            Some(&hir::Operand::Argument(index)) => {
                Some(index as usize).filter(|&index| call.arguments[index].value.is_none())
            }
            _ => None,
        };
        if let (Opcode::Core(Op::Decorate), &[hir::Operand::Step(target), hir::Operand::Literal(decoration)]) =
            (step.opcode, written)
        {
            self.ir.decorate(call.results[target as usize], Decoration(decoration), &[]);
            return self.void;
        }
        let (op, mut operands) = self.opcode(step.opcode);
        self.recipe_operands(written, call, &mut operands);
        let first = operands.first().and_then(|operand| operand.as_id());
        match (op, first) {
            (Op::Image, Some(image)) if self.ir[self.type_of(image)].op == Op::TypeImage => return image,
            (Op::CompositeConstructReplicateEXT, Some(scalar)) => return self.splat(scalar, step.ty),
            (Op::ImageTexelPointer, Some(image)) if self.ir[self.type_of(image)].op == Op::TypeUntypedPointerKHR => {
                let image_type = subject.and_then(|subject| call.arguments[subject].pointer.as_ref());
                operands.insert(0, image_type.map_or(self.void, |pointer| pointer.memory.pointee).into());
                let ty = self.untyped_pointer(StorageClass::Image);
                return self.emit(Op::UntypedImageTexelPointerEXT, Some(ty), &operands);
            }
            (Op::EmitVertex | Op::EmitStreamVertex, _) => self.invert_y(),
            _ => {}
        }
        // No pointer can name several components, so an interpolant is sampled whole and swizzled afterwards.
        let swizzled = subject
            .and_then(|subject| call.arguments[subject].pointer.as_ref())
            .and_then(|pointer| Some((pointer.memory.ty, pointer.swizzle?)));
        let ty = swizzled.map_or(step.ty, |(whole, _)| whole);
        let has_result = ty != TypeId::VOID
            || op.entry().is_some_and(|entry| {
                entry.operands().first().is_some_and(|shape| shape.kind == OperandKind::IdResultType)
            });
        let ty = has_result.then(|| self.ty(ty));
        let result = self.emit(op, ty, &operands);
        let selects_resource = matches!(op, Op::Image | Op::SampledImage | Op::ImageTexelPointer | Op::Load);
        if selects_resource
            && operands.iter().filter_map(|operand| operand.as_id()).any(|id| self.non_uniform.contains(&id))
        {
            self.mark_non_uniform(result);
        }
        swizzled.map_or(result, |(whole, swizzle)| self.shuffle(result, whole, swizzle))
    }

    /// The instruction, and the operands that say which one of a set it is.
    fn opcode(&mut self, opcode: Opcode) -> (Op, Operands) {
        let (set, number) = match opcode {
            Opcode::Core(op) => return (op, Operands::new()),
            Opcode::Glsl(instruction) => {
                let instruction = match instruction {
                    GlslStd450::FMin if self.options.nan_clamp => GlslStd450::NMin,
                    GlslStd450::FMax if self.options.nan_clamp => GlslStd450::NMax,
                    GlslStd450::FClamp if self.options.nan_clamp => GlslStd450::NClamp,
                    other => other,
                };
                (self.ir.import("GLSL.std.450"), instruction.0)
            }
            Opcode::Extended { set, number } => (self.ir.import(&self.session.symbols[set]), number),
        };
        (Op::ExtInst, Operands::from_slice(&[set.into(), Operand::Literal(number)]))
    }

    fn recipe_operands(&mut self, written: &[hir::Operand], call: &mut Invocation, operands: &mut Operands) {
        let mut texel_scope = None;
        for &operand in written {
            match operand {
                hir::Operand::Argument(index) => {
                    operands.push(self.operand_of(&mut call.arguments[index as usize]).into())
                }
                hir::Operand::Step(index) => operands.push(call.results[index as usize].into()),
                hir::Operand::DefaultScope => {
                    let scope = if self.has_vulkan_memory_model() { Scope::QueueFamily } else { Scope::Device };
                    operands.push(self.ir.uint(scope.0).into());
                }
                hir::Operand::Semantics { semantics, argument } => {
                    let is_volatile = self.has_vulkan_memory_model() && call.flags(argument).contains(Flags::VOLATILE);
                    let semantics = match self.hir.constants.as_integer(semantics).filter(|_| is_volatile) {
                        Some(bits) => self.ir.uint(bits as u32 | MemorySemantics::Volatile.0),
                        None => self.constant(semantics),
                    };
                    operands.push(semantics.into());
                }
                hir::Operand::MemoryAccess { argument, writes } => {
                    let pointer = call.arguments[argument as usize].pointer.as_ref();
                    let access = pointer
                        .map(|pointer| self.access_operands(pointer, writes))
                        .filter(|access| !access.is_empty());
                    operands.extend(access.unwrap_or_else(|| Operands::from_slice(&[Operand::Literal(0)])));
                }
                hir::Operand::TexelAccess { mask, argument, writes } => {
                    let (added, scope) = self.texel_access(call.flags(argument), writes);
                    operands.extend(Some(mask | added.0).filter(|&mask| mask != 0).map(Operand::Literal));
                    texel_scope = scope;
                }
                fixed => self.push_fixed_operand(operands, fixed),
            }
        }
        // Its bit is above all others that take a parameter in a read or write.
        operands.extend(texel_scope.map(Operand::Id));
    }

    /// The image operands that an image's qualifiers call for, and the scope that goes with them.
    fn texel_access(&mut self, flags: Flags, writes: bool) -> (ImageOperands, Option<Id>) {
        let has_model = self.has_vulkan_memory_model();
        let scope = if has_model { self.coherence(flags) } else { None };
        let bits = [
            (scope.is_some(), if writes { ImageOperands::MakeTexelAvailable } else { ImageOperands::MakeTexelVisible }),
            (scope.is_some() || has_model && flags.contains(Flags::NON_PRIVATE), ImageOperands::NonPrivateTexel),
            (has_model && flags.contains(Flags::VOLATILE), ImageOperands::VolatileTexel),
            (self.is_since(Version::V1_6) && flags.contains(Flags::NON_TEMPORAL), ImageOperands::Nontemporal),
        ];
        (bits.into_iter().filter(|&(is_set, _)| is_set).fold(ImageOperands::None, |mask, (_, bit)| mask | bit), scope)
    }
}
