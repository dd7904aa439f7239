// A static member without an initialiser needs its definition, if code that can run uses it.
// run: check
struct Table {
    static const float weights[2];  //~ error: the static member `weights` is used, but never defined
    static int defined;
    static int idle;
};
int Table::defined;
int unreached() { return Table::idle; }

RWStructuredBuffer<float> results;

[numthreads(1, 1, 1)]
void main(uint index : SV_GroupIndex) { results[0] = Table::weights[index] + Table::defined; }
