/* Adds an extension to a program's request to create a Vulkan device. */
#pragma once

#include <stdbool.h>
#include <vulkan/vulkan_core.h>

/* Room for a copy of a request. */
struct jd_device_request {
    VkDeviceCreateInfo request;
    const char *extensions[256];
};

bool jd_vulkan_is_listed(const char *const *names, uint32_t count, const char *name);

static inline bool jd_vulkan_enables(const VkDeviceCreateInfo *request, const char *name) {
    return jd_vulkan_is_listed(request->ppEnabledExtensionNames, request->enabledExtensionCount, name);
}

/* Returns a copy of `wanted` in `room` that also enables `name`. Returns `wanted` itself if it enables that already, if
 * the device lacks it, or if there is no room. `list` is the next layer's function, and may be null. */
const VkDeviceCreateInfo *jd_vulkan_add_extension(struct jd_device_request *room, const VkDeviceCreateInfo *wanted,
                                                  const char *name, VkPhysicalDevice physical,
                                                  PFN_vkEnumerateDeviceExtensionProperties list);
