/* modules/collections/collections.h: the parts of the _collections module. */
#pragma once

#include "modules/define.h"

extern PyTypeObject deque_type, deque_iterator_type, deque_reverse_iterator_type, defaultdict_type;
