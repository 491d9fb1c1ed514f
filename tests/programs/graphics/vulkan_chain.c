/* Plays both the Vulkan loader above judder's layer and the driver below it, so that the driver can block at will.
 *
 * It presents to two surfaces, and makes the swap chain of the first anew before each hitch. As a hitch begins it
 * prints "NAME TIME_NS". With the argument "timing", the driver offers VK_GOOGLE_display_timing instead, and with "own"
 * the program uses that itself.
 */
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "vulkan_loader.h"

static bool blocks_next;
static VkResult present_result;
static const char *const EXTENSIONS[] = {VK_KHR_SWAPCHAIN_EXTENSION_NAME, VK_GOOGLE_DISPLAY_TIMING_EXTENSION_NAME};
static uint32_t wanted_extensions;
static bool has_timing;
static VkPastPresentationTimingGOOGLE unread_timing;

static VkResult list_extensions(VkPhysicalDevice physical, const char *layer, uint32_t *count,
                                VkExtensionProperties *all) {
    (void)physical, (void)layer;
    *count = 1;
    *all = (VkExtensionProperties){VK_GOOGLE_DISPLAY_TIMING_EXTENSION_NAME, 1};
    return VK_SUCCESS;
}

static VkResult read_refresh(VkDevice device, VkSwapchainKHR swapchain, VkRefreshCycleDurationGOOGLE *refresh) {
    (void)device, (void)swapchain;
    refresh->refreshDuration = 5 * MS;
    return VK_SUCCESS;
}

static VkResult read_timing(VkDevice device, VkSwapchainKHR swapchain, uint32_t *count,
                            VkPastPresentationTimingGOOGLE *timing) {
    (void)device, (void)swapchain;
    *count = unread_timing.presentID != 0;
    *timing = unread_timing;
    unread_timing.presentID = 0;
    return VK_SUCCESS;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *wanted, const void *allocator,
                              VkDevice *made) {
    (void)physical, (void)allocator;
    has_timing = wanted->enabledExtensionCount == 2 && !strcmp(wanted->ppEnabledExtensionNames[1], EXTENSIONS[1]);
    *made = (VkDevice)&device_object;
    return VK_SUCCESS;
}

static VkResult any_other_call(void) {
    if (blocks_next)
        usleep(400000);
    blocks_next = false;
    return VK_SUCCESS;
}

/* The first swap chain is the one that fails. */
static VkResult queue_present(VkQueue queue, const VkPresentInfoKHR *presented) {
    const VkPresentTimesInfoGOOGLE *times = presented->pNext;
    (void)queue;
    if (times) {
        REQUIRE(has_timing && !times->pNext && !times->pTimes->desiredPresentTime);
        unread_timing =
            (VkPastPresentationTimingGOOGLE){times->pTimes->presentID, .actualPresentTime = (uint64_t)now_ns()};
    }
    for (uint32_t index = 0; presented->pResults && index < presented->swapchainCount; index++)
        presented->pResults[index] = index ? VK_SUCCESS : present_result;
    any_other_call();
    return present_result;
}

static PFN_vkVoidFunction driver_function(void *handle, const char *name) {
    (void)handle;
    if (!strcmp(name, "vkCreateInstance"))
        return (PFN_vkVoidFunction)create_instance;
    if (!strcmp(name, "vkCreateDevice"))
        return (PFN_vkVoidFunction)create_device;
    if (!strcmp(name, "vkCreateSwapchainKHR"))
        return (PFN_vkVoidFunction)create_swapchain;
    if (!strcmp(name, "vkQueuePresentKHR"))
        return (PFN_vkVoidFunction)queue_present;
    if (!strcmp(name, "vkEnumerateDeviceExtensionProperties"))
        return (PFN_vkVoidFunction)list_extensions;
    if (!strcmp(name, "vkGetRefreshCycleDurationGOOGLE"))
        return (PFN_vkVoidFunction)read_refresh;
    if (!strcmp(name, "vkGetPastPresentationTimingGOOGLE"))
        return (PFN_vkVoidFunction)read_timing;
    return strcmp(name, "vkWaitForPresentKHR") ? (PFN_vkVoidFunction)any_other_call : NULL;
}

static VkSwapchainKHR swapchains[2];

static void make_swapchain(uintptr_t index) {
    VkSwapchainCreateInfoKHR wanted = {.surface = (VkSurfaceKHR)(0x100 + index), .oldSwapchain = swapchains[index]};
    CALL(vkCreateSwapchainKHR)(device, &wanted, NULL, &swapchains[index]);
    CALL(vkDestroySwapchainKHR)(device, wanted.oldSwapchain, NULL);
}

static void present(uint32_t count) {
    CALL(vkQueuePresentKHR)((VkQueue)device, &(VkPresentInfoKHR){.swapchainCount = count, .pSwapchains = swapchains});
}

/* Of these six pictures, one reaches the first surface and two the second. */
static void present_with_trouble(void) {
    VkPresentInfoKHR both = {.swapchainCount = 2, .pSwapchains = swapchains, .pResults = (VkResult[2]){0}};
    present_result = VK_SUBOPTIMAL_KHR;
    present(2);
    present_result = VK_ERROR_OUT_OF_DATE_KHR;
    REQUIRE(CALL(vkQueuePresentKHR)((VkQueue)device, &both) == VK_ERROR_OUT_OF_DATE_KHR);
    present_result = VK_ERROR_DEVICE_LOST;
    present(2);
    present_result = VK_SUCCESS;
}

/* For a function that the headers may lack. */
static void call_by_name(const char *name) {
    typedef VkResult any_function(VkDevice, uint64_t, const void *, const void *, void *);
    ((any_function *)layer.pfnGetDeviceProcAddr(device, name))(device, 0, NULL, NULL, NULL);
}

static void begin_hitch(const char *name) {
    for (int frame = 0; frame < 20; frame++) {
        wait_for_tick(5 * MS);
        present(1);
    }
    make_swapchain(0);
    printf("%s %lld\n", name, (long long)now_ns());
    blocks_next = true;
}

/* A program that asks for the answers itself must get every one. */
static int present_with_timing(bool is_own) {
    for (uint32_t id = 1; id <= 20; id++) {
        VkPresentTimesInfoGOOGLE times = {VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE, NULL, 1,
                                          &(VkPresentTimeGOOGLE){id, 0}};
        VkPastPresentationTimingGOOGLE answer = {0};
        wait_for_tick(5 * MS);
        CALL(vkQueuePresentKHR)
        ((VkQueue)device,
         &(VkPresentInfoKHR){.pNext = is_own ? &times : NULL, .swapchainCount = 1, .pSwapchains = swapchains});
        if (is_own)
            REQUIRE(!CALL(vkGetPastPresentationTimingGOOGLE)(device, swapchains[0], &(uint32_t){1}, &answer) &&
                    answer.presentID == id);
    }
    printf("%d\n", has_timing);
    return 0;
}

int main(int count, char **words) {
    wanted_extensions = count < 2 ? 0 : strcmp(words[1], "own") != 0 ? 1 : 2;
    load_layer(driver_function, EXTENSIONS, wanted_extensions);
    REQUIRE(!CALL(vkWaitForPresentKHR));
    make_swapchain(0);
    if (wanted_extensions)
        return present_with_timing(wanted_extensions == 2);
    make_swapchain(1);
    for (int frame = 0; frame < 10; frame++)
        present(2);
    present_with_trouble();
    begin_hitch("present");
    present(1);
    begin_hitch("acquire");
    CALL(vkAcquireNextImageKHR)(device, swapchains[0], UINT64_MAX, VK_NULL_HANDLE, VK_NULL_HANDLE, &(uint32_t){0});
    begin_hitch("fence");
    CALL(vkWaitForFences)(device, 0, NULL, VK_TRUE, UINT64_MAX);
    begin_hitch("present_wait");
    call_by_name("vkWaitForPresent2KHR");
    begin_hitch("shader");
    call_by_name("vkCreateShadersEXT");
    begin_hitch("binary");
    call_by_name("vkCreatePipelineBinariesKHR");
    begin_hitch("pipeline");
    CALL(vkCreateGraphicsPipelines)(device, VK_NULL_HANDLE, 0, NULL, NULL, NULL);
    present(1);
    return 0;
}
