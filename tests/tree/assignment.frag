// run: check --tree
#version 450
out vec4 color;
void main() {
    int i = 1, j, k = 3;
    j = k = i;
    i += j; i -= 2; i *= k; i /= 3; i %= 4;
    i <<= 1; i >>= 2; i &= 5; i |= 6; i ^= 7;
    i++; i--; ++j; --j;
    color.zx = vec2(i, j);
    color[k] = (i, 0.25);
}
// check: exclusive or second child into first child ( temp int)
// check: Comma ( temp float)
