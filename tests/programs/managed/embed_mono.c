/* Loads Mono's library late, as an engine does, and runs the assembly that its first argument names. */
#include <dlfcn.h>
#include <stddef.h>

int main(int count, char **words) {
    void *library = dlopen("libmonosgen-2.0.so.1", RTLD_NOW | RTLD_GLOBAL);
    if (!library || count < 2)
        return 1;
    void (*read_settings)(const char *) = dlsym(library, "mono_config_parse");
    void *(*start)(const char *) = dlsym(library, "mono_jit_init");
    void *(*open_assembly)(void *, const char *) = dlsym(library, "mono_domain_assembly_open");
    int (*run)(void *, void *, int, char **) = dlsym(library, "mono_jit_exec");
    read_settings(NULL);
    void *domain = start(words[1]);
    return run(domain, open_assembly(domain, words[1]), count - 1, words + 1) != 0;
}
