//! The vertex stage.

use chiaro_eval::Scalar;
use chiaro_spirv::BuiltIn;

use super::{Channel, Geometry, VertexOutput};
use crate::machine::Machine;
use crate::program::{Program, Varying};
use crate::registers::Register;
use crate::report::Result;
use crate::{Error, Invocation, Observer, Outcome, Settings, tasks};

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

impl Vertices {
    pub fn shade(
        program: &Program<'_>,
        geometry: &Geometry,
        settings: &Settings<'_>,
        observer: Option<&mut dyn Observer>,
        outcome: &mut Outcome,
    ) -> Result<Self> {
        let (outputs, count, lanes, most_steps) =
            (outputs(program), geometry.vertices, program.shader.lanes, settings.most_steps);
        if u64::from(count) * (outputs.len() as u64).max(4) > MOST_SCALARS {
            return Err(Error::new(format_args!("the vertices' outputs are past the limit of {MOST_SCALARS} scalars")));
        }
        let parts =
            tasks::run(program, settings, observer, outcome, count.div_ceil(lanes).into(), |machine, subgroups| {
                let mut bits = Vec::new();
                for first in subgroups.map(|subgroup| subgroup as u32 * lanes) {
                    let vertices = first..count.min(first + lanes);
                    machine.subgroup.start(program, 0, vertices.clone().map(Invocation::Vertex));
                    vertices.clone().enumerate().for_each(|(lane, vertex)| feed(machine, geometry, lane, vertex));
                    if !machine.run_alone(most_steps) {
                        break;
                    }
                    let machine = &*machine;
                    bits.extend(
                        (0..vertices.len())
                            .flat_map(|lane| outputs.iter().map(move |&(_, output)| machine.get(output, 0, lane))),
                    );
                }
                bits
            });
        let channels = outputs.iter().map(|&(channel, register)| (channel, register.scalar)).collect();
        Ok(Self { count, channels, bits: parts.concat() })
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
