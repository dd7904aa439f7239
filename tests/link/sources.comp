// run: check --link auxiliary/library.comp
#version 450
struct Range { float low, high; };
uniform uint steps;
//~? error: the declarations of `steps` differ in their types
float width(Range range);
float absent();
//~? error: `absent` has no body
void main() { width(Range(0.0, absent())); }
