// Loops that an offset needs unrolled are, without being asked and however they are left. The texture is white.
// run: dxc -T cs_6_0 -Od
// run: run
// check: 107 3
// check-next: 63
// check-next: -2 4
// check-next: 4
Texture2D<float> image;
SamplerState linear_wrap;

int tap(int offset) { return image.SampleLevel(linear_wrap, 0.5, 0, int2(offset, 0)); }

int until(int last) {
    int sum = 0;
    for (int i = 0; i < 4; ++i) {
        if (i == last) return -sum;
        sum += tap(i);
    }
    return sum;
}

[numthreads(1, 1, 1)]
void main(uint zero : SV_GroupIndex) {
    int sum = 0, i;
    for (i = 0; i < 6; ++i) {
        if (i == zero + 1) { sum += 100; continue; }
        if (i == zero + 3) break;
        sum += tap(i) * (1 + i * i + i / 2);
    }
    printf("%d %d\n", sum, i);

    sum = 0;
    for (int y = 0; y < 3; ++y)
        for (int x = 0; x <= y; ++x) sum = 2 * sum + tap(x);
    printf("%d\n", sum);
    printf("%d %d\n", until(zero + 2), until(zero + 9));

    float step = sum = 0;
    do sum += tap(2 * step); while ((step += 0.5) < 2);
    printf("%d\n", sum);
}
