// What a program's table.cpp calls: the body of `main`, and the bodies of a library's C functions.
// None of these throws. A bool result means failure when true. Free of standard headers.
#ifndef DD_CORE_API_H
#define DD_CORE_API_H

#include "core/program.h"

namespace dd {

int runExecutable(const Program &program, int argc, char **argv);

struct CWorld;  // a world as a host program holds it

namespace api {

// `logFile` is where a library built with --runtime-log writes its trace at shutdown.
CWorld *newWorld(const Program &program, const char *logFile);
bool initWorld(CWorld *session);
bool createStrands(CWorld *session);
dd_u32 run(CWorld *session, dd_u32 limit);
void shutdown(CWorld *session);

dd_u32 countStrands(CWorld *session, int set);
bool anyErrors(CWorld *session);
char *takeErrors(CWorld *session);
void setVerbose(CWorld *session, bool mode);
bool getVerbose(CWorld *session);
bool setPrinter(CWorld *session, bool (*printer)(void *, char *), void *data);
bool setSpace(CWorld *session, const char *name);
bool setLogFile(CWorld *session, const char *path);

dd_u32 getCores(const Program &program);
dd_u32 getWorkers(const Program &program, CWorld *session);
bool setWorkers(CWorld *session, dd_u32 workers);
char *listDevices(CWorld *session);
bool setDevice(CWorld *session, const char *device);

// `value` points to the C form of the input's type, or is a Nrrd for an image or a dynamic sequence.
bool setInput(CWorld *session, int input, const void *value);
bool loadInput(CWorld *session, int input, const char *path);
void getInput(CWorld *session, int input, void *value);
dd_u64 getInputSize(CWorld *session, int input);

// `state` is an index into table.namedState. `lengths` is null unless the output is dynamic.
bool getOutput(CWorld *session, int state, void *lengths, void *data);
bool getSnapshot(CWorld *session, int state, void *lengths, void *data);

dd_u32 countCreated(CWorld *session);
bool getStatus(CWorld *session, dd_u32 strand, int *status);
bool getState(CWorld *session, int state, dd_u32 strand, void *value);
bool setState(CWorld *session, int state, dd_u32 strand, const void *value);

}  // namespace api
}  // namespace dd

#endif
