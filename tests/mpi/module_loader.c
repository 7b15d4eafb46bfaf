/* SPDX-License-Identifier: Apache-2.0 */
/* Runs the main function of a module that keeps its libraries to itself, as Python's modules do. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
  const int scope = getenv("DEEPBIND") != NULL ? RTLD_DEEPBIND : RTLD_LOCAL;
  void* module = argc > 1 ? dlopen(argv[1], RTLD_NOW | scope) : NULL;
  void* symbol = module != NULL ? dlsym(module, "main") : NULL;
  int (*run)(int, char**) = NULL;
  memcpy(&run, &symbol, sizeof run);
  return run != NULL ? run(argc - 1, argv + 1) : 99;
}
