// run: check
float first() { return 1 + ; }  //~ error: expected an expression
void second(float& value) {}  //~ error: no pointers or references
void third() { int a = 1 }  //~ error: expected `;`
