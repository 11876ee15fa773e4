/* needy.c: an extension that needs a function which no Python has. */
void *_PyNot_There(void);
void *PyInit_needy(void) { return _PyNot_There(); }
