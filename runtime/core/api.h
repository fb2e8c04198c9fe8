// What a program's description.cpp calls: the body of `main`, and the bodies of a library's C functions.
// None of these throws. A bool result means failure when true. Free of standard headers.
#ifndef DD_CORE_API_H
#define DD_CORE_API_H

#include "core/program.h"

namespace dd {

int runExecutable(const Program &program, int argc, char **argv);
// The same in a program that is built for MPI.
int runOnRanks(const Program &program, int argc, char **argv);

struct World;  // capi/world.h

namespace api {

// `logFile` is where a library built with --runtime-log writes its trace at shutdown.
World *newWorld(const Program &program, const char *logFile);
bool initWorld(World *world);
bool createStrands(World *world);
dd_u32 run(World *world, dd_u32 limit);
void cancel(World *world);
bool reset(World *world);
void shutdown(World *world);

dd_u32 countStrands(World *world, int set);
bool anyErrors(World *world);
char *takeErrors(World *world);
void setVerbose(World *world, bool mode);
bool getVerbose(World *world);
bool setPrinter(World *world, bool (*printer)(void *, char *), void *data);
bool setSpace(World *world, const char *name);
bool setLogFile(World *world, const char *path);

dd_u32 getCores(const Program &program);
dd_u32 getWorkers(const Program &program, World *world);
bool setWorkers(World *world, dd_u32 workers);
char *listDevices(World *world);
bool setDevice(World *world, const char *device);

// `value` points to the C form of the input's type, or is a Nrrd for an image or a dynamic sequence.
bool setInput(World *world, int input, const void *value);
bool loadInput(World *world, int input, const char *path);
void getInput(World *world, int input, void *value);
dd_u64 getInputSize(World *world, int input);

// `state` is an index into program.namedState. `lengths` is null unless the output is dynamic.
bool getOutput(World *world, int state, void *lengths, void *data);
bool getSnapshot(World *world, int state, void *lengths, void *data);

dd_u32 countCreated(World *world);
bool getStatus(World *world, dd_u32 strand, int *status);
bool getState(World *world, int state, dd_u32 strand, void *value);
bool setState(World *world, int state, dd_u32 strand, const void *value);

}  // namespace api
}  // namespace dd

#endif
