/* Passes eight vectors in registers to a library's function, and prints how many lanes arrived.
 * The vectors are as wide as the compiler's flags allow. With -DLIBRARY this file is the library. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __AVX512F__
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif

typedef double vector __attribute__((vector_size(LANES * sizeof(double))));

int sum_vectors(vector a, vector b, vector c, vector d, vector e, vector f, vector g, vector h);

#ifdef LIBRARY
int sum_vectors(vector a, vector b, vector c, vector d, vector e, vector f, vector g, vector h) {
    vector all = a + b + c + d + e + f + g + h;
    double sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += all[lane];
    return (int)sum;
}
#else
/* _Fork runs no handlers, so the agent first learns of the child in this call, and then uses libc's string functions.
 */
int main(void) {
    vector ones = (vector){0} + 1;
    pid_t child = _Fork();
    if (!child)
        _exit(sum_vectors(ones, ones, ones, ones, ones, ones, ones, ones));
    int status = 0;
    waitpid(child, &status, 0);
    printf("%d of %d lanes\n", WEXITSTATUS(status), 8 * LANES);
    return 0;
}
#endif
