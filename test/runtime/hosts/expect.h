/* Checks for the host programs. A failed one names its line and ends the program. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) \
  do { \
    if (!(condition)) { \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
      exit(1); \
    } \
  } while (0)

/* Whether the messages hold the text. It frees them. */
static inline int mentions(char *messages, const char *text) {
  int found = strncmp(messages, "[DIDEROT] ", 10) == 0 && strstr(messages, text);
  if (!found) fputs(messages, stderr);
  free(messages);
  return found;
}
