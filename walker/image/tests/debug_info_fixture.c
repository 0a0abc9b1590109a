/* A library with inlined functions, and with one that is not exported and has a frame. */
int exported(int (*callback)(int), int count);

static inline __attribute__((always_inline)) int twice(int (*callback)(int), int number)
{
    return callback(number) * callback(number + 1);
}

static inline __attribute__((always_inline)) int sum(int (*callback)(int), int count)
{
    int total = 0;
    for (int i = 0; i < count; i++) {
        int product = twice(callback, i);
        total += product;
    }
    return total;
}

static __attribute__((noinline, used)) int hidden(int (*callback)(int), int count)
{
    return sum(callback, count) + twice(callback, count);
}

int exported(int (*callback)(int), int count)
{
    return hidden(callback, count) + 1;
}
