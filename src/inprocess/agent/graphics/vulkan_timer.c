#include "inprocess/agent/graphics/vulkan_timer.h"

enum { SLOT_BYTES = 2 * sizeof(uint64_t) };

/* A handle is undefined after a call that failed. */
#define MAKE(handle, call) ((call) == VK_SUCCESS || ((handle) = VK_NULL_HANDLE, false))

static bool make_buffer(struct jd_vulkan_timer *timer, const struct jd_vulkan_device *device) {
    VkBufferCreateInfo buffer = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = sizeof(uint64_t[JD_VULKAN_SLOTS][2]),
                                 .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (!MAKE(timer->buffer, device->CreateBuffer(device->handle, &buffer, NULL, &timer->buffer)))
        return false;
    VkMemoryRequirements needs;
    device->GetBufferMemoryRequirements(device->handle, timer->buffer, &needs);
    uint32_t types = needs.memoryTypeBits & device->mappable_types;
    if (!types)
        return false;
    VkMemoryAllocateInfo memory = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
                                   .memoryTypeIndex = (uint32_t)__builtin_ctz(types)};
    void *mapped = NULL;
    if (!MAKE(timer->memory, device->AllocateMemory(device->handle, &memory, NULL, &timer->memory)) ||
        device->BindBufferMemory(device->handle, timer->buffer, timer->memory, 0) != VK_SUCCESS ||
        device->MapMemory(device->handle, timer->memory, 0, VK_WHOLE_SIZE, 0, &mapped) != VK_SUCCESS)
        return false;
    timer->stamps = mapped;
    return true;
}

static void make_writes_visible(const struct jd_vulkan_timer *timer, const struct jd_vulkan_device *device,
                                VkCommandBuffer commands, uint32_t slot) {
    VkBufferMemoryBarrier barrier = {
        VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_HOST_READ_BIT,       .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED, .buffer = timer->buffer,
        .offset = (VkDeviceSize)slot * SLOT_BYTES,      .size = SLOT_BYTES};
    device->CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 0, NULL, 1,
                               &barrier, 0, NULL);
}

/* The first timestamp is at the pipeline's last stage too. So it comes after the batch's semaphores, whichever stage
 * waits for them, and a wait for the next image is not taken for work. No fence says when a buffer is free again, which
 * is why each allows simultaneous use. */
static bool record(const struct jd_vulkan_timer *timer, const struct jd_vulkan_device *device, uint32_t slot,
                   uint32_t side) {
    VkCommandBuffer commands = timer->brackets[slot][side];
    *(void **)commands = *(void **)device->handle; /* the loader sets this only in the program's own objects */
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    if (device->BeginCommandBuffer(commands, &begin) != VK_SUCCESS)
        return false;
    if (!side)
        device->CmdResetQueryPool(commands, timer->queries, 2 * slot, 2);
    device->CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timer->queries, 2 * slot + side);
    if (side) {
        device->CmdCopyQueryPoolResults(commands, timer->queries, 2 * slot, 2, timer->buffer,
                                        (VkDeviceSize)slot * SLOT_BYTES, sizeof(uint64_t),
                                        VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
        make_writes_visible(timer, device, commands, slot);
    }
    return device->EndCommandBuffer(commands) == VK_SUCCESS;
}

bool jd_vulkan_timer_start(struct jd_vulkan_timer *timer, const struct jd_vulkan_device *device, uint32_t family,
                           uint32_t valid_bits) {
    timer->counter_mask = valid_bits < 64 ? (UINT64_C(1) << valid_bits) - 1 : UINT64_MAX;
    VkQueryPoolCreateInfo queries = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = 2 * JD_VULKAN_SLOTS};
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family};
    if (!make_buffer(timer, device) ||
        !MAKE(timer->queries, device->CreateQueryPool(device->handle, &queries, NULL, &timer->queries)) ||
        !MAKE(timer->commands, device->CreateCommandPool(device->handle, &pool, NULL, &timer->commands)))
        return false;
    VkCommandBufferAllocateInfo pair = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = timer->commands,
                                        .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY, .commandBufferCount = 2};
    for (uint32_t slot = 0; slot < JD_VULKAN_SLOTS; slot++)
        if (device->AllocateCommandBuffers(device->handle, &pair, timer->brackets[slot]) != VK_SUCCESS ||
            !record(timer, device, slot, 0) || !record(timer, device, slot, 1))
            return false;
    return true;
}

void jd_vulkan_timer_stop(struct jd_vulkan_timer *timer, const struct jd_vulkan_device *device) {
    device->DestroyCommandPool(device->handle, timer->commands, NULL);
    device->DestroyQueryPool(device->handle, timer->queries, NULL);
    device->DestroyBuffer(device->handle, timer->buffer, NULL);
    device->FreeMemory(device->handle, timer->memory, NULL);
}

const VkCommandBuffer *jd_vulkan_timer_prepare(struct jd_vulkan_timer *timer, uint32_t earlier,
                                               const struct jd_record_gpu_work *work) {
    uint32_t next = timer->submitted + earlier;
    if (next - ACQUIRE(timer->read) >= JD_VULKAN_SLOTS)
        return NULL;
    uint32_t slot = next % JD_VULKAN_SLOTS;
    timer->slots[slot] = *work;
    timer->stamps[slot][0] = timer->stamps[slot][1] = 0;
    return timer->brackets[slot];
}

void jd_vulkan_timer_commit(struct jd_vulkan_timer *timer, uint32_t count) {
    RELEASE(timer->submitted, timer->submitted + count);
}

/* Without its highest bits, no count overflows at any known rate. The recorder takes the step for a wrap. */
uint64_t jd_vulkan_ticks_to_ns(const struct jd_vulkan_device *device, uint64_t ticks) {
    double ns = (double)(int64_t)(ticks & ((UINT64_C(1) << 56) - 1)) * device->ns_per_tick;
    return ns > 0 && ns < 0x1p63 ? (uint64_t)(int64_t)ns : 0;
}

uint64_t jd_vulkan_timer_read(struct jd_vulkan_timer *timer, const struct jd_vulkan_device *device) {
    for (uint32_t submitted = ACQUIRE(timer->submitted); timer->read != submitted;) {
        uint32_t slot = timer->read % JD_VULKAN_SLOTS;
        struct jd_record_gpu_work *work = &timer->slots[slot];
        uint64_t end = timer->stamps[slot][1], start = timer->stamps[slot][0];
        if (!start || !end)
            return work->submit_ticks;
        work->start_ns = jd_vulkan_ticks_to_ns(device, start);
        work->length_ns = jd_vulkan_ticks_to_ns(device, (end - start) & timer->counter_mask);
        jd_gpu_write_work(device->timer, work);
        RELEASE(timer->read, timer->read + 1);
    }
    return UINT64_MAX;
}
