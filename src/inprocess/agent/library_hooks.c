#include "inprocess/agent/library_hooks.h"

#include "inprocess/agent/graphics/gl_timing.h"
#include "inprocess/agent/graphics/hooks.h"
#include "inprocess/agent/graphics/input.h"
#include "inprocess/agent/graphics/wayland_commits.h"
#include "inprocess/agent/graphics/wayland_feedback.h"
#include "inprocess/agent/graphics/xcb.h"
#include "inprocess/agent/hooking/patch.h"
#include "inprocess/agent/io_uring.h"
#include "inprocess/agent/runtimes/dispatch.h"
#include "inprocess/agent/sound/hooks.h"
#include "inprocess/agent/sound/libraries.h"
#include "inprocess/agent/wine/wine.h"

/* The program headers of the first library that defines the --frame-at symbol. Hooking later ones would count a call
 * twice. */
static const void *frame_symbol_owner;

bool jd_hook_library(const struct dl_phdr_info *module, uintptr_t start, uintptr_t end) {
    struct jd_dynamic dynamic;
    jd_dynamic_read(&dynamic, module->dlpi_addr, jd_dynamic_section(module));
    dynamic.module = module;
    jd_wine_detect(&dynamic, start, end);
    jd_gl_timing_library_loaded(&dynamic);
    bool hooked =
        jd_wayland_library_loaded(&dynamic, start) && jd_patch_definitions(module, &dynamic, JD_WAYLAND_FEEDBACK_HOOKS);
    hooked |= jd_patch_definitions(module, &dynamic, JD_GRAPHICS_HOOKS);
    hooked |= jd_patch_definitions(module, &dynamic, JD_WAYLAND_COMMIT_HOOKS);
    hooked |= jd_patch_definitions(module, &dynamic, JD_XCB_HOOKS);
    hooked |= jd_patch_definitions(module, &dynamic, jd_gl_timing_hooks());
    hooked |= jd_patch_definitions(module, &dynamic, JD_INPUT_HOOKS);
    hooked |= jd_patch_definitions(module, &dynamic, JD_IO_URING_HOOKS);
    hooked |= jd_sound_hook_library(&dynamic, start, end);
    hooked |= jd_runtimes_library_loaded(module, &dynamic, start);
    const char *symbol = jd_process.settings.frame_symbol;
    if (!symbol[0] || frame_symbol_owner || !jd_patch_definition(module, &dynamic, symbol, &JD_FRAME_SYMBOL_HOOK))
        return hooked;
    frame_symbol_owner = module->dlpi_phdr;
    return true;
}

void jd_forget_library_hooks(const void *headers, uintptr_t start, uintptr_t end) {
    if (frame_symbol_owner == headers)
        frame_symbol_owner = NULL;
    jd_runtimes_library_unloaded(start);
    jd_gl_timing_library_unloaded(start, end);
    jd_sound_library_remove(start);
    jd_wayland_library_unloaded(start);
    jd_stubs_release(start, end);
}
