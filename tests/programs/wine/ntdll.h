/* A stand-in for Wine's ntdll.so. Each object has two handles, as after DuplicateHandle. */
#pragma once

#include "objects.h"

/* Starts ./wineserver, and gets the objects from it. */
void __wine_main(const char *way); // NOLINT(bugprone-reserved-identifier)

bool signal_object(enum object object);
bool signal_by_second_handle(enum object object);
bool signal_through_server(enum object object);

void wait_for_any(int count, const enum object *objects);
void wait_for_all(int count, const enum object *objects);
