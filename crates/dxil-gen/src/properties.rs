//! What a stage declares of itself, in DXIL's numbers.

use chiaro_direct3d::{Entry, Operation, Stage};
use chiaro_ir::Id;
use chiaro_spirv::{BuiltIn, Decoration, ExecutionMode as Mode, Op, StorageClass};
use rustc_hash::FxHashSet;

use crate::code::{Action, Contents, Home, Value};
use crate::generator::Generator;
use crate::program::{Program, Shader};
use crate::signature::{List, Signatures};

pub const ISOLINES: u32 = 1;
pub const TRIANGLES: u32 = 2;
pub const QUADS: u32 = 3;

/// What does not apply to the stage is 0.
#[derive(Clone, Default)]
pub struct Properties {
    pub threads: [u32; 3],
    pub tests_early: bool,
    pub domain: u32,
    pub partitioning: u32,
    pub input_points: u32,
    pub input_primitive: u32,
    /// Of the tessellator, of a geometry shader's streams, or of a mesh.
    pub topology: u32,
    /// Control points, for a hull shader.
    pub vertices: u32,
    pub primitives: u32,
    pub instances: u32,
    pub streams: u32,
    pub payload_bytes: u32,
    pub attribute_bytes: u32,
    pub shared_bytes: u64,
}

impl Generator<'_> {
    pub fn properties(
        &mut self,
        function: Id,
        entry: &Entry,
        signatures: &Signatures,
        parameters: &[Id],
    ) -> Properties {
        let (threads, facts) = (self.threads(function), &self.facts);
        let choose = |table: &[(Mode, u32)]| {
            table.iter().find(|row| facts.mode(function, row.0).is_some()).map_or(0, |row| row.1)
        };
        let number = |mode| facts.mode(function, mode).and_then(|operands| operands.first()?.as_literal()).unwrap_or(0);
        let bytes = |index: usize| parameters.get(index).map_or(0, |&ty| facts.natural_size(ty).0 as u32);
        let mut own = Properties {
            threads,
            tests_early: facts.mode(function, Mode::EarlyFragmentTests).is_some(),
            input_points: entry.control_points.unwrap_or(0),
            vertices: number(Mode::OutputVertices),
            primitives: number(Mode::OutputPrimitivesEXT),
            instances: number(Mode::Invocations),
            payload_bytes: bytes(0),
            attribute_bytes: bytes(1),
            ..Properties::default()
        };
        match self.stage {
            Stage::Hull | Stage::Domain => {
                own.domain = choose(&[(Mode::Isolines, ISOLINES), (Mode::Triangles, TRIANGLES), (Mode::Quads, QUADS)]);
                let spacing = choose(&[
                    (Mode::SpacingEqual, 1),
                    (Mode::SpacingFractionalOdd, 3),
                    (Mode::SpacingFractionalEven, 4),
                ]);
                own.partitioning = if entry.partitions_by_powers { 2 } else { spacing };
                own.topology =
                    Some(choose(&[(Mode::PointMode, 1), (Mode::VertexOrderCw, 3), (Mode::VertexOrderCcw, 4)]))
                        .filter(|&known| known > 0)
                        .unwrap_or(2);
            }
            Stage::Geometry => {
                let inputs = [
                    (Mode::InputPoints, 1),
                    (Mode::InputLines, 2),
                    (Mode::Triangles, 3),
                    (Mode::InputLinesAdjacency, 6),
                    (Mode::InputTrianglesAdjacency, 7),
                ];
                own.input_primitive = choose(&inputs);
                own.topology =
                    choose(&[(Mode::OutputTriangleStrip, 5), (Mode::OutputLineStrip, 3), (Mode::OutputPoints, 1)]);
                own.streams = signatures[List::Outputs]
                    .iter()
                    .fold(0, |streams, element| streams | 1 << element.port.stream)
                    .max(1);
            }
            Stage::Mesh => {
                own.topology = choose(&[(Mode::OutputLinesEXT, 1), (Mode::OutputTrianglesEXT, 2)]);
                let is_payload = |&&id: &&Id| {
                    facts.ir[id].op == Op::Variable
                        && facts.ir.literal_at(id, 0) == Some(StorageClass::TaskPayloadWorkgroupEXT.0)
                };
                let interface = facts
                    .ir
                    .entry_points
                    .iter()
                    .filter(|point| point.function == function)
                    .flat_map(|point| &point.interface);
                own.payload_bytes = interface
                    .filter(is_payload)
                    .map(|&id| facts.natural_size(facts.pointee(id)).0 as u32)
                    .max()
                    .unwrap_or(0);
            }
            _ => {}
        }
        own
    }

    fn threads(&mut self, function: Id) -> [u32; 3] {
        let ir = self.facts.ir;
        let is_size = |&&id: &&Id| {
            ir[id].op != Op::Variable
                && self.facts.number(id, None, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0)
        };
        let mode = || self.facts.mode(function, Mode::LocalSizeId).or(self.facts.mode(function, Mode::LocalSize));
        let extents = ir.globals.iter().find(is_size).map(|&id| ir.operands(id)).or_else(mode);
        extents.map_or([0; 3], |extents| [0, 1, 2].map(|index| self.word(extents, index)))
    }
}

impl Program<'_> {
    /// A shader's properties, with the sizes of the memory that its code uses.
    pub fn with_memory(&self, shader: &Shader) -> Properties {
        let (mut properties, mut seen) = (shader.properties.clone(), FxHashSet::default());
        for (step, operands) in shader.steps() {
            for root in
                operands.iter().filter_map(|&operand| if let Value::Root(root) = operand { Some(root) } else { None })
            {
                let bytes = match self.roots[root].contents {
                    Contents::Scalars(ty, length) => u64::from(ty.bytes()) * u64::from(length.unwrap_or(1)),
                    Contents::Struct(ty) => self.facts.natural_size(ty).0,
                };
                if self.roots[root].home == Home::Shared && seen.insert(root) {
                    properties.shared_bytes += bytes;
                }
                if matches!(step.action, Action::Call(Operation::DispatchMesh, _)) {
                    properties.payload_bytes = bytes as u32;
                }
            }
        }
        properties
    }
}
