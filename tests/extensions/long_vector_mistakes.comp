// run: check --env vulkan1.3
#version 450
#extension GL_EXT_long_vector : require
#extension GL_NV_cooperative_vector : require
void main() {
    vector<float, 5> five;
    vector<float, 6> six;
    coopvecNV<float, 5> shared_work;
    five + six; //~ error: cannot be applied to `vector<float, 5>` and `vector<float, 6>`
    five + vec3(1); //~ error: cannot be applied
    cross(five, five); //~ error: no overload fits
    min(five, vec3(1)); //~ error: no overload fits
    five[5]; //~ error: past the end
    five.x; //~ error: has no members
    vector<float, 5>(vec4(1)); //~ error: needs 5 components, but is given 4
    sin(shared_work); //~ error: does not take cooperative vectors
    vector<float, 0> empty; //~ error: a number from 1
}
