// Asks the kernel, the control groups and Slurm for their limits.
#include "core/budget.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "core/error.h"

namespace dd {

template <class Use> static void forEachKernelLine(const char *path, Use use) {
  FILE *file = fopen(path, "re");
  char line[4096];
  while (file && fgets(line, sizeof line, file) && use(line)) continue;
  if (file) fclose(file);
}

Size numberInFile(const char *path, const char *key) {
  Size number = 0;
  forEachKernelLine(path, [&](const char *line) {
    const bool matches = strncmp(line, key, strlen(key)) == 0;
    if (matches) number = strtoul(line + strlen(key), nullptr, 10);
    return !matches;
  });
  return number;
}

static Size numberInVariable(const char *name) { return getenv(name) ? strtoul(getenv(name), nullptr, 10) : 0; }

static Size ranksOfOwnJob = 0;

void shareBudgetAmong(Size ranks) { ranksOfOwnJob = ranks; }

// The processes that a launcher has started on this machine share its memory, even if they do not use MPI.
static Size ranksOnThisNode() {
  if (ranksOfOwnJob) return ranksOfOwnJob;
  const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"};
  for (const char *name : names) {
    if (Size ranks = numberInVariable(name)) return ranks;
  }
  return 1;
}

// A `limit` of 0 is none.
static void tighten(Budget &budget, Size limit, Size used, Size sharers, const char *cause) {
  if (limit == 0) return;
  budget.room = lesser(budget.room, (limit - lesser(used, limit)) / sharers);
  const Size ranks = ranksOfOwnJob ? sharers : 1;
  if (limit / ranks < budget.limit) budget = {budget.room, limit / ranks, cause, ranks};
}

// The limits of all groups above the process's own hold too. A container sees its group as the topmost.
// Cached files do not count as used, since the kernel drops them to make room.
static void tightenByGroups(Budget &budget, Size sharers) {
  forEachKernelLine("/proc/self/cgroup", [&](char *line) {
    const bool isVersion2 = strncmp(line, "0::", 3) == 0;
    char *group = strchr(line, '/');
    if (!group || (!isVersion2 && !strstr(line, ":memory:"))) return true;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
      *end = 0;
      Text path;
      const auto read = [&](const char *file, const char *key) {
        path.clear();
        return numberInFile(path.format("/sys/fs/cgroup%s%s/memory.%s", isVersion2 ? "" : "/memory", group, file).string(), key);
      };
      const Size limit = read(isVersion2 ? "max" : "limit_in_bytes", ""), high = isVersion2 ? read("high", "") : 0;
      if ((limit == 0 || limit >> 60) && high == 0) continue;
      const Size used = isVersion2 ? read("stat", "anon ") + read("stat", "shmem ") : read("stat", "total_rss ") + read("stat", "total_shmem ");
      tighten(budget, limit, used, sharers, "the container or job allows");
      if (high) budget.room = lesser(budget.room, (high - lesser(used, high)) / sharers);
    }
    return true;
  });
}

Size sizeInVariable(const char *name) {
  const char *text = getenv(name);
  if (!text || !*text) return 0;
  PlainLocale plain;
  char *end;
  const double number = strtod(text, &end);
  end += *end == ' ';
  const char *const units = "KMGT", *unit = *end ? strchr(units, *end & ~32) : nullptr;
  const bool isValid = unit && *unit && (!end[1] || !strcasecmp(end + 1, "B") || !strcasecmp(end + 1, "iB"));
  const double bytes = isValid ? number * double(Size(1024) << 10 * (unit - units)) : 0;
  if (!(bytes >= SurelyFits && bytes < 1e18)) fail("%s must be a size of 1M or more, such as 500M or 8G, not \"%s\"", name, text);
  return Size(bytes);
}

// 0 if there is none.
static Size resourceLimit(int resource) {
  rlimit most;
  return getrlimit(resource, &most) == 0 && most.rlim_cur != RLIM_INFINITY ? most.rlim_cur : 0;
}

unsigned fitThreadsToLimits() {
  constexpr Size BytesPerThread = 48 << 20;
  const Size addresses = resourceLimit(RLIMIT_AS), data = resourceLimit(RLIMIT_DATA);
  const Size least = addresses && data ? lesser(addresses, data) : addresses | data;
  if (addresses) mallopt(M_ARENA_MAX, int(1 + lesser<Size>(addresses >> 30, 1024)));
  return unsigned(lesser<Size>(divideUp(least, BytesPerThread), 1 << 20));
}

Budget Budget::measure() {
  if (const Size chosen = sizeInVariable("DBUILD_MEMORY")) return {chosen, chosen, "DBUILD_MEMORY allows"};

  const auto machine = [](const char *key) { return numberInFile("/proc/meminfo", key) << 10; };
  const auto own = [](const char *key) { return numberInFile("/proc/self/status", key) << 10; };
  const Size sharers = ranksOnThisNode(), total = machine("MemTotal:") + machine("SwapTotal:");
  Budget budget = {~Size(0), ~Size(0), ""};
  tighten(budget, total, total - lesser(machine("MemAvailable:"), total), sharers, "this machine has");
  tightenByGroups(budget, sharers);

  const Size perCore = numberInVariable("SLURM_MEM_PER_CPU") * numberInVariable("SLURM_CPUS_ON_NODE");
  const Size megabytes = perCore ? perCore : numberInVariable("SLURM_MEM_PER_NODE");
  if (megabytes) tighten(budget, megabytes << 20, own("RssAnon:") * sharers, sharers, "the Slurm job allows");

  if (Size most = resourceLimit(RLIMIT_AS)) tighten(budget, most, own("VmSize:"), 1, "`ulimit -v` allows");
  if (Size most = resourceLimit(RLIMIT_DATA)) tighten(budget, most, own("VmData:"), 1, "`ulimit -d` allows");
  return budget;
}

Text &addBytes(Text &text, double bytes) {
  PlainLocale plain;
  const int unit = bytes >= 1e12 ? 2 : bytes >= 1e9;
  return text.format("%.1f %cB", bytes / (unit == 2 ? 1e12 : unit == 1 ? 1e9 : 1e6), "MGT"[unit]);
}

void requireMemory(double bytes, const char *subject, const char *remedy) {
  if (bytes <= SurelyFits) return;
  const Budget budget = Budget::measure();
  if (bytes <= double(budget.limit)) return;
  Text needed, limit, cause;
  cause.add(budget.cause);
  if (budget.ranks > 1) cause.format(" for each of the %lu ranks here", budget.ranks);
  fail("out of memory: %s need %s, which is more than the %s that %s. %s", subject, addBytes(needed, bytes).string(),
       addBytes(limit, double(budget.limit)).string(), cause.string(), remedy);
}

}  // namespace dd
