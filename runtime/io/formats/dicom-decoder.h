// The runtime's end of a DICOM decoder: see dicom-decoder/protocol.h. One thread at a time may use it.
#ifndef DD_IO_FORMATS_DICOM_DECODER_H
#define DD_IO_FORMATS_DICOM_DECODER_H

#include "core/memory.h"
#include "dicom-decoder/protocol.h"

namespace dd {

class DicomDecoder : NoCopy {
 public:
  ~DicomDecoder() { stop(); }

  // Starts the process, unless it runs. Fails, naming the package, if GDCM is missing.
  void start();
  // Appends the file's frames.
  DicomFile describe(const char *path, List<DicomFrame> &frames);
  void decode(const char *path, int frame, char *to, Size bytes);

 private:
  void ask(const char *path, int frame);
  bool receive(void *to, Size count);
  void receiveOrFail(void *to, Size count);
  void stop();

  int socket = -1, process = 0;
};

}  // namespace dd

#endif
