#pragma once

#include "recorder/launch/programs.h"
