#include "inprocess/agent/graphics/vulkan_display_timing.h"

#include "inprocess/agent/graphics/vulkan_present_timing_types.h"

enum { ANSWERS_AT_ONCE = 8, READ_REFRESH_EVERY = 128 };

/* A driver may serve VK_EXT_present_timing from the same queue of answers, so a program with that is left alone. */
const VkDeviceCreateInfo *jd_display_timing_enable(struct jd_display_timing *timing, struct jd_device_request *room,
                                                   const VkDeviceCreateInfo *wanted, VkPhysicalDevice physical,
                                                   PFN_vkEnumerateDeviceExtensionProperties list) {
    *timing = (struct jd_display_timing){0};
    if (!jd_self_following_pictures() || !jd_vulkan_enables(wanted, VK_KHR_SWAPCHAIN_EXTENSION_NAME))
        return wanted;
    timing->is_programs_own = jd_vulkan_enables(wanted, VK_GOOGLE_DISPLAY_TIMING_EXTENSION_NAME);
    if (jd_vulkan_enables(wanted, VK_EXT_PRESENT_TIMING_EXTENSION_NAME))
        return wanted;
    const VkDeviceCreateInfo *request =
        jd_vulkan_add_extension(room, wanted, VK_GOOGLE_DISPLAY_TIMING_EXTENSION_NAME, physical, list);
    timing->is_added = request != wanted;
    return request;
}

void jd_display_timing_start(struct jd_display_timing *timing, VkDevice device, PFN_vkGetDeviceProcAddr find) {
    if (!timing->is_added && !timing->is_programs_own)
        return;
    timing->read_past = (PFN_vkGetPastPresentationTimingGOOGLE)find(device, "vkGetPastPresentationTimingGOOGLE");
    timing->read_refresh = (PFN_vkGetRefreshCycleDurationGOOGLE)find(device, "vkGetRefreshCycleDurationGOOGLE");
    if (!timing->read_past || !timing->read_refresh)
        *timing = (struct jd_display_timing){0};
}

static const VkPresentTimeGOOGLE *programs_own_time(const VkPresentInfoKHR *present) {
    for (const VkBaseInStructure *next = present->pNext; next; next = next->pNext)
        if (next->sType == VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE)
            return ((const VkPresentTimesInfoGOOGLE *)next)->pTimes;
    return NULL;
}

/* A wanted time of 0 asks for nothing but the answer. */
const VkPresentInfoKHR *jd_display_timing_present(const struct jd_display_timing *timing,
                                                  struct jd_swapchain_timing *swapchain, struct jd_timed_present *room,
                                                  const VkPresentInfoKHR *wanted) {
    if (!timing->read_past || !swapchain)
        return wanted;
    const VkPresentTimeGOOGLE *own = programs_own_time(wanted);
    swapchain->is_followed = wanted->swapchainCount == 1 && timing->is_added == !own && !jd_pictures_have_other_way();
    if (!swapchain->is_followed)
        return wanted;
    swapchain->last_id = own ? own->presentID : swapchain->last_id + 1;
    jd_picture_write(JD_PICTURE_HANDED_OVER,
                     (struct jd_record_picture){.window = swapchain->window, JD_DISPLAY_VULKAN, swapchain->last_id});
    if (own)
        return wanted;
    room->time = (VkPresentTimeGOOGLE){swapchain->last_id, 0};
    room->times =
        (VkPresentTimesInfoGOOGLE){VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE, wanted->pNext, 1, &room->time};
    room->request = *wanted;
    room->request.pNext = &room->times;
    return &room->request;
}

void jd_display_timing_take(struct jd_swapchain_timing *swapchain, const VkPastPresentationTimingGOOGLE *answers,
                            uint32_t count) {
    for (const VkPastPresentationTimingGOOGLE *answer = answers; swapchain->is_followed && answer < answers + count;
         answer++) {
        if (!answer->actualPresentTime)
            continue;
        swapchain->answers++;
        jd_picture_write_shown((struct jd_record_picture){.window = swapchain->window,
                                                          JD_DISPLAY_VULKAN,
                                                          answer->presentID,
                                                          .refresh_ns = swapchain->refresh_ns,
                                                          .flags = JD_PICTURE_SYNCED},
                               CLOCK_MONOTONIC, answer->actualPresentTime);
    }
}

/* Neither call waits. */
bool jd_display_timing_presented(const struct jd_display_timing *timing, struct jd_swapchain_timing *swapchain,
                                 VkDevice device, VkSwapchainKHR handle) {
    VkPastPresentationTimingGOOGLE answers[ANSWERS_AT_ONCE];
    VkRefreshCycleDurationGOOGLE refresh = {0};
    uint32_t count = ANSWERS_AT_ONCE;
    if (!swapchain->is_followed || jd_pictures_have_other_way())
        return false;
    if ((!swapchain->refresh_ns || swapchain->last_id % READ_REFRESH_EVERY == 0) &&
        timing->read_refresh(device, handle, &refresh) == VK_SUCCESS)
        swapchain->refresh_ns = refresh.refreshDuration < UINT32_MAX ? (uint32_t)refresh.refreshDuration : 0;
    if (timing->is_added && timing->read_past(device, handle, &count, answers) >= VK_SUCCESS)
        jd_display_timing_take(swapchain, answers, count < ANSWERS_AT_ONCE ? count : ANSWERS_AT_ONCE);
    return swapchain->answers > 0;
}
