//! The part `RDAT`: a library's resources, functions and subobjects.

use chiaro_direct3d::{Stages, Subobject};

use super::{Strings, bytes};
use crate::Result;
use crate::features::Needs;
use crate::program::{Program, Shader};
use crate::root_signature::RootSignature;

const VERSION: u32 = 0x10;
/// The kind of a function that is no shader.
const PLAIN_FUNCTION: u32 = 6;
const NOTHING: u32 = u32::MAX;
/// The validator from which functions have longer records, and tell of two more features.
const WITH_WAVES: u32 = 8;
const TAKES_DERIVATIVES: u64 = 1 << 40;
const NEEDS_GROUP: u64 = 1 << 41;

struct Tables {
    strings: Strings,
    /// Arrays, each after its length.
    indices: Vec<u32>,
    raw: Vec<u8>,
}

impl Tables {
    fn array(&mut self, items: &[u32]) -> u32 {
        let mut start = 0;
        while let Some(&length) = self.indices.get(start) {
            if self.indices[start + 1..][..length as usize] == *items {
                return start as u32;
            }
            start += 1 + length as usize;
        }
        self.indices.extend([items.len() as u32].iter().chain(items));
        start as u32
    }

    /// The record of an entry point, or with `index` 1 of its patch constant function.
    fn function(&mut self, program: &Program<'_>, shader: &Shader, index: usize) -> Result<Vec<u32>> {
        let (name, own) = (self.strings.find_or_add(&shader.functions[index].name), &shader.properties);
        let needs = Needs::of(program, shader, &shader.functions[index..=index])?;
        let used: Vec<_> = (0..)
            .zip(program.all_bound())
            .filter(|(_, bound)| needs.resources.contains(&bound.0))
            .map(|(row, _)| row)
            .collect();
        let resources = if used.is_empty() { NOTHING } else { self.array(&used) };
        let kind = if index == 0 { shader.stage as u32 } else { PLAIN_FUNCTION };
        let (stages, is_recent) = (1 << shader.stage as u32, program.options.validator >= WITH_WAVES);
        let optional = if needs.takes_derivatives { TAKES_DERIVATIVES } else { 0 }
            | if needs.needs_group { NEEDS_GROUP } else { 0 };
        let features = needs.flags.features() | if is_recent { optional } else { 0 };
        let payload = if Stages::RAYS.has(shader.stage) { own.payload_bytes } else { 0 };
        // Only validator 1.6 counts the annotations of handles.
        let has_annotations = (program.options.validator, program.options.shader_model) == (6, 6) && !used.is_empty();
        let model = if has_annotations { 6 } else { needs.least_model };
        let (low, high, target) = (features as u32, (features >> 32) as u32, kind << 16 | 6 << 4 | model);
        let mut record =
            vec![name, name, resources, NOTHING, kind, payload, own.attribute_bytes, low, high, stages, target];
        let sizes = &shader.entry.wave_sizes;
        let lanes = sizes.first().map_or(0, |least| least | sizes.get(1).unwrap_or(least) << 8);
        record.extend([lanes, NOTHING].into_iter().filter(|_| is_recent));
        Ok(record)
    }

    fn subobject(&mut self, name: &str, subobject: &Subobject) -> Result<Vec<u32>> {
        let name = self.strings.find_or_add(name);
        let (kind, fields) = match subobject {
            &Subobject::Configuration { flags } => (0, [flags, 0, 0, 0]),
            Subobject::RootSignature { is_local, text, span } => {
                let data = bytes(&RootSignature::compile(text, *span, *is_local)?.words());
                let known = (0..self.raw.len()).step_by(4).find(|&start| self.raw[start..].starts_with(&data));
                let start = known.unwrap_or(self.raw.len());
                self.raw.extend(data.iter().filter(|_| known.is_none()));
                (1 + u32::from(*is_local), [start as u32, data.len() as u32, 0, 0])
            }
            Subobject::Association { subobject, exports } => {
                let subobject = self.strings.find_or_add(subobject);
                let exports: Vec<_> = exports.iter().map(|export| self.strings.find_or_add(export)).collect();
                (8, [subobject, self.array(&exports), 0, 0])
            }
            &Subobject::ShaderLimits { payload_bytes, attribute_bytes } => (9, [payload_bytes, attribute_bytes, 0, 0]),
            &Subobject::PipelineLimits { depth, flags } => {
                (if flags.is_some() { 12 } else { 10 }, [depth, flags.unwrap_or(0), 0, 0])
            }
            Subobject::HitGroup { is_procedural, shaders } => {
                let [any, closest, intersection] = shaders.each_ref().map(|shader| self.strings.find_or_add(shader));
                (11, [(*is_procedural).into(), any, closest, intersection])
            }
        };
        Ok([&[kind, name][..], &fields].concat())
    }
}

fn table(records: Vec<Vec<u32>>) -> Vec<u8> {
    records
        .first()
        .map(|first| bytes(&[&[records.len() as u32, 4 * first.len() as u32][..], &records.concat()].concat()))
        .unwrap_or_default()
}

pub fn part(program: &Program<'_>) -> Result<Vec<u8>> {
    let mut tables = Tables { strings: Strings(vec![0]), indices: Vec::new(), raw: Vec::new() };
    let resources = program.all_bound().map(|(_, resource, binding)| {
        let flags = [resource.is_coherent, binding.has_counter, resource.is_ordered, false, binding.has_wide_atomics];
        let (flags, name) = (
            flags.into_iter().rev().fold(0, |all, one| all << 1 | u32::from(one)),
            tables.strings.find_or_add(&resource.name),
        );
        vec![
            resource.class as u32,
            resource.kind as u32,
            binding.id,
            binding.space,
            binding.first,
            binding.last,
            name,
            flags,
        ]
    });
    let resources = table(resources.collect());
    let functions = program.shaders.iter().flat_map(|shader| (0..shader.functions.len()).map(move |at| (shader, at)));
    let functions = table(functions.map(|(shader, at)| tables.function(program, shader, at)).collect::<Result<_>>()?);
    let subobjects = table(
        program
            .interface
            .subobjects
            .iter()
            .map(|(name, subobject)| tables.subobject(name, subobject))
            .collect::<Result<_>>()?,
    );
    let parts = [
        (1, tables.strings.padded()),
        (3, resources),
        (4, functions),
        (2, bytes(&tables.indices)),
        (5, tables.raw),
        (6, subobjects),
    ];
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.1.is_empty()).collect();
    let (mut head, mut body) = (vec![VERSION, parts.len() as u32], Vec::new());
    for (kind, contents) in &parts {
        head.push((8 + 4 * parts.len() + body.len()) as u32);
        body.extend(bytes(&[*kind, contents.len() as u32]).iter().chain(contents));
    }
    Ok([bytes(&head), body].concat())
}
