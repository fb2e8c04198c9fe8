/* The C interface for loading Diderot programs at run time. The manual's page on modules explains it.
 *
 * A program is a loaded module. A session owns threads or a device, and keeps images loaded. A run is one program in
 * one session, with its inputs and strands. They may be released in any order: a run keeps the other two alive.
 *
 * Any thread may call any function. The calls on one session and its runs take turns, except for diderot_run_cancel.
 * After fork, the child can use the programs, but must open its own sessions.
 */
#ifndef DIDEROT_H
#define DIDEROT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct diderot_program diderot_program;
typedef struct diderot_session diderot_session;
typedef struct diderot_run diderot_run;

typedef enum { DIDEROT_OK, DIDEROT_FAILED, DIDEROT_CANCELLED } diderot_status;

/* Why this thread's last call that failed did so. It is one line, and is valid until the next failure. */
const char *diderot_error(void);

/* ---- Values ---- */

/* A DIDEROT_BOOL is a byte that is 0 or 1. A DIDEROT_STRING is a `const char *`, and no array holds those. */
typedef enum {
  DIDEROT_INT8, DIDEROT_UINT8, DIDEROT_INT16, DIDEROT_UINT16, DIDEROT_INT32, DIDEROT_UINT32, DIDEROT_INT64,
  DIDEROT_UINT64, DIDEROT_FLOAT32, DIDEROT_FLOAT64, DIDEROT_BOOL, DIDEROT_STRING
} diderot_scalar;

/* One scalar of an input's default. A bool is an integer. */
typedef struct {
  int64_t integer;
  double real;
  const char *text;
} diderot_literal;

/* An input, an output or a state variable. The texts last as long as the program. */
typedef struct {
  const char *name;
  const char *description; /* may be NULL */
  const char *type;        /* as the language writes it */
  diderot_scalar scalar;   /* as the program holds it */
  int components;          /* scalars in the value, in one element of a sequence, or in one sample of an image */
  int dimension;           /* of an image; else 0 */
  bool is_sequence;        /* whether it is a dynamic sequence */
  bool has_default;
  const char *default_file; /* NULL unless the default is a file */
  const diderot_literal *default_scalars;
  int default_count;
} diderot_variable;

/* Vectors and matrices are converted with the world space. The components of a list are not. */
typedef enum { DIDEROT_AXIS_SPACE, DIDEROT_AXIS_LIST, DIDEROT_AXIS_VECTOR, DIDEROT_AXIS_MATRIX } diderot_axis_kind;

typedef struct {
  int64_t size;
  int64_t stride; /* in bytes; it may be negative or 0 */
  diderot_axis_kind kind;
  double direction[3]; /* for a spatial axis, the step in world space from one sample to the next */
} diderot_axis;

enum { DIDEROT_MOST_AXES = 16 };

/* Samples in the machine's byte order. The axes are in a NRRD's order: the components, if any, then x, y and z. */
typedef struct {
  void *samples; /* the one whose indices are all 0 */
  diderot_scalar scalar;
  int rank;
  diderot_axis axes[DIDEROT_MOST_AXES];
  /* The dimension of the world space, up to 3. With 0, the spacing is 1, and directions, origin and space are unused. */
  int world_dimension;
  double origin[3];
  const char *space; /* "RAS", "LAS", "LPS" or NULL */
  /* Whoever is given the array calls release(owner) once it no longer needs the samples. It may be NULL. */
  void (*release)(void *owner);
  void *owner;
  /* Whether the samples lie on a CUDA device, and CUDA's number for it. Only the cuda target takes or gives those. */
  bool is_on_device;
  int device;
  const char *choices; /* NULL, or for an input what could end a file's name, as in "#tensor=fsl" */
  const char *unit;    /* of positions: "m", "mm", "um" or NULL. It only labels outputs */
} diderot_array;

/* Copies bytes of an array from diderot_run_share_output into the host's memory. */
diderot_status diderot_array_download(const diderot_array *array, size_t offset, size_t bytes, void *to);

/* ---- Programs ---- */

/* Refuses a module of another version or target. The file is not needed afterwards. */
diderot_status diderot_program_load(const char *path, diderot_program **program);
void diderot_program_release(diderot_program *program);
/* These count from 0, and give false past the last. */
bool diderot_program_input(const diderot_program *program, int index, diderot_variable *input);
bool diderot_program_output(const diderot_program *program, int index, diderot_variable *output);
/* The other state variables, which a program keeps if it is built with --debugger. They are read as outputs are. */
bool diderot_program_state(const diderot_program *program, int index, diderot_variable *state);

/* ---- Sessions ---- */

/* `workers` is for the parallel target, and 0 means one for each core. `device` is for cuda and opencl, as an
 * executable's --device, and NULL means the best. Threads and devices start when a run first needs them. */
diderot_status diderot_session_open(unsigned workers, const char *device, diderot_session **session);
void diderot_session_release(diderot_session *session);
/* How many bytes of images that no run holds are kept for later runs. The default is 1 GiB. */
diderot_status diderot_session_keep_images(diderot_session *session, uint64_t bytes);

/* ---- Runs ---- */

/* Its inputs have their defaults. */
diderot_status diderot_run_new(diderot_session *session, diderot_program *program, diderot_run **run);
void diderot_run_release(diderot_run *run);

/* For an input that is neither an image nor a dynamic sequence. `bytes` is the size of its scalars together.
 * Texts that the getter gives last until the run is reset or released. */
diderot_status diderot_run_set_value(diderot_run *run, const char *input, const void *value, size_t bytes);
diderot_status diderot_run_get_value(diderot_run *run, const char *input, void *value, size_t bytes);
/* For an image or a dynamic sequence. An image's file is not read again if the session has it, and it is unchanged. */
diderot_status diderot_run_set_file(diderot_run *run, const char *input, const char *path);
/* The same from memory, which is never written to. An image that is dense and of the input's scalar type is not copied,
 * so set it again after changing it. The array is released once it is not needed, also if this call fails.
 * An array on a device must be dense, and is read in the order of CUDA's legacy default stream. */
diderot_status diderot_run_set_array(diderot_run *run, const char *input, const diderot_array *array);
/* Sets each input that has no value yet to its default file, with relative names starting from this folder. */
diderot_status diderot_run_set_default_files(diderot_run *run, const char *folder);
/* "RAS", "LAS" or "LPS", as an executable's --space; NULL for the default. */
diderot_status diderot_run_set_space(diderot_run *run, const char *space);
/* Printed text goes to print(data, text) in place of standard output: in order, on any of the session's threads.
 * Neither it nor an array's `release` may call a function on the session or its runs, except diderot_run_cancel. */
diderot_status diderot_run_set_printer(diderot_run *run, void (*print)(void *data, const char *text), void *data);

/* Loads the default files, evaluates the globals and creates the strands. */
diderot_status diderot_run_start(diderot_run *run);
/* Runs up to `limit` steps, or to the end if that is 0. `taken` may be NULL; it gets 0 once the run has finished. */
diderot_status diderot_run_advance(diderot_run *run, uint64_t limit, uint64_t *taken);
/* Makes the present or next start or advance give DIDEROT_CANCELLED. It does not wait, and a signal handler may call it. */
void diderot_run_cancel(diderot_run *run);
/* Makes so many SIGINTs during one start or advance cancel the run; with 0, the default, none does. Each signal goes on
 * to the host's own handler, without which this has no effect. It serves one run at a time. */
void diderot_run_cancel_on_interrupt(diderot_run *run, unsigned signals);
/* Goes back to before the start, from any state. The inputs keep their values, and can be set again. */
diderot_status diderot_run_reset(diderot_run *run);

diderot_status diderot_run_count(diderot_run *run, uint64_t *active, uint64_t *stable);
/* Gives an output as dense arrays, which the caller releases and which outlive the session. With `snapshot`, a
 * collection's active strands are included. For a dynamic sequence, `values` gets all elements and `lengths` each
 * strand's offset and length; otherwise `lengths` is unused. */
diderot_status diderot_run_output(diderot_run *run, const char *output, bool snapshot, diderot_array *values,
                                  diderot_array *lengths);
/* The same in two steps, for memory of the caller's. The first describes the arrays, and leaves `samples` NULL.
 * The caller points those at enough memory, and the second fills it. */
diderot_status diderot_run_describe_output(diderot_run *run, const char *output, bool snapshot, diderot_array *values,
                                           diderot_array *lengths);
diderot_status diderot_run_copy_output(diderot_run *run, const char *output, bool snapshot, const diderot_array *values,
                                       const diderot_array *lengths);
/* Before the first step, offers the memory that diderot_run_copy_output will get for a grid's output. Where it can, the
 * run keeps the output there, and the copy costs nothing. The memory must last until the run is reset or released. */
diderot_status diderot_run_lend_output(diderot_run *run, const char *output, const diderot_array *values);
/* As diderot_run_output, but the values stay on the CUDA device, where they are ready for any stream. */
diderot_status diderot_run_share_output(diderot_run *run, const char *output, bool snapshot, diderot_array *values,
                                        diderot_array *lengths);
/* Gives the run's world space, and the axes and geometry of its first image(3). The rank is 0 if it has none. */
diderot_status diderot_run_world(diderot_run *run, diderot_array *world);

/* ---- Files ---- */

/* An output in the host's memory. `lengths` is NULL unless it is a dynamic sequence. */
typedef struct {
  const char *name;
  const diderot_array *values, *lengths;
} diderot_named_output;

/* Writes the first of the outputs as an executable would, in the format that the path's ending names. Points and lines
 * carry the others as attributes, and lie in `world`, which is from diderot_run_world or NULL. Nothing is released. */
diderot_status diderot_save(const char *path, const diderot_named_output *outputs, int count, const diderot_array *world);

#ifdef __cplusplus
}
#endif

#endif
