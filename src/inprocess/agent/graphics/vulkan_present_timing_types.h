/* What the layer needs of VK_EXT_present_timing and of the extensions that it depends on, where the headers lack it. */
#pragma once

#include <vulkan/vulkan_core.h>

#ifndef VK_KHR_present_id2
#define VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR ((VkStructureType)1000479001)
typedef VkPresentIdKHR VkPresentId2KHR;
#endif

#ifndef VK_EXT_present_timing
#define VK_EXT_PRESENT_TIMING_EXTENSION_NAME "VK_EXT_present_timing"
#define VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT ((VkResult)(-1000208000))
#define VK_STRUCTURE_TYPE_SWAPCHAIN_TIMING_PROPERTIES_EXT ((VkStructureType)1000208001)
#define VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT ((VkStructureType)1000208003)
#define VK_STRUCTURE_TYPE_SWAPCHAIN_CALIBRATED_TIMESTAMP_INFO_EXT ((VkStructureType)1000208009)
#define VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT ((VkTimeDomainEXT)1000208000)
#define VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT ((VkTimeDomainEXT)1000208001)

enum { VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_OUT_BIT_EXT = 4, VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_VISIBLE_BIT_EXT = 8 };

typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
    uint64_t targetTime, timeDomainId;
    VkFlags presentStageQueries, targetTimeDomainPresentStage;
} VkPresentTimingInfoEXT;

typedef struct {
    VkStructureType sType;
    const void *pNext;
    uint32_t swapchainCount;
    const VkPresentTimingInfoEXT *pTimingInfos;
} VkPresentTimingsInfoEXT;

typedef struct {
    VkStructureType sType;
    void *pNext;
    uint64_t refreshDuration, refreshInterval;
} VkSwapchainTimingPropertiesEXT;

typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkSwapchainKHR swapchain;
    VkFlags presentStage;
    uint64_t timeDomainId;
} VkSwapchainCalibratedTimestampInfoEXT;

typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
    VkSwapchainKHR swapchain;
} VkPastPresentationTimingInfoEXT;

typedef struct {
    VkFlags stage;
    uint64_t time;
} VkPresentStageTimeEXT;

typedef struct {
    VkStructureType sType;
    void *pNext;
    uint64_t presentId, targetTime;
    uint32_t presentStageCount;
    VkPresentStageTimeEXT *pPresentStages;
    VkTimeDomainEXT timeDomain;
    uint64_t timeDomainId;
    VkBool32 reportComplete;
} VkPastPresentationTimingEXT;

typedef struct {
    VkStructureType sType;
    void *pNext;
    uint64_t timingPropertiesCounter, timeDomainsCounter;
    uint32_t presentationTimingCount;
    VkPastPresentationTimingEXT *pPresentationTimings;
} VkPastPresentationTimingPropertiesEXT;

typedef VkResult (*PFN_vkGetSwapchainTimingPropertiesEXT)(VkDevice, VkSwapchainKHR, VkSwapchainTimingPropertiesEXT *,
                                                          uint64_t *counter);
typedef VkResult (*PFN_vkGetPastPresentationTimingEXT)(VkDevice, const VkPastPresentationTimingInfoEXT *,
                                                       VkPastPresentationTimingPropertiesEXT *);
#endif
