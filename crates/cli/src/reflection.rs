//! `--reflect`: a module's interface as JSON. Every key is always there; one that does not apply is null.

use chiaro::reflection::{self, DescriptorKind, Reflection, Type, Variable};
use serde_json::{Value, json};

/// A module that was read has no `reflection`, and then only what is said of its `metal` form is there.
pub fn to_json(reflection: Option<&Reflection>, metal: Option<Value>) -> String {
    let mut whole = reflection.map_or(json!({}), source_json);
    whole["metal"] = metal.into();
    format!("{whole:#}\n")
}

fn source_json(reflection: &Reflection) -> Value {
    let entry_point = |entry: &reflection::EntryPoint| {
        json!({
            "name": entry.name,
            "stage": entry.stage.to_string(),
            "workgroup_size": entry.workgroup_size,
            "workgroup_size_ids": entry.workgroup_size_ids,
        })
    };
    let resource = |resource: &reflection::Resource| {
        json!({
            "name": resource.name,
            "kind": kind_name(resource.kind),
            "set": resource.set,
            "binding": resource.binding,
            "type": type_json(&resource.ty),
            "writable": resource.writable,
        })
    };
    let constant = |constant: &reflection::SpecializationConstant| json!({ "name": constant.name, "id": constant.id, "type": constant.type_name, "default": value_json(constant.default) });
    let structure = |it: &reflection::Struct| json!({ "name": it.name, "size": it.size, "members": list(&it.members, variable_json) });
    json!({
        "entry_points": list(&reflection.entry_points, entry_point),
        "resources": list(&reflection.resources, resource),
        "push_constants": reflection.push_constants.as_ref().map(variable_json),
        "specialization_constants": list(&reflection.specialization_constants, constant),
        "inputs": list(&reflection.inputs, variable_json),
        "outputs": list(&reflection.outputs, variable_json),
        "uniforms": list(&reflection.uniforms, variable_json),
        "structs": list(&reflection.structs, structure),
    })
}

fn list<T>(items: &[T], each: impl Fn(&T) -> Value) -> Value {
    items.iter().map(each).collect()
}

/// `StorageBuffer` becomes `storage_buffer`.
fn kind_name(kind: DescriptorKind) -> String {
    let words = format!("{kind:?}")
        .chars()
        .map(|it| if it.is_uppercase() { format!("_{it}") } else { it.into() })
        .collect::<String>();
    words[1..].to_lowercase()
}

fn variable_json(variable: &Variable) -> Value {
    json!({
        "name": variable.name,
        "type": type_json(&variable.ty),
        "location": variable.location,
        "component": variable.component,
        "offset": variable.offset,
    })
}

fn type_json(ty: &Type) -> Value {
    json!({
        "name": ty.name,
        "dimensions": list(&ty.dimensions, |it| json!({ "length": it.length, "stride": it.stride })),
        "struct": ty.structure,
        "size": ty.size,
        "matrix_stride": ty.matrix_stride,
        "row_major": ty.row_major,
    })
}

fn value_json(value: reflection::Value) -> Value {
    match value {
        reflection::Value::Bool(value) => value.into(),
        reflection::Value::Signed(value) => value.into(),
        reflection::Value::Unsigned(value) => value.into(),
        reflection::Value::Float(value) => value.into(),
        _ => Value::Null,
    }
}
