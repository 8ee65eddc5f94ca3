// A user's own library, in which the target crashes.
int *volatile nowhere;

static inline __attribute__((always_inline)) void poke(void)
{
    *nowhere = 1;
}

void help(void)
{
    poke();
}
