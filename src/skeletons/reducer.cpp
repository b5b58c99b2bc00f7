#include "skeletons/reducer.hpp"

#include <limits>

namespace metakern::skeleton {
namespace {

using detail::statistic;

unsigned lanes_of(const any& x) {
    return type_of(x).lanes();
}

/// `x` with lanes of the scalar type `t`.
any as(type t, const any& x) {
    return cast(t.with_lanes(lanes_of(x)), x);
}

enum class term { value, magnitude, square };

/// Integers add exactly, in the narrowest type that holds a block. Floats add in a tree of at most 15 levels
/// within a block, and beyond it in double, or else with their rounding errors carried along.
class summer final : public reducer {
public:
    summer(term of, const reducer_recipe& recipe, type result, const schedule& plan)
        : of_(of), result_(result), init_(recipe.init), is_mean_(recipe.what == statistic::mean) {
        const type e = recipe.element;
        const std::size_t term_bytes = of == term::square ? 2 * e.size() : e.size();
        exact_ = !e.is_float() && term_bytes <= 4 && (result.is_float() || result.size() >= e.size());
        const bool is_signed = e.is_signed_integer() && of == term::value;
        block_ = exact_ ? integer_type(std::max<std::size_t>(2 * term_bytes, plan.gpu ? 4 : 2), is_signed)
                        : result;
        total_ = result == kind::float32 && plan.doubles ? kind::float64 : result;
        compensated_ = total_ == result && result.is_float();
    }

    [[nodiscard]] leaves lift(const leaves& element, const any& /*offset*/) const override {
        any x = element[0];
        const bool is_integer = type_of(x).is_integer();
        if (of_ == term::magnitude && type_of(x).is_signed_integer())
            x = any(detail::builtin("abs", detail::signature::common,
                                    {x.metakern_node})); // unsigned, so the least fits
        else if (of_ == term::magnitude && !is_integer)
            x = abs(x);
        if (of_ == term::square) {
            // The square of any 16-bit integer fits in 32 unsigned bits.
            x = as(exact_ ? kind::uint32 : block_, x);
            x = x * x;
        }
        return {as(block_, x)};
    }
    [[nodiscard]] leaves combine(const leaves& a, const leaves& b, unsigned /*lanes*/) const override {
        return {as(block_, a[0] + b[0])};
    }
    [[nodiscard]] leaves promote(const leaves& block) const override {
        leaves total = identity(lanes_of(block[0]));
        total[0] = as(total_, block[0]);
        return total;
    }
    [[nodiscard]] leaves merge(const leaves& a, const leaves& b, unsigned /*lanes*/) const override {
        const any sum = as(total_, a[0] + b[0]);
        if (!compensated_)
            return {sum};
        // Knuth's two-sum, renormalised. An infinite sum has no error to carry.
        const any from_b = sum - a[0];
        const any error =
            select(isfinite(sum), (a[0] - (sum - from_b)) + (b[0] - from_b) + (a[1] + b[1]), as(total_, 0));
        const any high = sum + error;
        return {high, select(isfinite(high), error - (high - sum), as(total_, 0))};
    }
    [[nodiscard]] leaves identity(unsigned lanes) const override {
        leaves zeros(compensated_ ? 2 : 1, cast(total_.with_lanes(lanes), 0));
        return zeros;
    }
    [[nodiscard]] leaves finish(const leaves& total, const position& count) const override {
        if (is_mean_) // a double's reciprocal is exact enough for a float, and is the same for every segment
            return {total_ != result_ ? total[0] * (1.0 / count) : total[0] / cast(total_, count)};
        return {init_ != nullptr ? *init_ + total[0] : total[0]};
    }

private:
    term of_;
    type result_, block_, total_;
    const any* init_;
    bool is_mean_, exact_, compensated_;
};

any worst_value(type t, bool for_largest) {
    if (t.is_float())
        return cast(t, (for_largest ? -1.0F : 1.0F) * std::numeric_limits<float>::infinity());
    const std::uint64_t top_bit = std::uint64_t{1} << (8 * t.size() - 1);
    return cast(t, t.is_signed_integer() ? top_bit - (for_largest ? 0 : 1)
                   : for_largest         ? 0
                                         : ~std::uint64_t{0});
}

/// Of integers. Also all_of and any_of, as the least and the greatest of bools.
class extreme final : public reducer {
public:
    extreme(bool largest, type of) : largest_(largest), type_(of) {}

    [[nodiscard]] leaves lift(const leaves& element, const any& /*offset*/) const override {
        return {as(type_, element[0])};
    }
    [[nodiscard]] leaves combine(const leaves& a, const leaves& b, unsigned /*lanes*/) const override {
        return {largest_ ? metakern::max(a[0], b[0]) : metakern::min(a[0], b[0])};
    }
    [[nodiscard]] leaves identity(unsigned lanes) const override {
        return {cast(type_.with_lanes(lanes), worst_value(type_, largest_))};
    }

private:
    bool largest_;
    type type_;
};

/// Floats are compared as integers of the same order, which is quicker than testing each for NaN. A NaN lies
/// beyond an infinity, at either end by its sign, so both ends are kept.
class float_extremes final : public reducer {
public:
    float_extremes(statistic what, type of) : what_(what), type_(of), bits_(integer_type(of.size(), true)) {}

    [[nodiscard]] leaves lift(const leaves& element, const any& /*offset*/) const override {
        const any key = mirror_negatives(bit_cast(bits_, element[0]));
        return {key, key};
    }
    [[nodiscard]] leaves combine(const leaves& a, const leaves& b, unsigned /*lanes*/) const override {
        return {metakern::min(a[0], b[0]), metakern::max(a[1], b[1])};
    }
    [[nodiscard]] leaves identity(unsigned lanes) const override {
        return {cast(bits_.with_lanes(lanes), worst_value(bits_, false)),
                cast(bits_.with_lanes(lanes), worst_value(bits_, true))};
    }
    [[nodiscard]] leaves finish(const leaves& total, const position& /*count*/) const override {
        const any low = bit_cast(type_, mirror_negatives(total[0]));
        const any high = bit_cast(type_, mirror_negatives(total[1]));
        const leaves both{select(isnan(high), high, low), select(isnan(low), low, high)};
        return what_ == statistic::minmax ? both : leaves{both[what_ == statistic::min ? 0 : 1]};
    }

private:
    [[nodiscard]] any mirror_negatives(const any& bits) const {
        return bits ^ (bits >> (8 * type_.size() - 1) & worst_value(bits_, false));
    }

    statistic what_;
    type type_, bits_;
};

/// A block is a value and its place. Until it is located, a narrow value and its offset share one integer.
class extreme_index final : public reducer {
public:
    extreme_index(bool largest, type of, const schedule& plan)
        : largest_(largest), type_(of),
          packed_(of.size() <= 2 ? integer_type(plan.gpu ? 4 : 2 * of.size(), of.is_signed_integer())
                                 : type()) {}

    [[nodiscard]] leaves lift(const leaves& element, const any& offset) const override {
        if (packed_.is_none())
            return {element[0], offset};
        return {as(packed_, as(packed_, element[0]) * int{max_block} + as(packed_, tie_breaker(offset)))};
    }
    [[nodiscard]] leaves combine(const leaves& a, const leaves& b, unsigned lanes) const override {
        return a.size() == 1 ? mix(a, b, lanes) : choose(holds_out(a[0], b[0]), a, b);
    }
    [[nodiscard]] leaves mix(const leaves& a, const leaves& b, unsigned /*lanes*/) const override {
        if (a.size() == 1)
            return {largest_ ? metakern::max(a[0], b[0]) : metakern::min(a[0], b[0])};
        return choose(holds_out(a[0], b[0]) && (a[1] < b[1] || !holds_out(b[0], a[0])), a, b);
    }
    [[nodiscard]] leaves locate(const leaves& block, const position& first,
                                const position& stride) const override {
        if (block.size() == 2)
            return {block[0], first + block[1] * stride};
        return {as(type_, block[0] >> std::countr_zero(max_block)),
                first + tie_breaker(block[0] & (max_block - 1)) * stride};
    }
    [[nodiscard]] leaves identity(unsigned lanes) const override {
        return {cast(type_.with_lanes(lanes), worst_value(type_, largest_)),
                cast({kind::uint64, lanes}, ~std::uint64_t{0})};
    }
    [[nodiscard]] leaves finish(const leaves& total, const position& /*count*/) const override {
        return {total[1]};
    }

private:
    /// Whether `x` is at least as extreme as `y`. Nothing beats a NaN.
    [[nodiscard]] any holds_out(const any& x, const any& y) const {
        const any level = largest_ ? x >= y : x <= y;
        return type_.is_float() ? level || x != x : level; // NOLINT(misc-redundant-expression): tests for NaN
    }
    /// Makes the first of equal values the most extreme. It is its own inverse.
    [[nodiscard]] any tie_breaker(const any& offset) const {
        return largest_ ? offset ^ (max_block - 1) : offset;
    }

    bool largest_;
    type type_, packed_;
};

/// A block is (first element, count, sum and sum of squares of the deviations from it), which combine without
/// a division. A total is (first element, count, mean deviation, sum of squares about the mean), merged as
/// Chan, Golub and LeVeque do. Only differences of nearby numbers are ever squared.
class moments final : public reducer {
public:
    moments(bool with_mean, type result, const schedule& plan)
        : with_mean_(with_mean), block_(result), total_(plan.doubles ? kind::float64 : result) {}

    [[nodiscard]] leaves lift(const leaves& element, const any& /*offset*/) const override {
        return {as(block_, element[0])};
    }
    [[nodiscard]] leaves complete(const leaves& block) const override {
        const any zero = cast(type_of(block[0]), 0);
        return block.size() == 1 ? leaves{block[0], cast(block_, 1), zero, zero} : block;
    }
    [[nodiscard]] leaves combine(const leaves& first, const leaves& b, unsigned /*lanes*/) const override {
        const any gap = b[0] - first[0];
        if (first.size() == 1 && b.size() == 1)
            return {first[0], cast(block_, 2), gap, gap * gap};
        const leaves a = complete(first);
        if (b.size() == 1)
            return {a[0], a[1] + 1, a[2] + gap, a[3] + gap * gap};
        const any moved = b[2] + b[1] * gap;
        return {a[0], a[1] + b[1], a[2] + moved, a[3] + b[3] + gap * (b[2] + moved)};
    }
    [[nodiscard]] leaves promote(const leaves& partial) const override {
        const leaves block = complete(partial);
        const any count = as(total_, block[1]);
        const any mean = as(total_, block[2]) * (1 / count);
        return {as(total_, block[0]), count, mean, as(total_, block[3]) - as(total_, block[2]) * mean};
    }
    [[nodiscard]] leaves merge(const leaves& a, const leaves& b, unsigned /*lanes*/) const override {
        const any count = a[1] + b[1];
        const any share = b[1] / fmax(count, as(total_, 1));
        const any gap = select(a[1] * b[1] > 0, (b[0] - a[0]) + (b[2] - a[2]), as(total_, 0));
        return {select(a[1] > 0, a[0], b[0]), count, select(a[1] > 0, a[2] + gap * share, b[2]),
                a[3] + b[3] + gap * gap * (a[1] * share)};
    }
    [[nodiscard]] leaves identity(unsigned lanes) const override {
        const any zero = cast(total_.with_lanes(lanes), 0);
        return {zero, cast(total_, 0), zero, zero};
    }
    [[nodiscard]] leaves finish(const leaves& total, const position& /*count*/) const override {
        // The last term is 0, or NaN where a lone element is not finite.
        const any variance = metakern::max(total[3], as(total_, 0)) / total[1] + total[0] * 0;
        return with_mean_ ? leaves{total[0] + total[2], variance} : leaves{variance};
    }

private:
    bool with_mean_;
    type block_, total_;
};

/// A user's operator has no identity, so a total also says whether it holds anything.
class folder final : public reducer {
public:
    folder(call& c, const reducer_recipe& recipe)
        : call_(c), op_(*recipe.op), init_(leaves_of(*recipe.init)) {}

    [[nodiscard]] leaves lift(const leaves& element, const any& /*offset*/) const override { return element; }
    [[nodiscard]] leaves combine(const leaves& a, const leaves& b, unsigned lanes) const override {
        if (lanes == 1 || !call_.plan().gpu)
            return call_.apply(op_, {a, b}, lanes);
        // A GPU has no vector instructions, and its compiler finds a min or a max only among scalars.
        std::vector<leaves> each;
        for (unsigned k = 0; k < lanes; ++k)
            each.push_back(call_.apply(op_, {lanes_from(a, k, 1, 1), lanes_from(b, k, 1, 1)}));
        return join_leaves(each);
    }
    [[nodiscard]] leaves promote(const leaves& block) const override {
        leaves total = block;
        total.emplace_back(true);
        return total;
    }
    [[nodiscard]] leaves merge(const leaves& a, const leaves& b, unsigned lanes) const override {
        leaves either;
        for (std::size_t k = 0; k < init_.size(); ++k)
            either.push_back(select(a.back(), a[k], b[k]));
        variables merged("merged", either);
        if_(a.back() && b.back(), [&] { merged.set(combine(a, b, lanes)); });
        leaves total = merged.get();
        total.push_back(a.back() || b.back());
        return total;
    }
    [[nodiscard]] leaves identity(unsigned lanes) const override {
        leaves total;
        for (const any& leaf : init_)
            total.push_back(cast(lanes == 1 ? type_of(leaf) : type_of(leaf).with_lanes(lanes), 0));
        total.emplace_back(false);
        return total;
    }
    [[nodiscard]] leaves finish(const leaves& total, const position& /*count*/) const override {
        return combine(init_, total, 1);
    }

private:
    call& call_;
    fragment op_;
    leaves init_;
};

/// Reductions whose leaves stand one after another: several of the same elements, or one for each channel.
/// Their blocks have equally many leaves.
class side_by_side : public reducer {
public:
    /// Which part takes what of an element.
    enum class sharing { all_take_it, one_for_each_channel, one_for_each_scalar };

    explicit side_by_side(sharing how) : sharing_(how) {}

    void add(std::unique_ptr<reducer> part) {
        total_ends_.push_back(total_ends_.back() + std::ptrdiff_t(part->identity(1).size()));
        parts_.push_back(std::move(part));
    }

    [[nodiscard]] leaves lift(const leaves& element, const any& offset) const override {
        if (sharing_ == sharing::one_for_each_channel)
            return parts_[0]->lift(element, offset);
        return each([&](const reducer& r, std::size_t k) {
            if (sharing_ == sharing::all_take_it)
                return r.lift(element, offset);
            return r.lift({element.size() == parts_.size() ? element[k]
                                                           : pick_lanes(element[0], std::array{unsigned(k)})},
                          offset);
        });
    }
    [[nodiscard]] leaves combine(const leaves& a, const leaves& b, unsigned lanes) const override {
        return each([&](const reducer& r, std::size_t k) {
            return r.combine(of_block(a, k), of_block(b, k), lanes);
        });
    }
    [[nodiscard]] leaves mix(const leaves& a, const leaves& b, unsigned lanes) const override {
        return each(
            [&](const reducer& r, std::size_t k) { return r.mix(of_block(a, k), of_block(b, k), lanes); });
    }
    [[nodiscard]] leaves locate(const leaves& block, const position& first,
                                const position& stride) const override {
        return each(
            [&](const reducer& r, std::size_t k) { return r.locate(of_block(block, k), first, stride); });
    }
    [[nodiscard]] leaves complete(const leaves& block) const override {
        return each([&](const reducer& r, std::size_t k) { return r.complete(of_block(block, k)); });
    }
    [[nodiscard]] leaves promote(const leaves& block) const override {
        return each([&](const reducer& r, std::size_t k) { return r.promote(of_block(block, k)); });
    }
    [[nodiscard]] leaves merge(const leaves& a, const leaves& b, unsigned lanes) const override {
        return each(
            [&](const reducer& r, std::size_t k) { return r.merge(of_total(a, k), of_total(b, k), lanes); });
    }
    [[nodiscard]] leaves identity(unsigned lanes) const override {
        return each([&](const reducer& r, std::size_t) { return r.identity(lanes); });
    }
    [[nodiscard]] leaves finish(const leaves& total, const position& count) const override {
        return each([&](const reducer& r, std::size_t k) { return r.finish(of_total(total, k), count); });
    }

private:
    template <class F>
    [[nodiscard]] leaves each(const F& f) const {
        leaves all;
        for (std::size_t k = 0; k < parts_.size(); ++k) {
            for (const any& leaf : f(*parts_[k], k))
                all.push_back(leaf);
        }
        return all;
    }
    [[nodiscard]] leaves of_block(const leaves& block, std::size_t k) const {
        const std::span<const any> share =
            std::span(block).subspan(k * block.size() / parts_.size(), block.size() / parts_.size());
        return {share.begin(), share.end()};
    }
    [[nodiscard]] leaves of_total(const leaves& total, std::size_t k) const {
        return {total.begin() + total_ends_[k], total.begin() + total_ends_[k + 1]};
    }

    sharing sharing_;
    std::vector<std::unique_ptr<reducer>> parts_;
    std::vector<std::ptrdiff_t> total_ends_{0};
};

/// The moments of narrow integers, from their exact sum and sum of squares.
class exact_moments final : public side_by_side {
public:
    exact_moments(bool with_mean, const reducer_recipe& recipe, const schedule& plan)
        : side_by_side(sharing::all_take_it), with_mean_(with_mean) {
        const reducer_recipe sums{statistic::sums, recipe.element, {}};
        add(std::make_unique<summer>(term::value, sums, kind::int64, plan));
        add(std::make_unique<summer>(term::square, sums, kind::uint64, plan));
    }

    [[nodiscard]] leaves finish(const leaves& total, const position& count) const override {
        const val<std::int64_t> sum = total[0];
        const val<std::int64_t> near_mean = sum / cast<std::int64_t>(count);
        const val<std::int64_t> rest = sum - near_mean * cast<std::int64_t>(count);
        // The squares about `near_mean`, which are right even if their sum about 0 has wrapped.
        const position squares = position(total[1]) - position(near_mean) * position(sum + rest);
        // Less rest^2 / count, in a form where nothing cancels.
        const position excess = position(abs(rest));
        const val<double> n = count;
        const any variance = (cast<double>(squares - excess) + excess * ((count - excess) / n)) / n;
        return with_mean_ ? leaves{sum / n, variance} : leaves{variance};
    }

private:
    bool with_mean_;
};

std::unique_ptr<reducer> make_moments(const reducer_recipe& recipe, const schedule& plan) {
    const bool with_mean = recipe.what == statistic::moments;
    const type result = with_mean ? recipe.result.fields()[0].type : recipe.result;
    if (recipe.element.size() <= 2 && result == kind::float64 && !recipe.is_vast)
        return std::make_unique<exact_moments>(with_mean, recipe, plan);
    return std::make_unique<moments>(with_mean, result, plan);
}

std::unique_ptr<reducer> make_for_one_channel(call& c, const reducer_recipe& recipe) {
    const type result = recipe.result;
    if (recipe.what >= statistic::min && recipe.what <= statistic::minmax && recipe.element.is_float())
        return std::make_unique<float_extremes>(recipe.what, recipe.element);
    if (recipe.what == statistic::sum && (result.is_struct() || result.is_vector())) {
        const auto part = [](type whole, std::size_t k) {
            return whole.is_struct() ? whole.fields()[k].type : whole.with_lanes(1);
        };
        auto parts = std::make_unique<side_by_side>(side_by_side::sharing::one_for_each_scalar);
        for (std::size_t k = 0; k < std::max<std::size_t>(result.fields().size(), result.lanes()); ++k)
            parts->add(std::make_unique<summer>(
                term::value, reducer_recipe{recipe.what, part(recipe.element, k), part(result, k)},
                part(result, k), c.plan()));
        return parts;
    }
    auto several = std::make_unique<side_by_side>(side_by_side::sharing::all_take_it);
    switch (recipe.what) {
        case statistic::fold: return std::make_unique<folder>(c, recipe);
        case statistic::sum:
        case statistic::mean: return std::make_unique<summer>(term::value, recipe, result, c.plan());
        case statistic::abs_sum: return std::make_unique<summer>(term::magnitude, recipe, result, c.plan());
        case statistic::sqr_sum: return std::make_unique<summer>(term::square, recipe, result, c.plan());
        case statistic::variance:
        case statistic::moments: return make_moments(recipe, c.plan());
        case statistic::min:
        case statistic::all_of: return std::make_unique<extreme>(false, result);
        case statistic::max:
        case statistic::any_of: return std::make_unique<extreme>(true, result);
        case statistic::argmin:
        case statistic::argmax:
            return std::make_unique<extreme_index>(recipe.what == statistic::argmax, recipe.element,
                                                   c.plan());
        case statistic::sums:
            for (const term of : {term::value, term::magnitude, term::square})
                several->add(
                    std::make_unique<summer>(of, recipe, result.fields()[std::size_t(of)].type, c.plan()));
            break;
        case statistic::minmax:
            for (const bool largest : {false, true})
                several->add(std::make_unique<extreme>(largest, recipe.element));
            break;
    }
    return several;
}

std::size_t scalars_in(type t) {
    std::size_t count = t.is_struct() ? 0 : t.lanes();
    for (const field& f : t.fields())
        count += scalars_in(f.type);
    return count;
}

} // namespace

std::unique_ptr<reducer> make_reducer(call& c, const reducer_recipe& recipe, unsigned channels) {
    if (channels == 1)
        return make_for_one_channel(c, recipe);
    auto all = std::make_unique<side_by_side>(side_by_side::sharing::one_for_each_channel);
    for (unsigned k = 0; k < channels; ++k)
        all->add(make_for_one_channel(c, recipe));
    return all;
}

std::size_t total_scalars(const reducer_recipe& recipe) {
    if (recipe.what == statistic::variance || recipe.what == statistic::moments)
        return 4;
    return recipe.what == statistic::fold ? scalars_in(recipe.result) + 1 : 2 * scalars_in(recipe.result);
}

} // namespace metakern::skeleton
