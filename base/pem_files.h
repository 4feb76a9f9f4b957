#pragma once

// Installed under this path.
#include "../net/pem_files.h"
