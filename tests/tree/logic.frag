// run: check --tree
#version 330
in vec2 point;
out float result;
void main() {
    bool inside = point.x < 1.0 && point.y <= 1.0 || !(point.x > 2.0) ^^ point.y >= 3.0;
    bool same = point == vec2(0.5) || point.x != point.y;
    result = inside ? point.x : same ? 1e-9 : 3e15;
}
// check: logical-xor ( temp bool)
// check: 1.0000000000000e-09
