//! The interface that a compile reports.

use chiaro::reflection::{DescriptorKind, Reflection, Value};
use chiaro::{FileIncluder, Options, Source};

fn reflect(name: &str, text: &str) -> Reflection {
    let mut options = Options::default();
    options.reflect = true;
    let outcome = chiaro::compile(&[Source::new(name, text)], &options, &mut FileIncluder::default());
    outcome.reflection.unwrap_or_else(|| panic!("{:?}", outcome.diagnostics))
}

#[test]
fn a_struct_has_a_layout_for_each_packing() {
    let reflection = reflect(
        "a.comp",
        "#version 450
        layout(local_size_x = 8, local_size_y_id = 4) in;
        layout(constant_id = 7) const int bias = -3;
        struct Item { float weights[2]; mat2 turn; };
        layout(set = 1, binding = 2, row_major) uniform Fixed { Item item; };
        layout(binding = 3) readonly buffer Items { uint count; Item items[]; } lists[2];
        void main() {}",
    );
    let entry = &reflection.entry_points[0];
    assert_eq!((entry.workgroup_size, entry.workgroup_size_ids), (Some([8, 1, 1]), [None, Some(4), None]));
    let bias = &reflection.specialization_constants[0];
    assert_eq!((bias.id, bias.default), (7, Value::Signed(-3)));

    let [fixed, lists] = &reflection.resources[..] else { panic!("{:?}", reflection.resources) };
    assert_eq!((&*fixed.name, fixed.kind, fixed.set, fixed.binding), ("Fixed", DescriptorKind::UniformBuffer, 1, 2));
    assert_eq!(
        (lists.kind, lists.writable, lists.ty.dimensions[0].length),
        (DescriptorKind::StorageBuffer, false, Some(2))
    );

    let members = |ty: &chiaro::reflection::Type| &reflection.structs[ty.structure.unwrap()].members;
    let (item, items) = (&members(&fixed.ty)[0], &members(&lists.ty)[1]);
    assert_eq!((items.offset, items.ty.dimensions[0].length, items.ty.dimensions[0].stride), (Some(8), None, Some(24)));
    let turns = [item, items]
        .map(|whole| &members(&whole.ty)[1])
        .map(|turn| (turn.offset, turn.ty.matrix_stride, turn.ty.row_major));
    assert_eq!(turns, [(Some(32), Some(16), true), (Some(8), Some(8), false)]);
}

#[test]
fn inputs_and_outputs_leave_out_built_ins() {
    let reflection = reflect(
        "a.vert",
        "#version 450
        layout(location = 2) in ivec3 joints;
        layout(location = 0, component = 1) out float fog;
        layout(push_constant) uniform Push { vec4 origin; } push;
        void main() { gl_Position = push.origin * gl_VertexIndex; }",
    );
    let summary =
        |it: &chiaro::reflection::Variable| format!("{} {} {:?} {:?}", it.ty.name, it.name, it.location, it.component);
    let variables: Vec<_> =
        reflection.inputs.iter().chain(&reflection.outputs).chain(&reflection.push_constants).map(summary).collect();
    assert_eq!(variables, ["ivec3 joints Some(2) None", "float fog Some(0) Some(1)", "Push push None None"]);
}
