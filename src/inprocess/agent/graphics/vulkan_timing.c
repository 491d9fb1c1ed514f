#include "inprocess/agent/graphics/vulkan_timing.h"

#include <string.h>

#include "inprocess/agent/graphics/vulkan_extensions.h"
#include "inprocess/agent/graphics/vulkan_timer.h"
#include "inprocess/agent/hooking/dynamic.h"

enum { DEVICES = 8, QUEUES = 16, FAMILIES = 16 };
/* A larger submission goes on untimed. Its copy is made on the stack. */
enum { MOST_BATCHES = 16, MOST_BUFFERS = 160, MOST_STACKS_IN_FRAME = 16, STACK_PERIOD_MS = 16 };

struct queue {
    VkQueue handle; /* null when free */
    uint32_t family;
    enum { QUEUE_NEW, QUEUE_TIMED, QUEUE_UNTIMED } state;
    struct jd_vulkan_timer timer;
};

struct device {
    struct jd_vulkan_device shared;
    PFN_vkGetDeviceQueue GetDeviceQueue;
    PFN_vkGetDeviceQueue2 GetDeviceQueue2;
    PFN_vkQueueSubmit QueueSubmit;
    PFN_vkQueueSubmit2 QueueSubmit2, QueueSubmit2KHR;
    PFN_vkGetCalibratedTimestampsEXT GetCalibratedTimestampsEXT; /* may be null */
    uint32_t valid_bits[FAMILIES];                               /* 0 for a family that cannot be timed */
    uint32_t is_being_read, stacks_in_frame, stack_period;
    uint64_t clock_ticks;
    struct queue queues[QUEUES];
};

/* A key is the loader's dispatch table, which a device shares with its queues. It is kept apart, so that a search never
 * looks into a device that another thread may be freeing. */
static void *keys[DEVICES];
static struct device *devices[DEVICES];

static size_t place_of(const void *handle) {
    size_t place = 0;
    while (place < DEVICES && ACQUIRE(keys[place]) != *(void *const *)handle)
        place++;
    return place;
}

/* Null if it is not timed. */
static struct device *device_of(const void *handle) {
    size_t place = jd_gpu_is_wanted() ? place_of(handle) : DEVICES;
    return place < DEVICES ? devices[place] : NULL;
}

/* For the wrappers, which only a timed device hands out. */
static struct device *timed_device_of(const void *handle) {
    return devices[place_of(handle) % DEVICES];
}

/* ---- Queues ---- */

static struct queue *find_queue(struct device *device, VkQueue handle) {
    for (struct queue *queue = device->queues; queue < device->queues + QUEUES; queue++)
        if (ACQUIRE(queue->handle) == handle)
            return queue;
    return NULL;
}

static void add_queue(struct device *device, VkQueue handle, uint32_t family) {
    if (!handle || family >= FAMILIES || !device->valid_bits[family])
        return;
    for (struct queue *queue = device->queues; queue < device->queues + QUEUES; queue++) {
        if (SWAP_IF(queue->handle, NULL, handle) || LOAD(queue->handle) == handle) {
            STORE(queue->family, family);
            return;
        }
    }
}

static void GetDeviceQueue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *found) {
    struct device *device = timed_device_of(handle);
    device->GetDeviceQueue(handle, family, index, found);
    add_queue(device, *found, family);
}

static void GetDeviceQueue2(VkDevice handle, const VkDeviceQueueInfo2 *wanted, VkQueue *found) {
    struct device *device = timed_device_of(handle);
    device->GetDeviceQueue2(handle, wanted, found);
    add_queue(device, *found, wanted->queueFamilyIndex);
}

/* ---- Reading ---- */

static void read_clock(struct device *device) {
    VkCalibratedTimestampInfoEXT wanted = {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
                                           .timeDomain = VK_TIME_DOMAIN_DEVICE_EXT};
    uint64_t ticks = 0, deviation_ns = 0;
    if (device->GetCalibratedTimestampsEXT && jd_gpu_clock_is_due(&device->clock_ticks) &&
        device->GetCalibratedTimestampsEXT(device->shared.handle, 1, &wanted, &ticks, &deviation_ns) == VK_SUCCESS)
        jd_gpu_write_clock(device->shared.timer, device->clock_ticks, jd_vulkan_ticks_to_ns(&device->shared, ticks));
}

/* A thread that finds another reading leaves the work to it. */
static void read_queues(struct device *device) {
    if (!SWAP_IF(device->is_being_read, 0, 1))
        return;
    read_clock(device);
    uint64_t until_ticks = jd_ticks();
    for (struct queue *queue = device->queues; queue < device->queues + QUEUES && LOAD(queue->handle); queue++) {
        uint64_t oldest_ticks =
            ACQUIRE(queue->state) == QUEUE_TIMED ? jd_vulkan_timer_read(&queue->timer, &device->shared) : UINT64_MAX;
        until_ticks = oldest_ticks < until_ticks ? oldest_ticks : until_ticks;
    }
    jd_gpu_write_progress(device->shared.timer, until_ticks);
    RELEASE(device->is_being_read, 0);
}

void jd_vulkan_timing_presented(VkQueue queue) {
    struct device *device = device_of(queue);
    if (device) {
        read_queues(device);
        STORE(device->stacks_in_frame, 0);
    }
}

void jd_vulkan_timing_waited(const void *handle) {
    struct device *device = device_of(handle);
    if (device)
        read_queues(device);
}

/* A program that marks its own frames may never present, so the count also starts again with time. */
static bool deserves_stack(struct device *device) {
    uint32_t period = (uint32_t)(jd_ticks() / (STACK_PERIOD_MS * jd_ticks_per_ms()));
    if (period != LOAD(device->stack_period)) {
        STORE(device->stack_period, period);
        STORE(device->stacks_in_frame, 0);
    }
    return FETCH_ADD(device->stacks_in_frame, 1) < MOST_STACKS_IN_FRAME;
}

/* ---- Submitting ---- */

struct submission {
    struct device *device;
    struct jd_vulkan_timer *timer;
    struct jd_record_gpu_work work;
    uint32_t timed_batches, buffers;
};

/* Returns false if the submission must go on as it is. */
static bool begin_submission(struct submission *submission, VkQueue handle, uint32_t batches) {
    struct device *device = timed_device_of(handle);
    struct queue *queue = find_queue(device, handle);
    *submission = (struct submission){.device = device};
    if (!queue || !batches || !jd_self())
        return false;
    if (queue->state == QUEUE_NEW) {
        uint32_t family = LOAD(queue->family);
        bool works = jd_vulkan_timer_start(&queue->timer, &device->shared, family, device->valid_bits[family]);
        RELEASE(queue->state, works ? QUEUE_TIMED : QUEUE_UNTIMED);
    }
    if (queue->state != QUEUE_TIMED || batches > MOST_BATCHES) {
        jd_gpu_write_untimed(device->shared.timer);
        return false;
    }
    read_queues(device);
    submission->timer = &queue->timer;
    return true;
}

/* Other structures may describe each command buffer, or demand a special kind. */
static bool allows_more_buffers(const VkBaseInStructure *structure) {
    enum { FRAME_BOUNDARY_EXT = 1000375001, LATENCY_SUBMISSION_PRESENT_ID_NV = 1000505005 };
    for (; structure; structure = structure->pNext) {
        int type = (int)structure->sType;
        if (type != VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO && type != FRAME_BOUNDARY_EXT &&
            type != LATENCY_SUBMISSION_PRESENT_ID_NV)
            return false;
    }
    return true;
}

/* The two command buffers to put around a batch's own, or null to leave it as it is. */
static const VkCommandBuffer *brackets_for(struct submission *submission, uint32_t count, bool is_plain) {
    if (!count)
        return NULL;
    struct device *device = submission->device;
    if (!submission->work.submission) {
        jd_gpu_note_submit(&submission->work, deserves_stack(device));
        submission->work.earliest_ticks = submission->work.submit_ticks;
    }
    bool fits = count < MOST_BUFFERS && submission->buffers + count + 2 <= MOST_BUFFERS;
    const VkCommandBuffer *brackets =
        is_plain && fits ? jd_vulkan_timer_prepare(submission->timer, submission->timed_batches, &submission->work)
                         : NULL;
    if (!brackets) {
        jd_gpu_write_untimed(device->shared.timer);
        return NULL;
    }
    submission->timed_batches++;
    submission->buffers += count + 2;
    return brackets;
}

static VkResult end_submission(const struct submission *submission, VkResult result) {
    if (result == VK_SUCCESS)
        jd_vulkan_timer_commit(submission->timer, submission->timed_batches);
    return result;
}

static VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *given, VkFence fence) {
    struct submission submission;
    if (!begin_submission(&submission, queue, count))
        return submission.device->QueueSubmit(queue, count, given, fence);
    VkSubmitInfo batches[MOST_BATCHES];
    VkCommandBuffer buffers[MOST_BUFFERS];
    for (uint32_t index = 0; index < count; index++) {
        VkSubmitInfo *batch = memcpy(&batches[index], &given[index], sizeof *batch);
        VkCommandBuffer *list = buffers + submission.buffers;
        uint32_t own = batch->commandBufferCount;
        const VkCommandBuffer *brackets = brackets_for(&submission, own, allows_more_buffers(batch->pNext));
        if (!brackets)
            continue;
        list[0] = brackets[0];
        memcpy(list + 1, batch->pCommandBuffers, own * sizeof(VkCommandBuffer));
        list[own + 1] = brackets[1];
        batch->pCommandBuffers = list;
        batch->commandBufferCount += 2;
    }
    return end_submission(&submission, submission.device->QueueSubmit(queue, count, batches, fence));
}

static VkResult submit_2(PFN_vkQueueSubmit2 submit, VkQueue queue, uint32_t count, const VkSubmitInfo2 *given,
                         VkFence fence) {
    struct submission submission;
    if (!begin_submission(&submission, queue, count))
        return submit(queue, count, given, fence);
    VkSubmitInfo2 batches[MOST_BATCHES];
    VkCommandBufferSubmitInfo buffers[MOST_BUFFERS];
    for (uint32_t index = 0; index < count; index++) {
        VkSubmitInfo2 *batch = memcpy(&batches[index], &given[index], sizeof *batch);
        VkCommandBufferSubmitInfo *list = buffers + submission.buffers;
        uint32_t own = batch->commandBufferInfoCount;
        const VkCommandBuffer *brackets =
            brackets_for(&submission, own, !batch->flags && allows_more_buffers(batch->pNext));
        if (!brackets)
            continue;
        list[0] =
            (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = brackets[0]};
        memcpy(list + 1, batch->pCommandBufferInfos, own * sizeof *list);
        list[own + 1] = list[0];
        list[own + 1].commandBuffer = brackets[1];
        batch->pCommandBufferInfos = list;
        batch->commandBufferInfoCount += 2;
    }
    return end_submission(&submission, submit(queue, count, batches, fence));
}

static VkResult QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *given, VkFence fence) {
    return submit_2(timed_device_of(queue)->QueueSubmit2, queue, count, given, fence);
}

static VkResult QueueSubmit2KHR(VkQueue queue, uint32_t count, const VkSubmitInfo2 *given, VkFence fence) {
    return submit_2(timed_device_of(queue)->QueueSubmit2KHR, queue, count, given, fence);
}

#define WRAPPED_CALLS(each) \
    each(GetDeviceQueue) each(GetDeviceQueue2) each(QueueSubmit) each(QueueSubmit2) each(QueueSubmit2KHR)

PFN_vkVoidFunction jd_vulkan_timing_function(VkDevice handle, const char *name) {
    const struct device *device = device_of(handle);
#define OFFER(function)                                                   \
    if (device && device->function && jd_same_text(name, "vk" #function)) \
        return (PFN_vkVoidFunction)(function);
    WRAPPED_CALLS(OFFER)
    return NULL;
}

/* ---- Devices ---- */

bool jd_vulkan_timing_may_calibrate(const VkInstanceCreateInfo *wanted) {
    return (wanted->pApplicationInfo && wanted->pApplicationInfo->apiVersion >= VK_API_VERSION_1_1) ||
           jd_vulkan_is_listed(wanted->ppEnabledExtensionNames, wanted->enabledExtensionCount,
                               VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME);
}

#define INSTANCE_CALL(below, name) ((PFN_vk##name)(below)->GetInstanceProcAddr((below)->instance, "vk" #name))

/* Only a queue that can draw or compute can also reset and copy queries. */
static bool describe_device(struct device *device, const struct jd_vulkan_below *below, VkPhysicalDevice physical) {
    VkPhysicalDeviceProperties properties;
    INSTANCE_CALL(below, GetPhysicalDeviceProperties)(physical, &properties);
    device->shared.ns_per_tick = properties.limits.timestampPeriod;

    VkPhysicalDeviceMemoryProperties memory;
    INSTANCE_CALL(below, GetPhysicalDeviceMemoryProperties)(physical, &memory);
    VkMemoryPropertyFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    for (uint32_t type = 0; type < memory.memoryTypeCount; type++)
        device->shared.mappable_types |= (uint32_t)((memory.memoryTypes[type].propertyFlags & mappable) == mappable)
                                         << type;

    VkQueueFamilyProperties families[FAMILIES];
    uint32_t count = FAMILIES, any_bits = 0;
    INSTANCE_CALL(below, GetPhysicalDeviceQueueFamilyProperties)(physical, &count, families);
    for (uint32_t family = 0; family < count; family++)
        if (families[family].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT))
            any_bits |= device->valid_bits[family] = families[family].timestampValidBits;
    return any_bits;
}

static bool is_group_of_devices(const VkDeviceCreateInfo *wanted) {
    const VkBaseInStructure *structure = wanted->pNext;
    while (structure && structure->sType != VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO)
        structure = structure->pNext;
    return structure && ((const VkDeviceGroupDeviceCreateInfo *)structure)->physicalDeviceCount > 1;
}

static bool add_device(struct device *device, VkDevice handle, PFN_vkGetDeviceProcAddr find, bool can_calibrate) {
    device->shared.handle = handle;
    device->shared.timer = jd_gpu_new_timer();
#define FIND(name) device->name = (__typeof__(device->name))find(handle, "vk" #name);
#define FIND_SHARED(name) device->shared.name = (PFN_vk##name)find(handle, "vk" #name);
    WRAPPED_CALLS(FIND)
    JD_VULKAN_TIMER_CALLS(FIND_SHARED)
    if (can_calibrate) {
        FIND(GetCalibratedTimestampsEXT)
    }
    for (size_t place = 0; place < DEVICES; place++) {
        if (SWAP_IF(devices[place], NULL, device)) {
            RELEASE(keys[place], *(void **)handle);
            return true;
        }
    }
    return false;
}

VkResult jd_vulkan_timing_create_device(const struct jd_vulkan_below *below, VkPhysicalDevice physical,
                                        const VkDeviceCreateInfo *wanted, const VkAllocationCallbacks *allocator,
                                        VkDevice *made) {
    struct device *device =
        jd_gpu_is_wanted() && !is_group_of_devices(wanted) ? jd_map_anonymous(sizeof *device) : NULL;
    if (!device)
        return below->CreateDevice(physical, wanted, allocator, made);
    static const char CALIBRATION[] = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME; /* reads the GPU's clock */
    struct jd_device_request room;
    bool has_timestamps = describe_device(device, below, physical);
    if (has_timestamps && below->may_calibrate)
        wanted = jd_vulkan_add_extension(&room, wanted, CALIBRATION, physical,
                                         INSTANCE_CALL(below, EnumerateDeviceExtensionProperties));
    bool can_calibrate = jd_vulkan_enables(wanted, CALIBRATION);
    VkResult result = below->CreateDevice(physical, wanted, allocator, made);
    if (result != VK_SUCCESS || !has_timestamps || !add_device(device, *made, below->GetDeviceProcAddr, can_calibrate))
        jd_unmap(device, sizeof *device);
    return result;
}

void jd_vulkan_timing_end_device(VkDevice handle) {
    struct device *device = device_of(handle);
    if (!device)
        return;
    read_queues(device);
    for (struct queue *queue = device->queues; queue < device->queues + QUEUES; queue++)
        if (queue->state != QUEUE_NEW)
            jd_vulkan_timer_stop(&queue->timer, &device->shared);
    size_t place = place_of(handle);
    RELEASE(keys[place], NULL);
    RELEASE(devices[place], NULL);
    jd_unmap(device, sizeof *device);
}
