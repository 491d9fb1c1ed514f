/* Loads a library, and with it the collector, after it has started. */
#include <dlfcn.h>
#include <stddef.h>

int main(int count, char **arguments) {
    void *library = count == 3 ? dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    return library ? ((int (*)(const char *))dlsym(library, "play"))(arguments[2]) : 2;
}
