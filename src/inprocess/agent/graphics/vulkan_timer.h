/* Timestamps around the batches of one Vulkan queue.
 *
 * Each slot has two command buffers, recorded once, that go before and after a batch's own. The second also copies both
 * timestamps into mapped memory. So reading them takes no call into the driver: some drivers wait for the whole device
 * in vkGetQueryPoolResults, whatever its flags say. */
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "inprocess/agent/graphics/gpu_records.h"

// clang-format off
#define JD_VULKAN_TIMER_CALLS(each) \
    each(CreateCommandPool) each(DestroyCommandPool) each(AllocateCommandBuffers) each(BeginCommandBuffer) \
    each(EndCommandBuffer) each(CreateQueryPool) each(DestroyQueryPool) each(CreateBuffer) each(DestroyBuffer) \
    each(GetBufferMemoryRequirements) each(AllocateMemory) each(FreeMemory) each(BindBufferMemory) each(MapMemory) \
    each(CmdResetQueryPool) each(CmdWriteTimestamp) each(CmdCopyQueryPoolResults) each(CmdPipelineBarrier)
// clang-format on
#define JD_VULKAN_DECLARE(name) PFN_vk##name name;

/* What the queues of a device share. The functions are the next layer's. */
struct jd_vulkan_device {
    VkDevice handle;
    uint32_t timer;
    uint32_t mappable_types; /* of memory that the host sees with no flush, a bit for each */
    double ns_per_tick;
    JD_VULKAN_TIMER_CALLS(JD_VULKAN_DECLARE)
};

enum { JD_VULKAN_SLOTS = 64 };

/* One thread at a time submits, as Vulkan demands, and one at a time reads. The two may differ. */
struct jd_vulkan_timer {
    VkCommandPool commands;
    VkQueryPool queries;
    VkBuffer buffer;
    VkDeviceMemory memory;
    uint64_t counter_mask;
    volatile uint64_t (*stamps)[2]; /* by slot; 0 until the GPU has written them */
    VkCommandBuffer brackets[JD_VULKAN_SLOTS][2];
    struct jd_record_gpu_work slots[JD_VULKAN_SLOTS];
    uint32_t read, submitted; /* the slots are a ring */
};

/* `timer` must be zeroed. Returns false if the driver refused something; stop it either way. */
bool jd_vulkan_timer_start(struct jd_vulkan_timer *timer, const struct jd_vulkan_device *device, uint32_t family,
                           uint32_t valid_bits);

/* The device must be idle. */
void jd_vulkan_timer_stop(struct jd_vulkan_timer *timer, const struct jd_vulkan_device *device);

/* The two command buffers for the batch that follows `earlier` others in a submission; null if no slot is free. */
const VkCommandBuffer *jd_vulkan_timer_prepare(struct jd_vulkan_timer *timer, uint32_t earlier,
                                               const struct jd_record_gpu_work *work);

/* That many prepared batches have been submitted. */
void jd_vulkan_timer_commit(struct jd_vulkan_timer *timer, uint32_t count);

/* Writes the work that has finished. Returns when the oldest of the rest was submitted, in ticks, or UINT64_MAX. */
uint64_t jd_vulkan_timer_read(struct jd_vulkan_timer *timer, const struct jd_vulkan_device *device);

uint64_t jd_vulkan_ticks_to_ns(const struct jd_vulkan_device *device, uint64_t ticks);
