// run: check
#version 450
float open[];
float inner[2][]; //~ error: only the outermost size
float none[0]; //~ error: must be positive
int n;
float unknown[n]; //~ error: must be a constant integer expression
void touch() {
    open[5] = 1.0;
    open[n] = 1.0; //~ error: needs a size before it is indexed by a variable
    open.length(); //~ error: needs the array to have been given a size
}
float open[4]; //~ error: the size 4 is too small, since index 5 has been used
float nested[][] = { { 1.0, 2.0 }, { 3.0, 4.0 }, { 5.0, 6.0 } };
float proof[nested.length() == 3 && nested[0].length() == 2 ? 1 : -1];
vec2 few = { 1.0 }; //~ error: needs 2 items, but has 1
