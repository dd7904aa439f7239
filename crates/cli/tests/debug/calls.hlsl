RWStructuredBuffer<int> data : register(u0);
static int stores = 0;
struct Counter {
    int count;
    void add(int amount) {
        count += amount * data[0];
    }
};

void store(int index, int value) {
    data[index] = value + stores++ / 2;
}

[numthreads(1, 1, 1)] void main() {
    Counter counter = { data[1] };
    for (int i = 0; i < data[2]; i++)
        counter.add(i + 1);
    for (int i = 5; i < data[3]; i++)
        data[i] = i;
    store(0, 8); store(1, counter.count);
    data[2] = 0;
}
