/* Plays through the callback of an SDL3 stream. The variant "bind" makes the stream and the device apart. */
#include "player.h"

/* Declared here so that the file can be checked where SDL3 is not installed. */
struct spec {
    int format, channels, rate;
};
typedef void callback(void *argument, void *stream, int more_bytes, int all_bytes);
bool SDL_Init(uint32_t flags);
uint32_t SDL_OpenAudioDevice(uint32_t device, const struct spec *spec);
void *SDL_OpenAudioDeviceStream(uint32_t device, const struct spec *spec, callback *fill, void *argument);
void *SDL_CreateAudioStream(const struct spec *from, const struct spec *to);
bool SDL_SetAudioStreamGetCallback(void *stream, callback *fill, void *argument);
bool SDL_BindAudioStream(uint32_t device, void *stream);
bool SDL_ResumeAudioStreamDevice(void *stream);
bool SDL_PutAudioStreamData(void *stream, const void *bytes, int size);
void SDL_DestroyAudioStream(void *stream);
void SDL_Quit(void);

static char silence[RATE * 4];

static void fill(void *argument, void *stream, int more_bytes, int all_bytes) {
    make_sound();
    REQUIRE(argument == silence && more_bytes <= all_bytes && SDL_PutAudioStreamData(stream, silence, more_bytes));
}

int main(int count, char **words) {
    enum { INIT_AUDIO = 0x10, S16 = 0x8010 };
    const struct spec spec = {S16, 2, RATE};
    start_playing(count, words);
    REQUIRE(SDL_Init(INIT_AUDIO));
    void *stream;
    if (is(variant, "bind")) {
        stream = SDL_CreateAudioStream(&spec, &spec);
        REQUIRE(SDL_SetAudioStreamGetCallback(stream, fill, silence));
        REQUIRE(SDL_BindAudioStream(SDL_OpenAudioDevice(UINT32_MAX, &spec), stream));
    } else {
        stream = SDL_OpenAudioDeviceStream(UINT32_MAX, &spec, fill, silence);
        REQUIRE(SDL_ResumeAudioStreamDevice(stream));
    }
    wait_until_done();
    SDL_DestroyAudioStream(stream);
    SDL_Quit();
    return print_truth();
}
