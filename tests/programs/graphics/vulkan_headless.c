/* Presents 40 frames to a headless surface. Before the 30th, it makes a shader object and then sleeps for 200 ms.
 * It needs headers and a driver with VK_EXT_shader_object. */
#include <unistd.h>
#include <vulkan/vulkan_core.h>

#include "../loop.h"

#ifdef VK_EXT_shader_object
#define CALL(name) ((PFN_##name)vkGetInstanceProcAddr(instance, #name))

enum { FRAMES = 40, MOST_IMAGES = 8 };

static VkInstance instance;
static VkDevice device;
static VkQueue queue;
static VkSurfaceKHR surface;
static VkSwapchainKHR swapchain;
static VkCommandPool pool;
static VkFence fence;

static void open_device(void) {
    static const char *const FOR_INSTANCE[] = {"VK_KHR_surface", "VK_EXT_headless_surface"};
    static const char *const FOR_DEVICE[] = {"VK_KHR_swapchain", "VK_EXT_shader_object"};
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo wanted_instance = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application,
                                            .enabledExtensionCount = 2, FOR_INSTANCE};
    REQUIRE(!vkCreateInstance(&wanted_instance, NULL, &instance));
    VkPhysicalDevice physical = NULL;
    vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical);
    VkDeviceQueueCreateInfo family = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, &(float){1}};
    VkPhysicalDeviceShaderObjectFeaturesEXT features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT,
                                                        NULL, VK_TRUE};
    VkDeviceCreateInfo wanted = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, .queueCreateInfoCount = 1, &family,
                                 .enabledExtensionCount = 2,           FOR_DEVICE};
    REQUIRE(!vkCreateDevice(physical, &wanted, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
    VkCommandPoolCreateInfo wanted_pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    REQUIRE(!vkCreateCommandPool(device, &wanted_pool, NULL, &pool));
    REQUIRE(!vkCreateFence(device, &(VkFenceCreateInfo){.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &fence));
}

static void make_swapchain(void) {
    VkHeadlessSurfaceCreateInfoEXT headless = {.sType = VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    REQUIRE(!CALL(vkCreateHeadlessSurfaceEXT)(instance, &headless, NULL, &surface));
    VkSwapchainCreateInfoKHR wanted = {VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                       .surface = surface,
                                       .minImageCount = 4,
                                       .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
                                       .imageExtent = {64, 64},
                                       .imageArrayLayers = 1,
                                       .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                       .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                       .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                       .presentMode = VK_PRESENT_MODE_FIFO_KHR};
    REQUIRE(!vkCreateSwapchainKHR(device, &wanted, NULL, &swapchain));
}

static void make_shader(void) {
    /* A compute shader whose main returns at once, one instruction to a line. */
    // clang-format off
    static const uint32_t CODE[] = {
        0x07230203, 0x00010000, 0, 5, 0,
        0x00020011, 1,
        0x0003000e, 0, 1,
        0x0005000f, 5, 1, 0x6e69616d, 0,
        0x00060010, 1, 17, 1, 1, 1,
        0x00020013, 2,
        0x00030021, 3, 2,
        0x00050036, 2, 1, 0, 3,
        0x000200f8, 4,
        0x000100fd,
        0x00010038};
    // clang-format on
    VkShaderCreateInfoEXT wanted = {VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                    .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                    .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                    sizeof CODE,
                                    CODE,
                                    "main"};
    VkShaderEXT shader;
    REQUIRE(!CALL(vkCreateShadersEXT)(device, 1, &wanted, NULL, &shader));
    CALL(vkDestroyShaderEXT)(device, shader, NULL);
}

static void await_fence(void) {
    REQUIRE(!vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX) && !vkResetFences(device, 1, &fence));
}

static void make_presentable(VkImage image) {
    VkCommandBufferAllocateInfo wanted = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
                                          .commandBufferCount = 1};
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkImageMemoryBarrier barrier = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
                                    .image = image,
                                    {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    VkCommandBuffer commands;
    REQUIRE(!vkAllocateCommandBuffers(device, &wanted, &commands) && !vkBeginCommandBuffer(commands, &begin));
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL,
                         0, NULL, 1, &barrier);
    VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, &commands};
    REQUIRE(!vkEndCommandBuffer(commands) && !vkQueueSubmit(queue, 1, &batch, fence));
    await_fence();
}

int main(void) {
    open_device();
    make_swapchain();
    VkImage images[MOST_IMAGES];
    uint32_t count = 0, index = 0;
    REQUIRE(!vkGetSwapchainImagesKHR(device, swapchain, &count, NULL) && count <= MOST_IMAGES);
    REQUIRE(!vkGetSwapchainImagesKHR(device, swapchain, &count, images));
    for (int frame = 0; frame < FRAMES; frame++) {
        if (frame == 30) {
            make_shader();
            usleep(200000);
        }
        REQUIRE(!vkAcquireNextImageKHR(device, swapchain, UINT64_MAX, VK_NULL_HANDLE, fence, &index));
        await_fence();
        make_presentable(images[index]);
        VkPresentInfoKHR present = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, .swapchainCount = 1, &swapchain, &index};
        REQUIRE(!vkQueuePresentKHR(queue, &present));
        wait_for_tick(10 * MS);
    }
    REQUIRE(!vkDeviceWaitIdle(device));
    vkDestroySwapchainKHR(device, swapchain, NULL);
    vkDestroyFence(device, fence, NULL);
    vkDestroyCommandPool(device, pool, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroySurfaceKHR(instance, surface, NULL);
    vkDestroyInstance(instance, NULL);
    return 0;
}
#endif
