/* Shortens the names that .NET gives its code. */
#pragma once

#include <stddef.h>

enum jd_clr_code { JD_CLR_METHOD, JD_CLR_STUB };

/* From "instance void [Game] Game.Pool`1[System.Int32]::Add(!0)[OptimizedTier1]", makes "Game.Pool.Add". The glue that
 * the runtime makes for calls gets the name "". `capacity` is at least 1. */
enum jd_clr_code jd_clr_method_name(const char *full_name, char *name, size_t capacity);
