/* Announces the code that V8 makes, from the events of its public API (v8-callbacks.h). */
#pragma once

/* A v8::JitCodeEventHandler. V8 also calls it on its collector's threads. */
void jd_v8_on_code_event(const void *event);
