// scene: {"viewport": [8, 6], "buffers": [{"set": 0, "binding": 0, "kind": "uniform", "type": "f32", "count": 8}],
// scene: "images": {"1:0": {"size": [8, 8], "format": "rgba32f", "mipmaps": true, "count": 340},
// scene:   "1:1": {"size": [4, 4], "layers": 3, "format": "rgba32f", "wrap": "clamp", "count": 192},
// scene:   "1:2": {"size": [4, 2, 2], "format": "rgba32f", "count": 64},
// scene:   "1:3": {"size": [2, 2], "layers": 6, "format": "rgba32f", "filter": "nearest", "count": 96},
// scene:   "1:4": {"size": [8], "format": "rgba32f", "count": 32}}}
#version 450
layout(binding = 0) uniform Material { vec3 tint; float cutoff; vec2 shift; };
layout(set = 1, binding = 0) uniform sampler2D albedo;
layout(set = 1, binding = 1) uniform sampler2DArray details;
layout(set = 1, binding = 2) uniform sampler3D fog;
layout(set = 1, binding = 3) uniform samplerCube sky;
layout(set = 1, binding = 4) uniform sampler1D ramp;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

vec4 twice(sampler2D map, vec2 at) {
    return texture(map, at * 2.0) + texture(map, at, 1.25);
}

void main() {
    if (int(gl_FragCoord.x) == 3 && gl_FragCoord.y > 2.0) discard;
    color = twice(albedo, uv + shift) * vec4(tint, cutoff);
    color += textureLodOffset(albedo, uv, 1.5, ivec2(1, -2)) + textureGrad(albedo, uv, vec2(0.3, 0), vec2(0, 0.1));
    color += textureProj(albedo, vec4(uv, 9.0, 1.5)) + texelFetchOffset(albedo, ivec2(uv * 2.0), 1, ivec2(1));
    color += texture(details, vec3(uv, gl_FragCoord.x - 2.3)) + textureGatherOffset(details, vec3(uv * 0.9, 1), ivec2(1, 0), 2);
    color += textureGatherOffsets(albedo, uv * 0.93, ivec2[](ivec2(0, 1), ivec2(2, 1), ivec2(-3, 0), ivec2(1, 1)), 1);
    color += textureOffset(fog, vec3(uv, 0.3), ivec3(1, 0, 0)) + texture(sky, vec3(uv - 0.47, 0.21)) + textureOffset(ramp, uv.x, 2);
    color += vec4(textureSize(details, 0), textureQueryLevels(albedo)) + vec4(textureSize(albedo, 2), textureQueryLod(albedo, uv * 3.0));
    color += vec4(dFdx(uv.x * uv.y), dFdy(uv), fwidth(uv.x));
}
