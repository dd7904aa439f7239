[numthreads(1, 1, 1)]
void main(uint index : SV_GroupIndex) {
    uint unused = index + 1;
}
