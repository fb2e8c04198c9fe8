/* Puts a program's device code, a fat binary or OpenCL source, into an object file. */

	.section .rodata
	.balign 16
	.globl dd_device_code, dd_device_code_end
	.hidden dd_device_code, dd_device_code_end
dd_device_code:
	.incbin "device-code"
dd_device_code_end:
	.byte 0

	.section .note.GNU-stack, "", %progbits
