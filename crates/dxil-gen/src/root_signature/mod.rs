//! Root signatures: from their text to version 1.1 of their binary form.

mod syntax;

use chiaro_base::Span;
use chiaro_direct3d::{Class, Kind, Stage};
use syntax::{Call, Parsed};

use crate::program::{Program, Shader};
use crate::{Fault, Result};

const VERSION: u32 = 2;
const HEADER_WORDS: usize = 6;
const APPENDED: u32 = u32::MAX;
const LOCAL: u32 = 0x80;

/// By bit.
const ROOT_FLAGS: &str = "ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT DENY_VERTEX_SHADER_ROOT_ACCESS DENY_HULL_SHADER_ROOT_ACCESS \
    DENY_DOMAIN_SHADER_ROOT_ACCESS DENY_GEOMETRY_SHADER_ROOT_ACCESS DENY_PIXEL_SHADER_ROOT_ACCESS ALLOW_STREAM_OUTPUT \
    LOCAL_ROOT_SIGNATURE DENY_AMPLIFICATION_SHADER_ROOT_ACCESS DENY_MESH_SHADER_ROOT_ACCESS \
    CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED SAMPLER_HEAP_DIRECTLY_INDEXED";
const RANGE_FLAGS: [(&str, u32); 6] = [
    ("0", 0),
    ("DESCRIPTORS_VOLATILE", 1),
    ("DATA_VOLATILE", 2),
    ("DATA_STATIC_WHILE_SET_AT_EXECUTE", 4),
    ("DATA_STATIC", 8),
    ("DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS", 1 << 16),
];
const DATA_FLAGS: u32 = 0xe;

/// By visibility, from 1: the stage, and the flag that denies it.
#[rustfmt::skip]
const STAGES: [(Stage, u32); 7] = [
    (Stage::Vertex, 2), (Stage::Hull, 4), (Stage::Domain, 8), (Stage::Geometry, 0x10), (Stage::Pixel, 0x20),
    (Stage::Amplification, 0x100), (Stage::Mesh, 0x200),
];

/// The name of each class, its code in a table, and its code as a parameter.
const CLASSES: [(&str, Class, u32, u32); 4] = [
    ("SRV", Class::ReadOnly, 0, 3),
    ("UAV", Class::Writable, 1, 4),
    ("CBV", Class::Constants, 2, 2),
    ("Sampler", Class::Sampler, 3, 0),
];

/// Registers that a root signature gives meaning to.
struct Range {
    class: Class,
    space: u32,
    first: u32,
    last: u32,
    visibility: u32,
    is_descriptor: bool,
}

#[derive(Default)]
pub struct RootSignature {
    flags: u32,
    /// Each with its kind and visibility. A table's words are those of its ranges.
    parameters: Vec<(u32, u32, Vec<u32>)>,
    samplers: Vec<[u32; 13]>,
    ranges: Vec<Range>,
}

fn integer(word: &str) -> Option<u32> {
    word.strip_prefix("0x").map_or_else(|| word.parse().ok(), |digits| u32::from_str_radix(digits, 16).ok())
}

fn float(word: &str) -> Option<u32> {
    word.trim_end_matches(['f', 'F']).parse().ok().map(f32::to_bits)
}

fn without_prefix<'a>(word: &'a str, prefix: &str) -> Option<&'a str> {
    word.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// Reads a word that has `prefix` as its position among `names`, counted from `first`.
fn listed(prefix: &'static str, first: u32, names: &'static str) -> impl Fn(&str) -> Option<u32> {
    move |word| {
        (first..)
            .zip(names.split_whitespace())
            .find(|row| without_prefix(word, prefix).is_some_and(|rest| rest.eq_ignore_ascii_case(row.1)))
            .map(|row| row.0)
    }
}

fn filter(word: &str) -> Option<u32> {
    const NAMES: &str = "MIN_MAG_MIP_POINT MIN_MAG_POINT_MIP_LINEAR MIN_POINT_MAG_LINEAR_MIP_POINT MIN_POINT_MAG_MIP_LINEAR \
        MIN_LINEAR_MAG_MIP_POINT MIN_LINEAR_MAG_POINT_MIP_LINEAR MIN_MAG_LINEAR_MIP_POINT MIN_MAG_MIP_LINEAR \
        MIN_MAG_ANISOTROPIC_MIP_POINT ANISOTROPIC";
    const CODES: [u32; 10] = [0, 1, 4, 5, 0x10, 0x11, 0x14, 0x15, 0x54, 0x55];
    let mut reductions = (0..).zip(["FILTER_", "FILTER_COMPARISON_", "FILTER_MINIMUM_", "FILTER_MAXIMUM_"]);
    reductions.find_map(|(reduction, prefix): (u32, _)| {
        Some(reduction << 7 | CODES[listed(prefix, 0, NAMES)(word)? as usize])
    })
}

fn visibility(call: &mut Call<'_>) -> Parsed<u32> {
    let read = listed("SHADER_VISIBILITY_", 0, "ALL VERTEX HULL DOMAIN GEOMETRY PIXEL AMPLIFICATION MESH");
    Ok(call.take("visibility", read)?.unwrap_or(0))
}

fn range_flags(call: &mut Call<'_>, allowed: u32) -> Parsed<u32> {
    let flags = call
        .take("flags", |word| RANGE_FLAGS.iter().find(|row| row.0.eq_ignore_ascii_case(word)).map(|row| row.1))?
        .unwrap_or(0);
    let is_contradictory = (flags & DATA_FLAGS).count_ones() > 1 || flags & 1 != 0 && flags & (8 | 1 << 16) != 0;
    if is_contradictory || flags & !allowed != 0 {
        Err(format!("`{}` cannot have these flags", call.name))
    } else {
        Ok(flags)
    }
}

impl RootSignature {
    pub fn compile(text: &str, span: Span, is_local: bool) -> Result<Self> {
        let mut this = Self { flags: if is_local { LOCAL } else { 0 }, ..Self::default() };
        let outcome = syntax::parse(text).and_then(|calls| {
            calls.into_iter().try_for_each(|mut call| this.add(&mut call).and_then(|()| call.finish()))
        });
        let outcome = outcome.and_then(|()| {
            if this.flags & LOCAL != 0 && (this.flags != LOCAL || !is_local) {
                Err("these root flags do not fit it".into())
            } else {
                Ok(())
            }
        });
        outcome.map(|()| this).map_err(|complaint| Fault::at(span, format!("in the root signature, {complaint}")))
    }

    fn add(&mut self, call: &mut Call<'_>) -> Parsed<()> {
        let (name, visibility) = (call.name, visibility(call)?);
        let is = |known: &str| name.eq_ignore_ascii_case(known);
        if is("RootFlags") {
            self.flags |= call
                .take(
                    "",
                    |word| if word == "0" { Some(0) } else { listed("", 0, ROOT_FLAGS)(word).map(|bit| 1 << bit) },
                )?
                .unwrap_or(0);
        } else if is("RootConstants") {
            let (register, space) = self.claim(call, Class::Constants, 1, visibility, false)?;
            let count = call.take("num32BitConstants", integer)?.ok_or("`RootConstants` needs `num32BitConstants`")?;
            self.parameters.push((1, visibility, vec![register, space, count]));
        } else if is("DescriptorTable") {
            self.add_table(std::mem::take(&mut call.calls), visibility)?;
        } else if is("StaticSampler") {
            self.add_sampler(call, visibility)?;
        } else if let Some(&(_, class, _, kind)) = CLASSES[..3].iter().find(|row| is(row.0)) {
            let (register, space) = self.claim(call, class, 1, visibility, true)?;
            self.parameters.push((kind, visibility, vec![register, space, range_flags(call, DATA_FLAGS)?]));
        } else {
            return Err(format!("`{name}` is not a parameter"));
        }
        Ok(())
    }

    fn add_table(&mut self, ranges: Vec<Call<'_>>, visibility: u32) -> Parsed<()> {
        let (mut words, mut is_open_ended, mut of_samplers) = (Vec::new(), false, None);
        for mut range in ranges {
            let known = CLASSES.iter().find(|row| range.name.eq_ignore_ascii_case(row.0));
            let &(_, class, code, _) =
                known.ok_or_else(|| format!("`{}` is not a range of descriptors", range.name))?;
            let or_named = |name: &'static str| {
                move |word: &str| if word.eq_ignore_ascii_case(name) { Some(u32::MAX) } else { integer(word) }
            };
            let count = range.take("numDescriptors", or_named("unbounded"))?.unwrap_or(1);
            let offset = range.take("offset", or_named("DESCRIPTOR_RANGE_OFFSET_APPEND"))?.unwrap_or(APPENDED);
            let is_sampler = class == Class::Sampler;
            if *of_samplers.get_or_insert(is_sampler) != is_sampler || count == 0 || is_open_ended && offset == APPENDED
            {
                return Err(
                    "a table cannot mix samplers with other ranges, have an empty range, or append to an unbounded one"
                        .into(),
                );
            }
            is_open_ended = count == u32::MAX;
            let (register, space) = self.claim(&mut range, class, count, visibility, false)?;
            words.extend([
                code,
                count,
                register,
                space,
                range_flags(&mut range, if is_sampler { 1 } else { u32::MAX })?,
                offset,
            ]);
            range.finish()?;
        }
        self.parameters.push((0, visibility, words));
        Ok(())
    }

    fn add_sampler(&mut self, call: &mut Call<'_>, visibility: u32) -> Parsed<()> {
        let (register, space) = self.claim(call, Class::Sampler, 1, visibility, false)?;
        let address = listed("TEXTURE_ADDRESS_", 1, "WRAP MIRROR CLAMP BORDER MIRROR_ONCE");
        let comparison = listed("COMPARISON_", 1, "NEVER LESS EQUAL LESS_EQUAL GREATER NOT_EQUAL GREATER_EQUAL ALWAYS");
        let border = listed(
            "STATIC_BORDER_COLOR_",
            0,
            "TRANSPARENT_BLACK OPAQUE_BLACK OPAQUE_WHITE OPAQUE_BLACK_UINT OPAQUE_WHITE_UINT",
        );
        self.samplers.push([
            call.take("filter", filter)?.unwrap_or(0x55),
            call.take("addressU", &address)?.unwrap_or(1),
            call.take("addressV", &address)?.unwrap_or(1),
            call.take("addressW", &address)?.unwrap_or(1),
            call.take("mipLODBias", |word| {
                float(word).filter(|&bits| (-16.0..=15.99).contains(&f32::from_bits(bits)))
            })?
            .unwrap_or(0),
            call.take("maxAnisotropy", |word| integer(word).filter(|&most| most <= 16))?.unwrap_or(16),
            call.take("comparisonFunc", comparison)?.unwrap_or(4),
            call.take("borderColor", border)?.unwrap_or(2),
            call.take("minLOD", float)?.unwrap_or(0),
            call.take("maxLOD", float)?.unwrap_or(f32::MAX.to_bits()),
            register,
            space,
            visibility,
        ]);
        Ok(())
    }

    /// The register and the space of a call, which no other that the same stage sees may have.
    fn claim(
        &mut self,
        call: &mut Call<'_>,
        class: Class,
        count: u32,
        visibility: u32,
        is_descriptor: bool,
    ) -> Parsed<(u32, u32)> {
        let first = call
            .take("", |word| word.strip_prefix([class.letter(), class.letter().to_ascii_uppercase()])?.parse().ok())?;
        let (first, space) = (
            first.ok_or_else(|| format!("`{}` needs a register", call.name))?,
            call.take("space", integer)?.unwrap_or(0),
        );
        let last = first.saturating_add(if count == u32::MAX { count } else { count - 1 });
        let is_seen_with = |other: &&Range| other.visibility == visibility || other.visibility == 0 || visibility == 0;
        if self
            .ranges
            .iter()
            .filter(is_seen_with)
            .any(|other| (other.class, other.space) == (class, space) && other.first <= last && first <= other.last)
        {
            return Err(format!("the registers from {}{first} of space {space} overlap others", class.letter()));
        }
        self.ranges.push(Range { class, space, first, last, visibility, is_descriptor });
        Ok((first, space))
    }

    /// Checks that the shader is given all that it uses.
    pub fn check(&self, program: &Program<'_>, shader: &Shader, span: Span) -> Result {
        let (own, denial) = (1..)
            .zip(STAGES)
            .find(|(_, row)| row.0 == shader.stage)
            .map_or((0, 0), |(visibility, row)| (visibility, row.1));
        for (_, resource, binding) in program.all_bound() {
            let is_plain =
                matches!(resource.kind, Kind::Raw | Kind::Structured | Kind::Constants | Kind::AccelerationStructure)
                    && !binding.has_counter;
            let last = if resource.count.is_some() { binding.last } else { binding.first };
            let covers = |range: &Range| {
                let holds = (range.class, range.space) == (resource.class, binding.space)
                    && range.first <= binding.first
                    && last <= range.last;
                holds && [0, own].contains(&range.visibility) && (is_plain || !range.is_descriptor)
            };
            if self.flags & denial != 0 || !self.ranges.iter().any(covers) {
                let place = format!("{}{} of space {}", resource.class.letter(), binding.first, binding.space);
                return Err(Fault::at(
                    span,
                    format!(
                        "the root signature does not give this stage `{}`, at {place}, in a way that suits its type",
                        resource.name
                    ),
                ));
            }
        }
        Ok(())
    }

    pub fn words(&self) -> Vec<u32> {
        let (mut headers, mut bodies) = (Vec::new(), Vec::new());
        let offset = |bodies: &Vec<u32>| 4 * (HEADER_WORDS + 3 * self.parameters.len() + bodies.len()) as u32;
        for (kind, visibility, words) in &self.parameters {
            headers.extend([*kind, *visibility, offset(&bodies)]);
            if *kind == 0 {
                bodies.extend([words.len() as u32 / 6, offset(&bodies) + 8]);
            }
            bodies.extend(words);
        }
        let header = [
            VERSION,
            self.parameters.len() as u32,
            4 * HEADER_WORDS as u32,
            self.samplers.len() as u32,
            offset(&bodies),
            self.flags,
        ];
        [&header[..], &headers, &bodies, self.samplers.as_flattened()].concat()
    }
}
