// run: compile
#version 450
const int primes[3] = int[](2, 3, 5);
shared int sum;
int pick(int i) { return primes[i]; }
void main() { sum = primes[sum] + pick(sum); }
// check: [[table:%\w+]] = OpVariable {{%\w+}} Private {{%\w+}}
// check-not: OpVariable
// check: OpAccessChain {{%\w+}} [[table]]
// check-not: OpVariable
// check: OpAccessChain {{%\w+}} [[table]]
