#include "runtime/settings.hpp"

#include "ir/raise.hpp"

#include <cstdlib>

namespace metakern::detail {

std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

bool environment_switch(const char* name, bool otherwise) {
    const std::string value = environment(name);
    if (value.empty())
        return otherwise;
    if (value == "1" || value == "on" || value == "true" || value == "yes")
        return true;
    if (value != "0" && value != "off" && value != "false" && value != "no")
        raise("{} is \"{}\": set it to on or off", name, value);
    return false;
}

const settings& settings::get() {
    static const settings& read = *[] {
        const std::string schedule = environment("METAKERN_SCHEDULE");
        if (!schedule.empty() && schedule != "cpu" && schedule != "gpu")
            raise("METAKERN_SCHEDULE is \"{}\": set it to cpu or gpu", schedule);
        return new settings{environment_switch("METAKERN_CHECK", false),
                            schedule.empty() ? std::nullopt : std::optional(schedule == "gpu"),
                            environment("METAKERN_DUMP"), environment("METAKERN_TRACE")};
    }();
    return read;
}

} // namespace metakern::detail
