/* A library that is loaded late, and has a function that judder hooks. */
int glFinish(void);

int glFinish(void) {
    return 42;
}
