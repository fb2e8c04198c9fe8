// Opens a session's hardware when a run first needs it.
#include "core/session.h"

#include <string.h>

namespace dd {

void Session::choose(HardwareChoice choice) {
  Text name;
  name.add(choice.device ? choice.device : "");
  if (opened && (choice.workers != chosen.workers || strcmp(name.string(), deviceName.string()) != 0)) {
    images.leaveDevice(*opened);
    opened.reset();
  }
  deviceName.swap(name);
  chosen = choice;
  chosen.device = deviceName.string();
}

Hardware &Session::hardware() {
  if (!opened) opened.reset(backend.open(chosen, images));
  return *opened;
}

}  // namespace dd
