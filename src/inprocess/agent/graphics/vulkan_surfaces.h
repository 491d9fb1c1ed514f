/* The window behind a Vulkan surface. The window systems' own Vulkan headers need their libraries' headers, so the
 * little that the layer reads is declared here. */
#pragma once

#include <vulkan/vulkan_core.h>

#include "inprocess/agent/graphics/wayland_feedback.h"

#define SURFACE_CALLS(each) each(CreateXlibSurfaceKHR) each(CreateXcbSurfaceKHR) each(CreateWaylandSurfaceKHR)

typedef VkResult (*jd_surface_maker)(VkInstance, const void *wanted, const VkAllocationCallbacks *, VkSurfaceKHR *made);
typedef jd_surface_maker PFN_vkCreateXlibSurfaceKHR, PFN_vkCreateXcbSurfaceKHR, PFN_vkCreateWaylandSurfaceKHR;

/* All three structures are like this. */
struct jd_surface_request {
    VkStructureType type;
    const void *next;
    VkFlags flags;
    void *connection;
    union {
        unsigned long xlib_window;
        uint32_t xcb_window;
        void *wayland_surface;
    };
};

static inline struct jd_window window_of_CreateXlibSurfaceKHR(const struct jd_surface_request *request) {
    return (struct jd_window){(uint32_t)request->xlib_window, .api = JD_DISPLAY_X11};
}

static inline struct jd_window window_of_CreateXcbSurfaceKHR(const struct jd_surface_request *request) {
    return (struct jd_window){request->xcb_window, .api = JD_DISPLAY_X11};
}

static inline struct jd_window window_of_CreateWaylandSurfaceKHR(const struct jd_surface_request *request) {
    return request->wayland_surface ? jd_wayland_window((uintptr_t)request->wayland_surface) : (struct jd_window){0};
}
