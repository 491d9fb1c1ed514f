/* Plays the Vulkan loader above judder's layer, for programs that also play the driver below it. */
#pragma once

#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <vulkan/vk_layer.h>

#include "../loop.h"

/* Every handle starts with a dispatch table, which it shares with its children. */
static void *instance_object = &instance_object;
static void *device_object = &device_object;

static VkResult create_instance(const void *wanted, const void *allocator, VkInstance *made) {
    (void)wanted, (void)allocator;
    *made = (VkInstance)&instance_object;
    return VK_SUCCESS;
}

static VkResult create_swapchain(VkDevice device, const void *wanted, const void *allocator, uint64_t *made) {
    (void)device, (void)wanted, (void)allocator;
    static uint64_t count;
    *made = ++count;
    return VK_SUCCESS;
}

static VkNegotiateLayerInterface layer = {.loaderLayerInterfaceVersion = 2};
static VkDevice device;

#define CALL(name) ((PFN_##name)layer.pfnGetDeviceProcAddr(device, #name))

/* `driver_function` looks up the stand-in driver's functions. */
static void load_layer(PFN_vkVoidFunction (*driver_function)(void *, const char *), const char *const *extensions,
                       uint32_t extension_count) {
    PFN_vkNegotiateLoaderLayerInterfaceVersion negotiate = dlsym(RTLD_DEFAULT, "jd_vulkan_negotiate");
    REQUIRE(negotiate && !negotiate(&layer) && layer.pfnGetInstanceProcAddr && layer.pfnGetDeviceProcAddr);

    VkLayerInstanceLink below_instance = {.pfnNextGetInstanceProcAddr = (PFN_vkGetInstanceProcAddr)driver_function};
    VkLayerInstanceCreateInfo instance_link = {.sType = VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO,
                                               .u.pLayerInfo = &below_instance};
    VkInstance instance = NULL;
    REQUIRE(!((PFN_vkCreateInstance)layer.pfnGetInstanceProcAddr(NULL, "vkCreateInstance"))(
        &(VkInstanceCreateInfo){.pNext = &instance_link}, NULL, &instance));

    VkLayerDeviceLink below_device = {NULL, (PFN_vkGetInstanceProcAddr)driver_function,
                                      (PFN_vkGetDeviceProcAddr)driver_function};
    VkLayerDeviceCreateInfo device_link = {.sType = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO,
                                           .u.pLayerInfo = &below_device};
    REQUIRE(!((PFN_vkCreateDevice)layer.pfnGetInstanceProcAddr(instance, "vkCreateDevice"))(
        (VkPhysicalDevice)instance,
        &(VkDeviceCreateInfo){
            .pNext = &device_link, .enabledExtensionCount = extension_count, .ppEnabledExtensionNames = extensions},
        NULL, &device));
}
