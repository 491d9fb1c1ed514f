/* Built in ways that keep the agent out. */
#include <stdio.h>

int main(void) {
    return puts("hello") < 0;
}
