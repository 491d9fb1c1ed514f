/* A frame loop with one freeze of its own. Given plug-ins, it has a freeze in each instead, and deletes each after use.
 *
 *   reloading [PLUGIN...]
 */
#include <dlfcn.h>
#include <judder.h>
#include <unistd.h>

#include "loop.h"

static void play(void) {
    for (int frame = 0; frame < 20; frame++) {
        wait_for_tick(5 * MS);
        jd_frame();
    }
}

static NAMED void load_level(void) {
    REQUIRE(!usleep(400000));
}

static void run_plugin(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    REQUIRE(plugin);
    ((void (*)(void))dlsym(plugin, "plugin_run"))();
    play();
    REQUIRE(!unlink(path) && !dlclose(plugin));
}

int main(int count, char **words) {
    play();
    if (count == 1)
        load_level();
    for (int index = 1; index < count; index++)
        run_plugin(words[index]);
    play();
    return 0;
}
