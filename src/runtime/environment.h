/* runtime/environment.h: what an embedding program may ask of environment.c. */
#pragma once

/* Whether the next start sets LC_CTYPE from the environment, as it does if nobody has chosen. */
typedef enum { LOCALE_UNCHOSEN, LOCALE_FROM_ENVIRONMENT, LOCALE_AS_IT_IS } locale_choice;
extern locale_choice environment_locale;
