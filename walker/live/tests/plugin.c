/* Built several times, into libraries of one size, so that each fits where another was. Its
 * function has another NAME in each, and another FRAME_SIZE, so other unwind rules too. */
int NAME(int (*callback)(void));

int NAME(int (*callback)(void))
{
    volatile char frame[FRAME_SIZE];
    frame[0] = 1;
    return callback() + frame[0];
}
