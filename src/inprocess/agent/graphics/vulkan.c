/* The Vulkan layer. It is part of the agent's own file, so that it shares the agent's writer. */
#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

#include "inprocess/agent/graphics/presents.h"
#include "inprocess/agent/graphics/vulkan_display_timing.h"
#include "inprocess/agent/graphics/vulkan_present_timing.h"
#include "inprocess/agent/graphics/vulkan_surfaces.h"
#include "inprocess/agent/graphics/vulkan_timing.h"

/* Older headers lack these functions. The layer looks into none of their structures. */
#ifndef VK_KHR_present_wait2
typedef struct VkPresentWait2InfoKHR VkPresentWait2InfoKHR;
typedef VkResult (*PFN_vkWaitForPresent2KHR)(VkDevice, VkSwapchainKHR, const VkPresentWait2InfoKHR *);
#endif
#ifndef VK_EXT_shader_object
typedef struct VkShaderCreateInfoEXT VkShaderCreateInfoEXT;
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)
typedef VkResult (*PFN_vkCreateShadersEXT)(VkDevice, uint32_t, const VkShaderCreateInfoEXT *,
                                           const VkAllocationCallbacks *, VkShaderEXT *);
#endif
#ifndef VK_KHR_pipeline_binary
typedef struct VkPipelineBinaryCreateInfoKHR VkPipelineBinaryCreateInfoKHR;
typedef struct VkPipelineBinaryHandlesInfoKHR VkPipelineBinaryHandlesInfoKHR;
typedef VkResult (*PFN_vkCreatePipelineBinariesKHR)(VkDevice, const VkPipelineBinaryCreateInfoKHR *,
                                                    const VkAllocationCallbacks *, VkPipelineBinaryHandlesInfoKHR *);
#endif

// clang-format off
#define DEVICE_CALLS(each) \
    each(DestroyDevice) each(CreateSwapchainKHR) each(DestroySwapchainKHR) each(QueuePresentKHR) \
    each(AcquireNextImageKHR) each(AcquireNextImage2KHR) each(WaitForPresentKHR) each(WaitForFences) \
    each(WaitSemaphores) each(WaitSemaphoresKHR) each(QueueWaitIdle) each(DeviceWaitIdle) \
    each(CreateShaderModule) each(CreateGraphicsPipelines) each(CreateComputePipelines) \
    each(CreateRayTracingPipelinesKHR) each(WaitForPresent2KHR) each(CreateShadersEXT) each(CreatePipelineBinariesKHR) \
    each(GetPastPresentationTimingGOOGLE) each(GetPastPresentationTimingEXT)
#define INSTANCE_CALLS(each) each(DestroyInstance) each(DestroySurfaceKHR) SURFACE_CALLS(each)
// clang-format on
#define DECLARE(name) PFN_vk##name name;

/* The next layer's functions for one instance or device. Entries are never freed, only used again. */
struct chain {
    struct chain *link;
    void *key; /* the loader's dispatch table, which a handle shares with its children; null when free */
    VkInstance instance;
    bool serves_opengl; /* so its presents were counted already, as swaps on another thread */
    bool may_calibrate;
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
    PFN_vkGetDeviceProcAddr GetDeviceProcAddr;
    PFN_vkEnumerateDeviceExtensionProperties list_extensions;
    PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list_time_domains;
    VkDevice device;
    struct jd_display_timing display_timing;
    struct jd_present_timing present_timing;
    INSTANCE_CALLS(DECLARE)
    DEVICE_CALLS(DECLARE)
};

static struct chain *chains;

static struct chain *next(const void *handle) {
    struct chain *chain = ACQUIRE(chains);
    while (LOAD(chain->key) != *(void *const *)handle)
        chain = chain->link;
    return chain;
}

/* Returns an entry that is its own key for now, or null. */
static struct chain *claim_chain(void) {
    for (struct chain *chain = ACQUIRE(chains); chain; chain = chain->link)
        if (SWAP_IF(chain->key, NULL, chain))
            return chain;
    struct chain *chain = jd_map_anonymous(sizeof *chain);
    if (!chain)
        return NULL;
    chain->key = chain;
    do
        chain->link = LOAD(chains);
    while (!SWAP_IF(chains, chain->link, chain));
    return chain;
}

/* ---- A stream is keyed by its surface, so it carries on when a resize makes the swap chain anew. ---- */

enum { SWAPCHAINS = 64 };

static struct swapchain {
    uint32_t taken;
    uint64_t handle, surface;
    struct jd_swapchain_timing timing;
    struct jd_present_results results;
} swapchains[SWAPCHAINS];

static struct swapchain *find_swapchain(VkSwapchainKHR handle) {
    for (struct swapchain *entry = swapchains; entry < swapchains + SWAPCHAINS; entry++)
        if (ACQUIRE(entry->taken) && entry->handle == (uint64_t)handle)
            return entry;
    return NULL;
}

static VkResult CreateSwapchainKHR(VkDevice device, const VkSwapchainCreateInfoKHR *wanted,
                                   const VkAllocationCallbacks *allocator, VkSwapchainKHR *made) {
    VkResult result = next(device)->CreateSwapchainKHR(device, wanted, allocator, made);
    for (struct swapchain *entry = swapchains; result == VK_SUCCESS && entry < swapchains + SWAPCHAINS; entry++) {
        if (SWAP_IF(entry->taken, 0, 1)) {
            entry->surface = (uint64_t)wanted->surface;
            entry->timing = (struct jd_swapchain_timing){.window = (uint64_t)*made};
            entry->results = (struct jd_present_results){0};
            entry->handle = (uint64_t)*made;
            break;
        }
    }
    return result;
}

static void DestroySwapchainKHR(VkDevice device, VkSwapchainKHR swapchain, const VkAllocationCallbacks *allocator) {
    struct swapchain *entry = swapchain ? find_swapchain(swapchain) : NULL;
    if (entry) {
        entry->handle = 0;
        RELEASE(entry->taken, 0);
    }
    next(device)->DestroySwapchainKHR(device, swapchain, allocator);
}

#define WRAP_SURFACE(name)                                                                                \
    static VkResult name(VkInstance instance, const void *wanted, const VkAllocationCallbacks *allocator, \
                         VkSurfaceKHR *made) {                                                            \
        VkResult result = next(instance)->name(instance, wanted, allocator, made);                        \
        if (result == VK_SUCCESS)                                                                         \
            jd_surface_add((uint64_t)*made, window_of_##name(wanted));                                    \
        return result;                                                                                    \
    }
SURFACE_CALLS(WRAP_SURFACE)

static void DestroySurfaceKHR(VkInstance instance, VkSurfaceKHR surface, const VkAllocationCallbacks *allocator) {
    jd_surface_remove((uint64_t)surface);
    jd_stream_end(JD_SOURCE_VULKAN, (uint64_t)surface);
    next(instance)->DestroySurfaceKHR(instance, surface, allocator);
}

/* An error from a present to several swap chains may concern only some of them. */
static bool was_presented(const VkPresentInfoKHR *presented, uint32_t index, VkResult result) {
    bool may_differ = result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_ERROR_SURFACE_LOST_KHR ||
                      result == VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT;
    return (may_differ && presented->pResults ? presented->pResults[index] : result) >= VK_SUCCESS;
}

static VkResult QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *presented) {
    struct jd_driver_call driver;
    jd_driver_enter(&driver, JD_WAIT_PRESENT, (uintptr_t)QueuePresentKHR);
    const struct chain *chain = next(queue);
    struct swapchain *first = presented->swapchainCount ? find_swapchain(presented->pSwapchains[0]) : NULL;
    struct jd_timed_present room;
    const VkPresentInfoKHR *request =
        jd_display_timing_present(&chain->display_timing, first ? &first->timing : NULL, &room, presented);
    for (uint32_t index = 0; index < presented->swapchainCount; index++) {
        struct swapchain *entry = index ? find_swapchain(presented->pSwapchains[index]) : first;
        if (entry && !entry->timing.is_followed)
            jd_present_timing_present(&chain->present_timing, &entry->results, presented, index);
    }
    VkResult result = chain->QueuePresentKHR(queue, request);
    jd_vulkan_timing_presented(queue);
    bool is_timed =
        first && result >= VK_SUCCESS &&
        jd_display_timing_presented(&chain->display_timing, &first->timing, chain->device, presented->pSwapchains[0]);
    uint64_t ticks = jd_driver_leave(&driver);
    for (uint32_t index = 0; !chain->serves_opengl && index < presented->swapchainCount; index++) {
        const struct swapchain *entry = find_swapchain(presented->pSwapchains[index]);
        if (entry)
            jd_window_drawn(is_timed || jd_present_timing_gives_fates(&entry->results)
                                ? (struct jd_window){entry->handle, .api = JD_DISPLAY_VULKAN}
                                : jd_surface_window(entry->surface));
        if (was_presented(presented, index, result))
            jd_present(JD_SOURCE_VULKAN, entry ? entry->surface : (uint64_t)presented->pSwapchains[index], ticks);
    }
    return result;
}

static VkResult GetPastPresentationTimingGOOGLE(VkDevice device, VkSwapchainKHR swapchain, uint32_t *count,
                                                VkPastPresentationTimingGOOGLE *answers) {
    VkResult result = next(device)->GetPastPresentationTimingGOOGLE(device, swapchain, count, answers);
    struct swapchain *entry = result >= VK_SUCCESS && answers ? find_swapchain(swapchain) : NULL;
    if (entry)
        jd_display_timing_take(&entry->timing, answers, *count);
    return result;
}

static VkResult GetPastPresentationTimingEXT(VkDevice device, const VkPastPresentationTimingInfoEXT *wanted,
                                             VkPastPresentationTimingPropertiesEXT *fetched) {
    const struct chain *chain = next(device);
    VkResult result = chain->GetPastPresentationTimingEXT(device, wanted, fetched);
    struct swapchain *entry = result >= VK_SUCCESS ? find_swapchain(wanted->swapchain) : NULL;
    if (entry)
        jd_present_timing_take(&chain->present_timing, &entry->results, wanted->swapchain, fetched);
    return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations
#define WRAP_WAIT(kind, name, parameters, arguments)                 \
    static VkResult name parameters {                                \
        struct jd_driver_call driver;                                \
        jd_driver_enter(&driver, JD_WAIT_##kind, (uintptr_t)(name)); \
        VkResult result = next(handle)->name arguments;              \
        jd_vulkan_timing_waited(handle);                             \
        jd_driver_leave(&driver);                                    \
        return result;                                               \
    }

#define WRAP_OP(op, name, parameters, arguments) \
    static VkResult name parameters {            \
        jd_note_op(op);                          \
        return next(handle)->name arguments;     \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
WRAP_WAIT(ACQUIRE, AcquireNextImageKHR,
          (VkDevice handle, VkSwapchainKHR from, uint64_t timeout, VkSemaphore ready, VkFence fence, uint32_t *image),
          (handle, from, timeout, ready, fence, image))
WRAP_WAIT(ACQUIRE, AcquireNextImage2KHR, (VkDevice handle, const VkAcquireNextImageInfoKHR *wanted, uint32_t *image),
          (handle, wanted, image))
WRAP_WAIT(ACQUIRE, WaitForPresentKHR, (VkDevice handle, VkSwapchainKHR swapchain, uint64_t id, uint64_t timeout),
          (handle, swapchain, id, timeout))
WRAP_WAIT(ACQUIRE, WaitForPresent2KHR, (VkDevice handle, VkSwapchainKHR swapchain, const VkPresentWait2InfoKHR *awaited),
          (handle, swapchain, awaited))
WRAP_WAIT(FENCE, WaitForFences, (VkDevice handle, uint32_t count, const VkFence *fences, VkBool32 all, uint64_t timeout),
          (handle, count, fences, all, timeout))
WRAP_WAIT(FENCE, WaitSemaphores, (VkDevice handle, const VkSemaphoreWaitInfo *awaited, uint64_t timeout),
          (handle, awaited, timeout))
WRAP_WAIT(FENCE, WaitSemaphoresKHR, (VkDevice handle, const VkSemaphoreWaitInfo *awaited, uint64_t timeout),
          (handle, awaited, timeout))
WRAP_WAIT(FENCE, QueueWaitIdle, (VkQueue handle), (handle))
WRAP_WAIT(FENCE, DeviceWaitIdle, (VkDevice handle), (handle))

WRAP_OP("shader", CreateShaderModule,
        (VkDevice handle, const VkShaderModuleCreateInfo *wanted, const VkAllocationCallbacks *allocator,
         VkShaderModule *made),
        (handle, wanted, allocator, made))
WRAP_OP("shader", CreateShadersEXT,
        (VkDevice handle, uint32_t count, const VkShaderCreateInfoEXT *wanted, const VkAllocationCallbacks *allocator,
         VkShaderEXT *made),
        (handle, count, wanted, allocator, made))
WRAP_OP("pipeline", CreatePipelineBinariesKHR,
        (VkDevice handle, const VkPipelineBinaryCreateInfoKHR *wanted, const VkAllocationCallbacks *allocator,
         VkPipelineBinaryHandlesInfoKHR *made),
        (handle, wanted, allocator, made))
WRAP_OP("pipeline", CreateGraphicsPipelines,
        (VkDevice handle, VkPipelineCache cache, uint32_t count, const VkGraphicsPipelineCreateInfo *wanted,
         const VkAllocationCallbacks *allocator, VkPipeline *made),
        (handle, cache, count, wanted, allocator, made))
WRAP_OP("pipeline", CreateComputePipelines,
        (VkDevice handle, VkPipelineCache cache, uint32_t count, const VkComputePipelineCreateInfo *wanted,
         const VkAllocationCallbacks *allocator, VkPipeline *made),
        (handle, cache, count, wanted, allocator, made))
WRAP_OP("pipeline", CreateRayTracingPipelinesKHR,
        (VkDevice handle, VkDeferredOperationKHR deferred, VkPipelineCache cache, uint32_t count,
         const VkRayTracingPipelineCreateInfoKHR *wanted, const VkAllocationCallbacks *allocator, VkPipeline *made),
        (handle, deferred, cache, count, wanted, allocator, made))
// clang-format on

/* ---- Taking a place in the loader's chain. ---- */

/* The loader's links for an instance and for a device start alike. */
static void *find_link(const void *structures, VkStructureType type) {
    const VkLayerInstanceCreateInfo *link = structures;
    while (link && (link->sType != type || link->function != VK_LAYER_LINK_INFO))
        link = link->pNext;
    return (void *)link;
}

static VkResult CreateInstance(const VkInstanceCreateInfo *wanted, const VkAllocationCallbacks *allocator,
                               VkInstance *made) {
    VkLayerInstanceCreateInfo *link = find_link(wanted->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    struct chain *chain = link ? claim_chain() : NULL;
    if (!chain)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    chain->GetInstanceProcAddr = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result =
        ((PFN_vkCreateInstance)chain->GetInstanceProcAddr(NULL, "vkCreateInstance"))(wanted, allocator, made);
    if (result == VK_SUCCESS) {
        const char *engine = wanted->pApplicationInfo ? wanted->pApplicationInfo->pEngineName : NULL;
        chain->serves_opengl = engine && jd_same_text(engine, "mesa zink");
        chain->may_calibrate = jd_vulkan_timing_may_calibrate(wanted);
        chain->instance = *made;
        chain->list_extensions = (PFN_vkEnumerateDeviceExtensionProperties)chain->GetInstanceProcAddr(
            *made, "vkEnumerateDeviceExtensionProperties");
        chain->list_time_domains = (PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT)chain->GetInstanceProcAddr(
            *made, "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR");
#define FIND_FOR_INSTANCE(name) chain->name = (PFN_vk##name)chain->GetInstanceProcAddr(*made, "vk" #name);
        INSTANCE_CALLS(FIND_FOR_INSTANCE)
    }
    RELEASE(chain->key, result == VK_SUCCESS ? *(void **)*made : NULL);
    return result;
}

static VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *wanted,
                             const VkAllocationCallbacks *allocator, VkDevice *made) {
    VkLayerDeviceCreateInfo *link = find_link(wanted->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    struct chain *chain = link ? claim_chain() : NULL;
    if (!chain)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(next(physical)->instance, "vkCreateDevice");
    struct jd_device_request room;
    wanted = jd_display_timing_enable(&chain->display_timing, &room, wanted, physical, next(physical)->list_extensions);
    chain->GetDeviceProcAddr = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    const struct chain *parent = next(physical);
    struct jd_vulkan_below below = {parent->instance, parent->GetInstanceProcAddr, chain->GetDeviceProcAddr, create,
                                    parent->may_calibrate};
    VkResult result = parent->serves_opengl ? create(physical, wanted, allocator, made)
                                            : jd_vulkan_timing_create_device(&below, physical, wanted, allocator, made);
    if (result == VK_SUCCESS) {
        chain->serves_opengl = next(physical)->serves_opengl;
#define FIND_FOR_DEVICE(name) chain->name = (PFN_vk##name)chain->GetDeviceProcAddr(*made, "vk" #name);
        DEVICE_CALLS(FIND_FOR_DEVICE)
        chain->device = *made;
        jd_display_timing_start(&chain->display_timing, *made, chain->GetDeviceProcAddr);
        jd_present_timing_start(&chain->present_timing, wanted, *made, chain->GetDeviceProcAddr, physical,
                                parent->list_time_domains);
    }
    RELEASE(chain->key, result == VK_SUCCESS ? *(void **)*made : NULL);
    return result;
}

static void DestroyInstance(VkInstance instance, const VkAllocationCallbacks *allocator) {
    struct chain *chain = next(instance);
    chain->DestroyInstance(instance, allocator);
    RELEASE(chain->key, NULL);
}

static void DestroyDevice(VkDevice device, const VkAllocationCallbacks *allocator) {
    struct chain *chain = next(device);
    jd_vulkan_timing_end_device(device);
    chain->DestroyDevice(device, allocator);
    RELEASE(chain->key, NULL);
}

#define OFFER(function)                     \
    if (jd_same_text(name, "vk" #function)) \
        return (PFN_vkVoidFunction)(function);

/* A function that the layers below lack stays missing. */
static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name) {
    OFFER(GetDeviceProcAddr)
    PFN_vkVoidFunction below = next(device)->GetDeviceProcAddr(device, name);
    if (below) {
        DEVICE_CALLS(OFFER)
    }
    PFN_vkVoidFunction timed = jd_vulkan_timing_function(device, name);
    return timed ? timed : below;
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char *name) {
    OFFER(GetInstanceProcAddr)
    OFFER(GetDeviceProcAddr)
    OFFER(CreateInstance)
    OFFER(CreateDevice)
    PFN_vkVoidFunction below = instance ? next(instance)->GetInstanceProcAddr(instance, name) : NULL;
    if (below) {
        INSTANCE_CALLS(OFFER)
    }
    return below;
}

/* The layer's manifest names this in place of vkNegotiateLoaderLayerInterfaceVersion. */
EXPORT VkResult jd_vulkan_negotiate(VkNegotiateLayerInterface *loader) {
    if (loader->loaderLayerInterfaceVersion < 2)
        return VK_ERROR_INITIALIZATION_FAILED;
    loader->loaderLayerInterfaceVersion = 2;
    loader->pfnGetInstanceProcAddr = GetInstanceProcAddr;
    loader->pfnGetDeviceProcAddr = GetDeviceProcAddr;
    loader->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
