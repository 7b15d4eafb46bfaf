// SPDX-License-Identifier: Apache-2.0
// Makes an executable as large as a real code's: 700,000 functions of 400 bytes, each with unwind
// tables and a name of 250 characters, and 40 MB of constants. Nothing calls them.
#define TEN(text) text text text text text text text text text text

__asm__(
    ".macro function\n"
    "  .pushsection .text\n"
    "  body _ZN6Kokkos4Impl11ParallelForI\\@" TEN("N7physics11Integrator") "\n"
    "  .popsection\n"
    ".endm\n"
    ".macro body name\n"
    "  .type \\name, %function\n"
    "\\name: .cfi_startproc\n"
    "  nop\n"
    "  .fill 400\n"
    "  .cfi_endproc\n"
    "  .size \\name, . - \\name\n"
    ".endm\n"
    ".rept 700000\n"
    "  function\n"
    ".endr\n"
    ".pushsection .rodata\n"
    "  .fill 40000000, 1, 45\n"
    ".popsection\n");

int bulk;
