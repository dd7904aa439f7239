// run: compile --target msl
// check: constant Late& late {{..}}buffer(0)
// check-next: array<texture2d<float>, 2> maps {{..}}texture(0)
// check-next: array<sampler, 2> maps_sampler {{..}}sampler(0)
// check-next: const device Early& early {{..}}buffer(1)
// check-next: constant Push& push {{..}}buffer(2)
// check-next: constant uint* buffer_sizes {{..}}buffer(3)
// run: compile --target msl --msl-bind 1.0=0 --msl-bind 0.9=4,2 --msl-bind push=30
// check: late {{..}}buffer(1)
// check-next: maps {{..}}texture(4)
// check-next: maps_sampler {{..}}sampler(2)
// check-next: early {{..}}buffer(0)
// check-next: push {{..}}buffer(30)
// run: compile --target msl --msl-argument-buffers --msl-bind 1=7 --msl-bind 0.7=5
// check: struct Set0 {
// check-next: array<texture2d<float>, 2> maps {{..}}id(0)
// check-next: array<sampler, 2> maps_sampler {{..}}id(2)
// check-next: constant Late* late {{..}}id(5)
// check: constant Set1& set1 {{..}}buffer(7)
// run: compile --target msl --reflect -
// check: "metal": {
// check: "binding": 0,
// check: "index": 1,
// check: "name": "early",
// check: "size_index": 0,
// check: "role": "sizes",
// check: "entry": "main0",
#version 450
layout(set = 1, binding = 0) buffer Early { vec4 list[]; };
layout(binding = 9) uniform sampler2D maps[2];
layout(binding = 7) uniform Late { vec2 uv; };
layout(binding = 1) uniform Unused { float never; };
layout(push_constant) uniform Push { int which; };
layout(location = 0) out vec4 color;
void main() { color = texture(maps[which], uv) + list[list.length() - 1]; }
