// Puts the decoder's executable file, which DD_DICOM_DECODER names, into the runtime.
#include "dicom-decoder/protocol.h"

#ifdef DD_DICOM_DECODER
asm(".pushsection .rodata\n"
    ".globl dd_dicom_decoder, dd_dicom_decoder_end\n"
    ".hidden dd_dicom_decoder, dd_dicom_decoder_end\n"
    "dd_dicom_decoder: .incbin \"" DD_DICOM_DECODER
    "\"\n"
    "dd_dicom_decoder_end:\n"
    ".popsection");
extern "C" const char dd_dicom_decoder[], dd_dicom_decoder_end[];
const char *const dd::dicomDecoderBegin = dd_dicom_decoder, *const dd::dicomDecoderEnd = dd_dicom_decoder_end;
#else
const char *const dd::dicomDecoderBegin = nullptr, *const dd::dicomDecoderEnd = nullptr;
#endif
