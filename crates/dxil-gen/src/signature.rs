//! The three signatures of an entry point, made from its ports.

use std::ops::{Index, IndexMut};

use chiaro_direct3d::{Component, Interpolation, Operation, Port, Rate, Stage};
use rustc_hash::FxHashMap;

use crate::code::{Action, Code};
pub use crate::semantic::Meaning;
use crate::semantic::{ARBITRARY, Numbers, Semantic, Treatment};
use crate::{Fault, Options, Result, packing};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    Inputs,
    Outputs,
    /// Patch constants, or a mesh shader's primitives.
    Third,
}

impl List {
    pub const ALL: [Self; 3] = [Self::Inputs, Self::Outputs, Self::Third];

    /// The list whose elements `operation` takes, as its first three operands say.
    pub fn of(operation: Operation) -> Option<Self> {
        use Operation::*;
        Some(match operation {
            LoadInput | EvalSnapped | EvalSampleIndex | EvalCentroid | AttributeAtVertex => Self::Inputs,
            StoreOutput | StoreVertexOutput | LoadOutputControlPoint => Self::Outputs,
            StorePatchConstant | StorePrimitiveOutput | LoadPatchConstant => Self::Third,
            _ => return None,
        })
    }
}

#[derive(Clone)]
pub struct Element {
    /// With the interpolation and the place that it has in the end.
    pub port: Port,
    pub meaning: Meaning,
    pub number: u32,
    pub treatment: Treatment,
    /// The columns that the code uses, and those whose row it chooses at run time.
    pub used: u32,
    pub indexed: u32,
}

impl Element {
    pub fn is_interpolated(&self) -> bool {
        self.port.interpolation > Interpolation::Constant
    }

    pub fn columns(&self) -> u32 {
        (1 << self.port.columns) - 1
    }
}

#[derive(Default)]
pub struct Signatures {
    lists: [Vec<Element>; 3],
    /// By port.
    pub elements: FxHashMap<usize, (List, usize)>,
    pub states: FxHashMap<usize, Operation>,
}

impl Signatures {
    pub fn new<'a>(stage: Stage, ports: impl Iterator<Item = (usize, &'a Port)>, options: &Options) -> Result<Self> {
        let mut this = Self::default();
        for (index, port) in ports {
            let (element, operation) = element_of(stage, port, options)?;
            if let Some(operation) = operation.filter(|_| element.treatment >= Treatment::Shadow) {
                this.states.insert(index, operation);
            }
            if element.treatment != Treatment::Unlisted {
                let list = match port.rate {
                    Rate::Patch | Rate::Primitive => List::Third,
                    _ if port.is_output => List::Outputs,
                    _ => List::Inputs,
                };
                // Each render target is an element of its own.
                let (count, rows) = if element.meaning == Meaning::Target { (port.rows, 1) } else { (1, port.rows) };
                let part = |at: u32| {
                    let place = port.place.map(|(row, column)| (row + at, column));
                    Element { port: Port { index: port.index + at, rows, place, ..element.port.clone() }, ..element }
                };
                let id = this.add(stage, list, part(0))?;
                (1..count).try_for_each(|at| this.add(stage, list, part(at)).map(drop))?;
                this.elements.insert(index, (list, id));
            }
        }
        for list in List::ALL {
            packing::pack(&mut this[list], stage == Stage::Vertex && list == List::Inputs, options)?;
        }
        Ok(this)
    }

    fn add(&mut self, stage: Stage, list: List, element: Element) -> Result<usize> {
        let port = &element.port;
        let overlaps = |other: &Element| {
            let other = &other.port;
            let is_alike = other.semantic.eq_ignore_ascii_case(&port.semantic) && other.stream == port.stream;
            is_alike
                && other.index < port.index.saturating_add(port.rows)
                && port.index < other.index.saturating_add(other.rows)
        };
        let shape = |port: &Port| (port.index, port.rows, port.columns, port.component);
        match self[list].iter().position(overlaps) {
            // A hull shader and its patch constant function read the same control points.
            Some(id) if stage == Stage::Hull && list == List::Inputs && shape(&self[list][id].port) == shape(port) => {
                Ok(id)
            }
            Some(_) => {
                Err(Fault::at(port.span, format!("the semantic `{}{}` is used twice", port.semantic, port.index)))
            }
            None if self[list].len() >= packing::MOST_ELEMENTS => Err(packing::overflow(port)),
            None => {
                self[list].push(element);
                Ok(self[list].len() - 1)
            }
        }
    }

    pub fn note_uses(&mut self, code: &Code) {
        for (id, step) in code.executed() {
            if let Action::Call(operation, _) = step.action
                && let (Some(list), &[element, row, column, ..]) = (List::of(operation), code.operands(id))
            {
                let (element, column) =
                    (&mut self[list][element.bits().unwrap_or(0) as usize], 1 << column.bits().unwrap_or(0));
                element.used |= column;
                element.indexed |= if row.bits().is_none() { column } else { 0 };
            }
        }
    }

    pub fn has(&self, list: List, meanings: &[Meaning]) -> bool {
        self[list].iter().any(|element| meanings.contains(&element.meaning))
    }

    /// One more than the last scalar that is allocated in a stream.
    pub fn scalars(&self, list: List, stream: u32) -> u32 {
        let ports = self[list].iter().map(|element| &element.port).filter(|port| port.stream == stream);
        ports
            .filter_map(|port| port.place.map(|(row, column)| 4 * (row + port.rows - 1) + column + port.columns))
            .max()
            .unwrap_or(0)
    }

    pub fn rows(&self, list: List, stream: u32) -> u32 {
        self.scalars(list, stream).div_ceil(4)
    }

    pub fn is_empty(&self) -> bool {
        self.lists.iter().all(Vec::is_empty)
    }
}

/// With the operation that reads it, if there is one.
fn element_of(stage: Stage, declared: &Port, options: &Options) -> Result<(Element, Option<Operation>)> {
    let (mut port, name) = (declared.clone(), &declared.semantic);
    let fail = |complaint: String| Err(Fault::at(declared.span, format!("`{name}` {complaint}")));
    let Some((mut semantic, treatment)) = Semantic::named(name).and_then(|it| Some((it, it.treatment(stage, &port)?)))
    else {
        return fail(
            format!("is no such {} of a {stage:?} shader", if port.is_output { "output" } else { "input" })
                .to_lowercase(),
        );
    };
    if semantic.since > options.shader_model {
        return fail(format!("needs shader model 6.{}", semantic.since));
    }
    if treatment == Treatment::Arbitrary {
        semantic = ARBITRARY;
    } else {
        port.semantic = semantic.name.into();
    }
    let has_rows =
        matches!(treatment, Treatment::Arbitrary | Treatment::Distance | Treatment::Tessellation | Treatment::Target);
    let fits = (semantic.columns.0..=semantic.columns.1).contains(&port.columns)
        && (has_rows || port.rows == 1)
        && port.component.bits() < 64;
    if !fits || semantic.numbers == if port.component.is_float() { Numbers::Integers } else { Numbers::Floats } {
        return fail("cannot have this type".into());
    }
    let indices = match semantic.meaning {
        Meaning::Arbitrary | Meaning::ClipDistance | Meaning::CullDistance => u32::MAX,
        Meaning::Target => 8,
        Meaning::Barycentrics => 2,
        _ => port.rows,
    };
    if port.index.saturating_add(port.rows) > indices || name.len() > 64 {
        return fail("has too great an index, or too long a name".into());
    }
    if port.component == Component::Bool && !matches!(semantic.meaning, Meaning::Arbitrary | Meaning::CullPrimitive) {
        port.component = Component::U32;
    }
    let is_constant = !port.component.is_float() || port.rate == Rate::Primitive;
    let is_rasterized =
        !(stage == if port.is_output { Stage::Pixel } else { Stage::Vertex }) && port.rate != Rate::Patch;
    port.interpolation = match (port.interpolation, semantic.meaning) {
        _ if !is_rasterized || stage == Stage::Geometry && treatment == Treatment::Shadow => Interpolation::Undefined,
        (Interpolation::Undefined | Interpolation::Constant, _) if is_constant => Interpolation::Constant,
        _ if is_constant => return fail("cannot be interpolated".into()),
        (Interpolation::Constant, Meaning::Barycentrics) => return fail("must be interpolated".into()),
        (Interpolation::Undefined | Interpolation::Linear, Meaning::Position) => Interpolation::NoPerspective,
        (Interpolation::Centroid, Meaning::Position) => Interpolation::NoPerspectiveCentroid,
        (Interpolation::Sample, Meaning::Position) => Interpolation::NoPerspectiveSample,
        (Interpolation::Undefined, _) => Interpolation::Linear,
        (mode, _) => mode,
    };
    Ok((
        Element { port, meaning: semantic.meaning, number: semantic.number, treatment, used: 0, indexed: 0 },
        semantic.operation,
    ))
}

impl Index<List> for Signatures {
    type Output = Vec<Element>;

    fn index(&self, list: List) -> &Vec<Element> {
        &self.lists[list as usize]
    }
}

impl IndexMut<List> for Signatures {
    fn index_mut(&mut self, list: List) -> &mut Vec<Element> {
        &mut self.lists[list as usize]
    }
}
