/* The agent is the library that `judder run` preloads. Each of its parts uses only the parts above it:
 *
 *     hooking/   finds the real functions, and patches hooks into loaded libraries
 *     threads/   records the names of threads
 *     timers/    finds loops that wake on a timer
 *     waits/     records a wait, and the release that ends one
 *     wine/      follows a Windows program's waits, threads and PE images
 *     graphics/  hooks of the graphics APIs, and the Vulkan layer
 *     sound/     hooks of the sound libraries
 *     runtimes/  calls the in-process part of each language runtime in src/runtimes/
 *     sandbox/   follows seccomp filters, and follows an exec into a sandbox
 *     (here)     starts the agent, and follows libraries as they load
 *     wrappers/  the C library's functions that the agent exports
 */
#pragma once

/* Starts the agent unless that was done. Libraries may start threads before the agent's constructor runs. */
void jd_agent_start(void);
