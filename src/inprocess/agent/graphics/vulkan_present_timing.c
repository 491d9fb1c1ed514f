#include "inprocess/agent/graphics/vulkan_present_timing.h"

#include "inprocess/agent/graphics/vulkan_extensions.h"

enum { MOST_DOMAINS = 16, MOST_DEVIATION_NS = 250000 };

/* The earlier stages say nothing of the screen. */
static const uint32_t SHOWN_STAGES =
    VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_OUT_BIT_EXT | VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_VISIBLE_BIT_EXT;

void jd_present_timing_start(struct jd_present_timing *timing, const VkDeviceCreateInfo *wanted, VkDevice device,
                             PFN_vkGetDeviceProcAddr find, VkPhysicalDevice physical,
                             PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list_domains) {
    *timing = (struct jd_present_timing){.device = device};
    if (!jd_self_following_pictures() || !jd_vulkan_enables(wanted, VK_EXT_PRESENT_TIMING_EXTENSION_NAME))
        return;
    timing->read_refresh = (PFN_vkGetSwapchainTimingPropertiesEXT)find(device, "vkGetSwapchainTimingPropertiesEXT");
    VkTimeDomainEXT domains[MOST_DOMAINS];
    uint32_t count = MOST_DOMAINS;
    if (!list_domains || !jd_vulkan_enables(wanted, "VK_KHR_calibrated_timestamps") ||
        list_domains(physical, &count, domains) < VK_SUCCESS)
        return;
    for (uint32_t index = 0; index < count && index < MOST_DOMAINS; index++) {
        timing->calibrates_stages |= domains[index] == VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT;
        timing->calibrates_swapchains |= domains[index] == VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT;
        if (domains[index] == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT)
            timing->calibrate = (PFN_vkGetCalibratedTimestampsEXT)find(device, "vkGetCalibratedTimestampsKHR");
    }
}

/* ---- Presents ---- */

static const void *find_structure(const VkPresentInfoKHR *present, VkStructureType type) {
    const VkBaseInStructure *structure = present->pNext;
    while (structure && structure->sType != type)
        structure = structure->pNext;
    return structure;
}

/* This call needs the swap chain to itself, as a present does. At a variable rate, the duration is only a lower bound.
 */
static void update_refresh(const struct jd_present_timing *timing, struct jd_present_results *results,
                           VkSwapchainKHR swapchain) {
    uint64_t counter = LOAD(results->properties_counter);
    VkSwapchainTimingPropertiesEXT properties = {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_TIMING_PROPERTIES_EXT};
    if (results->has_rate && counter == results->read_counter)
        return;
    results->read_counter = counter;
    results->has_rate = timing->read_refresh(timing->device, swapchain, &properties, NULL) == VK_SUCCESS;
    bool is_fixed =
        results->has_rate && properties.refreshInterval != UINT64_MAX && properties.refreshDuration < UINT32_MAX;
    STORE(results->refresh_ns, is_fixed ? (uint32_t)properties.refreshDuration : 0);
}

/* After the first request, a picture that will get no answer is recorded too. Without it, the picture before would seem
 * to have stayed on the screen for both. */
void jd_present_timing_present(const struct jd_present_timing *timing, struct jd_present_results *results,
                               const VkPresentInfoKHR *present, uint32_t index) {
    if (!timing->read_refresh || jd_pictures_have_other_way())
        return;
    const VkPresentId2KHR *ids = find_structure(present, VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR);
    const VkPresentTimingsInfoEXT *requests = find_structure(present, VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT);
    uint64_t id = ids && ids->pPresentIds ? ids->pPresentIds[index] : 0;
    if (id && requests && requests->pTimingInfos && requests->pTimingInfos[index].presentStageQueries & SHOWN_STAGES) {
        STORE(results->domain_id, requests->pTimingInfos[index].timeDomainId);
        RELEASE(results->is_followed, true);
    }
    /* An id comes twice when a present that found the queue full is tried again. */
    if (!LOAD(results->is_followed) || (id && id == results->last_id))
        return;
    results->last_id = id;
    VkSwapchainKHR swapchain = present->pSwapchains[index];
    update_refresh(timing, results, swapchain);
    jd_picture_write(JD_PICTURE_HANDED_OVER,
                     (struct jd_record_picture){.window = (uint64_t)swapchain, JD_DISPLAY_VULKAN, (uint32_t)id});
}

/* ---- Answers ---- */

/* Returns 0 if the answer has no time for the swap chain's stage. That does not mean that the picture was discarded. */
static uint64_t shown_time(struct jd_present_results *results, const VkPastPresentationTimingEXT *answer) {
    for (uint32_t index = 0; index < answer->presentStageCount; index++) {
        const VkPresentStageTimeEXT *reached = &answer->pPresentStages[index];
        if (reached->time && reached->stage & SHOWN_STAGES &&
            (SWAP_IF(results->stage, 0, reached->stage) || LOAD(results->stage) == reached->stage))
            return reached->time;
    }
    return 0;
}

/* Moves a time from a domain of the swap chain's own to CLOCK_MONOTONIC. Returns 0 if that cannot be done. Only a
 * domain that the program has asked for is known to be one that the driver may be asked about. */
static uint64_t to_monotonic(const struct jd_present_timing *timing, const struct jd_present_results *results,
                             VkSwapchainKHR swapchain, const VkPastPresentationTimingEXT *answer, uint64_t time) {
    bool is_of_stage = answer->timeDomain == VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT;
    bool is_of_swapchain = answer->timeDomain == VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT;
    if (!timing->calibrate || answer->timeDomainId != LOAD(results->domain_id) ||
        !((is_of_stage && timing->calibrates_stages) || (is_of_swapchain && timing->calibrates_swapchains)))
        return 0;
    VkSwapchainCalibratedTimestampInfoEXT local = {VK_STRUCTURE_TYPE_SWAPCHAIN_CALIBRATED_TIMESTAMP_INFO_EXT, NULL,
                                                   swapchain, is_of_stage ? LOAD(results->stage) : 0,
                                                   answer->timeDomainId};
    VkCalibratedTimestampInfoEXT clocks[] = {
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, &local, answer->timeDomain},
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT}};
    uint64_t now[2] = {0}, deviation_ns = 0;
    if (timing->calibrate(timing->device, 2, clocks, now, &deviation_ns) != VK_SUCCESS || !now[0] ||
        deviation_ns > MOST_DEVIATION_NS)
        return 0;
    return now[1] - (now[0] - time);
}

/* An answer that is not complete comes again. */
void jd_present_timing_take(const struct jd_present_timing *timing, struct jd_present_results *results,
                            VkSwapchainKHR swapchain, const VkPastPresentationTimingPropertiesEXT *fetched) {
    if (!ACQUIRE(results->is_followed) || !fetched->pPresentationTimings || jd_pictures_have_other_way())
        return;
    STORE(results->properties_counter, fetched->timingPropertiesCounter);
    for (uint32_t index = 0; index < fetched->presentationTimingCount; index++) {
        const VkPastPresentationTimingEXT *answer = &fetched->pPresentationTimings[index];
        uint32_t serial = (uint32_t)answer->presentId;
        uint64_t time = serial && answer->reportComplete ? shown_time(results, answer) : 0;
        bool is_raw = answer->timeDomain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT;
        if (time && !is_raw && answer->timeDomain != VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT)
            time = to_monotonic(timing, results, swapchain, answer, time);
        if (!time)
            continue;
        STORE(results->has_fates, true);
        jd_picture_write_shown(
            (struct jd_record_picture){
                .window = (uint64_t)swapchain, JD_DISPLAY_VULKAN, serial, .refresh_ns = LOAD(results->refresh_ns)},
            is_raw ? CLOCK_MONOTONIC_RAW : CLOCK_MONOTONIC, time);
    }
}
