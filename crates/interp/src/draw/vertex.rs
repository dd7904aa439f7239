//! The vertex stage.

use std::ops::Range;

use chiaro_eval::Scalar;
use chiaro_spirv::BuiltIn;

use super::{Channel, Geometry, VertexOutput};
use crate::machine::{Machine, Pause};
use crate::program::{Program, Varying};
use crate::registers::Register;
use crate::report::Result;
use crate::tasks::Schedule;
use crate::{Error, Invocation};

/// Of all vertices together.
const MOST_SCALARS: u64 = 1 << 26;

/// Shaded vertices, each with the same channels.
pub struct Vertices {
    pub count: u32,
    pub channels: Vec<(Channel, Scalar)>,
    bits: Vec<u64>,
}

impl Geometry {
    /// An attribute that is not given is (0, 0, 0, 1).
    fn attribute(&self, varying: &Varying, vertex: u32) -> u64 {
        let given =
            self.attributes.get(&varying.location).and_then(|values| values.get(vertex as usize).or(values.last()));
        let scalar = varying.register.scalar;
        scalar
            .from_f64(given.unwrap_or(&[0.0, 0.0, 0.0, 1.0])[(varying.component / scalar.bits().div_ceil(32)) as usize])
    }
}

/// Each scalar that a vertex shader passes on.
fn outputs(program: &Program<'_>) -> Vec<(Channel, Register)> {
    let built_ins = program.outputs.built_ins.iter().flat_map(|&(built_in, register)| {
        (0..register.count).map(move |index| (Channel::BuiltIn(built_in, index), register.part(index, 1)))
    });
    let located = |varying: &Varying| (Channel::Location(varying.location, varying.component), varying.register);
    built_ins.chain(program.outputs.varyings.iter().map(located)).collect()
}

/// Shades vertices, a subgroup after another.
#[derive(Clone)]
pub struct Batches<'a> {
    geometry: &'a Geometry,
    outputs: Vec<(Channel, Register)>,
    remaining: Range<u64>,
    /// The outputs of one vertex after another.
    pub bits: Vec<u64>,
}

impl<'a> Batches<'a> {
    pub fn count(program: &Program<'_>, geometry: &Geometry) -> Result<u64> {
        if u64::from(geometry.vertices) * (outputs(program).len() as u64).max(4) > MOST_SCALARS {
            return Err(Error::new(format_args!("the vertices' outputs are past the limit of {MOST_SCALARS} scalars")));
        }
        Ok(geometry.vertices.div_ceil(program.shader.lanes).into())
    }

    pub fn new(program: &Program<'_>, geometry: &'a Geometry, remaining: Range<u64>) -> Self {
        Self { geometry, outputs: outputs(program), remaining, bits: Vec::new() }
    }
}

impl Schedule for Batches<'_> {
    fn turn(&mut self, machine: &mut Machine<'_>, pause: Option<Pause>) -> bool {
        match pause {
            Some(Pause::AtBarrier | Pause::OutOfTime) => return true,
            Some(Pause::Finished) => {
                for lane in 0..machine.subgroup.invocations.len() {
                    self.bits.extend(self.outputs.iter().map(|&(_, output)| machine.get(output, 0, lane)));
                }
            }
            None => {}
        }
        let (Some(batch), lanes) = (self.remaining.next(), machine.program.shader.lanes) else { return false };
        let first = batch as u32 * lanes;
        let vertices = first..self.geometry.vertices.min(first + lanes);
        machine.start_unit();
        machine.subgroup.start(machine.program, 0, vertices.clone().map(Invocation::Vertex));
        vertices.enumerate().for_each(|(lane, vertex)| feed(machine, self.geometry, lane, vertex));
        true
    }
}

impl Vertices {
    /// `bits` are those of all batches.
    pub fn shaded(program: &Program<'_>, geometry: &Geometry, bits: Vec<u64>) -> Self {
        let channels = outputs(program).iter().map(|&(channel, register)| (channel, register.scalar)).collect();
        Self { count: geometry.vertices, channels, bits }
    }

    /// One triangle that covers the viewport. An input that is not given is (u, v, 0, 1), where u and v run from 0 at
    /// the top left to 1.
    pub fn covering<'a>(varyings: impl Iterator<Item = &'a Varying> + Clone, geometry: &Geometry) -> Self {
        let position = (0..4).map(|index| (Channel::BuiltIn(BuiltIn::Position, index), Scalar::F32));
        let located = varyings
            .clone()
            .map(|varying| (Channel::Location(varying.location, varying.component), varying.register.scalar));
        let mut bits = Vec::new();
        for place @ [u, v] in [[0.0, 0.0], [0.0, 2.0], [2.0, 0.0]] {
            bits.extend([2.0 * u - 1.0, 2.0 * v - 1.0, 0.0, 1.0].map(|value| Scalar::F32.from_f64(value)));
            bits.extend(varyings.clone().map(|varying| match place.get(varying.component as usize) {
                Some(&along) if !geometry.attributes.contains_key(&varying.location) => {
                    varying.register.scalar.from_f64(along)
                }
                _ => geometry.attribute(varying, 0),
            }));
        }
        Self { count: 3, channels: position.chain(located).collect(), bits }
    }

    pub fn find(&self, wanted: Channel) -> Option<usize> {
        self.channels.iter().position(|&(channel, _)| channel == wanted)
    }

    pub fn bits(&self, vertex: u32, channel: usize) -> u64 {
        self.bits[vertex as usize * self.channels.len() + channel]
    }

    pub fn float(&self, vertex: u32, channel: usize) -> f64 {
        self.channels[channel].1.to_f64(self.bits(vertex, channel))
    }

    /// The position, and the outputs that have locations.
    pub fn outputs(&self, program: &Program<'_>) -> Vec<VertexOutput> {
        let position: Vec<_> = (0..4).map(|index| Channel::BuiltIn(BuiltIn::Position, index)).collect();
        let variables = program.outputs.varyings.chunk_by(|a, b| a.variable == b.variable).rev().map(|parts| {
            let name = program
                .shader
                .name(parts[0].variable, None)
                .map_or_else(|| format!("location {}", parts[0].location), String::from);
            (name, parts.iter().map(|part| Channel::Location(part.location, part.component)).collect())
        });
        let output = |(name, channels): (String, Vec<Channel>)| {
            let indices: Vec<_> = channels.into_iter().map(|channel| self.find(channel)).collect::<Option<_>>()?;
            let value =
                |vertex| indices.iter().map(|&index| (self.channels[index].1, self.bits(vertex, index))).collect();
            Some(VertexOutput { name, values: (0..self.count).map(value).collect() })
        };
        [("position".into(), position)].into_iter().chain(variables).filter_map(output).collect()
    }
}

fn feed(machine: &mut Machine<'_>, geometry: &Geometry, lane: usize, vertex: u32) {
    let inputs = &machine.program.inputs;
    for register in
        [BuiltIn::VertexIndex, BuiltIn::VertexId].into_iter().filter_map(|built_in| inputs.built_in(built_in))
    {
        machine.set(register, 0, lane, vertex.into());
    }
    inputs
        .varyings
        .iter()
        .for_each(|varying| machine.set(varying.register, 0, lane, geometry.attribute(varying, vertex)));
}
