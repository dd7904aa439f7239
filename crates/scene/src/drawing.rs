//! The keys that describe a draw.

use chiaro_interp::{Cull, Drawing, Shader};
use chiaro_spirv::ExecutionModel;

use crate::Result;
use crate::images::COMPARISONS;
use crate::node::{Node, quoted};

const CULLS: &[(&str, Cull)] = &[("none", Cull::Nothing), ("front", Cull::Front), ("back", Cull::Back)];

pub fn read(root: &Node<'_>, shaders: &[Shader<'_>]) -> Result<Drawing> {
    let mut drawing = Drawing::default();
    root.update("viewport", &mut drawing.viewport, |size| size.tuple([1; 2], |extent| extent.count()))?;
    root.update("clear_color", &mut drawing.clear_color, |color| {
        color.tuple([0.0, 0.0, 0.0, 1.0], |channel| channel.single())
    })?;
    root.update("clear_depth", &mut drawing.clear_depth, |depth| depth.single())?;
    root.update("depth_test", &mut drawing.depth_test, |name| name.choice(COMPARISONS))?;
    root.update("cull", &mut drawing.cull, |name| name.choice(CULLS))?;
    let geometry = &mut drawing.geometry;
    geometry.indices = root.optional("indices", |indices| indices.items()?.map(|index| index.count()).collect())?;
    let vertex_shader = shaders.iter().find(|shader| shader.entry_point.model == ExecutionModel::Vertex);
    let inputs: Vec<_> = vertex_shader.or(shaders.first()).into_iter().flat_map(Shader::stage_inputs).collect();
    root.optional("attributes", |attributes| {
        attributes.entries()?.try_for_each(|(name, values)| {
            // DXC calls an input by its semantic.
            let is_named = |own: &str| own.strip_prefix("in.var.").unwrap_or(own) == name;
            let input = inputs.iter().find(|input| input.name.is_some_and(is_named));
            let location = input.map(|input| input.location).or(name.parse().ok()).ok_or_else(|| {
                values.error(format_args!(
                    "the shader has no such input; it has {}",
                    quoted(inputs.iter().filter_map(|input| input.name))
                ))
            })?;
            let each = if vertex_shader.is_some() { values.items()?.collect() } else { vec![values] };
            let vectors = each.iter().map(|value| value.tuple([0.0, 0.0, 0.0, 1.0], |component| component.number()));
            geometry.attributes.insert(location, vectors.collect::<Result<_>>()?);
            Ok(())
        })
    })?;
    let indexed = geometry.indices.iter().flatten().max().map(|last| last.saturating_add(1));
    let given = geometry.attributes.values().map(|values| values.len() as u32).max();
    geometry.vertices = given.or(indexed).unwrap_or(geometry.vertices);
    root.update("vertices", &mut geometry.vertices, |count| count.count())?;
    Ok(drawing)
}
