/* The fates of a swap chain's pictures by VK_EXT_present_timing, where the program uses that itself and no other way
 * gives fates. The layer reads the answers that the program fetches. It requests none, because each request takes a
 * slot in a queue of results, and a present fails when that queue is full. */
#pragma once

#include "inprocess/agent/graphics/pictures.h"
#include "inprocess/agent/graphics/vulkan_present_timing_types.h"

/* For one device. A zeroed one does nothing. */
struct jd_present_timing {
    VkDevice device;
    PFN_vkGetSwapchainTimingPropertiesEXT read_refresh;
    PFN_vkGetCalibratedTimestampsEXT calibrate; /* null if it cannot read CLOCK_MONOTONIC */
    bool calibrates_stages, calibrates_swapchains;
};

/* For one swap chain. One thread may fetch its answers while another presents to it. */
struct jd_present_results {
    uint64_t last_id;
    uint64_t domain_id;                        /* of the time domain that the program last asked for */
    uint64_t properties_counter, read_counter; /* the driver's count of changes of rate, and that of `refresh_ns` */
    uint32_t refresh_ns;
    uint32_t stage; /* the one stage that stands for "shown", so that all times are alike; 0 until the first answer */
    bool is_followed, has_rate, has_fates;
};

/* `list_domains` is the next layer's vkGetPhysicalDeviceCalibrateableTimeDomainsKHR, and may be null. */
void jd_present_timing_start(struct jd_present_timing *timing, const VkDeviceCreateInfo *wanted, VkDevice device,
                             PFN_vkGetDeviceProcAddr find, VkPhysicalDevice physical,
                             PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list_domains);

/* Called before a present, for the swap chain at `index` in it. */
void jd_present_timing_present(const struct jd_present_timing *timing, struct jd_present_results *results,
                               const VkPresentInfoKHR *present, uint32_t index);

/* Whether the swap chain stands for its window. */
static inline bool jd_present_timing_gives_fates(const struct jd_present_results *results) {
    return LOAD(results->has_fates) && !jd_pictures_have_other_way();
}

/* Takes the answers that the program has fetched. */
void jd_present_timing_take(const struct jd_present_timing *timing, struct jd_present_results *results,
                            VkSwapchainKHR swapchain, const VkPastPresentationTimingPropertiesEXT *fetched);
