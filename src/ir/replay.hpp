#pragma once

// Records a fragment again with other inputs. With several lanes this is widening: one scalar element
// function becomes OpenCL vector code. An index that rises or falls by one from lane to lane gives a single
// wide access, control flow becomes masks, and what has no vector form runs lane by lane. `survey` says
// whether a fragment can be widened.

#include "ir/recorder.hpp"

#include <functional>

namespace metakern::detail {

/// A value in every lane.
struct wide {
    enum class form : std::uint8_t {
        uniform, ///< `node` is the same scalar in each lane
        ramp,    ///< lane k is `node + k * step`
        clamped, ///< a ramp that stops at a limit; `fields` holds each lane, and `node` the first
        vector,
        fields, ///< a struct, with each field widened apart
    };
    form is = form::uniform;
    node_id node = 0;
    int step = 0;
    std::vector<wide> fields = {};
};

struct replay_options {
    unsigned lanes = 1;
    /// For a tape other than the recorder's own: the node that stands for each of its bindings.
    std::span<const node_id> captured = {};
    /// Stand-ins for work_item nodes, by their data; none where it is 0.
    std::span<const node_id> work_items = {};
    /// Move consecutive elements. `flags` are those of the scalar load.
    std::function<node_id(node_id array, node_id index, type packet, std::uint8_t flags)> load_packet = {};
    std::function<void(node_id array, node_id index, node_id packet, std::uint8_t flags)> store_packet = {};
    /// The same for structs, as a vector for each scalar field.
    std::function<std::vector<node_id>(node_id array, node_id index, unsigned lanes)> load_fields = {};
    std::function<void(node_id array, node_id index, std::span<const node_id> fields, std::uint8_t flags)>
        store_fields = {};
    /// Stores a struct whose target has flag::by_warp.
    std::function<void(node_id array, node_id index, node_id value, bool backwards)> store_record = {};
    /// Whether no lane is at column 0, so that nodes with flag::settled need not be computed.
    bool past_first = false;
    /// If set, stores to memory are left here to be recorded later, so that more loads can come first.
    std::vector<std::function<void()>>* deferred = nullptr;
};

/// Replays the section that starts at node `section` of the recorder's own tape, and returns its result.
wide replay_section(recorder& r, node_id section, std::span<const wide> inputs,
                    const replay_options& options);

/// Replays all of another tape.
wide replay_tape(recorder& r, const tape& source, std::span<const wide> inputs,
                 const replay_options& options);

/// The scalars or vectors that make up a value, field by field.
void flatten(recorder& r, const wide& value, unsigned lanes, std::vector<node_id>& leaves);

/// The inverse of flatten(). It takes its leaves from the front of the span.
wide gather_leaves(recorder& r, type t, unsigned lanes, std::span<const node_id>& leaves);

/// Records `body` as a section with these inputs, and returns its first node.
node_id record_section(recorder& r, std::span<const recorder::spec> inputs, traced_body body);

} // namespace metakern::detail
