// The front of a program that is built for MPI: an executable whose job is its ranks.
#include <sys/stat.h>

#include "cli/executable.h"
#include "core/api.h"
#include "core/budget.h"
#include "io/paths.h"
#include "mpi/shared-strands.h"
#include "mpi/watchdog.h"

namespace dd {

class RankJob final : public Job {
 public:
  RankJob(const Program &program, Ranks &ranks) : program(program), ranks(ranks) { shareBudgetAmong(ranks.localCount); }

  bool isFirst() const override { return ranks.isFirst(); }

  HardwareChoice share(HardwareChoice choice) override {
    const auto countCores = program.backend.countCores;
    if (choice.workers == 0) choice.workers = countCores ? greater(countCores() / ranks.coreSharers, 1u) : 1;
    choice.turn = ranks.localRank;
    choice.turns = ranks.localCount;
    return choice;
  }

  void checkInput(const char *path) override {
    struct stat facts;
    const bool isSpecial = stat(path, &facts) == 0 && (S_ISFIFO(facts.st_mode) || S_ISCHR(facts.st_mode) || S_ISSOCK(facts.st_mode));
    if (ranks.count() == 1 || !(isStandardStream(path) || isSpecial)) return;
    fail("\"%s\" is a stream, which only one rank could read: save it in a file first", path);
  }

  Strands *openStrands(Session &session, Services &services, const char *spillFolder) override {
    isVerbose = services.verbose;
    if (isVerbose) fprintf(stderr, "%d ranks", ranks.count());
    if (isVerbose && program.backend.countCores) fprintf(stderr, "; threads in the first: %u", session.choice().workers);
    if (isVerbose) fputs("\n", stderr);
    return strands = shareStrands(ranks, session, services, spillFolder);
  }

  void beginReading() override { ranks.check(); }
  void serveColumns() override { strands->serveColumns(); }
  void endReading() override { strands->endReading(); }

  // Collective.
  void finish() {
    const Traffic own = ranks.traffic;
    List<Traffic> all;
    ranks.gather(&own, 1, all);
    Traffic busiest = own;
    for (const Traffic &each : all) busiest = each.bytes > busiest.bytes ? each : busiest;
    if (!isVerbose) return;
    fprintf(stderr, "the busiest rank sent %lu bytes, in %lu collective calls and %lu messages, besides outputs\n",
            busiest.bytes, busiest.collectives, busiest.messages);
  }

 private:
  const Program &program;
  Ranks &ranks;
  SharedStrands *strands = nullptr;  // the run's
  bool isVerbose = false;
};

int runOnRanks(const Program &program, int argc, char **argv) {
  startWatchdog();
  Ranks ranks(argc, argv);
  try {
    RankJob job(program, ranks);
    runCommandLine(program, argc, argv, &job);
    job.finish();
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
