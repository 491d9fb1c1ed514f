/* Plays through SDL2's callback. The variant "old" uses SDL_OpenAudio, and "pause" pauses for a while. */
#include <SDL2/SDL.h>

#include "player.h"

static void fill(void *argument, Uint8 *bytes, int size) {
    REQUIRE(argument == &cycles);
    memset(bytes, 0, (size_t)size);
    make_sound();
}

int main(int count, char **words) {
    start_playing(count, words);
    REQUIRE(!SDL_Init(SDL_INIT_AUDIO));
    SDL_AudioSpec wanted = {RATE, AUDIO_S16SYS, 2, .samples = QUANTUM, .callback = fill, .userdata = &cycles};
    SDL_AudioSpec obtained = wanted;
    SDL_AudioDeviceID device =
        is(variant, "old") ? !SDL_OpenAudio(&obtained, NULL) : SDL_OpenAudioDevice(NULL, false, &wanted, &obtained, 0);
    REQUIRE(device && obtained.callback == fill && obtained.userdata == &cycles && obtained.size == QUANTUM * 4);
    SDL_PauseAudioDevice(device, false);
    if (is(variant, "pause")) {
        usleep(300000);
        SDL_PauseAudioDevice(device, true);
        usleep(300000);
        SDL_PauseAudioDevice(device, false);
    }
    wait_until_done();
    SDL_CloseAudioDevice(device);
    return print_truth();
}
