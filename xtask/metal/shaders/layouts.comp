// scene: {"push": [{"offset": 16, "type": "u32", "values": [1, 2]}], "buffers": [
// scene:   {"set": 0, "binding": 0, "kind": "uniform", "type": "f32", "count": 200}, {"set": 0, "binding": 1, "type": "f32", "count": 200},
// scene:   {"set": 0, "binding": 2, "type": "f32", "count": 200}, {"set": 0, "binding": 3, "type": "f32", "count": 38},
// scene:   {"set": 1, "binding": 0, "element": 0, "type": "f32", "count": 5}, {"set": 1, "binding": 0, "element": 1, "type": "f32", "count": 9},
// scene:   {"set": 2, "binding": 0, "element": 0, "type": "f32", "count": 3}, {"set": 2, "binding": 0, "element": 1, "type": "f32", "count": 7}]}
#version 450
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_nonuniform_qualifier : require
struct Inner { vec3 a; float b[2]; mat2 c; };
struct Outer { float a; Inner inner[2]; mat3x2 c[2]; vec4 d; };
layout(push_constant) uniform Push { layout(offset = 16) uint one; uint two; };
layout(binding = 0, std140) uniform Wide { Outer outer; layout(row_major) mat2x3 rows[2]; float tail[2][2]; } wide;
layout(binding = 1, std430, row_major) buffer Middle { Outer outer; mat4x3 rows; vec3 list[2]; } middle;
layout(binding = 2, scalar) buffer Tight { float first; Outer outer; layout(row_major) mat3 rows; vec3 list[3]; mat3 columns; } tight;
layout(binding = 3) buffer Open { vec3 head; vec3 items[]; } open;
layout(binding = 3) buffer Flat { float words[]; } flat_view;
layout(set = 1, binding = 0) buffer Several { float values[]; } several[2];
layout(set = 2, binding = 0) buffer Any { float head; float values[]; } unbounded[];

void main() {
    tight.outer = middle.outer;
    middle.outer = wide.outer;
    middle.outer.inner[one].c[one] = wide.rows[one][one].zy;
    middle.rows[two] = wide.rows[0][one] + middle.rows[one];
    middle.rows[one][two] = wide.tail[one][0];
    middle.list = vec3[](tight.list[two], tight.rows[one]);
    tight.rows = tight.columns * tight.rows;
    tight.rows[two] = tight.list[one].zxy;
    tight.list[one][two] += tight.rows[0][one];
    tight.columns[one].yz = wide.outer.c[one][two];
    open.items[open.items.length() - 1] = vec3(open.items.length(), several[one].values.length(), several[0].values.length());
    several[one].values[two] = flat_view.words[one] + unbounded[one].values[two] + float(unbounded[one].values.length());
}
