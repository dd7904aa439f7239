//! The names of the texture lookups (GLSL 4.60 §8.9). Each word of a name adds a parameter, so they are read, not listed.

use chiaro_spirv::Dim;

use crate::availability::{Api, Availability, NEVER, desktop, extension, since};
use crate::extension::Extension::*;
use crate::language::Language;
use crate::stage::Stage;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub(super) struct Form: u16 {
        const SPARSE = 1 << 0;
        const FETCH = 1 << 1;
        const GATHER = 1 << 2;
        const PROJ = 1 << 3;
        const LOD = 1 << 4;
        const GRAD = 1 << 5;
        const OFFSET = 1 << 6;
        const OFFSETS = 1 << 7;
        const CLAMP = 1 << 8;
        // The rest are not in the name, but differ between its overloads.
        const COMPARE = 1 << 9;
        const SAMPLE = 1 << 10;
        const COMPONENT = 1 << 11;
        const BIAS = 1 << 12;
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Suffix {
    None,
    Arb,
    Ext,
    Amd,
}

/// The one kind of sampler that a function from before GLSL 1.30 takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Legacy {
    pub dim: Dim,
    pub arrayed: bool,
    pub shadow: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Lookup {
    pub form: Form,
    pub legacy: Option<Legacy>,
    suffix: Suffix,
}

/// The rest of a name.
struct Words<'a>(&'a str);

impl Words<'_> {
    fn take(&mut self, word: &str) -> bool {
        self.0.strip_prefix(word).map(|rest| self.0 = rest).is_some()
    }

    fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(word, _)| self.take(word)).map(|&(_, choice)| choice)
    }
}

impl Lookup {
    pub fn named(name: &str) -> Option<Self> {
        let mut words = Words(name);
        let (mut form, shadow) = words.choose(&[
            ("texture", (Form::empty(), false)),
            ("shadow", (Form::empty(), true)),
            ("texelFetch", (Form::FETCH, false)),
            ("sparseTexture", (Form::SPARSE, false)),
            ("sparseTexelFetch", (Form::SPARSE | Form::FETCH, false)),
        ])?;
        let dimensions =
            [("1D", Dim::Dim1D), ("2DRect", Dim::Rect), ("2D", Dim::Dim2D), ("3D", Dim::Dim3D), ("Cube", Dim::Cube)];
        let legacy = words.choose(&dimensions).map(|dim| Legacy { dim, arrayed: words.take("Array"), shadow });
        let groups: [&[_]; 4] = [
            &[("Gather", Form::GATHER), ("Proj", Form::PROJ)],
            &[("Lod", Form::LOD), ("Grad", Form::GRAD)],
            &[("Offsets", Form::OFFSETS), ("Offset", Form::OFFSET)],
            &[("Clamp", Form::CLAMP)],
        ];
        form.extend(groups.into_iter().filter_map(|group| words.choose(group)));
        let suffix = words.choose(&[("ARB", Suffix::Arb), ("EXT", Suffix::Ext), ("AMD", Suffix::Amd)]);
        let lookup = Self { form, legacy, suffix: suffix.unwrap_or(Suffix::None) };
        let exists = legacy.map_or(!shadow && lookup.exists(), |legacy| lookup.exists_for(legacy));
        (words.0.is_empty() && exists).then_some(lookup)
    }

    pub fn has(self, any: Form) -> bool {
        self.form.intersects(any)
    }

    fn exists(self) -> bool {
        let allowed = match () {
            () if self.has(Form::FETCH) => Form::FETCH | Form::SPARSE,
            () if self.has(Form::GATHER) => Form::GATHER | Form::SPARSE | Form::LOD | Form::OFFSETS,
            () if self.has(Form::PROJ) => Form::PROJ | Form::LOD | Form::GRAD,
            () if self.has(Form::LOD) => Form::LOD | Form::SPARSE,
            () => Form::SPARSE | Form::GRAD | Form::CLAMP,
        };
        let suffix = match () {
            () if self.form.contains(Form::GATHER | Form::LOD) => Suffix::Amd,
            () if self.has(Form::SPARSE | Form::CLAMP) => Suffix::Arb,
            () => Suffix::None,
        };
        (allowed | Form::OFFSET).contains(self.form) && self.suffix == suffix
    }

    fn exists_for(self, Legacy { dim, arrayed, shadow }: Legacy) -> bool {
        let is_flat = matches!(dim, Dim::Dim1D | Dim::Dim2D);
        let suffix_fits = match self.suffix {
            Suffix::None => !self.has(Form::GRAD),
            Suffix::Arb => self.has(Form::GRAD) && !arrayed,
            Suffix::Ext => {
                matches!(dim, Dim::Dim2D | Dim::Cube) && !arrayed && shadow != self.has(Form::LOD | Form::GRAD)
            }
            Suffix::Amd => false,
        };
        suffix_fits
            && (Form::PROJ | Form::LOD | Form::GRAD).contains(self.form)
            && (!shadow || is_flat || dim == Dim::Rect)
            && (!arrayed || is_flat)
            && !(self.has(Form::PROJ) && (arrayed || dim == Dim::Cube))
            && !(self.has(Form::LOD) && dim == Dim::Rect)
    }

    pub fn availability(self, language: &Language) -> Availability {
        match self.legacy {
            Some(legacy) => self.legacy_availability(legacy, language).only_for(Api::NotSpirv),
            None if self.suffix == Suffix::Amd => extension(&[AMD_texture_gather_bias_lod]),
            None if self.has(Form::CLAMP) => extension(&[ARB_sparse_texture_clamp]),
            None if self.has(Form::SPARSE) => extension(&[ARB_sparse_texture2]),
            None if self.has(Form::OFFSETS) => DYNAMIC_GATHER,
            None if self.has(Form::GATHER) => FULL_GATHER.or(&[ARB_texture_gather]),
            None => since(130, 300),
        }
    }

    fn legacy_availability(self, Legacy { dim, arrayed, shadow }: Legacy, language: &Language) -> Availability {
        // Only a vertex shader could choose its level of detail, at first.
        let (first_desktop, first_es) =
            if self.has(Form::LOD) && language.stage != Stage::Vertex { (130, NEVER) } else { (110, 100) };
        match self.suffix {
            Suffix::Arb => extension(&[ARB_shader_texture_lod]),
            Suffix::Ext if shadow => extension(&[EXT_shadow_samplers]),
            Suffix::Ext => extension(&[EXT_shader_texture_lod]),
            _ if arrayed => extension(&[EXT_texture_array]),
            _ if language.is_es() && dim == Dim::Dim3D && first_es != NEVER => extension(&[OES_texture_3D]),
            _ if shadow || !matches!(dim, Dim::Dim2D | Dim::Cube) => {
                desktop(first_desktop).or(&[ARB_shader_texture_lod])
            }
            _ => since(first_desktop, first_es).or(&[ARB_shader_texture_lod]),
        }
        .until(420, 300)
    }
}

/// Of any component, with a comparison, or from a rectangle.
pub(super) const FULL_GATHER: Availability = since(400, 310).or(&[ARB_gpu_shader5, NV_gpu_shader5]);
/// With four offsets, or with one that is not constant.
pub(super) const DYNAMIC_GATHER: Availability =
    since(400, 320).or(&[ARB_gpu_shader5, NV_gpu_shader5, EXT_gpu_shader5, OES_gpu_shader5]);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_specified_combinations_are_names() {
        let names = "textureProjGradOffset sparseTextureGatherLodOffsetsAMD textureGradOffsetClampARB texelFetchOffset \
            shadow2DRectProj texture2DProjLodEXT shadow2DEXT textureCubeGradARB shadow1DArrayLod";
        assert!(names.split(' ').all(|name| Lookup::named(name).is_some()));
        let others = "textures shadow shadowProj textureOffsets textureClamp textureGatherLod sparseTextureProjARB \
            texelFetchLod texture2DGrad textureCubeProj shadow3D texture3DArray texture2DEXT texture2DOffset";
        assert_eq!(others.split(' ').find(|name| Lookup::named(name).is_some()), None);
    }
}
