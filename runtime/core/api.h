// What a program's table.cpp calls: the body of `main`, and the bodies of a library's C functions.
// None of these throws. A bool result means failure when true. Free of standard headers.
#ifndef DD_CORE_API_H
#define DD_CORE_API_H

#include "core/table.h"

namespace dd {

int runExecutable(int argc, char **argv);

struct Session;  // a world as a host program holds it

namespace api {

// `logFile` is where a library built with --runtime-log writes its trace at shutdown.
Session *newWorld(const char *logFile);
bool initWorld(Session *session);
bool createStrands(Session *session);
dd_u32 run(Session *session, dd_u32 limit);
void shutdown(Session *session);

dd_u32 countStrands(Session *session, int set);
bool anyErrors(Session *session);
char *takeErrors(Session *session);
void setVerbose(Session *session, bool mode);
bool getVerbose(Session *session);
bool setPrinter(Session *session, bool (*printer)(void *, char *), void *data);
bool setLogFile(Session *session, const char *path);

dd_u32 getCores(Session *session);
dd_u32 getWorkers(Session *session);
bool setWorkers(Session *session, dd_u32 workers);
char *listDevices(Session *session);
bool setDevice(Session *session, const char *device);

// `value` points to the C form of the input's type, or is a Nrrd for an image or a dynamic sequence.
bool setInput(Session *session, int input, const void *value);
bool loadInput(Session *session, int input, const char *path);
void getInput(Session *session, int input, void *value);
dd_u64 getInputSize(Session *session, int input);

// `state` is an index into table.namedState. `lengths` is null unless the output is dynamic.
bool getOutput(Session *session, int state, void *lengths, void *data);
bool getSnapshot(Session *session, int state, void *lengths, void *data);

dd_u32 countCreated(Session *session);
bool getStatus(Session *session, dd_u32 strand, int *status);
bool getState(Session *session, int state, dd_u32 strand, void *value);
bool setState(Session *session, int state, dd_u32 strand, const void *value);

}  // namespace api
}  // namespace dd

#endif
