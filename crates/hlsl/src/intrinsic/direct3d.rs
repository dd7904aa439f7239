//! What only Direct3D has, or has an operation of its own for.

use chiaro_direct3d::{Operation as Dx, RAW_POINTER, SET};
use chiaro_hir::{self as hir, BinaryOp, ExpressionKind, Opcode};
use chiaro_spirv::{Dim, StorageClass};

use super::Operation::Whole;
use super::Parameter::Of;
use super::{Intrinsic, Method, fixed, inputs};
use crate::Checked;
use crate::build::Input;
use crate::checker::Checker;
use crate::object::{Kind, Object};
use crate::place::{Access, Value};
use crate::types::{Base, Type};

const POSITION: Type = Type::vector(Base::Float, 2);
/// An operand that an operation does not use.
const UNUSED: Input = Input::Fixed(hir::Operand::Literal(0));

macro_rules! direct {
    ($name:literal, $parameters:expr, $result:expr, $operation:ident) => {
        fixed(
            $name,
            $parameters,
            $result,
            Whole(|this, arguments, ty| this.operate($name, Dx::$operation, ty, &inputs(arguments))),
        )
    };
}

pub const ROWS: &[Intrinsic] = &[
    direct!("GetRenderTargetSampleCount", &[], Type::UINT, RenderTargetGetSampleCount),
    direct!("GetRenderTargetSamplePosition", &[Of(Type::INT)], POSITION, RenderTargetGetSamplePosition),
];

pub const CONSTANTS: &[(&str, u32)] = &[("SAMPLER_FEEDBACK_MIN_MIP", 0), ("SAMPLER_FEEDBACK_MIP_REGION_USED", 1)];

/// Each method of a feedback texture, with how many gradients, and then floats, it takes before an optional clamp.
const FEEDBACK: [(&str, Dx, usize, usize); 4] = [
    ("WriteSamplerFeedback", Dx::WriteSamplerFeedback, 0, 0),
    ("WriteSamplerFeedbackBias", Dx::WriteSamplerFeedbackBias, 0, 1),
    ("WriteSamplerFeedbackLevel", Dx::WriteSamplerFeedbackLevel, 0, 1),
    ("WriteSamplerFeedbackGrad", Dx::WriteSamplerFeedbackGrad, 2, 0),
];

impl Checker<'_> {
    pub(super) fn operate(&mut self, name: &str, operation: Dx, ty: Type, operands: &[Input]) -> Checked<Value> {
        if !self.options.is_for_direct3d {
            return self.unsupported(&format!("`{name}` in SPIR-V"));
        }
        let set = self.symbol(SET);
        Ok(self.apply(Opcode::Extended { set, number: operation as u32 }, ty, operands))
    }

    /// The place of a scalar or vector that lies `offset` after `address` in a byte-address buffer.
    pub(super) fn raw_place(&mut self, buffer: Value, address: Value, offset: u32, ty: Type) -> Value {
        let (set, pointee, buffer) = (self.symbol(SET), self.lowered(ty), self.resource_place(buffer, false));
        let address = if offset == 0 { address } else { self.with_constant(BinaryOp::Add, address, offset.into()) };
        let pointer = self.module.types.intern(hir::Type::Pointer { class: StorageClass::StorageBuffer, pointee });
        let pointer = self.instruction(
            Opcode::Extended { set, number: RAW_POINTER },
            pointer,
            &[Input::Place(buffer), address.into()],
        );
        Value { access: Access::Writable, ..self.value(ExpressionKind::Dereference(pointer), ty) }
    }

    fn handle_input(&mut self, resource: Value) -> Input {
        Input::Value(self.resource_place(resource, false))
    }

    /// A sampler, and a location of `size` floats among the four that operations take.
    fn sampler_and_location(&mut self, sampler: Value, location: Value, size: u8) -> Checked<Vec<Input>> {
        let ty = self.object_type(Object::new(Kind::Sampler { compares: false }, Type::Void));
        let (sampler, location) =
            (self.convert(sampler, ty)?, self.convert(location, Type::vector(Base::Float, size))?);
        Ok([self.handle_input(sampler), location.into()]
            .into_iter()
            .chain(std::iter::repeat_n(UNUSED, 4 - usize::from(size)))
            .collect())
    }

    /// `None` leaves the method to what both targets share.
    pub(super) fn direct3d_method(
        &mut self,
        Method { receiver, object, name, arguments, .. }: Method<'_>,
    ) -> Checked<Option<Value>> {
        let (operation, ty, rest) = match (object.kind, name, arguments) {
            (Kind::Texture(texture), "GetSamplePosition", &[index])
                if texture.is_multisampled && self.options.is_for_direct3d =>
            {
                (Dx::Texture2DMSGetSamplePosition, POSITION, vec![self.convert(index, Type::INT)?.into()])
            }
            (Kind::Texture(texture), "GatherRaw", &[sampler, location, ref offset @ ..])
                if texture.dim == Dim::Dim2D
                    && texture.has_mips()
                    && offset.len() < 2
                    && let Some((base @ (Base::Uint16 | Base::Uint | Base::Uint64), 1)) =
                        self.texel_number(object.element) =>
            {
                let (mut rest, pair) =
                    (self.sampler_and_location(sampler, location, texture.coordinates())?, Type::vector(Base::Int, 2));
                rest.push(
                    offset
                        .first()
                        .map(|&offset| self.convert(offset, pair))
                        .transpose()?
                        .unwrap_or_else(|| self.zero(pair))
                        .into(),
                );
                (Dx::TextureGatherRaw, Type::vector(base, 4), rest)
            }
            (Kind::Feedback { is_arrayed }, _, &[sampled, sampler, location, ref more @ ..])
                if let Some(&(_, operation, gradients, floats)) = FEEDBACK.iter().find(|row| row.0 == name)
                    && (gradients + floats
                        ..=gradients + floats + usize::from(operation != Dx::WriteSamplerFeedbackLevel))
                        .contains(&more.len())
                    && let Some(Kind::Texture(texture)) = self.as_object(sampled.ty).map(|sampled| sampled.kind)
                    && (texture.dim, texture.is_arrayed, texture.has_mips()) == (Dim::Dim2D, is_arrayed, true) =>
            {
                let mut rest = [
                    vec![self.handle_input(sampled)],
                    self.sampler_and_location(sampler, location, texture.coordinates())?,
                ]
                .concat();
                for (index, &value) in more.iter().enumerate() {
                    rest.push(self.convert(value, if index < gradients { POSITION } else { Type::FLOAT })?.into());
                    rest.extend((index < gradients).then_some(UNUSED));
                }
                (operation, Type::Void, rest)
            }
            _ => return Ok(None),
        };
        let operands = [vec![self.handle_input(receiver)], rest].concat();
        self.operate(name, operation, ty, &operands).map(Some)
    }
}
