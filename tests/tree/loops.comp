// run: check --tree
#version 450
shared int total;
void main() {
    for (int i = 0; i < 8; ++i) {
        if (i == 2) continue;
        if (i == 6) break;
        total += i;
    }
    while (total > 0) total--;
    do { total++; } while (total < 4);
    for (;;) {}
}
// check: local_size = (1, 1, 1)
// check: Loop with condition not tested first
// check: No loop condition
