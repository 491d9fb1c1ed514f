/* Loads a plug-in late and privately, as Python loads its modules, runs its main function and unloads it.
 *
 *   host TIMES PLUGIN ARGUMENT...
 */
#include <dlfcn.h>

#include "../loop.h"

int main(int count, char **words) {
    REQUIRE(count > 2);
    for (long times = strtol(words[1], NULL, 10); times > 0; times--) {
        void *plugin = dlopen(words[2], RTLD_LAZY | RTLD_LOCAL);
        REQUIRE(plugin && !dlsym(RTLD_DEFAULT, "glXSwapBuffers"));
        int (*run)(int, char **) = (int (*)(int, char **))dlsym(plugin, "main");
        REQUIRE(run && !run(count - 2, words + 2) && !dlclose(plugin));
    }
    return 0;
}
