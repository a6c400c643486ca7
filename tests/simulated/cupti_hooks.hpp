#pragma once

// How the simulated driver tells the simulated CUPTI of its calls. The real pair have a private
// interface for this; what CUPTI's subscriber sees is the documented one.

#include <cupti.h>

namespace simulated {

using CallbackHook = void (*)(CUpti_CallbackDomain, CUpti_CallbackId, const void*);
extern CallbackHook callback_hook;

}  // namespace simulated
