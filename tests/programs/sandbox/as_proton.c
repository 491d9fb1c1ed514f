/* Runs a command under a filter like Proton's:   as_proton COMMAND... */
#include "restrictions.h"

int main(int count, char **words) {
    REQUIRE(count > 1);
    filter_as_proton();
    return execvp(words[1], words + 1);
}
