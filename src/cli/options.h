/* cli/options.h: the command line. */
#pragma once

/* Fills in `config`. Returns -1 to go on and run, or the exit status after --help, --version or a mistake. */
int options_parse(int argc, char **argv);
