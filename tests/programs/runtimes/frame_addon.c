/* A Node addon whose function `frame` calls jd_frame. Node-API is stable, so this needs no header of Node's. */
#include <judder.h>
#include <stddef.h>

int napi_create_function(void *environment, const char *name, size_t length, void *(*call)(void *, void *), void *data,
                         void **result);
int napi_set_named_property(void *environment, void *object, const char *name, void *value);

static void *frame(void *environment, void *arguments) {
    (void)environment, (void)arguments;
    jd_frame();
    return NULL;
}

void *napi_register_module_v1(void *environment, void *exports) {
    void *function = NULL;
    napi_create_function(environment, "frame", sizeof "frame" - 1, frame, NULL, &function);
    napi_set_named_property(environment, exports, "frame", function);
    return exports;
}
