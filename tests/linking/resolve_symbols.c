// A library to preload. It notes each kernel and variable that a program registers. Before the
// program's first hipMalloc it has the real runtime find them all, and prints "resolved NAME".
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

int hipFuncGetAttributes(void* attributes, const void* kernel);
int hipGetSymbolSize(size_t* size, const void* variable);

enum Kind { KERNEL, VARIABLE };

static struct Symbol {
  enum Kind kind;
  const void* handle;
  const char* name;
  size_t size;
  struct Symbol* next;
}* unresolved;

static void note(enum Kind kind, const void* handle, const char* name, size_t size) {
  struct Symbol* symbol = malloc(sizeof *symbol);
  if (!symbol) abort();
  *symbol = (struct Symbol){kind, handle, name, size, unresolved};
  unresolved = symbol;
}

void __hipRegisterFunction(void* image, const void* handle, char* stub, const char* name,
                           unsigned limit, void* a, void* b, void* c, void* d, void* e) {
  note(KERNEL, handle, name, 0);
  REAL(__hipRegisterFunction)(image, handle, stub, name, limit, a, b, c, d, e);
}

void __hipRegisterVar(void* image, void* handle, char* host_name, char* name, int external,
                      size_t size, int constant, int global) {
  note(VARIABLE, handle, name, size);
  REAL(__hipRegisterVar)(image, handle, host_name, name, external, size, constant, global);
}

static int resolves(const struct Symbol* symbol) {
  // More room than hipFuncAttributes takes in any version.
  size_t answer[64] = {0};
  if (symbol->kind == KERNEL) return hipFuncGetAttributes(answer, symbol->handle) == 0;
  return hipGetSymbolSize(answer, symbol->handle) == 0 && answer[0] == symbol->size;
}

int hipMalloc(void** address, size_t size) {
  for (; unresolved; unresolved = unresolved->next) {
    fprintf(stderr, "resolving %s\n", unresolved->name);
    if (!resolves(unresolved)) abort();
    printf("resolved %s\n", unresolved->name);
  }
  return REAL(hipMalloc)(address, size);
}
