#version 450
layout(location = 0) in vec3 place;
layout(location = 1) flat in int corner;
layout(location = 2) noperspective in float ramp;
layout(location = 0) out vec4 color;

#if defined(LAYERED)
layout(binding = 0) uniform sampler2DArray image;
#elif defined(CUBE)
layout(binding = 0) uniform samplerCube image;
#elif defined(VOLUME)
layout(binding = 0) uniform sampler3D image;
#elif defined(SHADOW)
layout(binding = 0) uniform sampler2DShadow image;
#else
layout(binding = 0) uniform sampler2D image;
#endif

void main() {
    vec2 at = place.xy;
#if defined(MAGNIFIED)
    color = textureOffset(image, at * 1.3 + 0.507, ivec2(2, -1));
#elif defined(MIPMAPPED)
    color = textureProj(image, vec3(at.x * 3.0, 4.0, at.y + 1.2));
#elif defined(GATHERED)
    color = at.x < 0.0 ? textureGather(image, at + 0.003, 1) : texelFetch(image, ivec2(gl_FragCoord.xy) % textureSize(image, 1), 1);
#elif defined(DERIVED)
    float wave = sin(9.0 * at.x) * cos(7.0 * at.y);
    color = vec4(4.0 * dFdxFine(wave) + 0.5, 4.0 * dFdyFine(wave) + 0.5, textureLod(image, at, 2.0 + at.x).rg);
    if (dot(at, at) < 0.1) discard;
#elif defined(LAYERED)
    color = texture(image, vec3(at, 2.0 * at.x + 1.0), 2.5);
#elif defined(CUBE)
    color = texture(image, vec3(cos(1.4 * at.y) * sin(3.2 * at.x), sin(1.4 * at.y), cos(1.4 * at.y) * cos(3.2 * at.x)));
#elif defined(VOLUME)
    color = textureGrad(image, vec3(at, at.x * at.y + 0.4), vec3(0.0, 0.0, 0.09), vec3(0.0));
#elif defined(SHADOW)
    color = vec4(texture(image, vec3(at * 0.6 + 0.5, 0.5)), textureGather(image, at * 0.5 + 0.501, 0.3).rg, 1.0);
#elif defined(MESH)
    color = vec4(textureLod(image, place.xz * 0.3, 0.0).r, ramp, float(corner % 5) / 4.0, gl_FrontFacing ? gl_FragCoord.z : gl_FragCoord.w);
#endif
}
