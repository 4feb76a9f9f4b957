#pragma once

// The whole library in one header, for a small program. The single ones compile faster.

#include "../accessors/actor_info_accessor.h"
#include "../accessors/admin_accessor.h"
#include "../accessors/channel_accessor.h"
#include "../accessors/error_info_accessor.h"
#include "../accessors/future.h"
#include "../accessors/job_info_accessor.h"
#include "../accessors/key_value_accessor.h"
#include "../accessors/node_handler.h"
#include "../accessors/node_info_accessor.h"
#include "../accessors/object_info_accessor.h"
#include "../accessors/placement_group_info_accessor.h"
#include "../accessors/task_info_accessor.h"
#include "../accessors/worker_info_accessor.h"
#include "../base/status.h"
#include "../recipes/barrier.h"
#include "../recipes/cache.h"
#include "../recipes/counter.h"
#include "../recipes/lock.h"
#include "gcs_client.h"
