/* A JACK client. Variants: "thread" runs a loop of its own, "deaf" has no xrun callback, "after" takes its input from
 * the client named "first", and "first" is that client. */
#include <jack/jack.h>

#include "player.h"

static jack_client_t *client;
static jack_port_t *output;

static int process(jack_nframes_t samples, void *argument) {
    REQUIRE(argument == &output);
    memset(jack_port_get_buffer(output, samples), 0, samples * sizeof(float));
    make_sound();
    return 0;
}

static void *loop(void *argument) {
    for (;;)
        jack_cycle_signal(client, process(jack_cycle_wait(client), argument));
    return NULL;
}

static int count_xrun(void *counter) {
    ++*(atomic_int *)counter;
    return 0;
}

int main(int count, char **words) {
    start_playing(count, words);
    REQUIRE((client = jack_client_open(variant[0] ? variant : "player", JackNoStartServer, NULL)));
    output = jack_port_register(client, "out", JACK_DEFAULT_AUDIO_TYPE, JackPortIsOutput, 0);
    REQUIRE(jack_port_register(client, "in", JACK_DEFAULT_AUDIO_TYPE, JackPortIsInput, 0));
    if (is(variant, "thread"))
        REQUIRE(!jack_set_process_thread(client, loop, &output));
    else
        REQUIRE(!jack_set_process_callback(client, process, &output));
    REQUIRE(is(variant, "deaf") || !jack_set_xrun_callback(client, count_xrun, &xruns));
    REQUIRE(!jack_activate(client));
    while (is(variant, "after") && jack_connect(client, "first:out", "after:in"))
        usleep(10000);
    wait_until_done();
    jack_client_close(client);
    return print_truth();
}
