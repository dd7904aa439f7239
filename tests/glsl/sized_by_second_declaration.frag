// run: compile
#version 450
layout(location = 0) out float second;
float outer[];
float outer[] = float[](1, 2, 3);
void main() {
    float inner[];
    float inner[] = float[](4, outer[2]);
    second = inner[1];
}
// check: %outer = OpVariable %_ptr_Private__arr_float_uint_3 Private {{%\w+}}
// check: %inner = OpVariable %_ptr_Function__arr_float_uint_2
// check: OpStore %inner
