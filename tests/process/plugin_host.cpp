// Loads, uses and unloads a plug-in that holds the library, twice. It does not link the library itself.

#include <dlfcn.h>

int main(int /*argc*/, char** argv) {
    for (int round = 0; round < 2; ++round) {
        void* plugin = dlopen(argv[1], RTLD_NOW);
        if (plugin == nullptr || reinterpret_cast<long (*)()>(dlsym(plugin, "plugin_sum"))() != 6)
            return 1;
        dlclose(plugin);
    }
}
