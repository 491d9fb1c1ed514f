#include "inprocess/agent/sound/hooks.h"

#include "inprocess/agent/hooking/patch.h"
#include "inprocess/agent/sound/libraries.h"
#include "inprocess/writer/process.h"

/* A library is known by one function, which spares all other libraries a look-up for each hook. */
static const struct {
    const char *function;
    const struct jd_hook *hooks;
} APIS[] = {
    {"jack_frames_since_cycle_start", JD_JACK_HOOKS},   {"pw_stream_add_listener", JD_PIPEWIRE_HOOKS},
    {"pa_stream_writable_size", JD_PULSE_HOOKS},        {"pa_simple_write", JD_PULSE_SIMPLE_HOOKS},
    {"snd_pcm_hw_params_current", JD_ALSA_HOOKS},       {"SDL_QueueAudio", JD_SDL2_AUDIO_HOOKS},
    {"SDL_OpenAudioDeviceStream", JD_SDL3_AUDIO_HOOKS},
};

bool jd_sound_hook_library(const struct jd_dynamic *dynamic, uintptr_t start, uintptr_t end) {
    const struct jd_settings *settings = &jd_process.settings;
    /* With --frame-at, the user has said what a frame is. */
    if (settings->leaves_sound_out || (settings->frame_symbol[0] && !settings->keeps_picture))
        return false;
    bool hooked = false;
    for (size_t api = 0; api < sizeof APIS / sizeof *APIS; api++)
        if (jd_dynamic_find(dynamic, APIS[api].function, NULL) && (hooked || jd_sound_library_add(dynamic, start, end)))
            hooked |= jd_patch_definitions(dynamic->module, dynamic, APIS[api].hooks);
    return hooked;
}
