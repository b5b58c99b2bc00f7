#include "ir/plan.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace metakern::detail {
namespace {

constexpr node_id no_node = ~node_id{0};
/// An expression of more nodes than this is split, for people and for compilers' limits on nesting.
constexpr unsigned max_expression_nodes = 20;

/// One arm of a guard. Region 0 is outside every guard; the arms of one guard are regions 2k - 1 and 2k.
struct region {
    std::uint32_t parent = 0;
    bool printed_as_branch = false;
};

struct uses {
    std::map<std::uint32_t, unsigned> by_region;
    node_id last = 0;          ///< the latest position at which it is evaluated
    node_id last_in_place = 0; ///< the same, for streamed holes
    node_id first_in_place = no_node;
    bool repeated = false; ///< a use lies in a loop that the value does not
};

class planner {
public:
    planner(const tape& code, unsigned features, plan& out)
        : code_(code), out_(out), ends_(code.size(), no_node), lazy_(code.size()) {
        find_statements(features);
        // The first pass finds which traps only guards need. The second lets only what depends on those be
        // lazy.
        mark_lazy([&](node_id id) { return code.can_trap(id); });
        place_values();
        mark_lazy([&](node_id id) {
            return code.can_trap(id) && !uses_[id].by_region.empty() && !uses_[id].by_region.contains(0);
        });
        place_values();
        split_long_expressions();
        rank_nodes();
        list_held_values();
    }

private:
    void find_statements(unsigned features) {
        out_.live.assign(code_.size(), false);
        for (node_id id = 0; id < code_.size(); ++id) {
            if (code_[id].op == opcode::end)
                ends_[code_[id].data] = id;
        }
        for (node_id id = 0; id < code_.size(); ++id) {
            const node& n = code_[id];
            const bool unwanted =
                n.op == opcode::only_if && ((features & n.data) != 0) == ((n.flags & flag::negated) != 0);
            if (n.op == opcode::section || unwanted)
                id = ends_[id];
            else
                out_.live[id] = is_statement(n.op);
        }
    }

    template <class Traps>
    void mark_lazy(const Traps& traps) {
        for (node_id id = 0; id < code_.size(); ++id) {
            const auto inputs = code_.operands(id);
            lazy_[id] =
                !is_statement(code_[id].op) && code_[id].op != opcode::named &&
                (traps(id) || std::any_of(inputs.begin(), inputs.end(), [&](node_id x) { return lazy_[x]; }));
        }
    }

    /// Notes that `value` is evaluated at `position`, inside `block`.
    void use(node_id value, std::uint32_t in_region, node_id position, node_id block, bool repeated = false) {
        uses& u = uses_[value];
        ++u.by_region[in_region];
        for (; block > value + 1; block = code_[block - 1].block) {
            if (is_loop(code_[block - 1].op)) {
                position = std::max(position, std::min(ends_[block - 1], code_.size()));
                repeated = true;
            }
        }
        u.last = std::max(u.last, position);
        u.repeated = u.repeated || repeated;
    }

    void use_in_place(node_id value, node_id position, node_id first_in_place, node_id block) {
        if (value < first_in_place)
            return use(value, 0, position, block);
        uses_[value].last_in_place = std::max(uses_[value].last_in_place, position);
        uses_[value].first_in_place = std::min(uses_[value].first_in_place, first_in_place);
    }

    /// A target is not read: only what locates it is evaluated.
    template <class Use>
    void use_target(node_id target, const Use& use_operand) {
        for (const node_id x : code_.operands(code_.target_root(target)))
            use_operand(x);
    }

    void visit_statement(node_id id) {
        const node& n = code_[id];
        const auto inputs = code_.operands(id);
        const auto plainly = [&](node_id x) { use(x, 0, id, n.block); };
        for (std::size_t k = 0; k < inputs.size(); ++k) {
            if (k == 0 && (n.op == opcode::store || n.op == opcode::atomic)) {
                use_target(inputs[0], plainly);
            } else if (n.op == opcode::raw_function) {
                use_in_place(inputs[k], id, 0, n.block);
            } else if (n.op == opcode::raw_hole) {
                // An element or a variable always prints in place, since the text may assign to it.
                const node_id root = code_.target_root(inputs[k]);
                use_in_place(inputs[k], id, std::min(node_id(n.data), code_.is_target(root) ? root : no_node),
                             n.block);
            } else {
                // A loop's end and step are evaluated on every turn.
                use(inputs[k], 0, id, n.op == opcode::counted_loop && k > 0 ? id + 1 : n.block);
            }
        }
        if (is_raw(n.op)) {
            next_raw_ = id;
        } else if (n.op == opcode::store || n.op == opcode::atomic) {
            next_write_[resource(code_.target_root(inputs[0]))] = id;
            next_array_write_ =
                code_[code_.target_root(inputs[0])].op == opcode::load ? id : next_array_write_;
        } else if (n.op == opcode::effect_call || n.op == opcode::barrier) {
            next_fence_ = id;
        }
    }

    /// What a read or load touches. Global buffers and array parameters may alias, so they count as one.
    [[nodiscard]] node_id resource(node_id access) const {
        const node_id source = code_.operand(access, 0);
        const opcode op = code_[source].op;
        return op == opcode::buffer || op == opcode::array_input || op == opcode::view ? no_node : source;
    }

    /// The next typed statement that may change what `id` reads.
    [[nodiscard]] node_id next_change(node_id id) const {
        if (code_[id].op != opcode::load && code_[id].op != opcode::read)
            return std::min(next_array_write_, next_fence_);
        const auto write = next_write_.find(resource(id));
        return std::min(write == next_write_.end() ? no_node : write->second,
                        code_[id].op == opcode::load ? next_fence_ : no_node);
    }

    /// Moves each use up to a region that is sure to need the value anyway.
    void merge_regions(std::map<std::uint32_t, unsigned>& counts) const {
        for (auto at = counts.end(); counts.size() > 1 && at != counts.begin();) {
            const auto [id, count] = *--at;
            if (id == 0)
                break;
            std::uint32_t host = regions_[id].parent;
            if (id % 2 != 0 || !counts.contains(id - 1)) {
                while (host != 0 && !counts.contains(host))
                    host = regions_[host].parent;
                if (!counts.contains(host))
                    continue;
            }
            counts[host] += count;
            at = counts.erase(at);
        }
        // A merge of two arms can give an ancestor to a region that was passed over.
        for (auto at = counts.begin(); counts.size() > 1 && at != counts.end();) {
            std::uint32_t host = at->first;
            do
                host = regions_[host].parent;
            while (host != 0 && !counts.contains(host));
            const bool covered = at->first != 0 && counts.contains(host);
            if (covered)
                counts[host] += at->second;
            at = covered ? counts.erase(at) : std::next(at);
        }
    }

    void visit_value(node_id id) {
        const node& n = code_[id];
        uses& u = uses_[id];
        // A guard counts as a read of what it guards, so that a later store holds the whole guard and not the
        // load alone.
        const bool guards = lazy_[id] && code_.first_guarded_operand(id) < code_.operands(id).size();
        const bool reads = guards || n.op == opcode::load || n.op == opcode::read ||
                           (n.op == opcode::call && code_.can_trap(id));
        const bool in_place = u.first_in_place != no_node;
        out_.fixed[id] = n.op == opcode::named || (reads && in_place && next_change(id) < u.last_in_place);
        const bool pinned = out_.fixed[id] || (reads && std::min(next_change(id), next_raw_) < u.last);
        if (in_place && !out_.fixed[id]) {
            for (const node_id x : code_.operands(id))
                use_in_place(x, u.last_in_place, u.first_in_place, n.block);
        }
        if (u.by_region.empty() && !out_.fixed[id])
            return;
        if (pinned || !lazy_[id]) {
            unsigned count = 0;
            for (const auto& [in_region, n_uses] : u.by_region)
                count += n_uses;
            u.by_region = {{0, count}};
        }
        merge_regions(u.by_region);
        const bool trivial =
            n.op == opcode::size_of ||
            (n.op == opcode::broadcast && is_leaf(code_[code_.operand(id, 0)].op)) ||
            ((n.op == opcode::member || n.op == opcode::swizzle) && is_name(code_.operand(id, 0))) ||
            n.op == opcode::read;
        for (const auto& [in_region, count] : u.by_region) {
            const bool held = pinned || (!trivial && (count > 1 || (in_region == 0 && u.repeated)));
            std::uint32_t arms = 0;
            const std::size_t guarded = code_.first_guarded_operand(id);
            const auto inputs = code_.operands(id);
            if (guards) {
                arms = std::uint32_t(regions_.size());
                regions_.insert(regions_.end(), 2, {in_region});
                if (regions_.size() > 4 * max_trace_nodes)
                    raise("the guards near {} would repeat a load too often: hold it in an mk::var",
                          to_string(code_.places[id]));
            }
            instances_.push_back({id, in_region, arms, held});
            const bool stays = held && in_region == 0;
            for (std::size_t k = 0; k < inputs.size(); ++k) {
                const std::uint32_t where =
                    arms != 0 && k >= guarded ? arms + std::uint32_t(k - guarded) : in_region;
                use(inputs[k], where, stays ? id : u.last, n.block, !stays && u.repeated);
            }
        }
    }

    [[nodiscard]] bool is_name(node_id id) const {
        return is_leaf(code_[id].op) || code_[id].op == opcode::named;
    }

    void place_values() {
        uses_.assign(code_.size(), {});
        regions_.assign(1, {});
        instances_.clear();
        next_write_.clear();
        next_raw_ = next_fence_ = next_array_write_ = no_node;
        out_.fixed.assign(code_.size(), false);
        out_.used.assign(code_.size(), false);
        for (node_id id = code_.size(); id-- > 0;) {
            out_.used[id] = !uses_[id].by_region.empty() || uses_[id].first_in_place != no_node;
            if (is_statement(code_[id].op)) {
                if (out_.live[id])
                    visit_statement(id);
            } else if (out_.used[id]) {
                out_.live[id] = true;
                if (!is_leaf(code_[id].op))
                    visit_value(id);
            }
        }
    }

    void split_long_expressions() {
        std::vector<unsigned> weight(code_.size());
        for (std::size_t k = instances_.size(); k-- > 0;) {
            instance* at = &instances_[k];
            unsigned total = 1;
            for (const node_id x : code_.operands(at->id))
                total += weight[x];
            at->held = at->held || total > max_expression_nodes;
            weight[at->id] = at->held ? 0 : total;
        }
    }

    void rank_nodes() {
        out_.rank.assign(code_.size(), no_node);
        std::uint32_t next = 0;
        std::vector<std::pair<node_id, unsigned>> path;
        for (node_id root = 0; root < code_.size(); ++root) {
            if (out_.live[root] && is_statement(code_[root].op))
                path.emplace_back(root, 0);
            while (!path.empty()) {
                const auto [id, visited] = path.back();
                const auto inputs = code_.operands(id);
                if (visited == inputs.size()) {
                    out_.rank[id] = next++;
                    path.pop_back();
                    continue;
                }
                ++path.back().second;
                // A store's value comes before its target, and a choice's arms before its condition.
                const bool first_comes_last = code_[id].op == opcode::store || code_[id].op == opcode::select;
                const node_id x = inputs[first_comes_last ? (visited + 1) % inputs.size() : visited];
                if (out_.rank[x] == no_node)
                    path.emplace_back(x, 0);
            }
        }
    }

    void list_held_values() {
        for (const instance& i : instances_) {
            for (std::uint32_t r = i.held ? i.in_region : 0; r != 0 && !regions_[r].printed_as_branch;
                 r = regions_[r].parent)
                regions_[r].printed_as_branch = true;
        }
        std::vector<node_id> next_statement(code_.size() + 1, code_.size());
        for (node_id id = code_.size(); id-- > 0;)
            next_statement[id] = out_.live[id] && is_statement(code_[id].op) ? id : next_statement[id + 1];
        out_.before.resize(code_.size() + 1);
        out_.within.resize(regions_.size());
        for (const instance& i : instances_) {
            const bool branches =
                i.arms != 0 && (regions_[i.arms].printed_as_branch || regions_[i.arms + 1].printed_as_branch);
            if (i.held || branches)
                (i.in_region == 0 ? out_.before[next_statement[i.id]] : out_.within[i.in_region])
                    .push_back({i.id, branches ? i.arms : 0});
        }
        for (auto* lists : {&out_.before, &out_.within}) {
            for (std::vector<held_value>& list : *lists)
                std::sort(list.begin(), list.end(),
                          [&](held_value a, held_value b) { return out_.rank[a.id] < out_.rank[b.id]; });
        }
    }

    /// One evaluation of a value. Only a value needed under several guards has more than one.
    struct instance {
        node_id id;
        std::uint32_t in_region;
        std::uint32_t arms;
        bool held;
    };

    const tape& code_;
    plan& out_;
    std::vector<node_id> ends_;
    std::vector<bool> lazy_;
    std::vector<uses> uses_;
    std::vector<region> regions_;
    std::vector<instance> instances_;
    std::unordered_map<node_id, node_id> next_write_;
    node_id next_raw_ = no_node, next_fence_ = no_node, next_array_write_ = no_node;
};

} // namespace

plan::plan(const tape& code, unsigned features) {
    const planner run(code, features, *this);
}

} // namespace metakern::detail
