//! What a run wrote, by name and type.

use std::fmt::Write;

use chiaro_eval::{Numeric, Scalar, ScalarKind, Shape};
use chiaro_interp::types::{Kind, Layout};
use chiaro_interp::{Outcome, Shader, VertexOutput};

use crate::Setup;
use crate::selector::Target;
use crate::values::read;

/// After this many of one member's values, the rest are only counted.
const MOST_VALUES: usize = 1024;

pub fn number(scalar: Scalar, bits: u64) -> String {
    match scalar.kind() {
        ScalarKind::Bool => (bits != 0).to_string(),
        ScalarKind::Float if scalar == Scalar::F64 => format!("{:?}", f64::from_bits(bits)),
        ScalarKind::Float => format!("{:?}", scalar.to_f64(bits) as f32),
        _ => scalar.widen(bits, scalar.is_signed()).to_string(),
    }
}

/// As GLSL spells it.
pub fn numeric_name(ty: Numeric) -> String {
    let (word, letter) = match ty.scalar.kind() {
        ScalarKind::Bool => ("bool", "b"),
        ScalarKind::Signed => ("int", "i"),
        ScalarKind::Unsigned => ("uint", "u"),
        ScalarKind::Float => ("float", "f"),
    };
    let (scalar, prefix) = match (ty.scalar, ty.scalar.bits()) {
        (Scalar::F32, _) => (word.into(), String::new()),
        (Scalar::F64, _) => ("double".into(), "d".into()),
        (Scalar::BF16, _) => ("bfloat16_t".into(), "bf16".into()),
        (_, 32) => (word.into(), letter.into()),
        (_, bits) => (format!("{word}{bits}_t"), format!("{letter}{bits}")),
    };
    match ty.shape {
        Shape::Scalar => scalar,
        Shape::Vector(size) => format!("{prefix}vec{size}"),
        Shape::Matrix { columns, rows } if columns == rows => format!("{prefix}mat{columns}"),
        Shape::Matrix { columns, rows } => format!("{prefix}mat{columns}x{rows}"),
    }
}

/// As GLSL spells it, but for the size of a runtime array.
fn type_name(shader: &Shader<'_>, layout: Layout) -> String {
    let Ok(ty) = shader.ty(layout.ty) else { return String::new() };
    match (&ty.kind, ty.numeric, shader.elements(layout)) {
        (Kind::Pointer { pointee, .. }, ..) => shader.name(*pointee, None).unwrap_or("pointer").into(),
        (_, Some(numeric), _) => numeric_name(numeric),
        (_, _, Some((element, count, _))) => {
            let mut name = type_name(shader, element);
            let size = count.map_or("[]".into(), |count| format!("[{count}]"));
            name.insert_str(name.find('[').unwrap_or(name.len()), &size);
            name
        }
        _ => shader.name(layout.ty, None).unwrap_or("struct").into(),
    }
}

struct Lister<'a> {
    shader: &'a Shader<'a>,
    bytes: &'a [u8],
    /// Where a runtime array ends.
    end: u64,
    text: String,
    values: usize,
}

impl Lister<'_> {
    fn value(&mut self, layout: Layout, offset: u64) {
        let Ok(ty) = self.shader.ty(layout.ty) else { return };
        self.values += 1;
        match (&ty.kind, self.shader.elements(layout)) {
            (Kind::Struct(members), _) => self.list(["{", "}"], members.len() as u64, |lister, index| {
                let member = members[index as usize];
                lister.text.extend(lister.shader.name(layout.ty, Some(index as u32)).map(|name| format!("{name}: ")));
                lister.value(member.layout, offset.saturating_add(member.offset));
            }),
            (_, Some((element, count, stride))) => {
                let count = count.map_or(self.end.saturating_sub(offset).div_ceil(stride.max(1)), u64::from);
                self.list(["[", "]"], count, |lister, index| {
                    lister.value(element, offset.saturating_add(index.saturating_mul(stride)))
                });
            }
            _ => self.text += &read(self.bytes, offset, ty.scalar).map_or("?".into(), |bits| number(ty.scalar, bits)),
        }
    }

    fn list(&mut self, [open, close]: [&str; 2], count: u64, item: impl Fn(&mut Self, u64)) {
        self.text += open;
        for index in 0..count {
            self.text += if index > 0 { ", " } else { "" };
            if self.values > MOST_VALUES {
                _ = write!(self.text, "... {} more", count - index);
                break;
            }
            item(self, index);
        }
        self.text += close;
    }
}

/// A line for each member of a block, up to the last that was written. A runtime array of the default length ends there
/// too. For an image, its size.
pub fn list_written(setup: &Setup<'_>, outcome: &Outcome, buffer: usize) -> String {
    let (written, chiaro_interp::Buffer { name, bytes, image }) =
        (outcome.written[buffer] as u64, &outcome.buffers[buffer]);
    let binding = setup.inputs.bindings.iter().find(|binding| binding.buffer == Some(buffer));
    let block = binding.and_then(|binding| {
        let block = setup.blocks().find(|block| block.slot() == Some((binding.set, binding.binding, 0)))?;
        Some(Target { element: binding.element, ..block })
    });
    let Some(block) = block.filter(|_| written > 0) else {
        return match image {
            _ if written == 0 => String::new(),
            Some(image) => format!("{name}: an image of {} by {} texels\n", image.size[0], image.size[1]),
            None => format!("{name}: {} bytes\n", bytes.len()),
        };
    };
    let end = if setup.unsized_buffers.contains(&buffer) { written } else { bytes.len() as u64 };
    let has_instance = block.shader.name(block.resource.variable, None).is_some();
    let line = |(member_name, member): (Option<&str>, Target<'_>)| {
        let mut lister = Lister { shader: block.shader, bytes, end, text: String::new(), values: 0 };
        lister.value(member.layout, member.offset);
        let name = match member_name {
            Some(member) if has_instance => format!("{name}.{member}"),
            member => member.unwrap_or(name).into(),
        };
        format!("{name}: {} = {}\n", type_name(block.shader, member.layout), lister.text)
    };
    block.members().filter(|(_, member)| member.offset < written).map(line).collect()
}

pub fn list_vertex_output(output: &VertexOutput) -> String {
    let vertex = |components: &Vec<(Scalar, u64)>| {
        let numbers = components.iter().map(|&(scalar, bits)| number(scalar, bits)).collect::<Vec<_>>().join(", ");
        if components.len() == 1 { numbers } else { format!("[{numbers}]") }
    };
    let rest =
        output.values.len().checked_sub(MOST_VALUES).filter(|&rest| rest > 0).map(|rest| format!("... {rest} more"));
    let shown: Vec<_> = output.values.iter().take(MOST_VALUES).map(vertex).chain(rest).collect();
    format!("{} = [{}]\n", output.name, shown.join(", "))
}
