/* modules/crypto.h: OpenSSL's libcrypto, which several modules use. Each calls library_load on it first. */
#pragma once

#include "modules/library.h"

extern delayed_library crypto_library;
