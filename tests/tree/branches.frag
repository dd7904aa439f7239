// run: check --tree
#version 450
flat in int mode;
out float shade;
void main() {
    if (mode < 0)
        discard;
    else if (mode == 0) {
        shade = 0.0;
        return;
    } else
        shade = 1.0;
    if (mode > 9) {}
    switch (mode) {
    case 1:
    case 2:
        shade = 0.5;
        break;
    default:
        shade += 0.25;
    }
}
// check: Branch: Kill
// check: true case is null
// check: default:
