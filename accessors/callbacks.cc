#include "accessors/callbacks.h"

namespace gcs {
namespace {

thread_local int callback_depth = 0;

}  // namespace

bool InCallback() { return callback_depth > 0; }

CallbackScope::CallbackScope() { ++callback_depth; }
CallbackScope::~CallbackScope() { --callback_depth; }

}  // namespace gcs
