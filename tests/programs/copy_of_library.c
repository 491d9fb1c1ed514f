/* A module that counts and traces as NAME, with whichever libjudder it is linked to. With HOST, it loads others. */
#include <dlfcn.h>
#include <judder.h>

#ifndef NAME
#define NAME module
#define LABEL "module"
#endif

#define DECLARE(name) JD_COUNTER(name, "This module's own")
#define COUNT(name) jd_count(name, 1)

DECLARE(NAME);
JD_COUNTER(visits, "Every module's");
JD_TRACE(visit, "Every module's");

__attribute__((visibility("default"))) void enter(void);
__attribute__((visibility("default"))) void report(void);

void enter(void) {
    COUNT(NAME);
    jd_count(visits, 1);
    jd_trace(visit, "%s", LABEL);
}

void report(void) {
    jd_stats_print(stdout);
    fflush(stdout);
}

#ifdef HOST
static void handle(const struct jd_trace_line *line) {
    printf("handled %s\n", line->message);
}

int main(int count, char **paths) {
    jd_traces_set_handler(handle);
    jd_traces_set("visit:trace_stdlog");
    for (int index = 1; index < count; index++) {
        void *module = dlopen(paths[index], RTLD_NOW | RTLD_LOCAL);
        if (!module)
            return 1;
        ((void (*)(void))dlsym(module, "enter"))();
        dlclose(module);
    }
    enter();
    report();
    return 0;
}
#endif
