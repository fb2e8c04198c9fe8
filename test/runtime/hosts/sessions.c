/* Sessions, programs and runs through diderot.h. It is started beside the modules drift, tally and arrow (in double
 * precision), with the names of the scenarios to try. DEVICE in the environment chooses a device. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "diderot.h"
#include "expect.h"

#define OK(call) EXPECT((call) == DIDEROT_OK || (fprintf(stderr, "%s\n", diderot_error()), 0))
#define FAILS(call, text) \
  EXPECT((call) == DIDEROT_FAILED && (strstr(diderot_error(), text) || (fprintf(stderr, "%s\n", diderot_error()), 0)))
#define LINE "NRRD0005\ntype: float\ndimension: 1\nsizes: 4\nencoding: ascii\n"

static diderot_session *session;
static diderot_program *drift, *tally, *arrow;

static void write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  EXPECT(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* A session does not trust the time of a file that was written within the last tick of the clock. */
static void let_files_age(const char *path) {
  struct stat facts;
  EXPECT(stat(path, &facts) == 0);
  if (facts.st_ctim.tv_nsec == 0) sleep(3);
  usleep(50000);
}

static int watch(const char *path) {
  int watcher = inotify_init1(IN_NONBLOCK);
  EXPECT(watcher >= 0 && inotify_add_watch(watcher, path, IN_OPEN) >= 0);
  return watcher;
}

/* Since the last call. */
static bool was_opened(int watcher) {
  char events[4096];
  return read(watcher, events, sizeof events) > 0;
}

static void ignore_text(void *data, const char *text) { (void)data, (void)text; }

static diderot_run *new_run(diderot_program *program, const char *line) {
  diderot_run *run;
  OK(diderot_run_new(session, program, &run));
  OK(diderot_run_set_printer(run, ignore_text, NULL));
  if (line) OK(diderot_run_set_file(run, "line", line));
  return run;
}

static void set_int(diderot_run *run, const char *name, int value) {
  OK(diderot_run_set_value(run, name, &value, sizeof value));
}

/* Runs to the end, and gives the mean of the strands' totals or the mean sum of their trails. */
static double finish(diderot_run *run, const char *output) {
  diderot_array values, lengths = {0};
  OK(diderot_run_advance(run, 0, NULL));
  OK(diderot_run_output(run, output, false, &values, &lengths));
  EXPECT(values.scalar == DIDEROT_FLOAT32 && values.rank == 1);
  double sum = 0;
  for (int i = 0; i < values.axes[0].size; i++) sum += ((float *)values.samples)[i];
  values.release(values.owner);
  if (lengths.rank == 0) return sum / values.axes[0].size;
  lengths.release(lengths.owner);
  return sum / lengths.axes[1].size;
}

static double run_whole(diderot_run *run, const char *output) {
  OK(diderot_run_start(run));
  return finish(run, output);
}

static double drift_over(const char *line) {
  diderot_run *run = new_run(drift, line);
  const double total = run_whole(run, "total");
  diderot_run_release(run);
  return total;
}

typedef struct {
  diderot_run *run;
  sem_t asked, done;
  char printed[256];
} Canceller;

static void *cancel_when_asked(void *data) {
  Canceller *canceller = data;
  sem_wait(&canceller->asked);
  usleep(100000);
  diderot_run_cancel(canceller->run);
  sem_post(&canceller->done);
  return NULL;
}

static void cancel_at_step_4(void *data, const char *text) {
  Canceller *canceller = data;
  strcat(canceller->printed, text);
  if (strcmp(text, "first 4\n") != 0) return;
  sem_post(&canceller->asked);
  sem_wait(&canceller->done);
}

/* Another thread cancels the run: when it prints its fourth step, or else a moment after it has begun. */
static void advance_until_cancelled(Canceller *canceller, bool waits_for_text) {
  pthread_t thread;
  sem_init(&canceller->asked, 0, !waits_for_text);
  sem_init(&canceller->done, 0, 0);
  OK(diderot_run_start(canceller->run));
  EXPECT(pthread_create(&thread, NULL, cancel_when_asked, canceller) == 0);
  EXPECT(diderot_run_advance(canceller->run, 0, NULL) == DIDEROT_CANCELLED);
  pthread_join(thread, NULL);
  FAILS(diderot_run_advance(canceller->run, 0, NULL), "has ended this run");
}

static void turns(void) {
  write_file("line.nrrd", LINE "\n1 2 4 8\n");
  let_files_age("line.nrrd");
  const int watcher = watch("line.nrrd");
  EXPECT(drift_over("line.nrrd") == 15 && was_opened(watcher));

  Canceller halfway = {.run = new_run(tally, NULL)};
  const char *label = "first";
  OK(diderot_run_set_value(halfway.run, "label", &label, sizeof label));
  OK(diderot_run_set_printer(halfway.run, cancel_at_step_4, &halfway));
  advance_until_cancelled(&halfway, true);
  EXPECT(strcmp(halfway.printed, "first 1\nfirst 2\nfirst 3\nfirst 4\n") == 0);

  Canceller endless = {.run = new_run(drift, "line.nrrd")};
  set_int(endless.run, "steps", -1);
  advance_until_cancelled(&endless, false);

  OK(diderot_run_reset(halfway.run));
  OK(diderot_run_get_value(halfway.run, "label", &label, sizeof label));
  EXPECT(strcmp(label, "first") == 0);
  OK(diderot_run_set_printer(halfway.run, ignore_text, NULL));
  EXPECT(run_whole(halfway.run, "trail") == 8 * 30);

  OK(diderot_run_reset(halfway.run));
  set_int(halfway.run, "divisor", 0);
  OK(diderot_run_start(halfway.run));
  FAILS(diderot_run_advance(halfway.run, 0, NULL), "integer division by zero");

  /* Both runs have strands at once, and take turns. */
  uint64_t taken, active, stable;
  OK(diderot_run_reset(halfway.run));
  OK(diderot_run_reset(endless.run));
  set_int(halfway.run, "divisor", 8);
  set_int(endless.run, "steps", 4000);
  OK(diderot_run_start(halfway.run));
  OK(diderot_run_start(endless.run));
  OK(diderot_run_advance(halfway.run, 3, &taken));
  OK(diderot_run_advance(endless.run, 1000, NULL));
  OK(diderot_run_count(halfway.run, &active, &stable));
  EXPECT(taken == 3 && active == 100 && stable == 0);
  EXPECT(finish(halfway.run, "trail") == 8 * 8 && finish(endless.run, "total") == 15000);

  EXPECT(!was_opened(watcher));
  diderot_run_release(halfway.run);
  diderot_run_release(endless.run);
}

/* The file keeps its size and its time of modification. */
static void rewrite(const char *path, const char *text) {
  struct stat before;
  EXPECT(stat(path, &before) == 0);
  write_file(path, text);
  EXPECT(utimensat(AT_FDCWD, path, (struct timespec[]){before.st_atim, before.st_mtim}, 0) == 0);
}

static void files(void) {
  write_file("own.nrrd", LINE "\n1 1 1 1\n");
  write_file("head.nhdr", LINE "data file: body.txt\n");
  write_file("body.txt", "2 2 2 2\n");
  let_files_age("body.txt");
  diderot_run *earlier = new_run(drift, "own.nrrd");
  EXPECT(drift_over("own.nrrd") == 4 && drift_over("head.nhdr") == 8);
  rewrite("body.txt", "3 3 3 3\n");
  EXPECT(drift_over("head.nhdr") == 12);
  for (int digit = 2; digit <= 9; digit++) {
    char text[128];
    sprintf(text, LINE "\n%d 0 0 0\n", digit);
    rewrite("own.nrrd", text);
    EXPECT(drift_over("own.nrrd") == digit);
  }
  EXPECT(run_whole(earlier, "total") == 4);
  diderot_run_release(earlier);

  /* With no room for spare images, one goes as soon as a run starts without it. */
  let_files_age("own.nrrd");
  const int watcher = watch("own.nrrd");
  OK(diderot_session_keep_images(session, 0));
  EXPECT(drift_over("own.nrrd") == 9 && was_opened(watcher));
  EXPECT(drift_over("own.nrrd") == 9 && !was_opened(watcher));
  EXPECT(drift_over("head.nhdr") == 12 && drift_over("own.nrrd") == 9 && was_opened(watcher));
  OK(diderot_session_keep_images(session, 1 << 30));

  diderot_run *run = new_run(drift, NULL);
  unlink("own.nrrd");
  FAILS(diderot_run_set_file(run, "line", "own.nrrd"), "own.nrrd");
  FAILS(diderot_run_start(run), "undefined input \"line\"");
  diderot_run_release(run);
}

static void count_release(void *count) { ++*(int *)count; }

static void arrays(void) {
  const bool on_device = getenv("DEVICE") != NULL;
  int releases = 0;
  float *samples = memcpy(malloc(4 * sizeof(float)), (float[]){1, 2, 4, 8}, 4 * sizeof(float));
  diderot_array line = {.samples = samples, .scalar = DIDEROT_FLOAT32, .rank = 1, .axes = {{.size = 4, .stride = 4}},
                        .release = count_release, .owner = &releases};

  /* The samples are shared, so a change before the start shows. A device lets go of them once it has its own. */
  diderot_run *run = new_run(drift, NULL);
  OK(diderot_run_set_array(run, "line", &line));
  samples[0] = 11;
  EXPECT(releases == 0 && run_whole(run, "total") == 25 && releases == on_device);
  OK(diderot_run_reset(run));
  line.samples = samples + 3;
  line.axes[0].stride = -4;
  OK(diderot_run_set_array(run, "line", &line));
  set_int(run, "steps", 1);
  EXPECT(releases == 2 && run_whole(run, "total") == 8);

  FAILS(diderot_run_set_array(run, "line", &line), "after the strands are created");
  OK(diderot_run_reset(run));
  FAILS(diderot_run_set_array(run, "gain", &line), "\"gain\" is real, so it takes a value");
  FAILS(diderot_run_set_array(run, "lime", &line), "no input \"lime\"; the program has line, steps, gain");
  FAILS(diderot_run_set_value(run, "gain", &(double){1}, sizeof(double)), "takes 4 bytes, not 8");
  line.rank = 99;
  FAILS(diderot_run_set_array(run, "line", &line), "1 to 16 axes");
  EXPECT(releases == 6);
  diderot_run_release(run);
  free(samples);

  /* A sequence is set once, and serves every run. */
  write_file("line.nrrd", LINE "\n1 2 4 8\n");
  const diderot_array offsets = {
      .samples = (int64_t[]){2}, .scalar = DIDEROT_INT64, .rank = 1, .axes = {{.size = 1, .kind = DIDEROT_AXIS_LIST}}};
  run = new_run(tally, NULL);
  OK(diderot_run_set_array(run, "offsets", &offsets));
  set_int(run, "divisor", 8);
  EXPECT(run_whole(run, "trail") == 8 * 8 * 4);
  write_file("line.nrrd", LINE "\n1 2 5 8\n");
  OK(diderot_run_reset(run));
  EXPECT(run_whole(run, "trail") == 8 * 8 * 5);
  diderot_run_release(run);

  diderot_variable variable;
  EXPECT(diderot_program_input(drift, 0, &variable) && strcmp(variable.description, "four samples") == 0);
  EXPECT(variable.dimension == 1 && !variable.has_default && !diderot_program_input(drift, 3, &variable));
  EXPECT(diderot_program_output(tally, 0, &variable) && variable.is_sequence && strcmp(variable.type, "real[]") == 0);
}

/* Three runs at once see one image of vectors in three world spaces. */
static void spaces(void) {
  write_file("arrows.nrrd", "NRRD0005\ntype: float\ndimension: 4\nsizes: 3 1 1 1\nkinds: 3-vector space space space\n"
                            "space: LPS\nspace directions: none (1,0,0) (0,1,0) (0,0,1)\nencoding: ascii\n\n1 2 3\n");
  let_files_age("arrows.nrrd");
  const char *const names[] = {NULL, "RAS", "LAS"};
  const double expected[][3] = {{1, 2, 3}, {-1, -2, 3}, {1, -2, 3}};
  diderot_run *runs[3];
  for (int i = 0; i < 3; i++) {
    runs[i] = new_run(arrow, NULL);
    OK(diderot_run_set_file(runs[i], "arrows", "arrows.nrrd"));
  }
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 3; i++) {
      OK(diderot_run_reset(runs[i]));
      OK(diderot_run_set_space(runs[i], names[(i + round) % 3]));
      OK(diderot_run_start(runs[i]));
    }
    for (int i = 0; i < 3; i++) {
      diderot_array v;
      OK(diderot_run_advance(runs[i], 0, NULL));
      OK(diderot_run_output(runs[i], "v", false, &v, NULL));
      EXPECT(v.scalar == DIDEROT_FLOAT64 && v.axes[0].kind == DIDEROT_AXIS_VECTOR);
      EXPECT(memcmp(v.samples, expected[(i + round) % 3], sizeof *expected) == 0);
      v.release(v.owner);
    }
  }
  for (int i = 0; i < 3; i++) diderot_run_release(runs[i]);
}

static int lowest_free_descriptor(void) {
  const int descriptor = dup(0);
  close(descriptor);
  return descriptor;
}

/* As after edits: one file holds one program after another, while the earlier one is still in use. */
static void reloads(void) {
  write_file("line.nrrd", LINE "\n1 2 4 8\n");
  diderot_run *earlier = NULL;
  int free_descriptor = 0;
  for (int edit = 0; edit < 12; edit++) {
    EXPECT(system(edit % 2 ? "cp tally.module/program.so edited.so" : "cp drift.module/program.so edited.so") == 0);
    diderot_program *program;
    OK(diderot_program_load("edited.so", &program));
    diderot_run *run = new_run(program, "line.nrrd");
    diderot_program_release(program);
    if (earlier) EXPECT(edit % 2 ? run_whole(earlier, "total") == 15 : run_whole(earlier, "trail") == 240);
    diderot_run_release(earlier);
    earlier = run;
    if (edit == 3) free_descriptor = lowest_free_descriptor();
  }
  diderot_run_release(earlier);
  EXPECT(lowest_free_descriptor() <= free_descriptor);
}

static void forks(void) {
  write_file("line.nrrd", LINE "\n1 2 4 8\n");
  EXPECT(drift_over("line.nrrd") == 15);
  const pid_t child = fork();
  if (child == 0) {
    diderot_run *run;
    FAILS(diderot_run_new(session, drift, &run), "before this process was forked");
    diderot_session_release(session);
    OK(diderot_session_open(3, NULL, &session));
    _exit(drift_over("line.nrrd") != 15);
  }
  int status;
  EXPECT(waitpid(child, &status, 0) == child && status == 0 && drift_over("line.nrrd") == 15);
}

int main(int count, char **words) {
  static const struct {
    const char *name;
    void (*run)(void);
  } scenarios[] = {{"turns", turns},   {"files", files},     {"arrays", arrays},
                   {"spaces", spaces}, {"reloads", reloads}, {"forks", forks}};
  OK(diderot_session_open(3, getenv("DEVICE"), &session));
  OK(diderot_program_load("drift.module/program.so", &drift));
  OK(diderot_program_load("tally.module/program.so", &tally));
  OK(diderot_program_load("arrow.module/program.so", &arrow));
  for (int word = 1; word < count; word++) {
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
      if (strcmp(words[word], scenarios[i].name) != 0) continue;
      scenarios[i].run();
      printf("%s\n", words[word]);
      fflush(stdout);
    }
  }
  diderot_program_release(drift);
  diderot_program_release(tally);
  diderot_program_release(arrow);
  diderot_session_release(session);
}
