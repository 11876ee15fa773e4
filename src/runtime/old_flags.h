/* runtime/old_flags.h: Py_VerboseFlag and its like, on either side of the settings' completion. */
#pragma once

void old_flags_adopt(void);
void old_flags_publish(void);
