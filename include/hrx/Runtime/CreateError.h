// For the project's other C libraries, whose errors the loader releases. It is not installed,
// but installed libraries import the symbol, so it must stay for as long as the loader's soname.
#pragma once

#include "hrx/hrx.h"

/// Never null: if memory is short, the error says that instead.
extern "C" HRX_API hrx_error *hrx_error_create(hrx_error_code code, const char *message) noexcept
    HRX_SYMBOL(private_error_create);
