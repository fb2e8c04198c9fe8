// The front of a program that is built for MPI: an executable whose job is its ranks.
#include <sys/stat.h>

#include "cli/executable.h"
#include "core/api.h"
#include "io/paths.h"
#include "mpi/shared-strands.h"

namespace dd {

class RankJob final : public Job {
 public:
  RankJob(const Program &program, Ranks &ranks) : program(program), ranks(ranks) {}

  bool isFirst() const override { return ranks.isFirst(); }

  HardwareChoice share(HardwareChoice choice) override {
    const auto countCores = program.backend.countCores;
    if (choice.workers == 0) choice.workers = countCores ? greater(countCores() / ranks.coreSharers, 1u) : 1;
    choice.turn = ranks.localRank;
    return choice;
  }

  void checkInput(const char *path) override {
    struct stat facts;
    const bool isStream = isStandardStream(path) || (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode));
    if (isStream && ranks.count() > 1) fail("\"%s\" is a stream, which only one rank could read: save it in a file first", path);
  }

  Strands *openStrands(Session &session, Services &services) override {
    isVerbose = services.verbose;
    if (isVerbose) fprintf(stderr, "%d ranks", ranks.count());
    if (isVerbose && program.backend.countCores) fprintf(stderr, "; threads in the first: %u", session.choice().workers);
    if (isVerbose) fputs("\n", stderr);
    return strands = shareStrands(ranks, session, services);
  }

  // Sending outputs is left out of the traffic, since its size is plain.
  void beginReading() override {
    const Traffic own = {ranks.collectives - unreported.collectives, ranks.messages - unreported.messages,
                         ranks.bytesSent - unreported.bytes};
    List<Traffic> all;
    ranks.gather(&own, 1, all);
    for (const Traffic &each : all) busiest = each.bytes > busiest.bytes ? each : busiest;
    reported = own;
  }
  void serveColumns() override {
    strands->serveColumns();
    resumeCounting();
  }
  void endReading() override {
    strands->endReading();
    resumeCounting();
  }

  void reportTraffic() const {
    if (!isVerbose) return;
    fprintf(stderr, "the busiest rank sent %lu bytes, in %lu collective calls and %lu messages, besides outputs\n",
            busiest.bytes, busiest.collectives, busiest.messages);
  }

 private:
  struct Traffic {
    Size collectives, messages, bytes;
  };

  void resumeCounting() {
    unreported = {ranks.collectives - reported.collectives, ranks.messages - reported.messages, ranks.bytesSent - reported.bytes};
  }

  const Program &program;
  Ranks &ranks;
  SharedStrands *strands = nullptr;  // the run's
  bool isVerbose = false;
  Traffic busiest = {}, reported = {}, unreported = {};
};

int runOnRanks(const Program &program, int argc, char **argv) {
  Ranks ranks(argc, argv);
  try {
    RankJob job(program, ranks);
    runCommandLine(program, argc, argv, &job);
    ranks.check();
    job.reportTraffic();
    return 0;
  } catch (Error &failure) {
    ranks.agreeOn(failure);
    // One failing process fails the job. With more, a launcher would complain of each.
    if (!ranks.isFirst()) return 0;
    reportFailure(failure);
    return 1;
  }
}

}  // namespace dd
