// Its lines go to quill.log.
#include <quill/Backend.h>
#include <quill/Frontend.h>
#include <quill/LogMacros.h>
#include <quill/Logger.h>
#include <quill/sinks/FileSink.h>

#include "bursts.h"

static quill::Logger *logger;

WORK(disabled, LOG_DEBUG(logger, "{} of {}", index, int{BURST}))
WORK(recorded, LOG_INFO(logger, "{} of {}", index, int{BURST}))

int main(int argc, char **argv) {
    // By default the back end all but spins while it has nothing to do, which would count against it.
    quill::BackendOptions options;
    options.sleep_duration = std::chrono::milliseconds{2};
    quill::Backend::start(options);
    quill::FileSinkConfig file;
    file.set_open_mode('w');
    logger = quill::Frontend::create_or_get_logger(
        "bench", quill::Frontend::create_or_get_sink<quill::FileSink>("quill.log", file));

    static const work WORKS[] = {ROW(counter_read), ROW(flag_test), ROW(disabled), ROW(recorded)};
    int status = RUN_BURSTS(WORKS);
    logger->flush_log();
    return status;
}
