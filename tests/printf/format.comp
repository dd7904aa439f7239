// run: check --env vulkan1.2
#version 450
#extension GL_EXT_debug_printf : require
#extension GL_ARB_gpu_shader_int64 : require
void main() {
    debugPrintfEXT("%d%% %5.2v3f %lu %ul %f %x", true, vec3(1), 1ul, 2ul, 1.0lf, -1);
    debugPrintfEXT("%d %f",
        1.0,  //~ warning: `%d` does not print a float; use `%f`
        ivec2(1));  //~ warning: `%f` does not print 2 integers; use `%v2d`
    debugPrintfEXT("%v2f", vec3(1));  //~ warning: does not print 3 floats; use `%v3f`
    debugPrintfEXT("%u", 1ul);  //~ warning: does not print a 64-bit integer; use `%lu`
    debugPrintfEXT("%ld", 1);  //~ warning: does not print an integer; use `%d`
    debugPrintfEXT("%d %d", 1);  //~ warning: `%d` has no argument to print
    debugPrintfEXT("%d", 1, 2);  //~ warning: the format has no conversion for this argument
    debugPrintfEXT("%q", 1);  //~ warning: `%q` is not a printf conversion
}
