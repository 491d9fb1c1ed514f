/* A program that uses VK_EXT_present_timing, and a stand-in for its driver:   vulkan_present_timing WAY
 *
 * It presents 20 pictures, and the driver shows each 2 ms later. It prints each picture's latency in ms, and then how
 * many queries the driver got that the program did not make. It fails if a request or an answer was changed or taken.
 */
#include <stdbool.h>
#include <string.h>

#include "vulkan_loader.h"

#include "inprocess/agent/graphics/vulkan_present_timing_types.h"

enum { PICTURES = 20, DOMAIN_ID = 7, DEQUEUED = 2 };
enum {
    OUT = VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_OUT_BIT_EXT,
    VISIBLE = VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_VISIBLE_BIT_EXT
};
/* With the way "gaps", these pictures have no request, no time, a full queue at first, and a partial answer at first.
 */
enum { UNREQUESTED = 5, UNTIMED = 10, REFUSED = 13, PARTIAL = 16 };

static const char *way;
static VkTimeDomainEXT domain;
static VkSwapchainKHR swapchain;
static VkPresentInfoKHR programs_present = {.swapchainCount = 1, .pSwapchains = &swapchain};
static uint64_t unread_id, unread_time;
static int64_t shown_ns;
static bool is_queue_full, is_partial;
static int queries;

static bool is(const char *name) {
    return !strcmp(way, name);
}

/* ---- The driver ---- */

static uint64_t read_domain(void) {
    if (domain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT)
        return (uint64_t)read_clock(CLOCK_MONOTONIC_RAW);
    /* The device's clock agrees with CLOCK_MONOTONIC here, but nothing says so. */
    return (uint64_t)now_ns() + (domain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT || is("device") ? 0 : 50 * MS);
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *wanted, const void *allocator,
                              VkDevice *made) {
    (void)physical, (void)allocator;
    REQUIRE(wanted->enabledExtensionCount == 4);
    *made = (VkDevice)&device_object;
    return VK_SUCCESS;
}

static VkResult list_domains(VkPhysicalDevice physical, uint32_t *count, VkTimeDomainEXT *domains) {
    (void)physical;
    queries++;
    domains[0] = VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT;
    domains[1] = domain;
    *count = is("unlisted") ? 1 : 2;
    return VK_SUCCESS;
}

static VkResult calibrate(VkDevice handle, uint32_t count, const VkCalibratedTimestampInfoEXT *clocks, uint64_t *now,
                          uint64_t *deviation_ns) {
    const VkSwapchainCalibratedTimestampInfoEXT *local = clocks[0].pNext;
    (void)handle;
    queries++;
    REQUIRE(count == 2 && clocks[0].timeDomain == domain && clocks[1].timeDomain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT);
    REQUIRE(local->sType == VK_STRUCTURE_TYPE_SWAPCHAIN_CALIBRATED_TIMESTAMP_INFO_EXT && !is("unlisted"));
    REQUIRE(local->swapchain == swapchain && local->timeDomainId == DOMAIN_ID && !is("unasked"));
    REQUIRE(local->presentStage == (is("swapchain") ? 0 : OUT));
    now[0] = read_domain();
    now[1] = now[0] - 50 * MS;
    *deviation_ns = is("imprecise") ? 5 * MS : 1000;
    return VK_SUCCESS;
}

static VkResult read_refresh(VkDevice handle, VkSwapchainKHR of, VkSwapchainTimingPropertiesEXT *properties,
                             uint64_t *counter) {
    (void)handle, (void)counter;
    queries++;
    REQUIRE(of == swapchain && properties->sType == VK_STRUCTURE_TYPE_SWAPCHAIN_TIMING_PROPERTIES_EXT);
    properties->refreshDuration = 5 * MS;
    properties->refreshInterval = is("variable") ? UINT64_MAX : 5 * MS;
    return shown_ns ? VK_SUCCESS : VK_NOT_READY;
}

static VkResult queue_present(VkQueue queue, const VkPresentInfoKHR *present) {
    const VkPresentId2KHR *ids = present->pNext;
    (void)queue;
    REQUIRE(present == &programs_present);
    if (is_queue_full)
        return VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT;
    unread_id = ids->pNext ? *ids->pPresentIds : 0;
    unread_time = read_domain() + 2 * MS;
    shown_ns = now_ns() + 2 * MS;
    return VK_SUCCESS;
}

static VkResult read_past(VkDevice handle, const VkPastPresentationTimingInfoEXT *wanted,
                          VkPastPresentationTimingPropertiesEXT *fetched) {
    VkPastPresentationTimingEXT *answer = fetched->pPresentationTimings;
    (void)handle, (void)wanted;
    fetched->presentationTimingCount = unread_id != 0;
    if (!answer || !unread_id)
        return VK_SUCCESS;
    uint64_t time = is("gaps") && unread_id == UNTIMED ? 0 : unread_time;
    answer->presentId = unread_id;
    answer->timeDomain = domain;
    answer->timeDomainId = DOMAIN_ID + is("unasked");
    answer->reportComplete = !is_partial;
    answer->presentStageCount = is("dequeued") ? 1 : is_partial ? 2 : 3;
    answer->pPresentStages[0] = (VkPresentStageTimeEXT){DEQUEUED, unread_time - 2 * MS};
    answer->pPresentStages[1] = (VkPresentStageTimeEXT){OUT, time};
    answer->pPresentStages[2] = (VkPresentStageTimeEXT){VISIBLE, unread_time + 3 * MS};
    unread_id = is_partial ? unread_id : 0;
    return VK_SUCCESS;
}

static PFN_vkVoidFunction driver_function(void *handle, const char *name) {
    (void)handle;
#define OFFER(text, function) \
    if (!strcmp(name, text))  \
        return (PFN_vkVoidFunction)(function);
    OFFER("vkCreateInstance", create_instance)
    OFFER("vkCreateDevice", create_device)
    OFFER("vkCreateSwapchainKHR", create_swapchain)
    OFFER("vkQueuePresentKHR", queue_present)
    OFFER("vkGetPhysicalDeviceCalibrateableTimeDomainsKHR", list_domains)
    OFFER("vkGetCalibratedTimestampsKHR", calibrate)
    OFFER("vkGetSwapchainTimingPropertiesEXT", read_refresh)
    OFFER("vkGetPastPresentationTimingEXT", read_past)
    return NULL;
}

/* ---- The program ---- */

static void present(uint64_t id, bool is_requested) {
    VkPresentTimingInfoEXT request = {.timeDomainId = DOMAIN_ID,
                                      .presentStageQueries = is("dequeued") ? DEQUEUED : DEQUEUED | OUT | VISIBLE};
    VkPresentTimingsInfoEXT requests = {VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT, NULL, 1, &request};
    VkPresentId2KHR ids = {VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR, is_requested ? &requests : NULL, 1, &id};
    programs_present.pNext = &ids;
    VkResult result = CALL(vkQueuePresentKHR)((VkQueue)device, &programs_present);
    programs_present.pNext = NULL;
    REQUIRE(result == (is_queue_full ? VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT : VK_SUCCESS));
}

/* It asks for the number of answers first. */
static void fetch(uint64_t id) {
    VkPresentStageTimeEXT stages[3];
    VkPastPresentationTimingEXT answer = {.presentStageCount = 3, .pPresentStages = stages};
    VkPastPresentationTimingInfoEXT wanted = {.swapchain = swapchain};
    VkPastPresentationTimingPropertiesEXT fetched = {0};
    REQUIRE(!CALL(vkGetPastPresentationTimingEXT)(device, &wanted, &fetched) && fetched.presentationTimingCount == 1);
    fetched.pPresentationTimings = &answer;
    REQUIRE(!CALL(vkGetPastPresentationTimingEXT)(device, &wanted, &fetched) && answer.presentId == id);
    REQUIRE(answer.timeDomain == domain && stages[0].time == unread_time - 2 * MS);
}

int main(int count, char **words) {
    static const char *const EXTENSIONS[] = {VK_KHR_SWAPCHAIN_EXTENSION_NAME, "VK_KHR_present_id2",
                                             "VK_KHR_calibrated_timestamps", VK_EXT_PRESENT_TIMING_EXTENSION_NAME};
    REQUIRE(count == 2);
    way = words[1];
    domain = is("monotonic")   ? VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT
             : is("raw")       ? VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT
             : is("device")    ? VK_TIME_DOMAIN_DEVICE_EXT
             : is("swapchain") ? VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT
                               : VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT;
    load_layer(driver_function, EXTENSIONS, 4);
    CALL(vkCreateSwapchainKHR)(device, &(VkSwapchainCreateInfoKHR){.surface = (VkSurfaceKHR)0x100}, NULL, &swapchain);
    for (uint64_t id = 1; id <= PICTURES; id++) {
        bool is_requested = !is("gaps") || id != UNREQUESTED;
        int64_t before_ns = now_ns();
        is_queue_full = is("gaps") && id == REFUSED;
        if (is_queue_full)
            present(id, true);
        is_queue_full = false;
        present(id, is_requested);
        printf("%f\n", (double)(shown_ns - before_ns) / MS);
        wait_for_tick(5 * MS);
        is_partial = is("gaps") && id == PARTIAL;
        if (is_partial)
            fetch(id);
        is_partial = false;
        if (is_requested)
            fetch(id);
    }
    printf("queries %d\n", queries);
    return 0;
}
