/* Built twice, into libraries that differ only in NAME, so that one fits where the other was. */
int NAME(int (*callback)(void));

int NAME(int (*callback)(void))
{
    return callback() + 1;
}
