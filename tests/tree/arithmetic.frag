// run: check --tree
#version 450
flat in int count;
flat in uint bits;
in float weight;
out float result;
void main() {
    int i = -count + 2 * count - count / 3 % 5;
    uint u = ~bits & 7u | bits ^ bits << 2 >> 1;
    result = +weight * i - u;
    double wide = weight / 4.0lf;
}
// check: Negate value ( temp int)
// check: Convert uint to float ( temp float)
