/* --gpu in the Vulkan layer: follows devices and queues, and adds timestamps to the program's submissions. */
#pragma once

#define VK_NO_PROTOTYPES
#include <stdbool.h>
#include <vulkan/vulkan_core.h>

/* The next layer. */
struct jd_vulkan_below {
    VkInstance instance;
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
    PFN_vkGetDeviceProcAddr GetDeviceProcAddr;
    PFN_vkCreateDevice CreateDevice;
    bool may_calibrate; /* as jd_vulkan_timing_may_calibrate said of the instance */
};

/* Whether the instance has what the extension that reads the GPU's clock depends on. */
bool jd_vulkan_timing_may_calibrate(const VkInstanceCreateInfo *wanted);

/* Creates the device, which with --gpu is then timed if it can be. */
VkResult jd_vulkan_timing_create_device(const struct jd_vulkan_below *below, VkPhysicalDevice physical,
                                        const VkDeviceCreateInfo *wanted, const VkAllocationCallbacks *allocator,
                                        VkDevice *made);

/* Before the device is destroyed. */
void jd_vulkan_timing_end_device(VkDevice device);

/* After a present, and before it is recorded. */
void jd_vulkan_timing_presented(VkQueue queue);

/* After a wait of a device or a queue, so that the work that it was for is written before the frame ends. */
void jd_vulkan_timing_waited(const void *handle);

/* What a timed device has in place of the next layer's function, or null. */
PFN_vkVoidFunction jd_vulkan_timing_function(VkDevice device, const char *name);
