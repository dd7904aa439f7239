// run: check
#version 100
precision mediump float;
uniform sampler2D color;
void main() {
    gl_FragColor = texture2D(color, vec2(0), 1.0) + texture2DProj(color, vec4(1));
    texture2DLodEXT(color, vec2(0), 1.0);  //~ error: GL_EXT_shader_texture_lod
    texture(color, vec2(0));  //~ error: needs `#version 300 es`
    dFdx(1.0);  //~ error: GL_OES_standard_derivatives
}
