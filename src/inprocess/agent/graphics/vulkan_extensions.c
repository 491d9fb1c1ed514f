#include "inprocess/agent/graphics/vulkan_extensions.h"

#include "inprocess/agent/hooking/dynamic.h"
#include "inprocess/writer/system.h"

enum { MOST_OFFERED = 1024 };

bool jd_vulkan_is_listed(const char *const *names, uint32_t count, const char *name) {
    for (uint32_t index = 0; index < count; index++)
        if (jd_same_text(names[index], name))
            return true;
    return false;
}

static bool is_offered(const char *name, VkPhysicalDevice physical, PFN_vkEnumerateDeviceExtensionProperties list) {
    uint32_t count = MOST_OFFERED;
    VkExtensionProperties *offered = jd_map_anonymous(MOST_OFFERED * sizeof *offered);
    bool is_found = false;
    if (!offered)
        return false;
    if (list(physical, NULL, &count, offered) >= VK_SUCCESS)
        for (uint32_t index = 0; index < count && index < MOST_OFFERED; index++)
            is_found |= jd_same_text(offered[index].extensionName, name);
    jd_unmap(offered, MOST_OFFERED * sizeof *offered);
    return is_found;
}

const VkDeviceCreateInfo *jd_vulkan_add_extension(struct jd_device_request *room, const VkDeviceCreateInfo *wanted,
                                                  const char *name, VkPhysicalDevice physical,
                                                  PFN_vkEnumerateDeviceExtensionProperties list) {
    uint32_t count = wanted->enabledExtensionCount;
    if (jd_vulkan_enables(wanted, name) || count >= sizeof room->extensions / sizeof *room->extensions || !list ||
        !is_offered(name, physical, list))
        return wanted;
    for (uint32_t index = 0; index < count; index++)
        room->extensions[index] = wanted->ppEnabledExtensionNames[index];
    room->extensions[count] = name;
    room->request = *wanted;
    room->request.ppEnabledExtensionNames = room->extensions;
    room->request.enabledExtensionCount++;
    return &room->request;
}
