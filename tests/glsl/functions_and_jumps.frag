// run: check
#version 450
int twice(int a);
float twice(int a); //~ error: another result type
void ping();
void pong() { ping(); }
void ping() { pong(); }
//~? error: is recursive
int silent() {} //~ error: never returns a value
void main() {
    continue; //~ error: must be inside a loop
    switch (1) {
    case 1: break;
    case 1: break; //~ error: already has this label
    case 2: { default: break; } //~ error: directly inside a switch
    }
    return 1; //~ error: cannot return a value
}
