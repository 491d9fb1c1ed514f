/* Gets the agent into bubblewrap's sandboxes, which Flatpak and Steam's container use too.
 *
 * The agent is loaded into bwrap like any program, and there starts bwrap again with three more mounts: the folder for
 * sandboxes that wire/session.h describes, its settings, and the agent. When bwrap is about to run its command inside,
 * the process moves to that folder, whose settings say where the agent now is. */
#pragma once

#include <stdbool.h>

/* Called as the agent is loaded. Does not return if this is bwrap, and it is started again. */
void jd_bubblewrap_grant(char *const *arguments);

bool jd_is_bubblewrap(void);

/* Whether an exec now starts a sandbox's command: this process is bwrap, or the agent has moved. */
bool jd_is_entering_sandbox(void);

/* Before that exec. Returns false if the sandbox is to be left alone. */
bool jd_enter_sandbox(void);

/* Steam's container has the host's /usr under /run/host. If the agent is only there, the settings are made to say so.
 */
void jd_follow_moved_agent(void);
