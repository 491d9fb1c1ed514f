/* A Vulkan program whose every 20th frame submits a very large fill:   vulkan_load FRAMES
 *
 * It has no window, and marks its own frames. It times its work with queries of its own, and prints each frame's time
 * in ns. Odd frames use vkQueueSubmit2, and even frames submit two batches. */
#include <judder.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

#define FUNCTION static __attribute__((noinline))
#define TRY(call) ((call) == VK_SUCCESS ? (void)0 : (fprintf(stderr, "%s failed\n", #call), exit(2)))

enum { BUFFER_BYTES = 16 << 20, LARGE_FILLS = 64 };

static VkInstance instance;
static VkDevice device;
static VkQueue queue;
static VkBuffer buffer;
static VkDeviceMemory memory;
static VkQueryPool queries;
static VkCommandPool pool;
static VkFence fence;

static void open_device(void) {
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    TRY(vkCreateInstance(
        &(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application}, NULL,
        &instance));
    VkPhysicalDevice physical = NULL;
    vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical);
    VkDeviceQueueCreateInfo family = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                      .pQueuePriorities = &(float){1}};
    VkPhysicalDeviceVulkan13Features features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                                 .synchronization2 = VK_TRUE};
    TRY(vkCreateDevice(
        physical,
        &(VkDeviceCreateInfo){VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, .queueCreateInfoCount = 1, &family},
        NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
}

static void make_objects(void) {
    TRY(vkCreateBuffer(device,
                       &(VkBufferCreateInfo){VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = BUFFER_BYTES,
                                             VK_BUFFER_USAGE_TRANSFER_DST_BIT},
                       NULL, &buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    TRY(vkAllocateMemory(device,
                         &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
                                                 (uint32_t)__builtin_ctz(needs.memoryTypeBits)},
                         NULL, &memory));
    TRY(vkBindBufferMemory(device, buffer, memory, 0));
    TRY(vkCreateQueryPool(
        device,
        &(VkQueryPoolCreateInfo){VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, 2},
        NULL, &queries));
    TRY(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO},
                            NULL, &pool));
    TRY(vkCreateFence(device, &(VkFenceCreateInfo){.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &fence));
}

static VkCommandBuffer record_fills(int fills, VkDeviceSize bytes) {
    VkCommandBuffer commands;
    TRY(vkAllocateCommandBuffers(device,
                                 &(VkCommandBufferAllocateInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                                .commandPool = pool, .commandBufferCount = 1},
                                 &commands));
    TRY(vkBeginCommandBuffer(commands,
                             &(VkCommandBufferBeginInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    vkCmdResetQueryPool(commands, queries, 0, 2);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, queries, 0);
    for (int fill = 0; fill < fills; fill++)
        vkCmdFillBuffer(commands, buffer, 0, bytes, (uint32_t)fill);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, 1);
    TRY(vkEndCommandBuffer(commands));
    return commands;
}

FUNCTION void submit_particles(VkCommandBuffer commands) {
    VkCommandBufferSubmitInfo buffers = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = commands};
    TRY(vkQueueSubmit2(
        queue, 1, &(VkSubmitInfo2){VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 1, &buffers}, fence));
}

FUNCTION void submit_scene(VkCommandBuffer commands) {
    VkSubmitInfo batches[] = {{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO},
                              {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, &commands}};
    TRY(vkQueueSubmit(queue, 2, batches, fence));
}

static void close_device(void) {
    vkDestroyFence(device, fence, NULL);
    vkDestroyCommandPool(device, pool, NULL);
    vkDestroyQueryPool(device, queries, NULL);
    vkDestroyBuffer(device, buffer, NULL);
    vkFreeMemory(device, memory, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
}

int main(int count, char **words) {
    if (count < 2)
        return 2;
    open_device();
    make_objects();
    VkCommandBuffer small = record_fills(1, 4096), large = record_fills(LARGE_FILLS, BUFFER_BYTES);
    for (long frame = 0; frame < strtol(words[1], NULL, 10); frame++) {
        if (frame % 2)
            submit_particles(frame % 20 == 15 ? large : small);
        else
            submit_scene(small);
        TRY(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
        TRY(vkResetFences(device, 1, &fence));
        uint64_t stamps[2];
        TRY(vkGetQueryPoolResults(device, queries, 0, 2, sizeof stamps, stamps, sizeof *stamps,
                                  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
        printf("%llu\n", (unsigned long long)(stamps[1] - stamps[0]));
        jd_frame();
        usleep(2000);
    }
    close_device();
}
