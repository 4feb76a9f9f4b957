#pragma once

// Installed under this path.
#include "../net/tls.h"
