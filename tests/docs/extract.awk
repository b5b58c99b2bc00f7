# Turns the C++ blocks of a Markdown page into one program that runs them all.
#
# A block's leading #include lines, and everything up to its last METAKERN_STRUCT, stand at global scope. The rest is a
# function's body, unless the block has a main() of its own.

BEGIN {
    print "#undef NDEBUG\n#include <metakern/metakern.hpp>\n#include <cassert>\n#include <iostream>\nnamespace mk = metakern;"
}
/^```cpp$/ { inside = 1; count = 0; global = 0; has_main = 0; start = NR + 1; next }
inside && /^```$/ {
    inside = 0
    name = "block_" start
    calls = calls "    " name "();\n"
    printf "#line %d \"%s\"\n", start, FILENAME
    for (k = 1; k <= count; ++k) {
        if (k == global + 1 && !has_main)
            printf "static void %s() { ", name
        sub(/^int main\(\)/, "static void " name "()", lines[k])
        print lines[k]
    }
    if (!has_main)
        print "}"
    next
}
inside {
    lines[++count] = $0
    if (/^#(include|define)/ || /^METAKERN_STRUCT/)
        global = count
    if (/^int main\(\)/)
        has_main = 1
}
END { printf "int main() {\n%s}\n", calls }
