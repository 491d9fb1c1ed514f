/* The fates of a swap chain's pictures by VK_GOOGLE_display_timing, for drivers and layers whose presents go by neither
 * Wayland nor X11's Present. A program that uses the extension itself is only listened to. */
#pragma once

#include <vulkan/vulkan_core.h>

#include "inprocess/agent/graphics/pictures.h"
#include "inprocess/agent/graphics/vulkan_extensions.h"

/* For one device. A zeroed one does nothing. */
struct jd_display_timing {
    bool is_programs_own, is_added;
    PFN_vkGetPastPresentationTimingGOOGLE read_past;
    PFN_vkGetRefreshCycleDurationGOOGLE read_refresh;
};

/* For one swap chain, which the program keeps to one thread at a time. */
struct jd_swapchain_timing {
    uint64_t window;
    uint32_t last_id, refresh_ns, answers;
    bool is_followed;
};

/* Returns the request to pass on: `wanted`, or its copy in `room` with the extension added. */
const VkDeviceCreateInfo *jd_display_timing_enable(struct jd_display_timing *timing, struct jd_device_request *room,
                                                   const VkDeviceCreateInfo *wanted, VkPhysicalDevice physical,
                                                   PFN_vkEnumerateDeviceExtensionProperties list);
void jd_display_timing_start(struct jd_display_timing *timing, VkDevice device, PFN_vkGetDeviceProcAddr find);

/* Room for a copy of a present. */
struct jd_timed_present {
    VkPresentInfoKHR request;
    VkPresentTimesInfoGOOGLE times;
    VkPresentTimeGOOGLE time;
};

/* Returns the present to pass on. `swapchain` is that of its first swap chain, and may be null. */
const VkPresentInfoKHR *jd_display_timing_present(const struct jd_display_timing *timing,
                                                  struct jd_swapchain_timing *swapchain, struct jd_timed_present *room,
                                                  const VkPresentInfoKHR *wanted);

/* Called after that present. Returns whether the swap chain stands for its window from now on. */
bool jd_display_timing_presented(const struct jd_display_timing *timing, struct jd_swapchain_timing *swapchain,
                                 VkDevice device, VkSwapchainKHR handle);

/* Takes the answers that the program has fetched. */
void jd_display_timing_take(struct jd_swapchain_timing *swapchain, const VkPastPresentationTimingGOOGLE *answers,
                            uint32_t count);
