/* The functions of JACK, PipeWire, PulseAudio, ALSA and SDL's audio that the agent hooks. */
#pragma once

#include "inprocess/agent/hooking/dynamic.h"
#include "inprocess/agent/hooking/stubs.h"

/* Each ends at an entry with no name. */
extern const struct jd_hook JD_JACK_HOOKS[], JD_PIPEWIRE_HOOKS[], JD_PULSE_HOOKS[], JD_PULSE_SIMPLE_HOOKS[],
    JD_ALSA_HOOKS[], JD_SDL2_AUDIO_HOOKS[], JD_SDL3_AUDIO_HOOKS[];

/* Hooks the library if it is one of those, and says whether it was. Needs the loader's lock. */
bool jd_sound_hook_library(const struct jd_dynamic *dynamic, uintptr_t start, uintptr_t end);
