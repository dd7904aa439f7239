// run: check --tree
#version 450
struct Light { vec3 direction; float cone[2]; };
const int order[3] = int[3](2, 0, 1);
uniform Light lights[3];
flat in int chosen;
out float result;
void main() {
    Light copy = lights[order[chosen]];
    Light made = Light(copy.direction.zyx, copy.cone);
    result = float(made == copy) + made.cone[1] + lights.length();
}
// check: Construct structure
// check: 'order' ( const 3-element array of int)
