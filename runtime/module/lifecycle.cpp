// The functions of diderot.h that make, drive and release programs, sessions and runs.
#include "module/handles.h"
#include "module/interrupts.h"

using namespace dd;

constexpr unsigned MostWorkers = 4096;

static thread_local Error lastError = {""};

diderot_status dd::report(const Error &error) {
  lastError = error;
  return error.isCancellation ? DIDEROT_CANCELLED : DIDEROT_FAILED;
}

const char *diderot_error() { return lastError.message; }

diderot_status diderot_program_load(const char *path, diderot_program **program) {
  return attempt([&] {
    required(program, "the place for the program") = nullptr;
    *program = new diderot_program(&required(path, "the module's path"));
  });
}

void diderot_program_release(diderot_program *program) { release(program); }

diderot_status diderot_session_open(unsigned workers, const char *device, diderot_session **session) {
  return attempt([&] {
    required(session, "the place for the session") = nullptr;
    Owned<diderot_session> opened(new diderot_session);
    opened->session.choose({lesser(workers, MostWorkers), device, false, true});
    *session = opened.release();
  });
}

void diderot_session_release(diderot_session *session) {
  if (session && !session->isInherited()) release(session);
}

diderot_status diderot_session_keep_images(diderot_session *session, uint64_t bytes) {
  return attempt([&] {
    inTurn(required(session, "the session"), [&] {
      session->session.spareImageBytes = bytes;
      session->session.images.trim(bytes);
    });
  });
}

diderot_status diderot_run_new(diderot_session *session, diderot_program *program, diderot_run **run) {
  return attempt([&] {
    required(run, "the place for the run") = nullptr;
    const Program &code = required(program, "the program").module.program();
    inTurn(required(session, "the session"), [&] {
      Owned<diderot_run> made(new diderot_run(*session, *program));
      made->run.reset(new Run(session->session, code));
      made->run->open();
      *run = made.release();
    });
  });
}

void diderot_run_release(diderot_run *run) {
  if (!run || run->session.object.isInherited()) return;
  inTurn(run->session.object, [&] { run->run.reset(); });
  delete run;
}

diderot_status diderot_run_set_printer(diderot_run *handle, void (*print)(void *, const char *), void *data) {
  const Printer::Callback forward = [](void *to, char *text) {
    const diderot_run &target = *static_cast<diderot_run *>(to);
    target.print(target.printData, text);
    return false;
  };
  return attemptOn(handle, [&](Run &run) {
    handle->print = print;
    handle->printData = data;
    run.services.printer.sendToCallback(print ? forward : nullptr, handle);
  });
}

diderot_status diderot_run_start(diderot_run *handle) {
  return attemptOn(handle, [&](Run &run) {
    CancelOnInterrupt guard(run, handle->interruptsToCancel);
    run.create();
  });
}

diderot_status diderot_run_advance(diderot_run *handle, uint64_t limit, uint64_t *taken) {
  Size steps = 0;
  const diderot_status status = attemptOn(handle, [&](Run &run) {
    CancelOnInterrupt guard(run, handle->interruptsToCancel);
    steps = run.advance(limit ? limit : NoLimit);
  });
  if (taken) *taken = steps;
  return status;
}

void diderot_run_cancel(diderot_run *handle) {
  if (handle) handle->run->cancel();
}

void diderot_run_cancel_on_interrupt(diderot_run *handle, unsigned signals) {
  if (handle) handle->interruptsToCancel = signals;
}

diderot_status diderot_run_reset(diderot_run *handle) {
  return attemptOn(handle, [](Run &run) { run.reset(); });
}

diderot_status diderot_run_count(diderot_run *handle, uint64_t *active, uint64_t *stable) {
  return attemptOn(handle, [&](Run &run) {
    run.require(Run::Stage::Created, "count the strands");
    if (active) *active = run.counts().active;
    if (stable) *stable = run.counts().stable;
  });
}
