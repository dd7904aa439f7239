//! Capabilities that depend on the types of an instruction's operands.

use chiaro_spirv::{
    Capability, CooperativeMatrixLayout, Dim, FPEncoding, GlslStd450, GroupOperation, ImageFormat, ImageOperands, Op,
    StorageClass,
};

use super::Analysis;
use crate::Id;

const MATRIX_CONVERSIONS: &[Capability] =
    &[Capability::CooperativeMatrixConversionsEXT, Capability::CooperativeMatrixConversionsNV];

impl Analysis<'_> {
    pub(super) fn special_instruction(&mut self, id: Id) -> Option<()> {
        let module = self.module;
        match module[id].op {
            Op::ExtInstImport => self.import(id),
            // Of GLSL's instructions, only the late ones name capabilities.
            Op::ExtInst if module.literal_at(id, 1)? >= GlslStd450::PackDouble2x32.0 => {
                self.extended_instruction(id)?
            }
            Op::TypeInt if module.literal_at(id, 0)? == 64 => self.need(Capability::Int64),
            Op::TypeFloat if module.literal_at(id, 0)? == 64 => self.need(Capability::Float64),
            Op::TypeVector if !(2..=4).contains(&module.literal_at(id, 1)?) => self.need(Capability::LongVectorEXT),
            Op::TypeImage => self.image_type(id)?,
            Op::TypeCooperativeMatrixKHR => match self.encoding(id)? {
                FPEncoding::BFloat16KHR => self.need(Capability::BFloat16CooperativeMatrixKHR),
                FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT => {
                    self.need(Capability::Float8CooperativeMatrixEXT)
                }
                _ => {}
            },
            Op::TypeAccelerationStructureKHR if !self.is_ray_tracing() => self.need(Capability::RayQueryKHR),
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => {
                let layout = module.id_at(id, if module[id].has_result { 1 } else { 2 })?;
                if module.as_word(layout)? >= CooperativeMatrixLayout::RowBlockedInterleavedARM.0 {
                    self.need(Capability::CooperativeMatrixLayoutsARM);
                }
            }
            Op::Variable => self.variable(id)?,
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(id)?,
            Op::Load | Op::Store => self.wake_built_in(module.id_at(id, 0)?, None),
            Op::ImageRead | Op::ImageSparseRead => {
                self.texel_access(id, 2, Capability::StorageImageReadWithoutFormat)?
            }
            Op::ImageWrite => self.texel_access(id, 3, Capability::StorageImageWriteWithoutFormat)?,
            Op::ImageGather | Op::ImageSparseGather
                if ImageOperands(module.literal_at(id, 3)?).intersects(ImageOperands::Bias | ImageOperands::Lod) =>
            {
                self.need(Capability::ImageGatherBiasLodAMD);
            }
            Op::Dot if self.encoding(module[id].ty?)? == FPEncoding::BFloat16KHR => {
                self.need(Capability::BFloat16DotProductKHR);
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(id)?
            }
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => self.float_atomic(id)?,
            op if (Op::AtomicLoad..=Op::AtomicXor).contains(&op) => self.atomic(id)?,
            op if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op) => {
                match GroupOperation(module.literal_at(id, 1)?) {
                    GroupOperation::Reduce | GroupOperation::InclusiveScan | GroupOperation::ExclusiveScan => {
                        self.need(Capability::GroupNonUniformArithmetic);
                    }
                    operation => self.entry(operation.entry()),
                }
            }
            op if (Op::ConvertFToU..=Op::FConvert).contains(&op) => {
                let usage = |ty: Id| (module[ty].op == Op::TypeCooperativeMatrixKHR).then(|| module.id_at(ty, 4));
                let (to, from) = (usage(module[id].ty?)??, usage(self.operand_type(id, 0)?)??);
                if module.as_word(to) != module.as_word(from) {
                    self.need_one_of(MATRIX_CONVERSIONS);
                }
            }
            _ => {}
        }
        Some(())
    }

    pub(super) fn operand_type(&self, id: Id, index: usize) -> Option<Id> {
        self.module[self.module.id_at(id, index)?].ty
    }

    /// The format of the floats that `ty` is made of, unless that is IEEE 754's.
    fn encoding(&self, ty: Id) -> Option<FPEncoding> {
        let scalar = self.module.innermost_type(ty);
        self.module.literal_at(scalar, 1).filter(|_| self.module[scalar].op == Op::TypeFloat).map(FPEncoding)
    }

    fn image_type(&mut self, id: Id) -> Option<()> {
        let module = self.module;
        let [dim, arrayed, multisampled, sampled] = [1, 3, 4, 5].map(|index| module.literal_at(id, index));
        let (dim, arrayed, storage) = (Dim(dim?), arrayed? == 1, sampled? == 2);
        match dim {
            Dim::Dim1D if storage => self.need(Capability::Image1D),
            Dim::Rect if storage => self.need(Capability::ImageRect),
            Dim::Buffer if storage => self.need(Capability::ImageBuffer),
            Dim::Cube if arrayed && storage => self.need(Capability::ImageCubeArray),
            Dim::Cube if arrayed => self.need(Capability::SampledCubeArray),
            Dim::Dim2D if storage && multisampled? == 1 => {
                self.need(Capability::StorageImageMultisample);
                if arrayed {
                    self.need(Capability::ImageMSArray);
                }
            }
            _ => {}
        }
        let component = module.id_at(id, 0)?;
        match (module[component].op, module.literal_at(component, 0)?) {
            (Op::TypeInt, 64) => self.need(Capability::Int64ImageEXT),
            (Op::TypeFloat, 16) => self.need(Capability::Float16ImageAMD),
            _ => {}
        }
        Some(())
    }

    fn texel_access(&mut self, id: Id, mask_index: usize, without_format: Capability) -> Option<()> {
        let (module, image) = (self.module, self.operand_type(id, 0)?);
        let is_attachment = matches!(Dim(module.literal_at(image, 1)?), Dim::SubpassData | Dim::TileImageDataEXT);
        if ImageFormat(module.literal_at(image, 6)?) == ImageFormat::Unknown && !is_attachment {
            self.need(without_format);
        }
        if ImageOperands(module.literal_at(id, mask_index)?).intersects(ImageOperands::Lod) {
            self.need(Capability::ImageReadWriteLodAMD);
        }
        Some(())
    }

    fn integer_dot(&mut self, id: Id) -> Option<()> {
        let (module, input) = (self.module, self.operand_type(id, 0)?);
        let bits = module.literal_at(module.innermost_type(input), 0)?;
        self.need(match (module[input].op, module.literal_at(input, 1), bits) {
            (Op::TypeInt, ..) => Capability::DotProductInput4x8BitPacked,
            (_, Some(4), 8) => Capability::DotProductInput4x8Bit,
            _ => Capability::DotProductInputAll,
        });
        Some(())
    }

    fn atomic(&mut self, id: Id) -> Option<()> {
        let module = self.module;
        let (class, pointee) = module.as_pointer(self.operand_type(id, 0)?)?;
        let only_counts = matches!(module[id].op, Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement);
        match module[pointee].op {
            Op::TypeInt if module.literal_at(pointee, 0)? == 64 => self.need(Capability::Int64Atomics),
            Op::TypeVector => self.need(Capability::AtomicFloat16VectorNV),
            _ if class == StorageClass::AtomicCounter && !only_counts => self.need(Capability::AtomicStorageOps),
            _ => {}
        }
        Some(())
    }

    fn float_atomic(&mut self, id: Id) -> Option<()> {
        let (module, ty) = (self.module, self.module[id].ty?);
        self.need(match (module[id].op == Op::AtomicFAddEXT, module.literal_at(ty, 0)) {
            (_, None) => Capability::AtomicFloat16VectorNV,
            (true, Some(16)) => Capability::AtomicFloat16AddEXT,
            (true, Some(32)) => Capability::AtomicFloat32AddEXT,
            (true, Some(_)) => Capability::AtomicFloat64AddEXT,
            (false, Some(16)) => Capability::AtomicFloat16MinMaxEXT,
            (false, Some(32)) => Capability::AtomicFloat32MinMaxEXT,
            (false, Some(_)) => Capability::AtomicFloat64MinMaxEXT,
        });
        Some(())
    }
}
