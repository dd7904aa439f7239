/* Functions with every kind of frame. `cargo xtask conformance frames` compares theirs with GCC's own account. */
#include <alloca.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define KEPT __attribute__((noipa))

struct wide { long words[40]; };

KEPT void use(void *memory) { printf("%p", memory); }
KEPT long nine(long a, long b, long c, long d, long e, long f, long g, long h, long i) { return a + b + c + d + e + f + g + h + i; }
KEPT long by_value(struct wide value) { return value.words[7]; }

KEPT int leaf(int a) { return a * 3; }
KEPT int leaf_with_array(int a) { volatile char bytes[300]; bytes[a] = 1; return bytes[7]; }
KEPT void small(void) { char bytes[24]; use(bytes); }
KEPT void page(void) { char bytes[4096]; use(bytes); }
KEPT void pages(void) { char bytes[12345]; use(bytes); }
KEPT void huge(void) { char bytes[450000]; use(bytes); }
KEPT void aligned(void) { _Alignas(64) char bytes[200]; use(bytes); }
KEPT void dynamic(int size) { use(alloca(size)); }
KEPT void variable_length(int size) { char bytes[size]; use(bytes); }
KEPT long pushes(long a) { return nine(a, 1, 2, 3, 4, 5, 6, 7, 8) + nine(1, 2, 3, 4, 5, 6, 7, 8, a); }
KEPT long copies(struct wide *value) { return by_value(*value) + 1; }

KEPT int variadic(int count, ...) {
    va_list list;
    va_start(list, count);
    int sum = vprintf("%d", list);
    va_end(list);
    return sum;
}

KEPT int early_exit(int a) {
    if (a < 0) return 0;
    char bytes[900];
    switch (a) {
    case 0: use(bytes); break;
    case 1: return (int)nine(1, 2, 3, 4, 5, 6, 7, 8, 9) + 1;
    case 2: memset(bytes, 1, a); use(bytes); return 2;
    case 3: return leaf(a);
    case 4: small(); break;
    }
    return a;
}

int odd(int);
KEPT int even(int a) { char bytes[64]; use(bytes); return a ? odd(a - 1) + bytes[0] : 1; }
KEPT int odd(int a) { char bytes[500]; use(bytes); return a ? even(a - 1) + bytes[0] : 0; }

int main(int count, char **arguments) { use(arguments); return even(count); }
