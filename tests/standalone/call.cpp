// Prints the result of each `int function()` that the arguments name.
#include <dlfcn.h>
#include <stdio.h>

int main(int, char** names) {
  while (*++names) printf("%s = %d\n", *names, ((int (*)())dlsym(RTLD_DEFAULT, *names))());
}
