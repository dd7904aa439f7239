//! The parts `ISG1`, `OSG1` and `PSG1`: a record for each row of each element.

use chiaro_direct3d::{Component, Stage};

use super::{Strings, bytes};
use crate::Options;
use crate::program::Shader;
use crate::properties::{ISOLINES, QUADS};
use crate::signature::{Element, List, Meaning};

const RECORD_BYTES: u32 = 32;
/// The validator from which every name is written once, and the names are padded to whole words.
const WITH_SHARED_NAMES: u32 = 7;

/// The container's number for a component, and for the precision that it has without 16-bit types.
pub fn component_codes(component: Component) -> (u32, u32) {
    match component {
        Component::U16 => (4, 5),
        Component::I16 => (5, 4),
        Component::F16 => (6, 1),
        Component::I32 => (2, 0),
        Component::F32 => (3, 0),
        _ => (1, 0),
    }
}

fn system_value(shader: &Shader, element: &Element, index: u32) -> u32 {
    let is_inside = u32::from(element.meaning == Meaning::InsideTessellation);
    match shader.properties.domain {
        _ if !matches!(element.meaning, Meaning::Tessellation | Meaning::InsideTessellation) => element.number,
        // The density, and then the detail.
        ISOLINES => 16 - index,
        QUADS => 11 + is_inside,
        _ => 13 + is_inside,
    }
}

pub fn part(shader: &Shader, list: List, options: &Options) -> Vec<u8> {
    let (elements, mut names, mut records) = (&shader.signatures[list], Strings::default(), Vec::new());
    let count: u32 = elements.iter().map(|element| element.port.rows).sum();
    let is_input = list == List::Inputs || list == List::Third && shader.stage == Stage::Domain;
    let is_compact = options.validator >= WITH_SHARED_NAMES;
    for element @ Element { port, .. } in elements {
        let is_shared = is_compact || element.meaning != Meaning::Arbitrary;
        let name = if is_shared { names.find_or_add(&port.semantic) } else { names.add(&port.semantic) };
        let name = 8 + count * RECORD_BYTES + name;
        let (left, (component, precision)) = (port.place.map_or(0, |place| place.1), component_codes(port.component));
        // Of an output, the second mask has what is never written.
        let masks = element.columns() << left
            | if is_input { element.used << left } else { !(element.used << left) & 0xf } << 8;
        records.extend((0..port.rows).map(|row| {
            let (index, register) = (port.index + row, port.place.map_or(u32::MAX, |place| place.0 + row));
            [
                port.stream,
                name,
                index,
                system_value(shader, element, index),
                component,
                register,
                masks,
                if options.has_16_bit_types { 0 } else { precision },
            ]
        }));
    }
    records.sort_by_key(|record| (record[0], record[5], record[1]));
    [bytes(&[count, 8]), bytes(records.as_flattened()), if is_compact { names.padded() } else { names.0 }].concat()
}
