// Usage: run LIBRARY FUNCTION... [LIBRARY FUNCTION...]...
//
// Prints the result of each `int function()`. A library is any argument that starts with a slash,
// and must be loaded already.
#include <dlfcn.h>
#include <stdio.h>

int main(int, char** names) {
  void* library = nullptr;
  while (*++names) {
    if (**names == '/') {
      library = dlopen(*names, RTLD_NOW | RTLD_NOLOAD);
    } else {
      printf("%s = %d\n", *names, ((int (*)())dlsym(library, *names))());
    }
  }
}
