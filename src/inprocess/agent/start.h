/* The agent is the library that `judder run` preloads. Each of its parts uses only the parts above it:
 *
 *     hooking/   finds the real functions, and patches hooks into loaded libraries
 *     waits/     records a wait, and the release that ends one
 *     graphics/  hooks of the graphics APIs, and the Vulkan layer
 *     runtimes/  calls the in-process part of each language runtime in src/runtimes/
 *     sandbox/   follows seccomp filters, and follows an exec into a sandbox
 *     (here)     starts the agent, and follows libraries as they load
 *     wrappers/  the C library's functions that the agent exports
 */
#pragma once

/* Starts the agent unless that was done. Libraries may start threads before the agent's constructor runs. */
void jd_agent_start(void);
