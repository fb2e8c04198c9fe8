// The processes that share one run of an executable. Only a program built for MPI has one; runtime/mpi/ implements it.
// Every process runs the same global code, and so makes the same calls. Only the first one prints and writes files.
#ifndef DD_CORE_JOB_H
#define DD_CORE_JOB_H

#include "core/backend.h"

namespace dd {

class Session;

class Job : NoCopy {
 public:
  virtual bool isFirst() const = 0;
  // Fills in what the user left open, so that the processes of one machine share its cores and devices.
  virtual HardwareChoice share(HardwareChoice choice) = 0;
  // Fails unless every process can read the file for itself.
  virtual void checkInput(const char *path) = 0;
  // The strands of all processes, of which this one holds its share. `spillFolder` is null unless they may run in parts.
  virtual Strands *openStrands(Session &session, Services &services, const char *spillFolder) = 0;

  // Only the first process reads columns. The others answer it in `serveColumns`, until it calls `endReading`.
  virtual void beginReading() = 0;
  virtual void serveColumns() = 0;
  virtual void endReading() = 0;

 protected:
  ~Job() = default;
};

}  // namespace dd

#endif
