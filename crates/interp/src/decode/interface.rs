//! The inputs and outputs of a stage.

use chiaro_ir::Id;
use chiaro_spirv::{BuiltIn, Decoration, StorageClass};

use super::Decoder;
use crate::program::{Interface, Interpolation, Varying};
use crate::registers::Register;
use crate::report::Result;
use crate::types::{Kind, Layout};

/// The inputs that a dispatch or a draw sets, and those that are zero for a single sample, view and instance.
const PROVIDED: &[BuiltIn] = &[
    BuiltIn::GlobalInvocationId,
    BuiltIn::LocalInvocationId,
    BuiltIn::LocalInvocationIndex,
    BuiltIn::WorkgroupId,
    BuiltIn::NumWorkgroups,
    BuiltIn::WorkgroupSize,
    BuiltIn::SubgroupId,
    BuiltIn::NumSubgroups,
    BuiltIn::VertexIndex,
    BuiltIn::VertexId,
    BuiltIn::FragCoord,
    BuiltIn::FrontFacing,
    BuiltIn::HelperInvocation,
    BuiltIn::PrimitiveId,
    BuiltIn::SampleMask,
    BuiltIn::SamplePosition,
    BuiltIn::SampleId,
    BuiltIn::InstanceIndex,
    BuiltIn::InstanceId,
    BuiltIn::BaseVertex,
    BuiltIn::BaseInstance,
    BuiltIn::DrawIndex,
    BuiltIn::DeviceIndex,
    BuiltIn::ViewIndex,
    BuiltIn::ViewportIndex,
    BuiltIn::Layer,
];

/// The value of an input that depends on nothing but the lane.
fn lane_value(built_in: BuiltIn) -> Option<fn(u32, u32) -> u64> {
    Some(match built_in {
        BuiltIn::SubgroupSize => |_, lanes| lanes.into(),
        BuiltIn::SubgroupLocalInvocationId => |lane, _| lane.into(),
        BuiltIn::SubgroupEqMask => |lane, _| 1 << lane,
        BuiltIn::SubgroupLtMask => |lane, _| (1 << lane) - 1,
        BuiltIn::SubgroupLeMask => |lane, _| u64::MAX >> (63 - lane),
        BuiltIn::SubgroupGeMask => |lane, lanes| u64::MAX >> (64 - lanes) >> lane << lane,
        BuiltIn::SubgroupGtMask => |lane, lanes| u64::MAX >> (64 - lanes) & !(u64::MAX >> (63 - lane)),
        _ => return None,
    })
}

/// A part of an interface variable.
#[derive(Clone, Copy)]
struct Part {
    ty: Id,
    register: Register,
    /// The id and member whose decorations apply.
    decorated: Option<(Id, Option<u32>)>,
    component: u32,
    interpolation: Interpolation,
}

impl Decoder<'_> {
    fn interface(&mut self, class: StorageClass) -> &mut Interface {
        if class == StorageClass::Input { &mut self.program.inputs } else { &mut self.program.outputs }
    }

    /// Enters a variable's built-ins and locations into the interface.
    pub(super) fn connect(&mut self, variable: Id, class: StorageClass, ty: Id, register: Register) -> Result {
        let (shader, mut location) = (self.shader, 0u32);
        let whole = Part {
            ty,
            register,
            decorated: Some((variable, None)),
            component: 0,
            interpolation: Interpolation::Smooth,
        };
        let mut stack = vec![whole];
        while let Some(mut part) = stack.pop() {
            let (ty, decorated) = (shader.ty(part.ty)?, part.decorated.take());
            let decoration = |kind| decorated.and_then(|(target, member)| shader.decoration(target, member, kind));
            part.register = Register { scalar: ty.scalar, ..part.register.part(0, ty.slots) };
            if let Some(built_in) = decoration(Decoration::BuiltIn) {
                self.connect_built_in(class, BuiltIn(built_in), part.register)?;
                continue;
            }
            if decoration(Decoration::PerVertexKHR).is_some() {
                return Err(self.unsupported("per-vertex inputs"));
            }
            location = decoration(Decoration::Location).unwrap_or(location);
            part.component = decoration(Decoration::Component).unwrap_or(part.component);
            for (kind, interpolation) in
                [(Decoration::NoPerspective, Interpolation::Linear), (Decoration::Flat, Interpolation::Flat)]
            {
                part.interpolation = decoration(kind).map_or(part.interpolation, |_| interpolation);
            }
            let at = |ty, slot| Part { ty, register: part.register.part(slot, u32::MAX), ..part };
            match (&ty.kind, shader.elements(Layout::of(part.ty))) {
                // The second source of blending plays no part.
                _ if ty.slots == 0 || decoration(Decoration::Index).is_some_and(|index| index > 0) => {}
                (Kind::Struct(members), _) => stack.extend(members.iter().enumerate().rev().map(|(index, member)| {
                    Part { decorated: Some((part.ty, Some(index as u32))), ..at(member.layout.ty, member.slot) }
                })),
                (_, Some((element, Some(count), _))) if ty.numeric.is_none_or(|numeric| numeric.shape.is_matrix()) => {
                    stack.extend((0..count).rev().map(|index| at(element.ty, index * (ty.slots / count))));
                }
                _ => {
                    let width = ty.scalar.bits().div_ceil(32);
                    let varyings = (0..ty.slots).map(|index| {
                        let position = (part.component % 4) + index * width;
                        let (location, component) = (location.wrapping_add(position / 4), position % 4);
                        let (register, interpolation) = (part.register.part(index, 1), part.interpolation);
                        Varying { variable, location, component, register, interpolation }
                    });
                    self.interface(class).varyings.extend(varyings);
                    location = location.wrapping_add((ty.slots * width).div_ceil(4));
                }
            }
        }
        Ok(())
    }

    fn connect_built_in(&mut self, class: StorageClass, built_in: BuiltIn, register: Register) -> Result {
        if let Some(value) = lane_value(built_in) {
            let lanes = self.shader.lanes;
            return self.emit_each(move |machine, lane| machine.set_mask(register, lane, value(lane as u32, lanes)));
        }
        if class == StorageClass::Input && !PROVIDED.contains(&built_in) {
            return Err(self.unsupported(format_args!("the built-in input {built_in:?}")));
        }
        self.interface(class).built_ins.push((built_in, register));
        Ok(())
    }
}
