#include "inprocess/agent/hooking/bindings.h"

struct jd_binding jd_bindings[JD_STUBS];

uintptr_t jd_run_before_hook(uintptr_t forwarder_number, const uintptr_t *arguments) {
    const struct jd_binding *binding = &jd_bindings[JD_AROUND_STUBS + forwarder_number];
    binding->hook->before(binding->hook, arguments);
    return binding->real;
}
